"""Writes tiny random models of the BERT family, and what the reference libraries compute with them.

Needs transformers and sentence-transformers. The tests read only the files that this writes.
"""

import json
import shutil
import string
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import save_file
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.sentence_transformer import modules

ROOT = Path(__file__).resolve().parents[1] / "resources" / "encoders"
VOCABULARY = [
    *["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]", ".", ",", ":", "the", "cat", "dog", "sat"],
    *string.ascii_lowercase,
    *["##" + letter for letter in string.ascii_lowercase],
]
TEXTS = ["the cat sat.", "", "a dog, the Cats", "🐈 cat", "the dog sat on a mat", "x"]
PAIRS = ["a cat", "dog", "the mat", "sat.", "the", "why not"]
TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]


def write_json(path: Path, value: object) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(value, ensure_ascii=False) + "\n", encoding="utf-8")


def write_model(name: str, family: str, head: str, **options: object) -> torch.nn.Module:
    """Saves a model whose weights are large enough that any mistake shows."""
    sizes: dict[str, Any] = {"vocab_size": len(VOCABULARY), "pad_token_id": 1}
    sizes["max_position_embeddings"] = 102 if family == "MPNet" else 24
    if family == "DistilBert":
        sizes |= {"dim": 8, "n_layers": 2, "n_heads": 2, "hidden_dim": 12}
    else:
        sizes |= {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
        sizes |= {"intermediate_size": 12, "layer_norm_eps": 0.01}
    config = getattr(transformers, family + "Config")(**sizes | options)
    model = getattr(transformers, family + head)(config).eval()
    for key, parameter in model.named_parameters():
        parameter.data.normal_(1 if key.lower().endswith("norm.weight") else 0, 0.4)
    folder = ROOT / name
    model.save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(VOCABULARY) + "\n")
    settings = {"tokenizer_class": "BertTokenizer", "do_lower_case": False}
    write_json(folder / "tokenizer_config.json", settings)
    return model


def write_step(name: str, model: torch.nn.Module) -> None:
    """Saves the logits and gradients on a batch that is padded right, left and in the middle."""
    length = 100 if name.startswith("mpnet") else 9
    ids = torch.randint(2, len(VOCABULARY), (4, length))
    mask = torch.ones_like(ids)
    mask[1, 5:] = mask[2, :3] = mask[3, 2:4] = 0
    ids[mask == 0] = 1
    ids[0, 4] = 1  # a padding token that is attended to, whose row must still get no gradient
    arrays = {"ids": ids, "mask": mask}
    types = {}
    if name.startswith(("bert", "xlm")):
        arrays["types"] = types["token_type_ids"] = torch.randint(0, 2, ids.shape)
    logits = model(ids, attention_mask=mask, **types).logits
    seed = torch.randn_like(logits)
    logits.backward(seed)
    arrays |= {"logits": logits.detach(), "seed": seed}
    arrays |= {"grad." + key: value.grad for key, value in model.named_parameters()}
    save_file(arrays, ROOT / name / "step.safetensors")


def write_classifiers() -> dict[str, Any]:
    families: list[tuple[str, str, dict[str, Any]]] = [
        ("bert", "Bert", {}),
        ("distilbert", "DistilBert", {"activation": "relu"}),
        ("roberta", "Roberta", {"type_vocab_size": 1, "hidden_act": "gelu_new"}),
        ("mpnet", "MPNet", {}),
    ]
    labels = dict(enumerate(["bad", "neutral", "good"]))
    for name, family, options in families:
        head = "ForSequenceClassification"
        write_step(name, write_model(name, family, head, id2label=labels, **options))
    families[2] = ("xlm-roberta", "XLMRoberta", {"hidden_act": "silu"})
    for name, family, options in families:
        head, tags = "ForTokenClassification", dict(enumerate(TAGS))
        model = write_model(name + "-tokens", family, head, id2label=tags, **options)
        write_step(name + "-tokens", model)

    texts = transformers.pipeline("text-classification", str(ROOT / "bert"), top_k=None)
    pairs = [{"text": text, "text_pair": pair} for text, pair in zip(TEXTS, PAIRS, strict=True)]
    expected = {"scores": texts(TEXTS), "pairs": texts(pairs)}
    for problem in ["multi_label_classification", "regression"]:
        texts.model.config.problem_type = problem
        expected[problem] = texts(TEXTS)
    tokens = transformers.pipeline("ner", str(ROOT / "bert-tokens"), aggregation_strategy="first")
    # The pipeline counts code points and Java counts chars, so these have no emoji.
    expected["sentences"] = ["the cat sat on a mat, x y.", "ab c d, e: f g hi j k", "dog the dogs"]
    expected["entities"] = [
        [entity | {"score": float(entity["score"])} for entity in found]
        for found in tokens(expected["sentences"])
    ]
    return expected


def write_embedders() -> dict[str, Any]:
    expected = {}
    write_model("plain", "Bert", "ForMaskedLM", num_hidden_layers=1)
    expected["plain"] = SentenceTransformer(str(ROOT / "plain")).encode(TEXTS).tolist()

    write_model("old-layout", "Bert", "Model", num_hidden_layers=1)
    folder = ROOT / "old-layout"
    kinds = {"": "Transformer", "1_Pooling": "Pooling", "2_Normalize": "Normalize"}
    listed = [
        {"idx": i, "name": str(i), "path": path, "type": "sentence_transformers.models." + kind}
        for i, (path, kind) in enumerate(kinds.items())
    ]
    write_json(folder / "modules.json", listed)
    write_json(folder / "sentence_bert_config.json", {"max_seq_length": 10, "do_lower_case": True})
    flags = ["lasttoken", "weightedmean_tokens", "mean_sqrt_len_tokens", "mean_tokens"]
    flags += ["max_tokens", "cls_token"]
    pooling = {"word_embedding_dimension": 8} | {"pooling_mode_" + flag: True for flag in flags}
    write_json(folder / "1_Pooling" / "config.json", pooling)
    expected["old-layout"] = SentenceTransformer(str(folder)).encode(TEXTS).tolist()

    modes = ["max", "weightedmean", "cls", "mean", "lasttoken", "mean_sqrt_len_tokens"]
    parts = [
        modules.Transformer(str(folder), max_seq_length=20),
        modules.Pooling(8, pooling_mode=modes, include_prompt=False),
        modules.Dense(48, 7),
        modules.Dense(7, 6, bias=False, activation_function=torch.nn.Identity()),
        modules.Normalize(),
    ]
    prompts = {"query": "q: ", "document": "the doc: "}
    model = SentenceTransformer(
        modules=parts, prompts=prompts, default_prompt_name="query", truncate_dim=5
    )
    model.save(str(ROOT / "new-layout"), create_model_card=False)
    model = SentenceTransformer(str(ROOT / "new-layout"))
    expected["new-layout"] = model.encode(TEXTS).tolist()
    expected["document"] = model.encode(TEXTS, prompt_name="document").tolist()
    expected["no prompt"] = model.encode(TEXTS, prompt="").tolist()
    return expected


def write_reranker() -> dict[str, Any]:
    write_model("reranker", "Bert", "ForSequenceClassification", num_hidden_layers=1, num_labels=1)
    pairs = [("the cat", text) for text in [*TEXTS, "dog " * 40]]
    return {"reranker": CrossEncoder(str(ROOT / "reranker")).predict(pairs).tolist()}


def main() -> None:
    torch.manual_seed(0)
    shutil.rmtree(ROOT, ignore_errors=True)
    ROOT.mkdir(parents=True)
    expected = write_classifiers() | write_embedders() | write_reranker()
    write_json(ROOT / "expected.json", {"texts": TEXTS, "second texts": PAIRS} | expected)


if __name__ == "__main__":
    main()

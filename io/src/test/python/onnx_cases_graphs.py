"""Cases of several nodes: control flow, sequences, layers that were taken apart, and weights.

OnnxGraphsTest looks some up by name. In a layer's case, the name starts with the operator that
it must reach, or with "apart" if recognizing it would be wrong.
"""

from collections.abc import Callable, Iterator

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx_cases import Case, case, declared

Arrays = dict[str, np.ndarray]
Normal = Callable[..., np.ndarray]
LOWEST = float(np.finfo(np.float32).min)


def graph(
    name: str,
    nodes: str,
    inputs: Arrays,
    stored: dict[str, object] | None = None,
    outputs: str = "y",
    opset: int = 17,
) -> Case:
    """Makes a case of nodes in ONNX's text syntax. Stored Python floats become float32."""
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": {opset}]> {name} () => ({outputs}) {{{nodes}}}'
    )
    model.graph.input.extend(declared(key, value) for key, value in inputs.items())
    for port in model.graph.input:
        for size in port.type.tensor_type.shape.dim:
            size.Clear()
    for key, value in (stored or {}).items():
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        model.graph.initializer.append(numpy_helper.from_array(array, key))
    return case(name, model, inputs)


def flow(normal: Normal, rng: np.random.Generator) -> Iterator[Case]:
    x, w = normal(3, 4), normal(4, 4) / 2
    body = """body = step (int64 i, bool go, float[?, 4] h) => (bool on, float[?, 4] next, %s) {
        product = MatMul(h, w) next = Tanh(product) twice = Add(next, x) on = %s }"""
    scanned = body % ("float[?, 4] twice", "Identity(go)")
    limited = body % ("float[?, 4] twice", "Less(i, two)")
    yield graph(
        "loop_over_a_size",
        f"n = Size(x) y, all = Loop(n, yes, x) <{scanned}>",
        {"x": x},
        {"w": w, "yes": True},
        "y, all",
    )
    for name, start in [("counted", 'n, ""'), ("while", '"", yes'), ("never", "n, no")]:
        yield graph(
            f"loop_{name}",
            f"y, all = Loop({start}, x) <{limited}>",
            {"x": x, "n": np.array(rng.integers(1, 9))},
            {"w": w, "two": 2, "yes": True, "no": False},
            "y, all",
        )
    yield graph(
        "loop_appending",
        """empty = SequenceEmpty()
        all = Loop(n, yes, empty) <body = step (int64 i, bool go, seq(float) s)
            => (bool on, seq(float) t) {
          on = Identity(go) f = Cast <to = 1> (i) item = Mul(x, f) t = SequenceInsert(s, item) }>
        y = ConcatFromSequence <axis = 1, new_axis = 1> (all)""",
        {"x": x, "n": np.array(3)},
        {"yes": True},
    )
    branches = """y = If(wide) <
        then_branch = a () => (float[?, ?] r) { r = MatMul(x, w) },
        else_branch = b () => (float[?, ?] s) { s = Neg(x) }>"""
    yield graph(
        "if_on_a_size",
        f"n = Size(x) wide = Greater(n, ten) {branches}",
        {"x": x},
        {"w": w, "ten": 10},
    )
    yield graph(
        "if_on_values",
        f"sum = ReduceSum <keepdims = 0> (x) wide = Greater(sum, zero) {branches}",
        {"x": x},
        {"w": w, "zero": 0.0},
    )
    yield graph("nonzero", "r = Relu(x) y = NonZero(r)", {"x": x})
    flags = [rng.integers(0, 2, 2).tolist() for _ in range(2)]
    step = """num_scan_inputs = 2, body = step (float[4] h, float[4] a, float[4] b)
        => (float[4] next, float[4] p, float[4] q) {
          p = Mul(h, a) q = Sub(a, b) next = Add(p, q) }"""
    yield graph(
        "scan",
        f"""y, first, second = Scan(h0, x, t) <{step}, scan_input_axes = [0, -1],
            scan_output_axes = [-1, 0], scan_input_directions = {flags[0]},
            scan_output_directions = {flags[1]}>""",
        {"h0": normal(4), "x": x, "t": normal(4, 3)},
        outputs="y, first, second",
    )
    yield graph(
        "scan_of_a_batch",
        f"y, first, second = Scan(lengths, h0, x, t) <{step}, directions = {flags[0]}>",
        {"h0": normal(2, 4), "x": normal(2, 3, 4), "t": normal(2, 3, 4)},
        {"lengths": [3, 2]},
        "y, first, second",
        8,
    )
    yield graph(
        "sequences_that_share_a_prefix",
        """s = SplitToSequence <keepdims = 0> (x) first = SequenceAt(s, at) minus = Neg(first)
        a = SequenceInsert(s, first) b = SequenceInsert(s, minus) c = SequenceErase(b, at)
        d = SequenceInsert(c, minus, at)
        e = SequenceMap(d, first) <body = f (float[4] u, float[4] v) => (float[4] m) {
          m = Mul(u, v) }>""",
        {"x": x},
        {"at": int(rng.integers(-3, 3))},
        "seq(float) a, seq(float) b, seq(float) e",
    )
    yield graph(
        "shapes",
        """s = Shape(x) rows = Gather(s, first) grown = Mul(rows, many)
        ones = ConstantOfShape <value = float[1] {1}> (grown) count = ReduceSum(ones)
        f = Cast <to = 1> (rows) root = Sqrt(f) sizes = Concat <axis = 0> (rest, rows)
        flat = Reshape(x, sizes) scaled = Div(flat, root) y = Add(scaled, count)""",
        {"x": x},
        {"first": [0], "rest": [-1], "many": 5000},
    )


def attention(normal: Normal, rng: np.random.Generator) -> Iterator[Case]:
    length, keys = (int(n) for n in rng.integers(2, 6, 2))
    arrays = {"q": normal(2, 2, length, 4), "k": normal(2, 2, 4, keys), "v": normal(2, 2, keys, 3)}
    allowed = rng.random((2, 1, length, keys)) < 0.7
    allowed[0, 0, 0] = False
    stored = {"c": 1.7, "zero": 0.0, "lowest": LOWEST, "mild": -3.0, "last": [3]}
    product = "p = MatMul(q, k) "
    guard = "n = IsNaN(w) g = Where(n, zero, w) y = MatMul(g, v)"
    plain = "w = Softmax(s) y = MatMul(w, v)"

    def variant(name: str, nodes: str, fill: float | None = None, **more: object) -> Case:
        mask = allowed if fill is None else np.where(allowed, normal(*allowed.shape), fill)
        inputs = arrays | {"m": mask if fill is None else mask.astype(np.float32)}
        return graph(name, nodes, inputs, stored, **more)

    masked = product + "d = Div(p, c) s = Add(m, d) "
    yield variant("attention_with_lowest", masked + plain, LOWEST)
    yield variant("attention_with_nan_row", masked + plain, -np.inf)
    yield variant("attention_guarded", masked + "w = Softmax(s) " + guard, -np.inf)
    yield variant("attention_kept", product + "s = Where(m, p, lowest) " + plain)
    yield variant("attention_hidden", product + "h = Not(m) s = Where(h, lowest, p) " + plain)
    expanded = "sizes = Shape(p) e = Expand(m, sizes) b = Cast <to = 9> (e) "
    yield variant("attention_expanded", product + expanded + "s = Where(b, p, lowest) " + plain)
    twice = "w = Softmax(s) u = MatMul(w, v) t = MatMul(q, k) a = Add(t, m) b = Softmax(a) "
    yield variant("attention_twice", masked + twice + "y = MatMul(b, v)", -np.inf, outputs="y, u")
    yield variant(
        "attention_scaled_by_size",
        """sizes = Shape(q) e = Gather(sizes, last) f = Cast <to = 1> (e) r = Sqrt(f)
        a = Div(q, r) b = Mul(c, k) s = MatMul(a, b) """
        + plain,
    )
    yield variant("apart_mild_fill", product + "s = Where(m, p, mild) " + plain)
    yield variant("apart_scaled_mask", product + "d = Add(p, m) s = Div(d, c) " + plain, -2.0)
    yield variant("apart_weights_wanted", masked + plain, -2.0, outputs="y, w")
    yield variant("apart_other_axis", masked + "w = Softmax <axis = 2> (s) y = MatMul(w, v)", -2.0)
    yield variant("apart_old_softmax", masked + plain, -2.0, opset=11)


def layers(normal: Normal) -> Iterator[Case]:
    x = {"x": normal(2, 4, 4) * 2}
    stored = {"w": normal(4), "b": normal(4), "wide": normal(4, 1), "m": normal(4, 4)}
    stored |= {"one": 1.0, "two": 2.0, "three": 3.0, "half": 0.5, "eps": 1e-3, "root": 2**0.5}
    stored |= {"slope": (2 / np.pi) ** 0.5, "cubic": 0.044715, "near": 1.41}
    stored |= {"deep": np.full((1, 1, 1, 1), 0.5)}
    rms = """s = Pow(d, two) v = ReduceMean <axes = %s> (s) e = Add(v, eps) r = Sqrt(e) """
    norm = "u = ReduceMean <axes = %s> (x) d = Sub(x, u) " + rms + "n = Div(d, r) "
    last = norm % ([-1], [-1])
    gelu = "a = Div(x, %s) f = Erf(a) g = Add(f, one) h = Mul(x, g) y = Mul(h, %s)"
    forms = {
        "layer_norm_affine": last + "g = Mul(w, n) y = Add(g, b)",
        "layer_norm_other_weight": last + "g = Mul(n, wide) y = Add(g, b)",
        "layer_norm_two_axes": norm % ([1, 2], [1, 2]) + "y = Mul(n, m)",
        "rms_norm_of_deviations": norm % ([1], [2]) + "y = Identity(n)",
        "rms_norm_weighted": "d = Identity(x) "
        + rms % [-1]
        + "i = Reciprocal(r) n = Mul(i, d) y = Mul(n, w)",
        "apart_inner_axis": norm % ([1], [1]) + "y = Mul(n, w)",
        "apart_root_wanted": last + "y = Add(n, r)",
        "gelu_exact": gelu % ("root", "half"),
        "gelu_tanh_regrouped": """p = Pow(x, three) q = Mul(cubic, p) s = Add(x, q)
            a = Mul(s, slope) f = Tanh(a) g = Add(one, f) h = Mul(half, x) y = Mul(g, h)""",
        "apart_other_constant": gelu % ("near", "half"),
        "apart_more_axes": gelu % ("root", "deep"),
        "silu_plain": "f = Sigmoid(x) y = Mul(f, x)",
        "apart_other_factor": "f = Sigmoid(x) n = Neg(x) y = Mul(f, n)",
        "linear_plain": "p = MatMul(x, m) y = Add(b, p)",
        "apart_column_bias": "p = MatMul(x, m) y = Add(p, wide)",
    }
    for name, nodes in forms.items():
        yield graph(name, nodes, x, stored)


def weights(normal: Normal) -> Iterator[Case]:
    x = {"x": normal(4, 4)}
    vectors = ["gamma", "mean", "divisor", "val_3", "val_4", "running_var"]
    yield graph(
        "kinds_of_initializers",
        """a = Sub(x, mean) b = Div(a, divisor) c = Mul(b, val_3) t = Transpose(w) d = MatMul(c, t)
        e = Add(d, val_4) f = Mul(e, scale) g = Mul(f, gamma) h = Add(g, causal)
        literal = Constant <value = float[4, 1] {1, 2, 3, 4}> () i = Softmax(h)
        j = BatchNormalization(i, gamma, val_4, val_4, running_var) k = Where(keep, j, lowest)
        l = Softmax(k) y = MatMul(l, literal)""",
        x,
        {name: abs(normal(4)) + 1 for name in vectors}
        | {"w": normal(4, 4), "scale": 0.5, "causal": np.triu(np.full((4, 4), -1e9), 1)}
        | {"keep": np.eye(4) == 0, "lowest": LOWEST},
    )
    stored = {"a.weight": np.ones(4), "a.bias": np.zeros(4)}
    norms = """u = LayerNormalization(x, "a.weight", "a.bias") t = Tanh(u)
        v = LayerNormalization(t, %s) s = Tanh(v) y = LayerNormalization(s, "a.weight", "a.bias")"""
    copies = """[Identity_0] "b.weight" = Identity("a.weight")
        [Identity_1] "b.bias" = Identity("a.bias") """
    yield graph("merged_by_identities", copies + norms % '"b.weight", "b.bias"', x, stored)
    noted = graph("merged_with_notes", norms % '"a.weight", "a.bias"', x, stored)
    names = ["a.weight", "a.bias", "b.weight", "b.bias"]
    entries = [f"p_{name.replace('.', '_')}: PARAMETER target='{name}'" for name in names]
    key = "pkg.torch.export.ExportedProgram.graph_signature"
    helper.set_metadata_props(noted.model.graph, {key: "\n".join(entries)})
    for node, owner in zip(noted.model.graph.node[::2], "aba", strict=True):
        origin = f"call_function(args = (%x, [4], %p_{owner}_weight, %p_{owner}_bias))"
        helper.set_metadata_props(node, {"pkg.torch.onnx.fx_node": origin})
    yield noted
    stored = {"exp": normal(4), "val_1": normal(4, 4)}
    folded = graph("folded_with_notes", "p = MatMul(x, val_1) y = Mul(p, exp)", x, stored)
    signature = "p_gain: PARAMETER target='gain'\nb_filters: BUFFER target='filters'"
    helper.set_metadata_props(folded.model.graph, {key: signature})
    for name, source in [("exp", "gain"), ("val_1", "filters")]:
        info = folded.model.graph.value_info.add(name=name)
        helper.set_metadata_props(info, {"pkg.onnxscript.optimizer.folded_from": str([source])})
    yield folded


def cases(rng: np.random.Generator) -> Iterator[Case]:
    def normal(*sizes: int) -> np.ndarray:
        return rng.standard_normal(sizes).astype(np.float32)

    yield from flow(normal, rng)
    yield from attention(normal, rng)
    yield from layers(normal)
    yield from weights(normal)

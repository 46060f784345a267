"""Real architectures in PyTorch, with random weights, and their training steps."""

from collections.abc import Callable

from peer import Setting, Step, Wrap  # It restarts the process, so it comes before torch.

# isort: split
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import Optimizer

IMAGE_CLASSES, VOCABULARY, PROMPT, CAPACITY = 1000, 30_522, 8, 256
# The expansion, channels, blocks and first stride of each stage.
MOBILE_STAGES = [
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
]


def training(loss_of: Callable[[], Tensor], optimizer: Optimizer, device: str, amp: bool) -> Step:
    scaler = torch.amp.GradScaler(device, enabled=amp)

    def step() -> float:
        optimizer.zero_grad()
        with torch.autocast(device, torch.float16, enabled=amp):
            loss = loss_of()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        return loss.item()

    return step


def conv_norm(
    inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1
) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class Residual(nn.Module):
    def __init__(self, branch: list[nn.Module], shortcut: nn.Module) -> None:
        super().__init__()
        self.branch, self.shortcut = nn.Sequential(*branch), shortcut

    def forward(self, x: Tensor) -> Tensor:
        return self.branch(x).add_(self.shortcut(x))


def classifier(layers: list[nn.Module], channels: int) -> nn.Module:
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, IMAGE_CLASSES)]
    return nn.Sequential(*layers, *head).to(memory_format=torch.channels_last)


def resnet(setting: Setting, depths: list[int], bottlenecks: bool) -> nn.Module:
    channels = width = setting.size(64)
    relu = nn.ReLU(inplace=True)
    layers = [conv_norm(3, width, 7, 2), relu, nn.MaxPool2d(3, 2, 1)]
    for stage, depth in enumerate(depths):
        for i in range(1 if setting.smoke else depth):
            narrow, stride = width << stage, 2 if i == 0 and stage else 1
            if bottlenecks:
                outputs = 4 * narrow
                branch = [conv_norm(channels, narrow, 1), relu]
                branch += [
                    conv_norm(narrow, narrow, 3, stride),
                    relu,
                    conv_norm(narrow, outputs, 1),
                ]
            else:
                outputs = narrow
                branch = [
                    conv_norm(channels, narrow, 3, stride),
                    relu,
                    conv_norm(narrow, narrow, 3),
                ]
            same = channels == outputs
            shortcut = nn.Identity() if same else conv_norm(channels, outputs, 1, stride)
            layers += [Residual(branch, shortcut), relu]
            channels = outputs
    return classifier(layers, channels)


def resnet18(setting: Setting) -> nn.Module:
    return resnet(setting, [2, 2, 2, 2], bottlenecks=False)


def resnet50(setting: Setting) -> nn.Module:
    return resnet(setting, [3, 4, 6, 3], bottlenecks=True)


def mobilenet(setting: Setting) -> nn.Module:
    channels, relu6 = setting.size(32), nn.ReLU6(inplace=True)
    layers = [conv_norm(3, channels, 3, 2), relu6]
    for expansion, full, blocks, first_stride in MOBILE_STAGES:
        for i in range(1 if setting.smoke else blocks):
            wide, outputs = channels * expansion, setting.size(full)
            stride = 1 if i else first_stride
            branch = [] if expansion == 1 else [conv_norm(channels, wide, 1), relu6]
            branch += [conv_norm(wide, wide, 3, stride, wide), relu6, conv_norm(wide, outputs, 1)]
            same = stride == 1 and channels == outputs
            layers += [Residual(branch, nn.Identity())] if same else branch
            channels = outputs
    last = setting.size(1280)
    return classifier([*layers, conv_norm(channels, last, 1), relu6], last)


def random_images(setting: Setting, count: int) -> Tensor:
    side = setting.size(224)
    return torch.randn(count, side, side, 3).permute(0, 3, 1, 2)


def image_training(
    network: Callable[[Setting], nn.Module], count: int, amp: bool, wrap: Wrap, setting: Setting
) -> Step:
    model, images = network(setting), random_images(setting, setting.size(count))
    labels = torch.randint(IMAGE_CLASSES, (len(images),))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9, fused=True)
    loss_of = wrap(lambda: functional.cross_entropy(model(images), labels))
    return training(loss_of, optimizer, setting.device.type, amp)


class EncoderLayer(nn.Module):
    """BERT's layer, with the three projections apart, which ONNX Runtime's optimizer expects."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.projections = nn.ModuleList(nn.Linear(width, width) for _ in range(3))
        self.output = nn.Sequential(nn.Linear(width, width), nn.Dropout(0.1))
        self.feed_forward = nn.Sequential(
            nn.Linear(width, 4 * width),
            nn.GELU(),
            nn.Dropout(0.1),
            nn.Linear(4 * width, width),
            nn.Dropout(0.1),
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        split = [p(x).view(*x.shape[:2], self.heads, -1).transpose(1, 2) for p in self.projections]
        mixed = functional.scaled_dot_product_attention(*split, mask, 0.1 * self.training)
        x = self.norms[0](x + self.output(mixed.transpose(1, 2).flatten(2)))
        return self.norms[1](x + self.feed_forward(x))


class Encoder(nn.Module):
    """With `built_in`, PyTorch's own, whose inference is fused and skips the padding."""

    def __init__(self, setting: Setting, width: int, layers: int, built_in: bool) -> None:
        super().__init__()
        width, heads, layers = map(setting.size, (width, 12, layers))
        if built_in:
            layer = nn.TransformerEncoderLayer(
                width, heads, 4 * width, 0.1, "gelu", batch_first=True
            )
            self.layers = nn.TransformerEncoder(layer, layers)
        else:
            self.layers = nn.ModuleList(EncoderLayer(width, heads) for _ in range(layers))

    def forward(self, x: Tensor, padding: Tensor | None = None) -> Tensor:
        if isinstance(self.layers, nn.TransformerEncoder):
            return self.layers(x, src_key_padding_mask=padding)
        mask = None if padding is None else padding[:, None, None] * torch.finfo(x.dtype).min
        for layer in self.layers:
            x = layer(x, mask)
        return x


class Bert(nn.Module):
    def __init__(self, setting: Setting, width: int, layers: int, built_in: bool) -> None:
        super().__init__()
        self.encoder = Encoder(setting, width, layers, built_in)
        width = setting.size(width)
        self.tokens = nn.Embedding(setting.size(VOCABULARY), width)
        self.positions = nn.Embedding(512, width)
        self.first = nn.Sequential(nn.LayerNorm(width), nn.Dropout(0.1))
        self.head = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 2))

    def texts(self, count: int, length: int) -> tuple[Tensor, Tensor]:
        """Returns random tokens, and where the padding is."""
        lengths = length - torch.arange(count) * length // (2 * count)
        ids = torch.randint(self.tokens.num_embeddings, (count, length))
        return ids, torch.arange(length) >= lengths[:, None]

    def encode(self, ids: Tensor, padding: Tensor) -> Tensor:
        x = self.tokens(ids) + self.positions.weight[: ids.size(1)]
        return self.encoder(self.first(x), padding)

    def forward(self, ids: Tensor, padding: Tensor) -> Tensor:
        """Returns the mean of each text's token vectors."""
        present = (~padding)[..., None].float()
        return (self.encode(ids, padding) * present).sum(1) / present.sum(1)

    def tuning(self, count: int, length: int, amp: bool, wrap: Wrap, setting: Setting) -> Step:
        ids, padding = self.texts(setting.size(count), setting.size(length))
        labels = torch.randint(2, (len(ids),))

        @wrap
        def loss_of() -> Tensor:
            return functional.cross_entropy(self.head(self.encode(ids, padding)[:, 0]), labels)

        optimizer = torch.optim.AdamW(self.parameters(), lr=2e-5, fused=True)
        return training(loss_of, optimizer, setting.device.type, amp)


class Wav2Vec2(nn.Module):
    def __init__(self, setting: Setting, built_in: bool) -> None:
        super().__init__()
        channels, width = setting.size(512), setting.size(768)
        first = nn.Conv1d(1, channels, 10, 5, bias=False)
        self.features = nn.Sequential(first, nn.GroupNorm(channels, channels), nn.GELU())
        for kernel in (3, 3, 3, 3, 2, 2):
            self.features.extend([nn.Conv1d(channels, channels, kernel, 2, bias=False), nn.GELU()])
        self.projection = nn.Sequential(nn.LayerNorm(channels), nn.Linear(channels, width))
        self.positions = nn.Conv1d(width, width, 128, padding=64, groups=16)
        self.norm, self.head = nn.LayerNorm(width), nn.Linear(width, 32)
        self.encoder = Encoder(setting, 768, 12, built_in)

    def forward(self, samples: Tensor) -> Tensor:
        x = self.projection(self.features(samples).transpose(1, 2))
        relative = functional.gelu(self.positions(x.transpose(1, 2))[..., :-1])
        return self.head(self.encoder(self.norm(x + relative.transpose(1, 2))))


class Gpt2Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query_key_value = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.output = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 4 * width),
            nn.GELU("tanh"),
            nn.Linear(4 * width, width),
        )
        self.cache = torch.zeros(2, 1, heads, CAPACITY, width // heads)

    def split(self, x: Tensor) -> Tensor:
        """Returns the queries, keys and values, stacked."""
        return self.query_key_value(x).view(1, x.size(1), 3, self.heads, -1).permute(2, 0, 3, 1, 4)

    def finish(self, x: Tensor, mixed: Tensor) -> Tensor:
        x = x + self.output(mixed.transpose(1, 2).flatten(2))
        return x + self.feed_forward(x)

    def forward(self, x: Tensor, start: int) -> Tensor:
        end, split = start + x.size(1), self.split(x)
        self.cache[..., start:end, :] = split[1:]
        keys, values = self.cache[..., :end, :]
        mixed = functional.scaled_dot_product_attention(split[0], keys, values, is_causal=not start)
        return self.finish(x, mixed)


class Gpt2(nn.Module):
    def __init__(self, setting: Setting) -> None:
        super().__init__()
        vocabulary, width, layers = map(setting.size, (50_257, 768, 12))
        self.tokens, self.positions = nn.Embedding(vocabulary, width), torch.randn(1024, width)
        self.blocks = nn.ModuleList(Gpt2Block(width, layers) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        self.prompt = torch.randint(vocabulary, (1, PROMPT))

    def choose(self, x: Tensor) -> Tensor:
        return functional.linear(self.norm(x[:, -1]), self.tokens.weight).argmax(1, keepdim=True)

    def forward(self, ids: Tensor, start: int) -> Tensor:
        x = self.tokens(ids) + self.positions[start : start + ids.size(1)]
        for block in self.blocks:
            x = block(x, start)
        return self.choose(x)


def gpt2_decoding(wrap: Wrap, setting: Setting, dtype: torch.dtype = torch.float32) -> Step:
    model = Gpt2(setting).eval().to(dtype)
    model.positions = model.positions.to(dtype)
    for block in model.blocks:
        block.cache = block.cache.to(dtype)
    next_token = wrap(model)

    @torch.inference_mode()
    def step() -> float:
        ids, start, total = model.prompt, 0, 0.0
        for _ in range(setting.size(64)):
            ids, start = next_token(ids, start), start + ids.size(1)
            total += ids.item()
        return total

    return step

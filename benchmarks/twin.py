"""A PyTorch twin of three stages: our layers and weights, written as a PyTorch expert would."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ciir.training.job import Job

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# Our products on a GPU are TF32, and float32 on a CPU.
torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = torch.backends.cudnn.benchmark = (
    True
)


def tensor(array: Any) -> Tensor:
    """Grids come as `[N, H, W, C]`, which is PyTorch's channels-last layout."""
    values = torch.tensor(np.asarray(array), device=DEVICE)
    values = values.long() if values.dtype == torch.int32 else values
    return values.permute(0, 3, 1, 2) if values.ndim == 4 else values


def _holding(layer: nn.Module, weight: np.ndarray, bias: Any) -> nn.Module:
    layer.load_state_dict(
        {"weight": torch.tensor(weight.copy()), "bias": torch.tensor(np.asarray(bias[...]))}
    )
    return layer


def linear(dense: Any) -> nn.Module:
    kernel = np.asarray(dense.kernel[...])
    return _holding(nn.Linear(*kernel.shape), kernel.T, dense.bias)


def strided(level: Any) -> nn.Module:
    *_, inputs, outputs = (kernel := np.asarray(level.conv.kernel[...])).shape
    weight = kernel.reshape(2, 2, 2, 2, -1, outputs).transpose(5, 4, 0, 2, 1, 3).reshape(outputs, -1, 4, 4)
    return _holding(nn.Conv2d(inputs // 4, outputs, 4, 2, 1), weight, level.conv.bias)


def transposed(level: Any) -> nn.Module:
    *_, inputs, outputs = (kernel := np.asarray(level.kernel[...])[::-1, ::-1]).shape
    weight = kernel.reshape(2, 2, inputs, 2, 2, -1).transpose(2, 5, 0, 3, 1, 4).reshape(inputs, -1, 4, 4)
    return _holding(nn.ConvTranspose2d(inputs, outputs // 4, 4, 2, 1), weight, level.bias)


class Stem(nn.Module):
    def __init__(self, ours: Any):
        super().__init__()
        self.levels, self.output, self.pooled = (
            nn.ModuleList(map(strided, ours.levels)),
            linear(ours.output),
            ours.pooled,
        )

    def forward(self, x: Tensor) -> Tensor:
        for level in self.levels:
            x = F.relu(level(F.pad(x, (0, 1, 0, 1)) if x.shape[-1] % 2 else x))
        if x.shape[2:] != self.pooled:
            x = F.adaptive_avg_pool2d(x, self.pooled)
        return F.relu(self.output(x.permute(0, 2, 3, 1).flatten(1)))


class Head(nn.Module):
    def __init__(self, ours: Any):
        super().__init__()
        self.hidden, self.spread, self.start = linear(ours.hidden), linear(ours.spread), ours.start
        self.levels, self.sizes = (
            nn.ModuleList(map(transposed, ours.levels)),
            [level.size for level in ours.levels],
        )

    def forward(self, z: Tensor) -> Tensor:
        x = self.spread(F.relu(self.hidden(z))).view(-1, *self.start).permute(0, 3, 1, 2)
        for level, (height, width) in zip(self.levels[::-1], self.sizes[::-1], strict=True):
            x = level(F.relu(x))[:, :, :height, :width]
        return x


def pixel_error(outputs: Tensor, targets: Tensor) -> Tensor:
    overshoots = ((targets <= 0) & (outputs < 0)) | ((targets >= 1) & (outputs > 1))
    error = (outputs - targets).masked_fill(overshoots, 0)
    return (error.abs() + error.square()).mean()


class Judge(nn.Module):
    def __init__(self, job: Job):
        super().__init__()
        source: Any = job.source
        self.stem, self.output, self.smoothing = Stem(job.model.stem), linear(job.model.output), job.given
        self.x, self.address = tensor(source.arrays["x"]), tensor(source.arrays["address"])
        self.amounts = tensor(np.float32(dataclasses.astuple(source.augmentation)))

    def draw(self, size: int) -> dict[str, Any]:
        rows = torch.randint(len(self.x), (size,), device=DEVICE)
        x, draws = self.x[rows] / 255, torch.rand(8, size, device=DEVICE) * 2 - 1
        rotation, zoom, shear, shift_x, shift_y, gamma, invert = self.amounts
        cos, sin = (rotation * draws[0]).cos(), (rotation * draws[0]).sin()
        down, right = (zoom * draws[2:4]).exp()
        across = [cos * right, (shear * draws[1] - sin) * down, 2 * shift_x * draws[5]]
        affine = torch.stack([*across, sin * right, cos * down, 2 * shift_y * draws[4]], 1).view(-1, 2, 3)
        grid = F.affine_grid(affine, list(x.shape), align_corners=False)
        x = F.grid_sample(x, grid, padding_mode="border", align_corners=False)
        x = x + gamma * draws[6].view(-1, 1, 1, 1) * x * (1 - x)
        return {
            "x": torch.where((draws[7].view(-1, 1, 1, 1) + 1) / 2 < invert, 1 - x, x),
            "address": self.address[rows],
        }

    def forward(self, x: Tensor, address: Tensor) -> Tensor:
        logits = self.output(self.stem(F.layer_norm(x, x.shape[1:], eps=1e-3)))
        return F.cross_entropy(logits, address, label_smoothing=self.smoothing)


class Receiver(nn.Module):
    def __init__(self, job: Job):
        super().__init__()
        source: Any = job.source
        self.head, self.x, self.z = (
            Head(job.model.head),
            tensor(source.arrays["x"]),
            tensor(source.arrays["z"]),
        )

    def draw(self, size: int) -> dict[str, Any]:
        rows = torch.randint(len(self.x), (size,), device=DEVICE)
        return {"x": self.x[rows] / 255, "z": self.z[rows]}

    def forward(self, x: Tensor, z: Tensor) -> Tensor:
        return pixel_error(self.head(z), x)


class Unified(nn.Module):
    def __init__(self, job: Job):
        super().__init__()
        ours, source, self.given = job.model, job.source, job.given
        self.stem = Stem(ours.stem)
        self.common, self.slots, self.index = map(linear, (ours.common, ours.slots, ours.index))
        self.decoders = nn.ModuleList(Head(decoder.head) for decoder in self.given.decoders).requires_grad_(
            False
        )
        self.embeddings = [tensor(decoder.embedding.vectors[...]) for decoder in self.given.decoders]
        self.samples, self.counts = list(map(tensor, source.samples)), tensor(source.counts)  # type: ignore[attr-defined]
        self.starts = self.counts.cumsum(1) - self.counts
        self.groups = [
            [i for i, x in enumerate(self.samples) if x.shape[1:] == shape]
            for shape in {x.shape[1:] for x in self.samples}
        ]

    def draw(self, size: int) -> dict[str, Any]:
        count, addresses = self.counts.shape
        address = torch.randint(addresses, (size,), device=DEVICE)
        rows = (
            self.starts[:, address]
            + torch.randint(2**30, (count, size), device=DEVICE) % self.counts[:, address]
        )
        xs = [x[rows[index]] / 255 for index, x in enumerate(self.samples)]
        return {"xs": xs, "address": address, "turn": torch.randint(count - 1, (), device=DEVICE)}

    def forward(self, xs: list[Tensor], address: Tensor, turn: Tensor) -> Tensor:
        count, size, crossings = len(xs), len(address), self.given.cross_targets
        features: list[Any] = [None] * count
        for group in self.groups:
            for index, part in zip(
                group, self.stem(torch.cat([xs[i] for i in group])).split(size), strict=True
            ):
                features[index] = part
        hidden, tiled = torch.cat(features), address.repeat(count)
        slots = self.slots(hidden).view(len(hidden), self.counts.shape[1], -1)
        z = (self.common(hidden) + slots.take_along_dim(tiled[:, None, None], 1)[:, 0]).view(count, size, -1)
        loss = self.given.index_weight * F.cross_entropy(self.index(hidden), tiled)
        offsets = F.pad(1 + (turn + torch.arange(crossings, device=DEVICE)) % (count - 1), (1, 0))
        for target, (x, decoder) in enumerate(zip(xs, self.decoders, strict=True)):
            embedded = self.embeddings[target][address].expand(len(offsets), -1, -1)
            inputs = torch.cat([z.index_select(0, (target - offsets) % count), embedded], -1)
            outputs = decoder(inputs.flatten(0, 1)).unflatten(0, (-1, size))
            loss = (
                loss
                + (pixel_error(outputs[0], x) + self.given.cross_weight * pixel_error(outputs[1:], x)) / count
            )
        return loss


TWINS: dict[str, Any] = {"unified": Unified, "receiver": Receiver, "judge": Judge}
MODES = ("eager", "compiled") + ("eager, CUDA graph", "compiled, CUDA graph") * (DEVICE == "cuda")


def build(name: str, job: Job) -> Any:
    return TWINS[name](job).to(DEVICE, memory_format=torch.channels_last)


def stepper(twin: Any, job: Job, mode: str) -> Callable[[], Any]:
    """One whole training step in the given mode, warmed up."""
    stage, weights = job.stage, [weight for weight in twin.parameters() if weight.requires_grad]
    settings = {
        "betas": (0.9, 0.99),
        "weight_decay": stage.weight_decay,
        "capturable": "graph" in mode,
    }
    optimizer = torch.optim.AdamW(weights, stage.learning_rate, fused=True, **settings)

    def loss() -> Tensor:
        return twin(**twin.draw(stage.batch_size))

    forward = torch.compile(loss, dynamic=False) if "compiled" in mode else loss

    def step() -> None:
        optimizer.zero_grad()
        forward().backward()
        optimizer.step()

    if "graph" not in mode:
        for _ in range(3):
            step()
        return step
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        step()
    return lambda: (graph.replay(), optimizer)  # the graph points into the optimiser's memory

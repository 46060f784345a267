"""Runs a PyTorch network in ONNX Runtime, with all its graph optimizations."""

import io
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn


def onnx_runtime(
    model: nn.Module, example: Sequence[Tensor], dynamic_axes: Sequence[int | None] = ()
) -> Callable[..., list[np.ndarray]]:
    """`dynamic_axes` has an axis or None for each of the first inputs."""
    import onnxruntime  # Without it, the PyTorch modes still run.

    names = [f"input{i}" for i in range(len(example))]
    axes = {n: [axis] for n, axis in zip(names, dynamic_axes, strict=False) if axis is not None}
    file = io.BytesIO()
    torch.onnx.export(
        model.eval(), tuple(example), file, input_names=names, dynamic_axes=axes, dynamo=False
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    session = onnxruntime.InferenceSession(file.getvalue(), options, ["CPUExecutionProvider"])
    return lambda *arrays: session.run(None, dict(zip(names, arrays, strict=True)))

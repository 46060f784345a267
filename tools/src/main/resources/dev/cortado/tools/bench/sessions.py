"""Runs a PyTorch network in ONNX Runtime, with all its graph optimizations."""

import io
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn


def quantized(model: bytes, bits: int) -> bytes:
    """Uses ONNX Runtime's dynamic quantization for 8 bits, and its groups of 64 for 4."""
    from onnxruntime.quantization import quantize_dynamic

    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "floats.onnx"), Path(folder, "codes.onnx")
        source.write_bytes(model)
        if bits == 8:
            quantize_dynamic(source, target)
            return target.read_bytes()
        from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

        # At this level of accuracy, it rounds the activations to int8 too.
        quantizer = MatMulNBitsQuantizer(str(source), block_size=64, accuracy_level=4)
        quantizer.process()
        return quantizer.model.model.SerializeToString()


def onnx_runtime(
    model: nn.Module,
    example: Sequence[Tensor],
    dynamic_axes: Sequence[int | None] = (),
    bits: int | None = None,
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
    content = file.getvalue() if bits is None else quantized(file.getvalue(), bits)
    session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    return lambda *arrays: session.run(None, dict(zip(names, arrays, strict=True)))

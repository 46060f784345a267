"""Writes linear.onnx with the onnx package, for the test of `cortado inspect`."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

RESOURCES = Path(__file__).parent.parent / "resources/dev/cortado/io"


def main() -> None:
    graph = helper.make_graph(
        [
            helper.make_node("MatMul", ["x", "weight"], ["product"]),
            helper.make_node("Add", ["product", "bias"], ["sum"]),
            helper.make_node("Add", ["sum", "sum"], ["y"]),
        ],
        "linear",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["batch", 2])],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [None, 3])],
        [
            numpy_helper.from_array(np.arange(6, dtype=np.float32).reshape(2, 3), "weight"),
            helper.make_tensor("bias", onnx.TensorProto.FLOAT, [3], [1, 2, 3]),
        ],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, {"alphabet": "abc"})
    onnx.save(model, RESOURCES / "linear.onnx")


if __name__ == "__main__":
    main()

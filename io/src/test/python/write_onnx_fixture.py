"""Writes small models with the onnx package, for the tests of the reader of ONNX files."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node as node
from onnx.helper import make_tensor_value_info as info

RESOURCES = Path(__file__).parent.parent / "resources/dev/cortado/io"
FLOAT = TensorProto.FLOAT
OPSET = helper.make_opsetid("", 21)
LOCAL = helper.make_opsetid("local", 1)


def write_linear() -> None:
    graph = helper.make_graph(
        [
            node("MatMul", ["x", "weight"], ["product"]),
            node("Add", ["product", "bias"], ["sum"]),
            node("Add", ["sum", "sum"], ["y"]),
        ],
        "linear",
        [info("x", FLOAT, ["batch", 2])],
        [info("y", FLOAT, [None, 3])],
        [
            numpy_helper.from_array(np.arange(6, dtype=np.float32).reshape(2, 3), "weight"),
            helper.make_tensor("bias", FLOAT, [3], [1, 2, 3]),
        ],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, {"alphabet": "abc"})
    onnx.save(model, RESOURCES / "linear.onnx")


def write_storage() -> None:
    """Each output is one tensor as doubles. Its name gives its type, its form and its values."""
    extremes = {
        "FLOAT": (-1.5, 2.0**100),
        "DOUBLE": (-1.5, 1e300),
        "FLOAT16": (-1.5, 65504),
        "BFLOAT16": (-1.5, 2.0**100),
        "BOOL": (0, 1),
    }
    for bits in (2, 4, 8, 16, 32, 64):
        span = min(bits, 50)
        extremes[f"INT{bits}"] = (-(2 ** (span - 1)), 2 ** (span - 1) - 1)
        extremes[f"UINT{bits}"] = (0, 2**span - 1)
    tensors = []
    for name, (low, high) in extremes.items():
        code = getattr(TensorProto, name)
        values = np.array([low, 1, high, 0, high]).astype(helper.tensor_dtype_to_np_dtype(code))
        text = f"{low} 1 {high} 0 {high}"
        tensors.append(numpy_helper.from_array(values, f"{name} raw: {text}"))
        tensors.append(helper.make_tensor(f"{name} typed: {text}", code, [5], values))
    sparse = [
        helper.make_sparse_tensor(
            numpy_helper.from_array(np.float32([7, 8]), f"FLOAT {form}: 0 7 0 0 0 8"),
            numpy_helper.from_array(np.int64(indices)),
            [2, 3],
        )
        for form, indices in {"flat": [1, 5], "coordinates": [[0, 1], [1, 2]]}.items()
    ]
    names = [tensor.name for tensor in tensors] + [tensor.values.name for tensor in sparse]
    graph = helper.make_graph(
        [node("Cast", [name], [f"cast {name}"], to=TensorProto.DOUBLE) for name in names],
        "storage",
        [],
        [info(f"cast {name}", TensorProto.DOUBLE, None) for name in names],
        tensors,
        sparse_initializer=sparse,
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 25)])
    onnx.save(model, RESOURCES / "storage.onnx")


def with_reference(call: onnx.NodeProto, name: str, target: str) -> onnx.NodeProto:
    call.attribute.add(name=name, ref_attr_name=target, type=onnx.AttributeProto.FLOAT)
    return call


def functions() -> list[onnx.FunctionProto]:
    leaky = with_reference(node("LeakyRelu", ["a"], ["b"]), "alpha", "slope")
    default = helper.make_attribute("slope", 0.25)
    inner = helper.make_graph(
        [node("Mul", ["t", "gain"], ["scaled"])],
        "then",
        [],
        [info("scaled", FLOAT, None)],
        [numpy_helper.from_array(np.float32([3, 5]), "gain")],
    )
    other = helper.make_graph([node("Neg", ["p"], ["n"])], "else", [], [info("n", FLOAT, None)])
    outer = [
        with_reference(node("Act", ["p"], ["t"], domain="local"), "slope", "outer"),
        node("If", ["c"], ["q"], then_branch=inner, else_branch=other),
    ]
    return [
        helper.make_function("local", "Act", ["a"], ["b"], [leaky], [OPSET], [], [default]),
        helper.make_function(
            "local", "Act", ["a"], ["b"], [node("Abs", ["a"], ["b"])], [OPSET], overload="abs"
        ),
        helper.make_function("local", "Block", ["p", "c"], ["q"], outer, [OPSET, LOCAL], ["outer"]),
    ]


def write_structure() -> None:
    """Nested functions and subgraphs, nodes in reverse, and an input with a default."""
    nodes = [
        node("Add", ["x", "fc.bias"], ["t"]),
        node("Act", ["t"], ["default"], domain="local"),
        node("Act", ["t"], ["overloaded"], domain="local", overload="abs"),
        node("Block", ["t", "c"], ["given"], domain="local", outer=0.5),
        node("Block", ["default", "c"], ["again"], domain="local", outer=2.0),
        node("Reshape", ["again", "shape"], ["reshaped"]),
    ]
    graph = helper.make_graph(
        nodes[::-1],
        "structure",
        [
            info("x", FLOAT, ["n", 2]),
            info("c", TensorProto.BOOL, []),
            info("fc.bias", FLOAT, [2]),
            info("shape", TensorProto.INT64, [2]),
        ],
        [info(name, FLOAT, None) for name in ("default", "overloaded", "given", "reshaped")],
        [
            numpy_helper.from_array(np.float32([1, -2]), "fc.bias"),
            numpy_helper.from_array(np.int64([1, -1]), "shape"),
        ],
    )
    model = helper.make_model(
        graph, opset_imports=[OPSET, LOCAL], functions=functions(), ir_version=10
    )
    onnx.save(model, RESOURCES / "structure.onnx")
    # ONNX Runtime 1.24 confuses a function with its overload, so it gets one of another name.
    for item in [*model.functions, *model.graph.node]:
        if item.overload:
            item.overload = ""
            setattr(item, "name" if isinstance(item, onnx.FunctionProto) else "op_type", "Other")
    session = onnxruntime.InferenceSession(model.SerializeToString())
    x = np.float32([[-3, 1], [2, 4]])
    calls = {
        "true": {"c": np.array(True)},
        "false": {"c": np.array(False)},
        "overridden": {"c": np.array(True), "fc.bias": x[0], "shape": np.int64([4, 1])},
    }
    outputs = {
        f"{call} {i}": y
        for call, inputs in calls.items()
        for i, y in enumerate(session.run(None, {"x": x, **inputs}))
    }
    np.savez_compressed(RESOURCES / "structure.npz", **outputs)


if __name__ == "__main__":
    write_linear()
    write_storage()
    write_structure()

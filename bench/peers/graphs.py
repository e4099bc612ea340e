"""ONNX graphs of fixed shape, for the two peers that run graphs."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from bench.peers.finishing import Finish, finishes
from bench.problem import Array, Problem
from bench.timing import Variant

# Turns a serialised model into a function from its contiguous input to its outputs.
Compiler = Callable[[bytes], Callable[[Array], Sequence[Array]]]


def graph_variants(problem: Problem, compile_graph: Compiler) -> Iterator[Variant]:
    """The whole call as a graph, and its scores alone with NumPy to finish."""
    spec = problem.spec
    if spec.sparse or (not spec.has_weights and spec.layout == "F"):
        return
    X = problem.X.T if spec.layout == "F" else problem.X

    def variant(name: str, graph: _Graph, outputs: list[str], finish: Finish | None) -> Variant:
        run = compile_graph(graph.serialised(outputs))
        if spec.layout == "strided":
            run = _on_a_copy(run)
        if finish:
            return Variant(name, lambda: finish(run(X)[0]))
        return Variant(name, (lambda: run(X)) if len(outputs) > 1 else (lambda: run(X)[0]))

    if spec.result != "depth":
        graph = _Graph(problem, X)
        transposed = spec.binary and spec.result in ("proba", "log_proba")
        yield variant("whole graph", graph, graph.results(), np.transpose if transposed else None)
    if spec.has_weights and spec.result in ("label", "sign", "mask", "depth", "top_k"):
        graph = _Graph(problem, X)
        finish = next(iter(finishes(problem).values()))
        yield variant("scores, NumPy", graph, [graph.scores], finish)


def _on_a_copy(run: Callable[[Array], Sequence[Array]]) -> Callable[[Array], Sequence[Array]]:
    return lambda X: run(np.ascontiguousarray(X))


class _Graph:
    def __init__(self, problem: Problem, X: Array) -> None:
        self._spec, self._type = problem.spec, problem.score_type
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._types: dict[str, int] = {}
        self._score_type = helper.np_dtype_to_tensor_dtype(self._type)
        x_type = helper.np_dtype_to_tensor_dtype(X.dtype)
        self._input = helper.make_tensor_value_info("X", x_type, X.shape)
        self.scores = "X"
        if X.dtype != self._type:
            self.scores = self._node("Cast", self.scores, to=self._score_type)
        if self._spec.has_weights:
            transposed = int(self._spec.layout == "F")
            self.scores = self._node(
                "Gemm", self.scores, *problem.prepared, transA=transposed, transB=1
            )

    def results(self) -> list[str]:
        """Adds the finishing nodes. Binary probabilities come out as (2, N)."""
        z, spec, node = self.scores, self._spec, self._node
        match spec.result:
            case "label":
                return [self._typed(node("ArgMax", z, axis=1, keepdims=0), TensorProto.INT64)]
            case "sign" | "mask":
                positive = node("GreaterOrEqual", z, np.zeros((), self._type))
                if spec.result == "mask":
                    return [self._typed(positive, TensorProto.BOOL)]
                signs = node("Where", positive, np.array(1), np.array(-1))
                return [self._typed(signs, TensorProto.INT64)]
            case "proba" | "log_proba" if spec.binary:
                row = node("Reshape", z, np.array([1, -1]))
                both = node("Sigmoid", node("Concat", node("Neg", row), row, axis=0))
                return [both if spec.result == "proba" else node("Log", both)]
            case "proba":
                return [node("Softmax", z, axis=1)]
            case "log_proba":
                return [node("LogSoftmax", z, axis=1)]
            case "top_k":
                scores = node("TopK", z, np.array([spec.k]), axis=1)
                self._nodes[-1].output.append("labels")
                return [self._typed("labels", TensorProto.INT64), scores]
        return [z]

    def serialised(self, outputs: list[str]) -> bytes:
        described = [
            helper.make_tensor_value_info(name, self._types.get(name, self._score_type), None)
            for name in outputs
        ]
        graph = helper.make_graph(self._nodes, "linear", [self._input], described, self._constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        return bytes(model.SerializeToString())

    def _typed(self, name: str, element_type: int) -> str:
        self._types[name] = element_type
        return name

    def _node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Array) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(value, name))
        return name

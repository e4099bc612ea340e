"""OpenVINO, held to float32: left alone it would use bfloat16, which changes labels."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import openvino

from bench.peers.graphs import graph_variants
from bench.problem import Array, Problem
from bench.timing import Variant

CORE = openvino.Core()


def variants(problem: Problem, threads: int) -> Iterator[Variant]:
    if problem.score_type != np.float32:
        return iter(())  # it runs float64 graphs in float32
    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "NUM_STREAMS": 1,
        "ENABLE_CPU_PINNING": False,  # it would pin the thread that everybody else runs on
    }

    def compile_graph(model: bytes) -> Callable[[Array], Sequence[Array]]:
        compiled = CORE.compile_model(CORE.read_model(model), "CPU", settings)
        request = compiled.create_infer_request()
        outputs = [(tuple(port.shape), port.element_type.to_dtype()) for port in compiled.outputs]

        def run(X: Array) -> list[Array]:
            request.set_input_tensor(openvino.Tensor(X, shared_memory=True))
            results = [np.empty(shape, dtype) for shape, dtype in outputs]
            for index, result in enumerate(results):
                request.set_output_tensor(index, openvino.Tensor(result, shared_memory=True))
            request.infer(share_outputs=True)
            return results

        return run

    return graph_variants(problem, compile_graph)

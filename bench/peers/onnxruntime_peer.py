"""ONNX Runtime, which packs the weights as it loads a graph and reads X in place."""

from collections.abc import Callable, Iterator, Sequence

import onnxruntime

from bench.peers.graphs import graph_variants
from bench.problem import Array, Problem
from bench.timing import Variant

onnxruntime.disable_telemetry_events()


def variants(problem: Problem, threads: int) -> Iterator[Variant]:
    def compile_graph(model: bytes) -> Callable[[Array], Sequence[Array]]:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.inter_op_num_threads = 1
        options.log_severity_level = 3
        options.add_session_config_entry("session.intra_op.spin_duration_us", "1000")
        session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        outputs = [output.name for output in session.get_outputs()]
        return lambda X: session.run(outputs, {"X": X})

    return graph_variants(problem, compile_graph)

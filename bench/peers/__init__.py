"""The other libraries. Each module's `variants(problem, threads)` yields its ways to do the work.

Weights are transposed, scaled or packed beforehand. Whatever depends on X is timed: widening it,
or copying it to a layout that the library can read. Every call returns a fresh result.
"""

import importlib
import importlib.util
import os
from types import ModuleType
from typing import NamedTuple


class Peer(NamedTuple):
    package: str
    also_needs: tuple[str, ...] = ()
    can_limit_isa: bool = True


# By import name. The two graph runtimes multiply float32 with MLAS, which has no switch to hold it
# to AVX2: ONEDNN_MAX_CPU_ISA does not reach it.
PEERS = {
    "numpy": Peer("numpy"),
    "scipy": Peer("scipy"),
    "sklearn": Peer("scikit-learn"),
    "onnxruntime": Peer("onnxruntime", ("onnx",), can_limit_isa=False),
    "torch": Peer("torch"),
    "numba": Peer("numba"),
    "openvino": Peer("openvino", ("onnx",), can_limit_isa=False),
}

# Both report usage as they are imported, unless these are set by then.
NO_USAGE_REPORTS = {
    "onnxruntime": {"ORT_DISABLE_TELEMETRY": "1"},  # see its Privacy.md
    # See openvino_telemetry/main.py. A release without the first switch still keeps quiet in CI.
    "openvino": {"OPENVINO_TELEMETRY_OPTOUT": "1", "CI": "true"},
}


def is_installed(name: str) -> bool:
    return all(importlib.util.find_spec(module) for module in (name, *PEERS[name].also_needs))


def load(name: str) -> ModuleType:
    os.environ.update(NO_USAGE_REPORTS.get(name, {}))
    return importlib.import_module(f"{__name__}.{name}_peer")

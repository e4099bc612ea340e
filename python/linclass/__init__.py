"""Run trained linear classifiers: exact labels from SIMD kernels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._inputs import SparseRow
from ._linclass import version as __version__
from .functions import argmax, distance, predict, scores, sign
from .models import BinaryClassifier, MulticlassClassifier, MultilabelClassifier
from .runtime import active_isa, available_isas, get_num_threads, set_num_threads, show_config

if TYPE_CHECKING:
    from .estimator import accelerate as accelerate
    from .geometry import ConvexRegion, Hyperplane
    from .importers import from_liblinear, from_onnx, from_safetensors, from_sklearn, from_torch
    from .storage import load

# `accelerate` is left out so that `import *` does not need scikit-learn.
__all__ = [
    "BinaryClassifier",
    "ConvexRegion",
    "Hyperplane",
    "MulticlassClassifier",
    "MultilabelClassifier",
    "SparseRow",
    "__version__",
    "active_isa",
    "argmax",
    "available_isas",
    "distance",
    "from_liblinear",
    "from_onnx",
    "from_safetensors",
    "from_sklearn",
    "from_torch",
    "get_num_threads",
    "load",
    "predict",
    "scores",
    "set_num_threads",
    "show_config",
    "sign",
]

# Loaded on first use, which keeps the import quick.
_LAZY_MODULES = {
    "ConvexRegion": "geometry",
    "Hyperplane": "geometry",
    "accelerate": "estimator",
    "load": "storage",
    **{name: "importers" for name in __all__ if name.startswith("from_")},
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY_MODULES:
            raise AttributeError(f"module 'linclass' has no attribute {name!r}")
        return getattr(import_module(f".{_LAZY_MODULES[name]}", __name__), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})

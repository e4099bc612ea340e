"""Turn a model trained elsewhere into one with the same answers, or refuse and say why.

No source library is imported until its importer is called.
"""

from linclass.importers.liblinear import from_liblinear
from linclass.importers.onnx import from_onnx
from linclass.importers.sklearn import from_sklearn
from linclass.importers.tensors import from_safetensors, from_torch

__all__ = ["from_liblinear", "from_onnx", "from_safetensors", "from_sklearn", "from_torch"]

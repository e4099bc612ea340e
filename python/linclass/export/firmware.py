"""Writing a model as one self-contained C header."""

import hashlib
import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from linclass._files import FilePath, atomic_write
from linclass.export.c_source import Templates, type_name
from linclass.export.calibration import dense_rows, device_features, model_decisions
from linclass.export.exact_code import exact_code
from linclass.export.integer_code import integer_code
from linclass.export.label_code import label_code
from linclass.export.quantization import integer_decisions, quantize_model
from linclass.export.rows import Rows
from linclass.models import LinearModel

_FLOAT_TYPES = ("float32", "float64")
_READING_TYPES = (*_FLOAT_TYPES, "int8", "uint8", "int16", "uint16", "int32")
_QUANTIZED_TYPES = ("int8", "int16")


@dataclass(frozen=True)
class ExportReport:
    """What `export_c` wrote.

    `input_type` is the T of `NAME_predict(const T *x, int *index)`. Of an integer export's
    `n_calibration_rows`, `n_changed` are labelled otherwise than by the model. Both are 0 for an
    exact export.
    """

    path: str
    name: str
    input_type: str
    n_calibration_rows: int = 0
    n_changed: int = 0

    @property
    def accuracy_note(self) -> str:
        if not self.n_calibration_rows:
            return "labels are exact"
        return (
            f"the label changes on {self.n_changed} of {self.n_calibration_rows} calibration rows"
        )

    def __str__(self) -> str:
        entry = f"{self.name}_predict(const {self.input_type} *x, int *index)"
        return f"{self.path}: {entry}; {self.accuracy_note}"


def export_c(
    model: LinearModel,
    path: FilePath,
    name: str = "model",
    *,
    dtype: DTypeLike | None = None,
    quantize: DTypeLike | None = None,
    calibration: Any = None,
) -> ExportReport:
    """Write a C99 header whose `NAME_predict` gives the model's label on every input.

    `name` starts every identifier. `dtype` is the type of the features on the device: float32 or
    float64, by default that of the weights. The weights are never rounded to it.

    `quantize="int8"` or `"int16"` asks instead for a lossy model in integers, scaled to the rows
    of `calibration`. Then `dtype` may also be an integer type, up to int32.
    """
    templates = Templates(name)
    path = os.fspath(path)
    rows = Rows.of(model)
    if (quantize is None) != (calibration is None):
        raise ValueError(
            "an integer export needs both quantize ('int8' or 'int16') and calibration (typical "
            "rows of input); an exact export takes neither"
        )
    feature_types = _FLOAT_TYPES if quantize is None else _READING_TYPES
    feature_type = _one_of(feature_types, rows.weights.dtype if dtype is None else dtype, "dtype")

    # Overflow and underflow are expected on extreme models, and dealt with where they matter.
    with np.errstate(all="ignore"):
        if quantize is None:
            code = exact_code(templates, rows, feature_type)
            report = ExportReport(path, name, type_name(feature_type))
        else:
            integer_type = _one_of(_QUANTIZED_TYPES, quantize, "quantize")
            given = dense_rows(model, calibration)
            expected = model_decisions(model, rows, given)
            features = device_features(given, feature_type)
            integers = quantize_model(rows, features, integer_type)
            decisions = integer_decisions(rows, integers, features)
            changed = (decisions != expected).reshape(len(features), -1).any(axis=1)
            code = integer_code(templates, rows, integers)
            report = ExportReport(
                path, name, type_name(integer_type), len(features), int(changed.sum())
            )

    body = "\n\n".join([*code, *label_code(templates, model)])
    header = templates.fill(
        "header",
        description=f"a {rows.kind} linear classifier; {report.accuracy_note}.",
        digest=hashlib.sha256(body.encode("ascii")).hexdigest()[:12],
        n_features=model.n_features,
        n_classes=model.n_classes,
        n_scores=len(rows.bias),
        input=report.input_type,
        body=body,
    )
    with atomic_write(path) as file:
        file.write(f"{header}\n".encode("ascii"))
    return report


def _one_of(names: tuple[str, ...], dtype: DTypeLike, argument: str) -> np.dtype[Any]:
    try:
        name = np.dtype(dtype).name
    except TypeError:
        name = repr(dtype)
    if name not in names:
        raise ValueError(f"{argument} must be one of {', '.join(names)}, not {name}")
    return np.dtype(name)

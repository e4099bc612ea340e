"""The wording of what the extension refuses."""

from typing import Any

import numpy as np

from ._linclass import Refusal

type Shape = tuple[int, ...]

_FIXED = {
    "input_not_finite": "X has NaN or infinity in row {}",
    "weights_not_finite": "weights have NaN or infinity in row {}",
    "invalid_bias": "bias {} is NaN or +inf; only -inf, a class that cannot win, is allowed",
    "invalid_threshold": "threshold {} is not finite",
    "no_live_class": "every bias is -inf, so no class can win",
    "no_hyperplane": "weights are all zero in row {}: there is no hyperplane to be distant from",
    "no_link": (
        "this model has no link, so its scores are not probabilities; build it with the one it "
        'was trained with, such as link="softmax" (multiclass) or link="logistic" (binary)'
    ),
    "invalid_sparse_row": (
        "X is a corrupt sparse matrix: row {} has a column index out of range, "
        "or its indptr decreases or points past the data"
    ),
    "out_read_only": "out is read-only",
    "out_layout": "out must be C-contiguous and aligned",
    "out_overlap": "out overlaps an input",
}


def _shape_of(values: Any) -> tuple[int, ...]:
    return tuple(values.shape) if hasattr(values, "shape") else np.shape(values)


def width_error(shape: tuple[object, ...], weights_shape: Shape) -> ValueError:
    hint = "; a 1-D X is one object" if len(shape) == 1 else ""
    return ValueError(
        f"X has shape {shape}, but weights of shape {weights_shape} "
        f"need {weights_shape[-1]} features{hint}"
    )


def check_out(out: object, shape: Shape, dtype: np.dtype[Any]) -> None:
    """Refuse as the extension would, where Python puts the result together."""
    expected = (shape, dtype)
    if not isinstance(out, np.ndarray):
        raise Refusal("out_type", expected)
    if out.dtype != dtype or out.shape != shape:
        raise Refusal("out_dtype" if out.dtype != dtype else "out_shape", expected)
    if not out.flags.writeable:
        raise Refusal("out_read_only", expected)


def explain(refusal: Refusal, X: object, weights_shape: Shape, out: Any = None) -> Exception:
    """The error to raise for a refusal."""
    reason, detail = refusal.args
    match reason:
        case "wrong_width":
            return width_error(_shape_of(X), weights_shape)
        case "invalid_sparse_row" if not hasattr(X, "indptr"):
            return ValueError(
                f"X is a SparseRow with an index out of range for {weights_shape[-1]} features"
            )
        case "invalid_shape" if 0 in weights_shape:
            missing = "features" if weights_shape[-1] == 0 else "classes"
            return ValueError(f"weights have no {missing}: their shape is {weights_shape}")
        case "invalid_shape":
            return ValueError(f"weights of shape {weights_shape} exceed 2,000,000,000 classes")
        case "out_type":
            return TypeError(f"out must be a NumPy array, got {type(out).__name__}")
        case "out_dtype":
            return TypeError(f"out has dtype {out.dtype}, but the result has dtype {detail[1]}")
        case "out_shape":
            return ValueError(f"out has shape {out.shape}, but the result has shape {detail[0]}")
    return ValueError(_FIXED[reason].format(detail))

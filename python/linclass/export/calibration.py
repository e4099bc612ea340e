"""Reading the calibration rows of an integer export."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from linclass._inputs import Columns, score_converted
from linclass.export.rows import Rows
from linclass.models import LinearModel


def dense_rows(model: LinearModel, calibration: Any) -> NDArray[Any]:
    """A matrix in the model's order of features, from any batch that `predict` takes."""
    if hasattr(calibration, "toarray"):
        model.predict(calibration)  # SciPy trusts the indices of a sparse matrix; this does not.
        calibration = calibration.toarray()
    shape = model.weights.shape
    given = np.asarray(score_converted(_copy_rows, calibration, None, shape, model.feature_names))
    if given.ndim != 2 or len(given) == 0:
        raise ValueError(
            f"calibration must be a matrix with at least one row, not shape {given.shape}"
        )
    return given


def _copy_rows(X: object, out: Any) -> Any:
    """Takes the place of a scoring call, to receive the input as the library has read it."""
    rows = np.column_stack(X) if isinstance(X, Columns) else np.asarray(X)
    if out is None:
        return rows
    out[...] = rows
    return out


def model_decisions(model: LinearModel, rows: Rows, given: NDArray[Any]) -> NDArray[Any]:
    """The model's own labels in the form of `Rows.decide`. This also checks the values."""
    labels = np.asarray(model.predict(given))
    if rows.kind == "multilabel":
        return labels
    classes = model.classes.tolist()  # Labels need be neither hashable nor ordered.
    indices = np.array([classes.index(label) for label in labels.tolist()])
    return indices if rows.kind == "multiclass" else indices[:, None]


def device_features(given: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """The rows in the type that the device has them in."""
    features = given.astype(dtype, copy=False)
    fits = (np.isfinite(features) if dtype.kind == "f" else features == given).all(axis=1)
    if not fits.all():
        raise ValueError(f"calibration row {fits.argmin()} has a value that {dtype} cannot hold")
    return features

"""Turning a model into integers: features are centred and scaled first, then weights rounded."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linclass.export.rows import Rows

_BLOCK_VALUES = 1 << 18


@dataclass(frozen=True)
class FeatureScale:
    """Maps center +- radius to +-levels, with the same roundings as the generated C."""

    centers: NDArray[Any]
    radii: NDArray[Any]
    levels: int

    @property
    def gains(self) -> NDArray[Any]:
        """levels / radius in the features' float type, as a normal number."""
        info = np.finfo(self.centers.dtype)
        gains = np.clip(self.levels / self.radii, info.smallest_normal, info.max)
        return np.asarray(gains, self.centers.dtype)

    def apply(self, features: NDArray[Any]) -> NDArray[np.int64]:
        if self.centers.dtype.kind == "f":
            kept = np.clip((features - self.centers) * self.gains, -self.levels, self.levels)
            offsets = (2 * kept).astype(np.int64)
            sizes = (np.abs(offsets) + 1) // 2
        else:
            offsets = features.astype(np.int64) - self.centers
            kept = np.minimum(np.abs(offsets), self.radii)
            sizes = (kept * self.levels + self.radii // 2) // self.radii
        return np.asarray(np.sign(offsets) * sizes, np.int64)


@dataclass(frozen=True)
class IntegerModel:
    """The bias includes the thresholds, and its type holds every partial sum of any input."""

    scale: FeatureScale
    weights: NDArray[Any]
    bias: NDArray[Any]


def quantize_model(rows: Rows, features: NDArray[Any], integer_type: np.dtype[Any]) -> IntegerModel:
    """The integer model for features like these, which are in the type that the firmware has."""
    levels = int(np.iinfo(integer_type).max)
    offsets = rows.bias - rows.thresholds
    contested = np.isfinite(rows.bias)
    weights = np.where(contested[:, None], rows.weights.astype(np.float64), 0.0)
    if rows.kind == "multiclass":
        # What all classes share decides nothing, and would use up the integers' range.
        weights[contested] -= (
            weights[contested].max(axis=0) / 2 + weights[contested].min(axis=0) / 2
        )

    scale = _fit_scale(features, np.abs(weights).max(axis=0), levels)
    per_level = weights * (scale.radii / levels)
    # Classes are compared with each other and need one unit. Independent labels each get their own.
    largest = np.abs(per_level).max(axis=None if rows.kind == "multiclass" else 1, keepdims=True)
    unit = np.maximum(largest / levels, np.finfo(np.float64).smallest_normal)
    at_center = offsets + weights @ scale.centers.astype(np.float64)
    if not (np.isfinite(per_level).all() and np.isfinite(at_center[contested]).all()):
        raise ValueError("cannot quantize: the scores of the calibration rows overflow float64")
    rounded = np.rint(per_level / unit).clip(-levels, levels)

    # The bias takes back the mean error that rounding the weights makes on the calibration rows.
    mean_input = sum(scale.apply(block).sum(axis=0) for block in _blocks(features)) / len(features)
    bias = at_center + (per_level - rounded * unit) @ mean_input
    if rows.kind == "multiclass":
        bias -= bias.max()

    # No input moves a score by more than `reach`, so a bias beyond `decisive` settles the matter
    # and can be cut to that without changing a label. This also covers an infinite bias.
    reach = int(np.abs(rounded).sum(axis=1).max()) * (levels + 1)
    decisive = 2 * reach + 1
    bias = np.rint(bias / unit[:, 0]).clip(-decisive, decisive)
    fits_int32 = int(np.abs(bias).max()) + reach <= np.iinfo(np.int32).max
    return IntegerModel(
        scale, rounded.astype(integer_type), bias.astype(np.int32 if fits_int32 else np.int64)
    )


def integer_decisions(rows: Rows, model: IntegerModel, features: NDArray[Any]) -> NDArray[Any]:
    """What the generated C decides for these features."""
    weights = model.weights.astype(np.int64).T
    return np.concatenate(
        [
            rows.decide(model.scale.apply(block) @ weights + model.bias)
            for block in _blocks(features, len(model.bias))
        ]
    )


def _fit_scale(features: NDArray[Any], weight_sizes: NDArray[Any], levels: int) -> FeatureScale:
    low, high = features.min(axis=0).astype(np.float64), features.max(axis=0).astype(np.float64)
    centers = (low / 2 + high / 2).astype(features.dtype)
    radii = np.maximum(high - centers, centers - low)

    # A feature that never varied here may yet vary. It gets the widest radius seen, or less if
    # that would coarsen the other features' weights.
    constant = low == high
    widest = radii.max() or 1.0
    affordable = (weight_sizes * radii).max() / weight_sizes
    radii[constant] = np.where(affordable > 0, np.minimum(affordable, widest), widest)[constant]
    if features.dtype.kind != "f":
        radii = np.maximum(radii, 1).astype(np.int64)
    return FeatureScale(centers, radii, levels)


def _blocks(features: NDArray[Any], n_scores: int = 1) -> list[NDArray[Any]]:
    """Views of a few rows each, so that temporaries stay small."""
    step = max(1, _BLOCK_VALUES // max(features.shape[1], n_scores))
    return [features[start : start + step] for start in range(0, len(features), step)]

"""An estimator and its place inside the one being imported, so that a refusal can name it."""

# mypy: disable-error-code="import-untyped"

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from linclass._optional import require
from linclass.importers.affine import Affine, check_expansion

# Before this, CalibratedClassifierCV preferred an estimator's scores to its probabilities.
_OLDEST_SKLEARN = (1, 10)

# Wrappers that answer exactly as the estimator in this attribute does.
_TRANSPARENT = {
    "GridSearchCV": "best_estimator_",
    "RandomizedSearchCV": "best_estimator_",
    "HalvingGridSearchCV": "best_estimator_",
    "HalvingRandomSearchCV": "best_estimator_",
    "FrozenEstimator": "estimator",
    "SelfTrainingClassifier": "estimator_",
    "AcceleratedClassifier": "estimator_",
}


class NotLinearError(ValueError):
    """A step cannot be written as weights and a bias."""


@dataclass(frozen=True)
class Step:
    estimator: Any
    path: tuple[str, ...] = ()

    @classmethod
    def root(cls, estimator: Any) -> Self:
        sklearn = require("sklearn", extra="sklearn")
        if tuple(map(int, sklearn.__version__.split(".")[:2])) < _OLDEST_SKLEARN:
            oldest = ".".join(map(str, _OLDEST_SKLEARN))
            raise ImportError(f"linclass needs scikit-learn {oldest}+, not {sklearn.__version__}")
        if isinstance(estimator, type) or not hasattr(estimator, "fit"):
            got = "a class" if isinstance(estimator, type) else type(estimator).__name__
            raise TypeError(f"expected an instance of a scikit-learn classifier, got {got}")
        return cls(estimator)

    @property
    def known_class(self) -> str | None:
        """The class's name, or None for a class of the user's, which could compute anything."""
        kind = type(self.estimator)
        is_known = kind.__module__.partition(".")[0] in ("sklearn", "linclass")
        return kind.__name__ if is_known else None

    @property
    def is_wrapper(self) -> bool:
        return self.known_class in _TRANSPARENT

    def __str__(self) -> str:
        name = type(self.estimator).__name__
        return f"step {'__'.join(self.path)!r} ({name})" if self.path else name

    def child(self, estimator: Any, name: str) -> Self:
        return type(self)(estimator, (*self.path, name))

    def children(self) -> list[Self]:
        """The steps of a pipeline that do something."""
        steps = self.estimator.steps
        return [self.child(step, name) for name, step in steps if step not in (None, "passthrough")]

    def unwrapped(self) -> Self:
        """Look through searches and other wrappers that change no answer."""
        if (attribute := _TRANSPARENT.get(self.known_class or "")) is None:
            return self
        if self.known_class != "FrozenEstimator":
            self.check_fitted()
        if not hasattr(self.estimator, attribute):
            raise ValueError(f"cannot import {self}: with refit=False it keeps no best estimator")
        return type(self)(getattr(self.estimator, attribute), self.path).unwrapped()

    def refusal(self, reason: str) -> NotLinearError:
        return NotLinearError(f"cannot import {self}: {reason}")

    @contextlib.contextmanager
    def naming_errors(self) -> Iterator[None]:
        """Turn a ValueError from code that knows nothing of steps into a refusal of this one."""
        try:
            yield
        except ValueError as error:
            raise self.refusal(str(error)) from error

    def check_fitted(self) -> None:
        from sklearn.exceptions import NotFittedError

        if not self.is_fitted():
            raise NotFittedError(f"cannot import {self}: it is not fitted")

    def is_fitted(self) -> bool:
        from sklearn.exceptions import NotFittedError
        from sklearn.utils.validation import check_is_fitted

        estimator = self.estimator
        if self.known_class == "FixedThresholdClassifier":  # it may wrap one fitted beforehand
            estimator = getattr(estimator, "estimator_", estimator.estimator)
        try:
            check_is_fitted(estimator)
        except NotFittedError:
            return False
        return True

    def inputs(self, upstream: Affine | None, width: int | None = None) -> Affine:
        """What this step receives: `upstream`, or the raw input if no step came before it."""
        width = getattr(self.estimator, "n_features_in_", width)
        if upstream is None:
            if width is None:
                raise self.refusal("it was not fitted on a table of numbers")
            return Affine.identity(width, getattr(self.estimator, "feature_names_in_", None))
        if width not in (None, upstream.width):
            raise ValueError(
                f"cannot import {self}: it takes {width} features and is given {upstream.width}"
            )
        return upstream

    def project(self, upstream: Affine | None, weights: Any) -> Affine:
        """Apply the step's weights, dense or sparse, to its inputs."""
        with self.naming_errors():
            matrix = _dense(weights)
        if not np.isfinite(matrix).all():
            hint = " (as alpha=0 can make them)" if hasattr(self.estimator, "class_count_") else ""
            raise self.refusal(f"some of its weights are not finite{hint}")
        inputs = self.inputs(upstream, matrix.shape[1])
        with self.naming_errors():
            return inputs.project(matrix)


def _dense(weights: Any) -> NDArray[Any]:
    if hasattr(weights, "toarray"):
        check_expansion(*weights.shape)
        weights = weights.toarray()
    return np.atleast_2d(np.asarray(weights))

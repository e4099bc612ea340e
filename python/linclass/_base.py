"""What all models share: their parameters, their engine and the scoring calls."""

from collections.abc import Callable
from functools import partial
from os import PathLike
from typing import Any, ClassVar

import numpy as np

from . import _parameters
from ._arrays import Array, is_dask
from ._errors import check_out, explain
from ._inputs import Native, score_converted
from ._linclass import Engine, Kind, Link, Op, Predictor, Refusal

Entry = Callable[..., Any]


def _with_object_labels(entry: Entry, classes: Array) -> Entry:
    """The engine copies labels as bytes, so it gives indices where they are references."""

    def labelled(X: object, out: Any, k: int) -> Any:
        result = entry(X, None, k)
        if result is None:
            return None
        if k:
            return classes[result[0]], result[1]
        if out is None:
            return classes[result]
        check_out(out, result.shape, classes.dtype)
        out[...] = classes[np.ravel(result)].reshape(out.shape)
        return out

    return labelled


def _with_k(entry: Entry, k: int) -> Native:
    return lambda X, out: entry(X, out, k)


def _score_block(op: str, k: int, model: LinearModel, block: object) -> Any:
    return model._score(op, block, None, k)


class LinearModel(Predictor):
    """An immutable classifier that any number of threads may share."""

    __slots__ = (
        "__weakref__",
        "_bias",
        "_classes",
        "_engine",
        "_entries",
        "_feature_names",
        "_link",
        "_ties",
        "_weights",
    )

    _KIND: ClassVar[Kind]
    _TIES: ClassVar[tuple[str, str]]  # to the low class or side, then to the high one
    _LINKS: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        weights: Array,
        bias: object,
        classes: object,
        ties: str,
        link: str | None,
        feature_names: object,
        threshold: Array | None = None,
    ) -> None:
        self._refuse_rebuilding()
        binary = Kind.binary == self._KIND
        rows = 1 if binary else len(weights)
        _parameters.one_of(ties, "ties", self._TIES)
        _parameters.one_of(link, "link", (None, *self._LINKS))
        self._ties = ties
        self._link = link
        self._classes = _parameters.labels(classes, 2 if binary else rows)
        self._feature_names = _parameters.names(feature_names, weights.shape[-1])
        biases = _parameters.per_row(0.0 if bias is None else bias, "bias", rows)

        indexed = classes is None or self._classes.dtype.hasobject
        try:
            self._engine = Engine(
                self._KIND,
                weights,
                biases,
                threshold,
                ties == self._TIES[1],
                getattr(Link, link or "none"),
                None if indexed else self._classes.copy(),
            )
        except Refusal as refusal:
            raise explain(refusal, None, weights.shape) from None
        self._weights = self._engine.weights()[0] if binary else self._engine.weights()
        self._bias = _parameters.frozen(_parameters.narrowed_if_exact(biases, self._weights.dtype))
        self._entries: dict[str, Entry] = {}
        if not self._classes.dtype.hasobject:
            self._attach(self._engine)

    def _refuse_rebuilding(self) -> None:
        if hasattr(self, "_engine"):
            raise TypeError("a model is immutable, so __init__ cannot run again; build a new one")

    @property
    def weights(self) -> Array:
        """Read-only float32 or float64: (classes, features), or (features,) if binary."""
        return self._weights

    @property
    def bias(self) -> Any:
        """In the type of the weights if that holds it exactly, and in float64 otherwise."""
        return self._bias

    @property
    def classes(self) -> Array:
        return self._classes

    @property
    def ties(self) -> str:
        return self._ties

    @property
    def link(self) -> str | None:
        return self._link

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        return self._feature_names

    @property
    def n_features(self) -> int:
        return int(self._weights.shape[-1])

    @property
    def n_classes(self) -> int:
        return len(self._classes)

    @property
    def n_parameters(self) -> int:
        """Weights and biases: C(D + 1), or D + 1 if binary."""
        return self._weights.size + self._bias.size

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to one `.npz` file, atomically. `linclass.load` reads it."""
        from .storage import save

        save(self, path)

    def export_c(self, path: str | PathLike[str], name: str = "model", **options: Any) -> Any:
        """Write a self-contained C header; see `linclass.export.export_c` for the options."""
        from .export import export_c

        return export_c(self, path, name=name, **options)

    def export_flat(self, path: str | PathLike[str]) -> None:
        """Write the buffer that the C and C++ library loads at run time."""
        from .export.flat import export_flat

        export_flat(self, path)

    def __reduce__(self) -> tuple[Any, ...]:
        from .storage import reduce

        return reduce(self)

    def __repr__(self) -> str:
        shown = [repr(label) for label in self._classes[:6].tolist()]
        if self.n_classes > len(shown):
            shown[-1] = f"... {self.n_classes} in all"
        parts = [f"n_features={self.n_features}", f"classes=[{', '.join(shown)}]"]
        parts += [f"dtype={self._weights.dtype}", f"ties={self._ties!r}"]
        for option in ("link", "score_threshold", "probability_threshold"):
            if (value := getattr(self, option, None)) is not None:
                parts.append(f"{option}={value!r}")
        return f"{type(self).__name__}({', '.join(parts)})"

    def _entry(self, op: str) -> Entry:
        """The native function for one of the extension's operations."""
        entry: Entry = self._engine.entry(getattr(Op, op))
        gives_labels = op.startswith(("labels", "top_k")) and Kind.multilabel != self._KIND
        if gives_labels and self._classes.dtype.hasobject:
            entry = _with_object_labels(entry, self._classes)
        return self._entries.setdefault(op, entry)

    def _score(self, op: str, X: object, out: object = None, k: int = 0) -> Any:
        """Only the operations of `top_k` have a `k`."""
        entry = self._entries.get(op) or self._entry(op)
        try:
            result = entry(X, out, k)
        except Refusal as refusal:
            raise explain(refusal, X, self._weights.shape, out) from None
        if result is not None:
            return result
        # A closure here would slow down every call.
        return self._score_other(_with_k(entry, k), partial(_score_block, op, k), X, out)

    def _score_other(self, native: Native, score_block: Entry, X: object, out: object) -> Any:
        """For input that `native` declined. Dask gets `score_block(model, block)`, to pickle."""
        if is_dask(X):
            from ._dask import score_lazily

            return score_lazily(score_block, self, X, out, self._feature_names)
        return score_converted(native, X, out, self._weights.shape, self._feature_names)

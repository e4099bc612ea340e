"""Affine functions of a model's input, which importers compose into weights and a bias."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_EXPANDED_WEIGHTS = 2**27  # 1 GiB of float64


def check_expansion(rows: int, columns: int) -> None:
    """Refuse to grow something compact, such as sparse weights, into a huge dense matrix."""
    if rows * columns > MAX_EXPANDED_WEIGHTS:
        raise ValueError(
            f"it would expand to {rows:,} x {columns:,} dense weights, "
            f"past the limit of {MAX_EXPANDED_WEIGHTS:,}"
        )


def _float64(values: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(values, dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Affine:
    """A vector whose entry k is `gain[k] * terms[source[k]] + offset[k]`, in float64.

    `terms` is the input x followed by `products @ x`. A scaler or a selector thus costs a few
    numbers per feature, where a plain matrix would cost the square of their count.
    """

    source: NDArray[np.intp]
    gain: NDArray[np.float64]
    offset: NDArray[np.float64]
    products: NDArray[np.float64]
    feature_names: tuple[str, ...] | None = None

    @classmethod
    def identity(cls, n_features: int, feature_names: Sequence[str] | None = None) -> Self:
        """The input itself."""
        return cls(
            np.arange(n_features),
            np.ones(n_features),
            np.zeros(n_features),
            np.empty((0, n_features)),
            None if feature_names is None else tuple(feature_names),
        )

    @property
    def width(self) -> int:
        return len(self.source)

    @property
    def n_features(self) -> int:
        return int(self.products.shape[1])

    def plus(self, shift: ArrayLike) -> Self:
        return replace(self, offset=self.offset + self._each(shift))

    def minus(self, shift: ArrayLike) -> Self:
        return self.plus(-_float64(shift))

    def times(self, factor: ArrayLike) -> Self:
        factors = self._each(factor)
        return replace(self, gain=self.gain * factors, offset=self.offset * factors)

    def over(self, divisor: ArrayLike) -> Self:
        divisors = self._each(divisor)
        return replace(self, gain=self.gain / divisors, offset=self.offset / divisors)

    def select(self, columns: Any) -> Self:
        """Keep the entries that a slice, a mask or a list of indices picks."""
        return replace(
            self, source=self.source[columns], gain=self.gain[columns], offset=self.offset[columns]
        )

    def project(self, weights: ArrayLike) -> Self:
        """Return `weights @ self`, for weights of shape (outputs, width)."""
        matrix = _float64(weights)
        if matrix.ndim != 2 or matrix.shape[1] != self.width:
            raise ValueError(f"weights of shape {matrix.shape} cannot take {self.width} values")
        if self.n_features > self.width:
            check_expansion(len(matrix), self.n_features)
        scaled = matrix * self.gain
        if not len(self.products) and np.array_equal(self.source, np.arange(self.n_features)):
            products = scaled
        else:
            is_input = self.source < self.n_features
            products = (
                scaled[:, ~is_input] @ self.products[self.source[~is_input] - self.n_features]
            )
            np.add.at(products.T, self.source[is_input], scaled.T[is_input])
        return self._from_matrix(products, matrix @ self.offset)

    def add(self, other: Affine) -> Self:
        """Return the sum with another function of the same input."""
        return self._from_matrix(self.matrix() + other.matrix(), self.offset + other.offset)

    def difference(self) -> Self:
        """Return the second of two entries less the first: the score of a two-class model."""
        return self.select([1]).add(self.select([0]).times(-1))

    def matrix(self) -> NDArray[np.float64]:
        """Return the weights, of shape (width, n_features). The bias is `offset`."""
        if self.width > len(self.products):
            check_expansion(self.width, self.n_features)
        is_input = self.source < self.n_features
        weights = np.zeros((self.width, self.n_features))
        weights[is_input, self.source[is_input]] = 1
        weights[~is_input] = self.products[self.source[~is_input] - self.n_features]
        weights *= self.gain[:, None]
        return weights

    def of_named_features(self, names: Collection[str]) -> Self:
        """Return the same function of fewer features. The others must have no weight."""
        kept = {name: at for at, name in enumerate(self.feature_names or ()) if name in names}
        narrow = self.identity(len(kept), list(kept))
        return narrow._from_matrix(self.matrix()[:, list(kept.values())], self.offset)

    def equals(self, other: Affine) -> bool:
        return self is other or (
            np.array_equal(self.offset, other.offset)
            and np.array_equal(self.matrix(), other.matrix())
        )

    def _each(self, values: ArrayLike) -> NDArray[np.float64]:
        return np.broadcast_to(_float64(values), self.width)

    def _from_matrix(self, weights: NDArray[np.float64], bias: NDArray[np.float64]) -> Self:
        source = self.n_features + np.arange(len(weights))
        return type(self)(source, np.ones(len(weights)), bias, weights, self.feature_names)


def concatenate(parts: Sequence[Affine]) -> Affine:
    """Join functions of the same input, end to end."""
    n_features = parts[0].n_features
    check_expansion(1, sum(part.width for part in parts))
    sources, products, n_products = [], [], 0
    for part in parts:
        # Only the products that the part still uses, so that they cannot pile up.
        is_product = part.source >= n_features
        used, position = np.unique(part.source[is_product], return_inverse=True)
        source = part.source.copy()
        source[is_product] = n_features + n_products + position
        sources.append(source)
        products.append(part.products[used - n_features])
        n_products += len(used)
        check_expansion(n_products, n_features)
    return Affine(
        np.concatenate(sources),
        np.concatenate([part.gain for part in parts]),
        np.concatenate([part.offset for part in parts]),
        np.concatenate(products),
        parts[0].feature_names,
    )

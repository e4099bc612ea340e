"""What to measure: a call, a shape, a type and a layout, given or drawn at random."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

# Each call, with the kind of result that it gives when there are several classes.
CALLS = {
    "predict": "label",
    "decision_function": "scores",
    "distance": "distance",
    "depth": "depth",
    "predict_proba": "proba",
    "predict_log_proba": "log_proba",
    "top_k": "top_k",
    "multilabel": "mask",
    "plain_scores": "scores",
    "plain_predict": "label",
    "plain_distance": "distance",
    "argmax": "label",
    "sign": "sign",
}
# The types of X and of the weights.
DTYPES = {
    "float32": ("float32", "float32"),
    "float64": ("float64", "float64"),
    "mixed": ("float32", "float64"),
    "uint8": ("uint8", "float32"),
    "float16": ("float16", "float32"),
}
LAYOUTS = ("C", "F", "strided")

MAX_ROWS, MAX_FEATURES, MAX_CLASSES = 1_000_000, 4096, 10_000
MAX_ARRAY_BYTES = 10**9


@dataclass(frozen=True)
class Spec:
    """One class means a binary model.

    Beyond LAYOUTS, the layout may be "vector" (one row as a 1-D array), "csr", "SparseRow" or the
    name of a kind of table.
    """

    rows: int
    features: int
    classes: int
    call: str = "predict"
    dtype: str = "float32"
    layout: str = "C"

    @property
    def has_weights(self) -> bool:
        return self.call not in ("argmax", "sign")

    @property
    def binary(self) -> bool:
        return self.has_weights and self.classes == 1

    @property
    def sparse(self) -> bool:
        return self.layout in ("csr", "SparseRow")

    @property
    def result(self) -> str:
        kind = CALLS[self.call]
        return "sign" if kind == "label" and self.binary else kind

    @property
    def k(self) -> int:
        return min(5, self.classes)

    @property
    def shape(self) -> str:
        sizes = (self.rows, self.features, self.classes)
        return "x".join(str(size) for size in sizes if size)

    @property
    def multiply_adds(self) -> int:
        # The peers' table of norms for depth costs as much as one more row per class.
        rows = self.rows + (self.classes if self.call == "depth" else 0)
        return rows * max(self.features, 1) * self.classes

    @property
    def largest_array_bytes(self) -> int:
        """Counts the widened X and the score matrix, which some peers build."""
        itemsize = 8 if DTYPES[self.dtype][1] == "float64" else 4
        spread = 2 if self.layout == "strided" else 1
        width = self.features if self.has_weights else self.classes
        score_size = 8 if self.call == "sign" else itemsize
        return max(
            self.rows * width * spread * itemsize,
            self.rows * self.classes * score_size,
            self.features * self.classes * itemsize,
        )

    def adapted(self) -> Spec:
        """The nearest spec on which the call is defined."""
        spec = self
        if self.call == "distance":
            spec = replace(spec, classes=1)
        if self.call in ("depth", "top_k", "multilabel", "argmax"):
            spec = replace(spec, classes=max(self.classes, 2))
        if not self.has_weights:
            spec = replace(spec, features=0, dtype=DTYPES[self.dtype][1])
        return spec


def combinations(
    shapes: Sequence[tuple[int, int, int]],
    calls: Sequence[str],
    dtypes: Sequence[str],
    layouts: Sequence[str],
) -> list[Spec]:
    specs = (
        Spec(*shape, call, dtype, layout).adapted()
        for call in calls
        for dtype in dtypes
        for layout in layouts
        for shape in shapes
        if layout != "vector" or shape[0] == 1
    )
    return list(dict.fromkeys(specs))


def random_specs(
    seed: int,
    calls: Sequence[str],
    dtypes: Sequence[str],
    layouts: Sequence[str],
    max_multiply_adds: float,
) -> Iterator[Spec]:
    """Endless log-uniform shapes. One that is over a limit is drawn again."""
    rng = random.Random(seed)

    def log_uniform(low: int, high: int) -> int:
        return min(high, int(math.exp(rng.uniform(math.log(low), math.log(high + 1)))))

    while True:
        call, dtype, layout = rng.choice(calls), rng.choice(dtypes), rng.choice(layouts)
        while True:
            rows = log_uniform(1, 1 if layout == "vector" else MAX_ROWS)
            shape = rows, log_uniform(2, MAX_FEATURES), log_uniform(1, MAX_CLASSES)
            spec = Spec(*shape, call, dtype, layout).adapted()
            fits = spec.largest_array_bytes <= MAX_ARRAY_BYTES
            if fits and spec.multiply_adds <= max_multiply_adds:
                yield spec
                break

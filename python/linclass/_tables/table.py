"""What every kind of table is read into, and the errors that name a column."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Array

type Names = tuple[str, ...] | None

_NAMES_SHOWN = 8


class Encoded:
    """Values that the extension cannot read, such as bits. Slices are decoded when needed."""

    def __init__(self, dtype: np.dtype[Any], rows: range, decode: Callable[[range], Array]) -> None:
        self.dtype = dtype
        self._rows = rows
        self._decode = decode

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, rows: slice) -> Encoded:
        return Encoded(self.dtype, self._rows[rows], self._decode)

    def decoded(self) -> Array:
        return self._decode(self._rows)


type Chunk = Array | Encoded


class Table(NamedTuple):
    """The model's columns, in the model's order."""

    names: Sequence[object]
    rows: int | None  # None for a stream
    batches: Iterable[Sequence[Chunk]]  # At least one. Each has one chunk of every column.
    one_object: bool = False


def aligned(columns: Sequence[Sequence[Chunk]]) -> Iterator[Sequence[Chunk]]:
    """Cut columns, each of one chunk or more, wherever any of them starts a chunk."""
    if all(len(chunks) == 1 for chunks in columns):
        yield [chunks[0] for chunks in columns]
        return
    cuts = sorted({end for chunks in columns for end in accumulate(map(len, chunks))} - {0})
    sizes = [end - start for start, end in pairwise([0, *cuts])] or [0]
    yield from zip(*(_cut(chunks, sizes) for chunks in columns), strict=True)


def _cut(chunks: Sequence[Chunk], sizes: list[int]) -> Iterator[Chunk]:
    remaining = iter(chunks)
    rest = next(remaining)
    for size in sizes:
        while len(rest) < size:
            rest = next(remaining)
        yield rest[:size]
        rest = rest[size:]


def positions(found: Sequence[object], wanted: Names) -> Sequence[int]:
    """Where each of the model's features is. A range means all columns, as they stand."""
    if wanted is None or tuple(found) == wanted:
        return range(len(found))
    index = {name: position for position, name in enumerate(found)}
    try:
        chosen = [index[name] for name in wanted]
    except KeyError:
        missing = [name for name in wanted if name not in index]
        raise ValueError(
            f"X lacks the model's {_listed('column', missing)}; it has {_listed('column', found)}"
        ) from None
    if len(index) < len(found):
        counts = Counter(found)
        if repeated := [name for name in wanted if counts[name] > 1]:
            raise ValueError(f"X has the duplicate {_listed('column', repeated)}")
    return chosen


def _listed(noun: str, names: Sequence[object]) -> str:
    if not names:
        return f"no {noun}s"
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return f"{noun}{'s' * (len(names) > 1)} {', '.join(map(repr, names[:_NAMES_SHOWN]))}{more}"


def null_error(name: object, row: int) -> ValueError:
    return ValueError(f"X has a null in row {row}, column {name!r}; fill or drop the nulls first")


def type_error(name: object, holds: str) -> TypeError:
    return TypeError(
        f"column {name!r} of X holds {holds}; cast or encode it as floats, integers or booleans"
    )

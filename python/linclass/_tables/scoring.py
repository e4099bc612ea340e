"""Scores a table piece by piece, into one result."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from .._arrays import Array, widened_bfloat16
from .._errors import Shape, check_out, explain, width_error
from .._inputs import Columns, Native
from .._linclass import Refusal
from .table import Chunk, Encoded, Table

# The most that is decoded, or held on its way to the result, at a time.
_PIECE_BYTES = 1 << 20


def score_table(native: Native, table: Table, out: Any, weights_shape: Shape) -> Any:
    width = len(table.names)
    if width != weights_shape[-1]:
        known = not table.one_object and table.rows is not None
        shape = (table.rows, width) if known else (width,) if table.one_object else ("N", width)
        raise width_error(shape, weights_shape)
    try:
        return (_score_object if table.one_object else _score_rows)(native, table, out)
    except Refusal as refusal:
        raise explain(refusal, None, weights_shape, out) from None


def _pieces(table: Table) -> Iterator[Columns]:
    for batch in table.batches:
        row_bytes = sum(chunk.dtype.itemsize for chunk in batch if isinstance(chunk, Encoded))
        yield from _small_pieces(batch, row_bytes) if row_bytes else [Columns(map(_decoded, batch))]


def _small_pieces(batch: Sequence[Chunk], row_bytes: int) -> Iterator[Columns]:
    step = max(_PIECE_BYTES // row_bytes, 64)
    for start in range(0, len(batch[0]) or 1, step):
        yield Columns(_decoded(chunk[start : start + step]) for chunk in batch)


def _decoded(chunk: Chunk) -> Array:
    return chunk.decoded() if isinstance(chunk, Encoded) else chunk


def _parts(result: Any) -> tuple[Array, ...]:
    return result if isinstance(result, tuple) else (result,)


def _joined(parts: Sequence[Any], like: object) -> Any:
    return tuple(parts) if isinstance(like, tuple) else parts[0]


def _score_piece(native: Native, piece: Columns, out: object, table: Table, start: int) -> Any:
    try:
        return native(piece, out)
    except Refusal as refusal:
        reason, row = refusal.args
        if reason != "input_not_finite":
            raise
    name = next(
        name
        for name, column in zip(table.names, piece, strict=True)
        if not np.isfinite(widened_bfloat16(column[row : row + 1])[0])
    )
    raise ValueError(f"X has NaN or infinity in row {start + row}, column {name!r}")


def _score_object(native: Native, table: Table, out: Any) -> Any:
    result = _score_piece(native, next(_pieces(table)), None, table, 0)
    if out is None:
        return _joined([part[0] for part in _parts(result)], result)
    check_out(out, result.shape[1:], result.dtype)
    out[np.newaxis] = result
    return out


def _score_rows(native: Native, table: Table, out: Any) -> Any:
    pieces = _pieces(table)
    piece = next(pieces)
    if piece.shape[0] == table.rows:
        return _score_piece(native, piece, out, table, 0)
    empty = native(Columns(column[:0] for column in piece), None)
    pieces = chain([piece], pieces)
    if out is not None:
        return _score_into(native, table, pieces, out, empty)
    if table.rows is None:
        scored = [_parts(result) for _, result in _scored(native, table, pieces)]
        return _joined([np.concatenate(parts) for parts in zip(*scored, strict=True)], empty)
    results = [np.empty((table.rows, *part.shape[1:]), part.dtype) for part in _parts(empty)]
    if not isinstance(empty, tuple):
        return _score_into(native, table, pieces, results[0], empty)
    # Calls with several results take no `out`, so each piece's are copied.
    row_bytes = sum(whole[:1].nbytes for whole in results)
    pieces = chain.from_iterable(_small_pieces(piece, row_bytes) for piece in pieces)
    for rows, result in _scored(native, table, pieces):
        for whole, part in zip(results, result, strict=True):
            whole[rows] = part
    return tuple(results)


def _placed(pieces: Iterator[Columns]) -> Iterator[tuple[slice, Columns]]:
    start = 0
    for piece in pieces:
        yield slice(start, start + piece.shape[0]), piece
        start += piece.shape[0]


def _scored(native: Native, table: Table, pieces: Iterator[Columns]) -> Iterator[tuple[slice, Any]]:
    for rows, piece in _placed(pieces):
        yield rows, _score_piece(native, piece, None, table, rows.start)


def _score_into(
    native: Native, table: Table, pieces: Iterator[Columns], out: Any, empty: Array
) -> Any:
    expected = table.rows
    if expected is None:  # A stream's length shows only at its end.
        expected = len(out) if isinstance(out, np.ndarray) and out.ndim else 0
    check_out(out, (expected, *empty.shape[1:]), empty.dtype)
    total = 0
    for rows, piece in _placed(pieces):
        total = rows.stop
        if any(np.may_share_memory(out, column) for column in piece):
            raise Refusal("out_overlap", None)
        if total <= expected:
            _score_piece(native, piece, out[rows], table, rows.start)
    check_out(out, (total, *empty.shape[1:]), empty.dtype)
    return out

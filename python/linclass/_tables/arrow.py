"""Reads columns in place through the Arrow C stream interface, without an Arrow library."""

import ctypes
from collections.abc import Iterator
from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_int, c_int32, c_int64, c_void_p
from functools import partial
from typing import Any

import numpy as np

from .._arrays import Array
from .table import Chunk, Encoded, Names, Table, null_error, positions, type_error

_FORMATS = {
    code.encode(): np.dtype(dtype)
    for code, dtype in zip("bcCsSiIlLefg", "?bBhHiIqQefd", strict=True)
}
_OTHER_FORMATS = {
    (b"u", b"U", b"vu"): "text",
    (b"z", b"Z", b"vz", b"w"): "bytes or objects",
    (b"n",): "only nulls",
    (b"d",): "decimals",
    (b"t",): "dates or times",
    (b"+",): "nested values",
}
_STRUCT = b"+s"


class _Schema(Structure):
    pass


class _Array(Structure):
    pass


_Release = CFUNCTYPE(None, c_void_p)
_Schema._fields_ = (
    ("format", c_char_p),
    ("name", c_char_p),
    ("metadata", c_void_p),
    ("flags", c_int64),
    ("n_children", c_int64),
    ("children", POINTER(POINTER(_Schema))),
    ("dictionary", c_void_p),
    ("release", _Release),
    ("private_data", c_void_p),
)
_Array._fields_ = (
    ("length", c_int64),
    ("null_count", c_int64),
    ("offset", c_int64),
    ("n_buffers", c_int64),
    ("n_children", c_int64),
    ("buffers", POINTER(c_void_p)),
    ("children", POINTER(POINTER(_Array))),
    ("dictionary", c_void_p),
    ("release", _Release),
    ("private_data", c_void_p),
)


class _ArrayStream(Structure):
    _fields_ = (
        ("get_schema", CFUNCTYPE(c_int, c_void_p, c_void_p)),
        ("get_next", CFUNCTYPE(c_int, c_void_p, c_void_p)),
        ("get_last_error", CFUNCTYPE(c_char_p, c_void_p)),
        ("release", _Release),
        ("private_data", c_void_p),
    )


_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Owner:
    """Holds a schema or an array, and gives it back to its producer at the end."""

    __slots__ = ("address", "struct")

    def __init__(self, struct: _Schema | _Array) -> None:
        self.struct = struct
        self.address = ctypes.addressof(struct)

    def __del__(self) -> None:
        if release := self.struct.release:
            release(self.address)


class _Memory:
    """Shows NumPy a buffer, which stays alive as long as any view of it does."""

    __slots__ = ("__array_interface__", "_owner")

    def __init__(self, owner: _Owner, address: int, count: int, typestr: str) -> None:
        self._owner = owner
        self.__array_interface__ = {
            "version": 3,
            "data": (address, True),
            "shape": (count,),
            "typestr": typestr,
        }


class _Stream:
    def __init__(self, source: Any) -> None:
        self._capsule = source.__arrow_c_stream__()  # It releases the stream.
        self._address = _capsule_pointer(self._capsule, b"arrow_array_stream")
        self._stream = _ArrayStream.from_address(self._address)
        self._schema = self._fill(self._stream.get_schema, _Schema())
        self.schema = self._schema.struct

    def __iter__(self) -> Iterator[_Owner]:
        while (array := self._fill(self._stream.get_next, _Array())).struct.release:
            yield array

    def _fill(self, callback: Any, struct: _Schema | _Array) -> _Owner:
        owner = _Owner(struct)
        if code := callback(self._address, owner.address):
            message = self._stream.get_last_error(self._address) or b""
            raise OSError(code, f"reading X failed: {message.decode(errors='replace')}")
        return owner


def _is_extension(metadata: int) -> bool:
    """The metadata is a count of pairs, then keys and values, each after its length."""
    at = metadata + 4
    for item in range(2 * c_int32.from_address(metadata).value):
        size = c_int32.from_address(at).value
        if item % 2 == 0 and ctypes.string_at(at + 4, size) == b"ARROW:extension:name":
            return True
        at += 4 + size
    return False


def _dtype(schema: Any, name: object) -> np.dtype[Any]:
    code = schema.format
    # The format of these two is that of their codes, which are not their values.
    if schema.dictionary:
        raise type_error(name, "categories")
    if schema.metadata and _is_extension(schema.metadata):
        raise type_error(name, "an Arrow extension type")
    if code in _FORMATS:
        return _FORMATS[code]
    kinds = (kind for starts, kind in _OTHER_FORMATS.items() if code.startswith(starts))
    raise type_error(name, next(kinds, f"the Arrow type {code.decode()!r}"))


def _bits(owner: _Owner, address: int, rows: range) -> Array:
    first, skipped = divmod(rows.start, 8)
    count = skipped + len(rows)
    packed = np.asarray(_Memory(owner, address + first, (count + 7) // 8, "|u1"))
    return np.unpackbits(packed, count=count, bitorder="little")[skipped:].view(np.bool_)


def _first_null(owner: _Owner, array: Any, start: int, count: int) -> int | None:
    if array.null_count == 0 or not array.buffers[0] or count == 0:
        return None
    valid = _bits(owner, array.buffers[0], range(start, start + count))
    return None if valid.all() else int(valid.argmin())


def _chunk(
    owner: _Owner, array: Any, dtype: np.dtype[Any], rows: range, name: object, rows_before: int
) -> Chunk:
    start, count = array.offset + rows.start, len(rows)
    if count == 0:
        return np.empty(0, dtype)
    if (null := _first_null(owner, array, start, count)) is not None:
        raise null_error(name, rows_before + null)
    values = array.buffers[1]
    if dtype.kind == "b":
        return Encoded(dtype, range(start, start + count), partial(_bits, owner, values))
    return np.asarray(_Memory(owner, values + start * dtype.itemsize, count, dtype.str))


def read_column(source: object, name: object) -> list[Chunk]:
    """The chunks of one column: at least one."""
    stream = _Stream(source)
    dtype = _dtype(stream.schema, name)
    chunks: list[Chunk] = []
    rows_before = 0
    for owner in stream:
        rows = range(owner.struct.length)
        chunks.append(_chunk(owner, owner.struct, dtype, rows, name, rows_before))
        rows_before += len(rows)
    return chunks or [np.empty(0, dtype)]


def read_batches(source: object, wanted: Names) -> Table | None:
    """A table that is read one batch at a time, or None if the source is a single column."""
    stream = _Stream(source)
    if stream.schema.format != _STRUCT:
        return None
    fields = [child[0] for child in stream.schema.children[: stream.schema.n_children]]
    found = [(field.name or b"").decode() for field in fields]
    columns = [(i, found[i], _dtype(fields[i], found[i])) for i in positions(found, wanted)]

    def batches() -> Iterator[list[Chunk]]:
        rows_before = 0
        for owner in stream:
            batch = owner.struct
            rows = range(batch.offset, batch.offset + batch.length)
            if (null := _first_null(owner, batch, rows.start, len(rows))) is not None:
                raise ValueError(f"X has a null in place of row {rows_before + null}")
            if rows:
                children = batch.children
                yield [
                    _chunk(owner, children[i][0], dtype, rows, name, rows_before)
                    for i, name, dtype in columns
                ]
            rows_before += len(rows)
        if rows_before == 0:
            yield [np.empty(0, dtype) for _, _, dtype in columns]

    return Table([name for _, name, _ in columns], getattr(source, "num_rows", None), batches())

"""Arrays placed in memory in awkward ways."""

import ctypes
import mmap

import numpy as np


def unaligned(array):
    moved = np.ndarray(array.shape, array.dtype, np.empty(array.nbytes + 1, np.uint8), offset=1)
    moved[...] = array
    return moved


def read_only(array):
    view = array.view()
    view.flags.writeable = False
    return view


def _poisoned(shape, dtype):
    """Reading between the elements of a view of this gives an error or a wrong answer."""
    return np.full(shape, np.nan if dtype.kind == "f" else 99, dtype)


def _spread(array, steps):
    steps = steps[-array.ndim :]
    room = _poisoned(np.multiply(array.shape, np.abs(steps)), array.dtype)
    view = room[tuple(slice(None, None, step) for step in steps)]
    view[...] = array
    return view


def in_records(array):
    """Rows an odd number of bytes apart."""
    records = np.zeros(len(array), [("values", array.dtype, array.shape[1:]), ("flag", np.uint8)])
    records["values"] = array
    return records["values"]


def swapped(array):
    return array.astype(array.dtype.newbyteorder())


LAYOUTS = {
    "C order": np.ascontiguousarray,
    "Fortran order": np.asfortranarray,
    "every other row": lambda array: _spread(array, (2, 1)),
    "every third column": lambda array: _spread(array, (1, 3)),
    "rows reversed": lambda array: _spread(array, (-1, 1)),
    "both reversed": lambda array: _spread(array, (-2, -1)),
    "Fortran, every other column": lambda array: _spread(array.T, (2, 1)).T,
    "Fortran, strided and reversed": lambda array: _spread(array.T, (-1, -2)).T,
    "read-only": read_only,
    "unaligned": unaligned,
    "unaligned, Fortran": lambda array: unaligned(array.T).T,
    "records": in_records,
    "byte-swapped": swapped,
    "byte-swapped, Fortran": lambda array: np.asfortranarray(swapped(array)),
}


class Fenced:
    """Memory between two pages that crash the process when touched."""

    def __init__(self, size=1 << 20):
        page = mmap.PAGESIZE
        whole = np.frombuffer(mmap.mmap(-1, size + 2 * page), np.uint8)
        protect = ctypes.CDLL(None).mprotect
        protect.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
        for fence in (whole[:page], whole[-page:]):
            assert protect(fence.ctypes.data, page, 0) == 0
        self._room = whole[page:-page]

    def copy(self, array, at_end, order="C"):
        """A copy that touches one of the fences. It replaces the one before."""
        offset = len(self._room) - array.nbytes if at_end else 0
        placed = np.ndarray(array.shape, array.dtype, self._room, offset, order=order)
        placed[...] = array
        return placed

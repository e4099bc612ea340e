"""The `.lcm` file, which the C and C++ library loads. docs/library.md describes the format."""

import struct
import zlib
from collections.abc import Iterable

import numpy as np

from linclass._files import FilePath, atomic_write
from linclass.models import BinaryClassifier, LinearModel, MultilabelClassifier

_MAGIC = b"\x89LCM\r\n\x1a\n"
_VERSION = 1
_CHECKSUM_END = 16
# A link's position is its number in the file.
_LINKS = (None, "softmax", "logistic", "ovr", "modified_huber")


def export_flat(model: LinearModel, path: FilePath) -> None:
    """Write the model, atomically, for `linclass_model_load` and `linclass::Classifier::load`.

    Its numbers are kept exactly. Labels are kept as text, and also as int64 if they all fit.
    """
    if not isinstance(model, LinearModel):
        raise TypeError(f"expected a linclass model, got {type(model).__name__}")
    parts = _content(model)
    parts.insert(0, struct.pack("<Q", _CHECKSUM_END + 8 + sum(map(len, parts))))
    checksum = 0
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    with atomic_write(path) as file:
        file.write(_MAGIC + struct.pack("<II", _VERSION, checksum))
        file.writelines(parts)


def _content(model: LinearModel) -> list[bytes]:
    """All that follows the size of the file."""
    weights = np.atleast_2d(model.weights)
    kind, threshold = 0, b""
    if isinstance(model, BinaryClassifier | MultilabelClassifier):
        kind = 1 if isinstance(model, BinaryClassifier) else 2
        if model.score_threshold is not None or model.probability_threshold is not None:
            threshold = np.asarray(model.threshold, "<f8").tobytes()
    integers = (
        _integer_labels(model.classes.tolist()) if model.classes.dtype.kind in "biuO" else b""
    )
    header = struct.pack(
        "<QQBB?????x",
        *weights.shape,
        kind,
        _LINKS.index(model.link),
        model.ties in ("last", "positive"),
        weights.dtype == np.float64,
        bool(threshold),
        bool(integers),
        model.feature_names is not None,
    )
    return [
        header,
        np.asarray(model.bias, "<f8").tobytes(),
        threshold,
        weights.astype(weights.dtype.newbyteorder("<"), copy=False).tobytes(),
        integers,
        _texts(model.classes),
        _texts(model.feature_names or ()),
    ]


def _integer_labels(labels: list[object]) -> bytes:
    integers = [int(label) for label in labels if isinstance(label, int | np.integer | np.bool_)]
    if len(integers) < len(labels) or min(integers) < -(2**63) or max(integers) >= 2**63:
        return b""
    return np.array(integers, "<i8").tobytes()


def _texts(values: Iterable[object]) -> bytes:
    texts = (
        value if isinstance(value, bytes) else str(value).encode("utf-8", "surrogatepass")
        for value in values
    )
    return b"".join(struct.pack("<Q", len(text)) + text for text in texts)

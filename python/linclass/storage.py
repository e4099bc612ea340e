"""The versioned content of a model, and the `.npz` file that holds it.

docs/model-file.md describes the format. Every version that was ever released must stay readable.
"""

import json
import math
import os
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from linclass import _label_json
from linclass._files import FilePath, atomic_write
from linclass.models import (
    BinaryClassifier,
    LinearModel,
    MulticlassClassifier,
    MultilabelClassifier,
)

FORMAT_VERSION = 1
MAX_BYTES = 2**31

_KINDS: dict[str, type[LinearModel]] = {
    "multiclass": MulticlassClassifier,
    "binary": BinaryClassifier,
    "multilabel": MultilabelClassifier,
}
_THRESHOLDS = ("score_threshold", "probability_threshold")
# The most that one stored byte can unpack to. Deflate's figure is from zlib's technical notes.
_MAX_EXPANSION = {zipfile.ZIP_STORED: 1, zipfile.ZIP_DEFLATED: 1032}
# What zipfile, json and NumPy raise on bytes that make no sense.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,
    ArithmeticError,
    EOFError,
    RuntimeError,
    SyntaxError,
    SystemError,  # a code point past Unicode's last, in an array of strings
)


def kind_of(model: LinearModel) -> str:
    """Return "multiclass", "binary" or "multilabel"."""
    for kind, model_type in _KINDS.items():
        if isinstance(model, model_type):
            return kind
    raise TypeError(f"expected a linclass model, got {type(model).__name__}")


def to_content(model: LinearModel) -> dict[str, Any]:
    """Return all that defines `model`, as arrays and plain values. Pickles carry this."""
    kind = kind_of(model)
    content = {
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "weights": np.ascontiguousarray(model.weights),
        "bias": np.asarray(model.bias),
        "classes": model.classes,
        "ties": model.ties,
        "link": model.link,
        "feature_names": None if model.feature_names is None else list(model.feature_names),
    }
    if kind != "multiclass":
        content |= {name: np.asarray(getattr(model, name)).tolist() for name in _THRESHOLDS}
    return content


def reduce(model: LinearModel) -> tuple[Any, ...]:
    """What pickle and copy keep. A subclass also keeps its type and its own attributes."""
    content = to_content(model)
    base = _KINDS[content["kind"]]
    if type(model) is base:
        return from_content, (content,)
    state: Any = object.__getstate__(model)
    attributes, slots = state
    own_slots = {name: value for name, value in slots.items() if not hasattr(base, name)}
    return from_content, (content, type(model)), (attributes, own_slots)


def from_content(
    content: Mapping[str, Any], subclass: type[LinearModel] | None = None
) -> LinearModel:
    """Rebuild a model from `to_content`. Pickles name this function, so it cannot move."""
    arguments = dict(content)
    _check_version(arguments.pop("format_version", None))
    kind = arguments.pop("kind", None)
    if not isinstance(kind, str) or kind not in _KINDS:
        raise ValueError(f"the kind of model is {kind!r}, not one of {', '.join(_KINDS)}")

    # A default in place of a lost field would give a plausible but different model.
    fields = {"weights", "bias", "classes", "ties", "link", "feature_names"}
    if kind != "multiclass":
        fields.update(_THRESHOLDS)
    if missing := fields - arguments.keys():
        raise ValueError(f"the {kind} model lacks {', '.join(sorted(missing))}")
    if unknown := arguments.keys() - fields:
        raise ValueError(f"the {kind} model has unknown fields: {', '.join(sorted(unknown))}")
    _check_arrays(kind, arguments["weights"], arguments["bias"], arguments["classes"])
    if not isinstance(arguments["feature_names"], list | None):
        raise ValueError("feature_names is not a list")
    base = _KINDS[kind]
    model = base.__new__(subclass or base)
    base.__init__(model, **arguments)  # That of a subclass may take other arguments.
    return model


def save(model: LinearModel, path: FilePath) -> None:
    """Write `model` to exactly `path`. If that fails, a file already there stays as it was."""
    content = to_content(model)
    arrays = {name: np.asarray(content.pop(name)) for name in ("format_version", "weights", "bias")}
    classes = content.pop("classes")
    # NumPy would write the types of other libraries, such as bfloat16, as plain bytes.
    if classes.dtype.hasobject or classes.dtype.isbuiltin == 2:
        content["classes"] = _label_json.encode(classes)
    else:
        arrays["classes"] = classes
    text = json.dumps(content, ensure_ascii=False)
    arrays["description"] = np.array(text.encode("utf-8", "surrogatepass"))
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(path: FilePath, *, max_bytes: int = MAX_BYTES) -> LinearModel:
    """Read a model that `save` wrote. Nothing in the file is ever unpickled or run.

    A file that holds more than `max_bytes` (2 GiB by default), packed or unpacked, is refused
    before memory is allocated for it. A damaged, inconsistent or newer file is a `ValueError`.
    """
    name = os.fspath(path)
    with open(name, "rb") as file:
        try:
            return from_content(_read_content(file, max_bytes))
        except _DAMAGE as error:
            raise ValueError(
                f"cannot load {name}: it is truncated, damaged or not a linclass model ({error})"
            ) from error
        except (TypeError, ValueError) as error:
            raise ValueError(f"cannot load {name}: {error}") from error


def _check_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise ValueError(f"the format version is {version!r}, not a positive integer")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"the model has format version {version} and this linclass reads up to "
            f"{FORMAT_VERSION}: upgrade linclass"
        )


def _check_arrays(
    kind: str, weights: NDArray[Any], bias: NDArray[Any], classes: NDArray[Any]
) -> None:
    """Refuse what the constructors would convert or broadcast, since `save` never writes it."""
    for name, array in (("weights", weights), ("bias", bias)):
        if array.dtype.char not in "fd":
            raise ValueError(f"{name} has type {array.dtype}, not float32 or float64")
    binary = kind == "binary"
    if (
        weights.ndim != (1 if binary else 2)
        or weights.size == 0
        or bias.shape != weights.shape[:-1]
        or classes.shape != ((2,) if binary else bias.shape)
    ):
        raise ValueError(
            f"the sizes disagree for a {kind} model: weights have shape {weights.shape}, "
            f"bias {bias.shape} and classes {classes.shape}"
        )


def _read_content(file: BinaryIO, max_bytes: int) -> dict[str, Any]:
    file_size = os.fstat(file.fileno()).st_size
    _check_size(file_size, max_bytes)
    with zipfile.ZipFile(file) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()), max_bytes)

        def read(name: str) -> NDArray[Any]:
            return _read_array(archive, name, file_size)

        # The version comes first: a newer file may differ in everything else.
        version = read("format_version").tolist()
        _check_version(version)
        try:
            content = json.loads(read("description").tobytes())
        except json.JSONDecodeError as error:
            raise ValueError(f"the description is not JSON ({error})") from error
        if not isinstance(content, dict):
            raise ValueError("the description is not a JSON object")
        classes = (
            _label_json.decode(content["classes"]) if "classes" in content else read("classes")
        )
        return content | {
            "format_version": version,
            "weights": read("weights"),
            "bias": read("bias"),
            "classes": classes,
        }


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise ValueError(
            f"it holds {size:,} bytes, past the limit of {max_bytes:,}; "
            "raise max_bytes if you trust it"
        )


def _read_array(archive: zipfile.ZipFile, name: str, file_size: int) -> NDArray[Any]:
    """Read one array, once its stated size is known to fit in the bytes that are there."""
    if f"{name}.npy" not in archive.namelist():
        raise ValueError(f"it has no {name!r} array, so it is damaged or not a linclass model")
    info = archive.getinfo(f"{name}.npy")
    if info.compress_type not in _MAX_EXPANSION:
        raise ValueError(f"{name!r} is compressed by a method that NumPy does not write")
    if (
        not 0 <= info.header_offset <= file_size - info.compress_size
        or info.file_size > info.compress_size * _MAX_EXPANSION[info.compress_type]
    ):
        raise zipfile.BadZipFile(f"{name!r} does not fit in the file")
    npy: Any = np.lib.format  # not annotated in every NumPy that we support
    with archive.open(info) as member:
        is_first_version = npy.read_magic(member) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, _, dtype = read_header(member)
        if dtype.hasobject:
            raise ValueError(f"{name!r} is a pickle, which linclass never loads")
        stored = info.file_size - member.tell()
        if math.prod(shape) * dtype.itemsize != stored or (stored == 0 and shape != (0,)):
            raise ValueError(f"{name!r} states shape {shape} of {dtype} but has {stored} bytes")
        member.seek(0)
        array: NDArray[Any] = npy.read_array(member, allow_pickle=False)
    return array

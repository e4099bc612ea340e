"""The `linclass` command: describe a model or this CPU, and convert a model. It loads no pickle."""

import argparse
import csv
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

import linclass
from linclass import export, importers, storage
from linclass.models import LinearModel

_DESCRIPTION = ("multilabel", "classes", "link", "feature_names")
# Each format's reader, and the options that it takes.
_READERS: dict[str, tuple[Callable[..., LinearModel], tuple[str, ...]]] = {
    "npz": (storage.load, ("max_bytes",)),
    "onnx": (importers.from_onnx, _DESCRIPTION),
    "safetensors": (importers.from_safetensors, ("prefix", *_DESCRIPTION)),
    "liblinear": (importers.from_liblinear, ("n_features", "feature_names")),
}
_READER_OPTIONS = sorted({option for _, options in _READERS.values() for option in options})
_HEADER_OPTIONS = ("name", "dtype", "quantize", "calibration")
_PICKLE_SUFFIXES = ("pkl", "pickle", "joblib", "pt", "pth", "ckpt")
_ITEMS_SHOWN = 10


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"linclass: error: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    arguments = _parser().parse_args(argv)
    try:
        arguments.run(arguments)
    except (ImportError, MemoryError, OSError, TypeError, ValueError) as error:
        message = " ".join(str(error).split()) or type(error).__name__
        print(f"linclass: error: {message}", file=sys.stderr)
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="linclass", description="Inspect and convert linear classifiers.")
    parser.add_argument("--version", action="version", version=f"linclass {linclass.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    summary = "describe a model, or without one this CPU and the build"
    info = commands.add_parser("info", help=summary, description=summary)
    info.add_argument("input", nargs="?", metavar="MODEL", help="any file that convert reads")
    _add_reader_options(info)
    info.set_defaults(run=_info)

    summary = "write a model as a linclass file, a C header or a flat buffer"
    convert = commands.add_parser("convert", help=summary, description=summary)
    convert.add_argument("input", metavar="INPUT", help=".onnx, .safetensors, .npz or LIBLINEAR")
    convert.add_argument(
        "output", metavar="OUTPUT", help=".npz for Python, .lcm for the C library, .h for firmware"
    )
    _add_reader_options(convert)
    header = convert.add_argument_group("writing a C header").add_argument
    header("--name", help="the start of every identifier (default: model)")
    header("--dtype", metavar="TYPE", help="the type of the features on the device")
    header("--quantize", metavar="TYPE", help="int8 or int16: a lossy export without floats")
    header("--calibration", metavar="ROWS.npy", help="typical input, which --quantize needs")
    convert.set_defaults(run=_convert)
    return parser


def _add_reader_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add("--from", dest="format", choices=_READERS, help="default: by suffix, or else liblinear")
    add("--classes", type=_labels, metavar="A,B,...", help="labels; integers if all look like it")
    add("--link", help="softmax, logistic, ovr or modified_huber, if the source does not say")
    add("--multilabel", action="store_const", const=True, help="the outputs are independent")
    add("--feature-names", type=_names, metavar="A,B,...", help="names of the input's columns")
    add("--prefix", help="the layer to take from a safetensors file")
    add("--n-features", type=int, metavar="N", help="the full width of a LIBLINEAR model's input")
    add("--max-bytes", type=int, metavar="N", help="the size limit for an .npz (default: 2 GiB)")


def _names(text: str) -> list[str]:
    """Split at commas. A name with a comma goes in double quotes."""
    try:
        return next(csv.reader([text], skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise argparse.ArgumentTypeError(f"not a list separated by commas: {error}") from error


def _labels(text: str) -> list[str] | list[int]:
    names = _names(text)
    # "007" stays text, since as a number it would not come back as written.
    are_integers = all(re.fullmatch("0|-?[1-9][0-9]*", name) for name in names)
    return [int(name) for name in names] if are_integers else names


def _given(
    arguments: argparse.Namespace, options: Sequence[str], allowed: Sequence[str], subject: str
) -> dict[str, Any]:
    """Collect the options that were given. One that would have no effect is an error."""
    given = {name: value for name in options if (value := getattr(arguments, name)) is not None}
    if unused := [name for name in given if name not in allowed]:
        raise ValueError(f"--{unused[0].replace('_', '-')} does not apply to {subject}")
    return given


def _suffix(path: str) -> str:
    return Path(path).suffix.lower().removeprefix(".")


def _read(arguments: argparse.Namespace) -> LinearModel:
    suffix = _suffix(arguments.input)
    if arguments.format is None and suffix in _PICKLE_SUFFIXES:
        raise ValueError(
            f"{arguments.input} is named like a pickle, which can run code and is never loaded "
            "here: in Python, pass the object to linclass.from_sklearn or linclass.from_torch"
        )
    if arguments.format is None and suffix in ("lcm", "h"):
        raise ValueError(f"a .{suffix} file is for C programs: give the .npz that it was made from")
    name = arguments.format or (suffix if suffix in _READERS else "liblinear")
    read, allowed = _READERS[name]
    return read(arguments.input, **_given(arguments, _READER_OPTIONS, allowed, f"{name} input"))


def _info(arguments: argparse.Namespace) -> None:
    if arguments.input is None:
        _given(arguments, ("format", *_READER_OPTIONS), (), "info without a model")
        linclass.show_config()
        return
    model = _read(arguments)
    names = model.feature_names
    lines = {
        "kind": storage.kind_of(model),
        "features": model.n_features if names is None else _listing(names),
        "classes": _listing(model.classes.tolist()),
        "parameters": f"{model.n_parameters} ({model.weights.dtype})",
        "link": model.link or "none",
        "ties": model.ties,
    }
    for name in ("score_threshold", "probability_threshold"):
        if (threshold := getattr(model, name, None)) is not None:
            shown = _listing(threshold.tolist()) if np.ndim(threshold) else threshold
            lines[name.replace("_", " ")] = shown
    width = max(map(len, lines))
    for name, value in lines.items():
        print(f"{name:<{width}}  {value}")


def _listing(items: Sequence[Any]) -> str:
    more = ", ..." if len(items) > _ITEMS_SHOWN else ""
    return f"{len(items)}: {', '.join(map(repr, items[:_ITEMS_SHOWN]))}{more}"


def _convert(arguments: argparse.Namespace) -> None:
    output, suffix = arguments.output, _suffix(arguments.output)
    if suffix not in ("npz", "lcm", "h"):
        raise ValueError(f"the output must end in .npz, .lcm or .h, and {output} does not")
    allowed = _HEADER_OPTIONS if suffix == "h" else ()
    options = _given(arguments, _HEADER_OPTIONS, allowed, f"a .{suffix} output")
    model = _read(arguments)
    if suffix == "npz":
        model.save(output)
    elif suffix == "lcm":
        model.export_flat(output)
    else:
        if "calibration" in options:
            options["calibration"] = _calibration_rows(options["calibration"])
        report = export.export_c(model, output, **options)
        if report.n_calibration_rows:
            print(report)


def _calibration_rows(path: str) -> Any:
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise ValueError(f"{path} is not a .npy file of numbers: {error}") from error

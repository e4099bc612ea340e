"""LIBLINEAR's text models."""

import math
import os
import re
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from linclass._files import FilePath
from linclass.importers.affine import Affine, check_expansion
from linclass.importers.rule import Rule
from linclass.models import LinearModel

_LOGISTIC_SOLVERS = ("L2R_LR", "L1R_LR", "L2R_LR_DUAL")
_SVM_SOLVERS = (
    "L2R_L2LOSS_SVC_DUAL",
    "L2R_L2LOSS_SVC",
    "L2R_L1LOSS_SVC_DUAL",
    "L1R_L2LOSS_SVC",
    "MCSVM_CS",
)
_HEADER_KEYS = ("solver_type", "nr_class", "label", "nr_feature", "bias", "rho")
# Python's own parsers also take underscores, other scripts' digits, "nan" and "inf".
_INTEGER = re.compile(r"[-+]?[0-9]{1,10}")
_DECIMAL = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")

type _Line = tuple[int, list[str]]  # its number and its words


def from_liblinear(
    path: FilePath, *, n_features: int | None = None, feature_names: Sequence[str] | None = None
) -> LinearModel:
    """Read a classifier that LIBLINEAR's `train` or `save_model` wrote.

    Column j of the input is LIBLINEAR's feature j + 1. The file leaves out trailing features that
    training never saw: give `n_features` (or `feature_names`) to take input of the full width.

    The scores are LIBLINEAR's decision values. Those of a two-class model favour the first label
    in the file, which is therefore the positive class, `classes[1]`.
    """
    name = os.fspath(path)
    if n_features is None and feature_names is not None:
        n_features = len(feature_names)
    try:
        with open(name, encoding="utf-8-sig") as file:
            text = file.read()
        return _read(text, n_features).described(None, None, feature_names).build()
    except UnicodeDecodeError as error:
        raise ValueError(
            f"cannot import {name}: a LIBLINEAR model is ASCII or UTF-8 text"
        ) from error
    except ValueError as error:
        raise ValueError(f"cannot import {name}: {error}") from error


def _read(text: str, n_features: int | None) -> Rule:
    numbered = enumerate(map(str.split, text.split("\n")), start=1)
    lines = (line for line in numbered if line[1])
    header = _read_header(lines)
    solver = _read_solver(header)
    (n_classes,) = _field(header, "nr_class", int)
    (n_stored,) = _field(header, "nr_feature", int)
    if n_classes < 1 or n_stored < 0:
        raise ValueError(f"nr_class {n_classes} with nr_feature {n_stored} is not a model")
    labels = _field(header, "label", int, count=n_classes)
    (bias_feature,) = _field(header, "bias", float)

    n_columns = 1 if n_classes == 2 and solver != "MCSVM_CS" else n_classes
    table = _read_table(lines, n_stored + (bias_feature >= 0), n_columns)
    _check_last_number(text)
    if n_features is None:
        n_features = n_stored
    if n_features < n_stored:
        raise ValueError(f"the model has {n_stored} features, more than the {n_features} stated")
    if n_features > n_stored:
        check_expansion(n_columns, n_features)

    weights = np.pad(table[:n_stored].T, [(0, 0), (0, n_features - n_stored)])
    scores = Affine.identity(n_features).project(weights)
    if bias_feature >= 0:
        with np.errstate(all="ignore"):
            intercepts = bias_feature * table[-1]
        if not np.isfinite(intercepts).all():
            raise ValueError("the bias times its weights is not finite")
        scores = scores.plus(intercepts)
    is_logistic = solver in _LOGISTIC_SOLVERS
    if n_classes == 2:
        # MCSVM_CS stores two columns, and LIBLINEAR looks only at the first.
        return Rule("binary", scores.select([0]), labels[::-1], "logistic" if is_logistic else None)
    return Rule("multiclass", scores, labels, "ovr" if is_logistic else None)


def _read_header(lines: Iterator[_Line]) -> dict[str, _Line]:
    header: dict[str, _Line] = {}
    for number, (word, *values) in lines:
        key = word.lower()
        if key == "w" and not values:
            return header
        if key == "svm_type":
            raise ValueError("it is a LIBSVM model, not a LIBLINEAR one")
        if key not in _HEADER_KEYS:
            raise ValueError(f"line {number} starts with {word[:40]!r}: not a LIBLINEAR header")
        if key in header:
            raise ValueError(f"line {number} repeats {key}")
        header[key] = (number, values)
    raise ValueError("it ends before the line 'w' that starts the weights")


def _read_solver(header: dict[str, _Line]) -> str:
    solver = " ".join(_line(header, "solver_type")[1]).upper()
    if "_SVR" in solver:
        raise ValueError(f"{solver} is a regression model, not a classifier")
    if solver == "ONECLASS_SVM" or "rho" in header:
        raise ValueError("it is a one-class model, which detects outliers and has no labels")
    if solver not in _LOGISTIC_SOLVERS + _SVM_SOLVERS:
        raise ValueError(f"the solver_type {solver[:40]!r} is unknown")
    return solver


def _line(header: dict[str, _Line], key: str) -> _Line:
    if key not in header:
        raise ValueError(f"the header has no {key}")
    return header[key]


def _field[Number: (int, float)](
    header: dict[str, _Line], key: str, kind: type[Number], count: int = 1
) -> list[Number]:
    return _numbers(_line(header, key), kind, count)


def _numbers[Number: (int, float)](line: _Line, kind: type[Number], count: int) -> list[Number]:
    number, words = line
    if len(words) != count:
        raise ValueError(f"line {number} has {len(words)} numbers, expected {count}")
    pattern, expected = (_INTEGER, "an integer") if kind is int else (_DECIMAL, "a finite number")
    for word in words:
        if not pattern.fullmatch(word) or math.isinf(kind(word)):
            raise ValueError(f"line {number} has {word[:40]!r}, expected {expected}")
    return list(map(kind, words))


def _read_table(lines: Iterator[_Line], n_rows: int, n_columns: int) -> NDArray[np.float64]:
    # Sized by what is there, never by what the header claims.
    values = (value for line in lines for value in _numbers(line, float, n_columns))
    table = np.fromiter(values, dtype=np.float64).reshape(-1, n_columns)
    if len(table) != n_rows:
        raise ValueError(
            f"it has {len(table)} lines of weights where the header implies {n_rows}: "
            "it is truncated or damaged"
        )
    return table


def _check_last_number(text: str) -> None:
    """LIBLINEAR puts a space after every weight, which tells a whole number from a cut one."""
    earlier_lines, _, last_line = text.rpartition("\n")
    if earlier_lines.endswith(" ") and last_line and not last_line[-1].isspace():
        raise ValueError(
            "it seems to be truncated inside its last number; if that is whole, add a line end"
        )

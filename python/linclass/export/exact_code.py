"""The C functions of the exact export."""

import decimal
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linclass.export.bounds import error_bound, exact_sum_range
from linclass.export.c_source import (
    Templates,
    bits_literal,
    float_fields,
    literal,
    table,
    type_name,
)
from linclass.export.rows import Rows

# For each link: the templates of one probability, and that of the multiclass odds.
_LINKS = {
    "softmax": (["decay"], "odds_softmax"),
    "ovr": (["decay", "logistic"], "odds_ovr"),
    "logistic": (["decay", "logistic"], None),
    "modified_huber": (["modified_huber"], "odds_modified_huber"),
}


def exact_code(templates: Templates, rows: Rows, input_type: np.dtype[Any]) -> list[str]:
    """Labels, scores, distance and, if the model has a link, probabilities."""
    _check_subnormals_are_readable(rows)
    constants = _constants(rows)
    finite_constants = np.where(np.isinf(constants), np.zeros_like(constants), constants)
    real = np.result_type(rows.weights.dtype, input_type)
    fields = {**float_fields(input_type), "real": type_name(real)}
    return [
        *_exact_arithmetic(templates, rows.weights, finite_constants, input_type),
        templates.fill("finite", **fields),
        templates.fill(
            "tables",
            weight=type_name(rows.weights.dtype),
            weights=table(rows.weights),
            constant=type_name(constants.dtype),
            constants=table(finite_constants),
            n_rows=len(constants),
        ),
        _infinite_rows(templates, constants),
        _comparison(templates, rows, finite_constants, input_type),
        templates.fill("scores", **fields),
        templates.fill("multiclass", **fields, **_depth_fields(rows.weights, real))
        if rows.kind == "multiclass"
        else templates.fill("thresholded", **fields, **_threshold_fields(rows, input_type)),
        *_probabilities(templates, rows, input_type),
    ]


def _check_subnormals_are_readable(rows: Rows) -> None:
    for values in (rows.weights, rows.bias, rows.thresholds):
        bits_of_zeros = values[values == 0].view(f"u{values.itemsize}")
        if (bits_of_zeros + bits_of_zeros).any():  # Doubling drops the sign bit.
            raise ValueError(
                "the model has subnormal parameters, which this process reads as zero because "
                "flush-to-zero is on; switch it off to export the model exactly"
            )


def _constants(rows: Rows) -> NDArray[Any]:
    """The biases, a zero and any thresholds, in the weights' type if that changes none."""
    thresholds = rows.thresholds if rows.thresholds.any() else np.empty(0)
    constants: NDArray[Any] = np.concatenate([rows.bias, [0.0], thresholds])
    narrowed = constants.astype(rows.weights.dtype)
    return narrowed if np.array_equal(narrowed, constants) else constants


def _exact_arithmetic(
    templates: Templates, weights: NDArray[Any], constants: NDArray[Any], input_type: np.dtype[Any]
) -> list[str]:
    types = sorted({weights.dtype, constants.dtype, input_type}, key=lambda dtype: dtype.itemsize)
    mantissa_width = 8 * types[-1].itemsize
    least, greatest = exact_sum_range(weights, constants, input_type)
    return [
        *(templates.fill("float_bits", **float_fields(dtype)) for dtype in types),
        templates.fill(
            "exact_sum",
            mantissa=f"uint{mantissa_width}_t",
            top_byte_shift=mantissa_width - 8,
            least_exponent=least,
            n_limbs=(greatest - least) // 16 + 1,  # at least one bit is left for the sign
        ),
        *(templates.fill("split", **float_fields(dtype)) for dtype in types),
    ]


def _infinite_rows(templates: Templates, constants: NDArray[Any]) -> str:
    signs = -np.isinf(constants).astype(np.int8)
    if not signs.any():
        return templates.fill("finite_rows")
    return templates.fill("infinite_rows", n_rows=len(signs), signs=table(signs))


def _comparison(
    templates: Templates, rows: Rows, constants: NDArray[Any], input_type: np.dtype[Any]
) -> str:
    real = np.result_type(rows.weights.dtype, input_type)
    bound = error_bound(rows.weights, constants, input_type)
    return templates.fill(
        "compare",
        input=type_name(input_type),
        input_bits=float_fields(input_type)["bits"],
        weight=type_name(rows.weights.dtype),
        constant=type_name(constants.dtype),
        real=type_name(real),
        real_magnitude_mask=float_fields(real)["magnitude_mask"],
        constant_magnitude_mask=float_fields(constants.dtype)["magnitude_mask"],
        peak_limit=_bits_of(bound.input_limit, input_type),
        constant_limit=_bits_of(bound.constant_limit, constants.dtype),
        unbounded_error=literal(4 * bound.constant_limit, real),
        relative_error=literal(bound.relative, real),
        absolute_error=literal(bound.absolute, real),
        beats=rows.beats,
    )


def _bits_of(value: float, dtype: np.dtype[Any]) -> str:
    return bits_literal(int(np.array(value, dtype).view(f"u{dtype.itemsize}")), dtype)


def _depth_fields(weights: NDArray[Any], real: np.dtype[Any]) -> dict[str, object]:
    halvings = int(np.abs(weights).max() > np.finfo(real).max / 2)
    return {
        "halvings": halvings,
        "shrink": literal(0.5**halvings, real),
        # From 1, each step about halves the ratio to the root, then doubles the correct digits.
        "newton_steps": weights.shape[1].bit_length() // 2 + 6,
    }


def _threshold_fields(rows: Rows, input_type: np.dtype[Any]) -> dict[str, object]:
    exponents = np.frexp(np.abs(rows.weights).max(axis=1))[1]
    norms = np.linalg.norm(np.ldexp(rows.weights.astype(np.float64), -exponents[:, None]), axis=1)
    return {
        "stride": int(rows.thresholds.any()),
        "norms": table(norms.astype(input_type)),
        "exponents": table(exponents),
    }


def _probabilities(templates: Templates, rows: Rows, input_type: np.dtype[Any]) -> list[str]:
    if rows.link is None:
        return []
    link, odds = _LINKS[rows.link]
    names = ["link_input", *link]
    if rows.kind == "multiclass" and odds:
        names.append(odds)
    fields = {**float_fields(input_type), **_decay_fields(input_type)}
    return [templates.fill(name, **fields) for name in [*names, f"proba_{rows.kind}"]]


def _decay_fields(dtype: np.dtype[Any]) -> dict[str, object]:
    info = np.finfo(dtype)
    context = decimal.Context(prec=40)
    ln2_high = 2839 / 4096
    ln2_low = float(context.subtract(context.ln(2), decimal.Decimal(str(ln2_high))))
    return {
        "vanishing_point": literal((info.nmant - info.minexp) * math.log(2), dtype),
        "log2_e": literal(1 / math.log(2), dtype),
        "half": literal(0.5, dtype),
        "ln2_high": literal(ln2_high, dtype),
        "ln2_low": literal(ln2_low, dtype),
        # The first term left out, (ln 2 / 2)^(n + 1) / (n + 1)!, is under half an ulp.
        "series_terms": 7 if info.bits == 32 else 13,
    }

"""The constants that make the generated comparison exact: its error bound and its accumulator."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class ErrorBound:
    """While every |x| < input_limit and |constant| < constant_limit, a rounded row is within
    relative * (|constant| + sum |w x|) + absolute of the truth, and under 4 * constant_limit.
    """

    input_limit: float
    constant_limit: float
    relative: float
    absolute: float


def error_bound(
    weights: NDArray[Any], constants: NDArray[Any], input_type: np.dtype[Any]
) -> ErrorBound:
    """The bound for arithmetic in the wider of the weights' and the input's types."""
    n_features = weights.shape[1]
    real = np.finfo(np.result_type(weights.dtype, input_type))
    narrowest = np.finfo(min(weights.dtype, constants.dtype, input_type, key=lambda t: t.itemsize))
    # The terms and the constant each stay under 1/16 of the range, so two rows can be subtracted.
    headroom = real.maxexp - 4
    no_bound = ErrorBound(0.0, 2.0**headroom, 0.0, 0.0)

    # A term meets at most D + 2 roundings in any order of summation: its product (or the
    # constant's conversion), D additions, and the subtraction of the rival. Each is within a
    # factor 1 +- eps in any rounding mode. The magnitude is rounded as often and the bound four
    # times more, all of them downwards at worst.
    eps, roundings = float(real.eps), n_features + 2
    if roundings * eps > 1 / 8:
        return no_bound
    relative = math.expm1(roundings * math.log1p(eps)) / (1 - eps) ** (roundings + 6)

    # Stopping at the square root of the range keeps the last term of `absolute` small.
    sum_exponent = _ceiling_exponent(weights) + n_features.bit_length()
    limit_exponent = min(headroom - sum_exponent, narrowest.maxexp // 2)
    if limit_exponent < narrowest.minexp:
        return no_bound
    limit = 2.0**limit_exponent

    # Flush-to-zero loses less than the least normal number in each of 2D + 8 results, |w| times
    # that for each subnormal input, and |x| times that for each subnormal weight. The factor 4
    # covers what the magnitude loses likewise, and the later roundings.
    tiny = 2.0**narrowest.minexp
    subnormal = (weights != 0) & (np.abs(weights) < np.finfo(weights.dtype).smallest_normal)
    flushed = (
        tiny * (2 * n_features + 8)
        + math.ldexp(tiny, sum_exponent)
        + tiny * limit * int(subnormal.sum(axis=1).max())
    )
    return ErrorBound(limit, 2.0**headroom, relative, 4 * flushed)


def exact_sum_range(
    weights: NDArray[Any], constants: NDArray[Any], input_type: np.dtype[Any]
) -> tuple[int, int]:
    """Exponents (least, greatest) such that, on any finite input, the difference of two rows is
    a multiple of 2^least and, like each of its partial sums, smaller than 2^greatest.
    """
    inputs = np.finfo(input_type)
    least = min(
        _last_bit_exponent(weights) + inputs.minexp - inputs.nmant, _last_bit_exponent(constants)
    )
    largest_term = max(_ceiling_exponent(weights) + inputs.maxexp, _ceiling_exponent(constants))
    n_terms = 2 * (weights.shape[1] + 1)
    return least, largest_term + n_terms.bit_length()


def _ceiling_exponent(values: NDArray[Any]) -> int:
    """An e with every |value| < 2^e."""
    return math.frexp(np.abs(values).max())[1]


def _last_bit_exponent(values: NDArray[Any]) -> int:
    """An e such that the last mantissa bit of every non-zero value is worth at least 2^e."""
    info = np.finfo(values.dtype)
    smallest = np.abs(values).min(where=values != 0, initial=1)
    return int(max(math.frexp(smallest)[1] - 1, info.minexp) - info.nmant)

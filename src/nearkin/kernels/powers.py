"""x ** p in vector lanes, where the C library would take one number at a time.

With x = m * 2**e, the power is 2 ** (p e + p log2 m). Its whole part goes straight into the bits
of a float, and two short series do the rest. The relative error is about max(1, p) * 3e-16.
"""

import math
from collections.abc import Sequence

from nearkin.kernels.lanes import F64, I64, Lanes, maximum, minimum

_MANTISSA_BITS, _BIAS = 52, 1023
_ROOT_HALF_BITS = 0x3FE6A09E667F3BCD
# Adding this rounds a small number to a whole one, and leaves that in the lowest bits.
_ROUNDER, _ROUNDER_BITS = 1.5 * 2.0**52, 0x4338000000000000
# log2((1 + s) / (1 - s)) / s in powers of s^2 for |s| < 0.18, and 2**f for |f| <= 0.5.
_LOG_SERIES = [2 / math.log(2) / (2 * n + 1) for n in range(10)]
_EXP_SERIES = [math.log(2) ** n / math.factorial(n) for n in range(14)]


def power(x: Lanes, p: Lanes) -> Lanes:
    """For x >= 0, infinity included, and p > 0."""
    exponent, mantissa = _split(x)
    s = (mantissa - 1) / (mantissa + 1)
    # Short of its last 12 bits, p times an exponent is exact.
    short = (p.viewed_as(I64) & -4096).viewed_as(F64)
    large, small = short * exponent, (p - short) * exponent + p * s * _series(s * s, _LOG_SERIES)
    whole = _rounded(_clipped(large + small, 1100))
    fraction = _series(_clipped(large - whole + small, 1), _EXP_SERIES)
    # In two steps, the result may overflow or fade to 0 as it should.
    half = _rounded(whole * 0.5)
    return (x.equals(0) | x.equals(math.inf)).choose(
        x, fraction * _two_to(half) * _two_to(whole - half)
    )


def _split(x: Lanes) -> tuple[Lanes, Lanes]:
    """The e and m of x = m * 2**e, with m between sqrt(1/2) and sqrt(2)."""
    tiny = x < 2.0**-1000
    bits = tiny.choose(x * 2.0**64, x).viewed_as(I64)
    biased = (bits + ((_BIAS << _MANTISSA_BITS) - _ROOT_HALF_BITS)) >> _MANTISSA_BITS
    exponent = (biased + _ROUNDER_BITS).viewed_as(F64) - (_ROUNDER + _BIAS)
    mantissa = bits - ((biased - _BIAS) << _MANTISSA_BITS)
    return exponent - tiny.choose(64, 0), mantissa.viewed_as(F64)


def _series(x: Lanes, coefficients: Sequence[float]) -> Lanes:
    total = x.code.constant(F64, coefficients[-1], x.width)
    for coefficient in reversed(coefficients[:-1]):
        total = total.apply("fmuladd", x, coefficient)
    return total


def _clipped(x: Lanes, limit: float) -> Lanes:
    return minimum(maximum(x, -limit), limit)


def _rounded(x: Lanes) -> Lanes:
    return x + _ROUNDER - _ROUNDER


def _two_to(whole: Lanes) -> Lanes:
    return ((whole + (_ROUNDER + _BIAS)).viewed_as(I64) << _MANTISSA_BITS).viewed_as(F64)

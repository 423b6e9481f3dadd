"""Real arithmetic on arrays, in floats or to many digits. What does not exist is NaN."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any

import mpmath
import numpy as np

from thetahat.audit.run import Budget, Unreliable, Value

_MPMATH_NAMES = {
    "Abs": "fabs",
    "ceiling": "ceil",
    "polygamma": "psi",
    "RisingFactorial": "rf",
    "FallingFactorial": "ff",
    "LambertW": "lambertw",
    "Ei": "ei",
    "factorial2": "fac2",
}
_SAME_NAMES = """exp log sin cos tan cot sec csc asin acos atan acot atan2 sinh cosh tanh coth asinh acosh
    atanh erf erfc erfinv gamma loggamma factorial binomial beta zeta floor sign besseli besselj besselk
    polylog expint fibonacci"""
_STIRLING = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360)
_LARGEST_ARGUMENT = 1e60
COST_OF_MPMATH = 2000


def log_gamma(x: Value) -> Value:
    """log Γ(x) for x > 0, by Stirling's series after eight steps up."""
    x = np.asarray(x, float)
    small = np.minimum(x, 8)
    steps = small * (small + 7)
    steps = steps * (steps + 6) * (steps + 10) * (steps + 12)
    y = np.where(x < 8, x + 8, x)
    series, inverse_square = 0.0, 1 / (y * y)
    for coefficient in reversed(_STIRLING):
        series = series * inverse_square + coefficient
    found = (y - 0.5) * np.log(y) - y + math.log(2 * math.pi) / 2 + series / y
    return np.where(x > 0, found - np.log(np.where(x < 8, steps, 1)), np.nan)


def log_binomial(top: Value, bottom: Value) -> Value:
    found = log_gamma(top + 1) - log_gamma(bottom + 1) - log_gamma(top - bottom + 1)
    return np.where((bottom < 0) | (bottom > top), -np.inf, found)


class Precise:
    """Arithmetic to `digits` digits, on arrays of mpmath numbers."""

    precise = True

    def __init__(self, digits: int) -> None:
        self.digits, self.context = digits, mpmath.mp.clone()
        self.context.dps = digits
        self.slack = self.context.mpf(10) ** (10 - digits)
        self.nan = self.context.nan
        self.of = np.frompyfunc(self._of, 1, 1)
        self.power = np.frompyfunc(self._power, 2, 1)

    def _of(self, number: Any) -> Value:
        if isinstance(number, Fraction):
            return self.context.mpf(number.numerator) / number.denominator
        return self.context.mpf(number.item() if isinstance(number, np.generic) else number)

    def _power(self, base: Value, exponent: Value) -> Value:
        if base != base or exponent != exponent:
            return self.nan
        return self._real(operator.pow, base, exponent, tame=(exponent,))

    def _real(self, function: Callable[..., Value], *arguments: Value, tame: tuple[Value, ...]) -> Value:
        if any(self.context.isfinite(each) and abs(each) > _LARGEST_ARGUMENT for each in tame):
            raise Unreliable("a number is too large")
        try:
            found = function(*map(self.context.mpf, arguments))
        except (ZeroDivisionError, ValueError, mpmath.libmp.NoConvergence):
            return self.nan
        if isinstance(found, self.context.mpc) or not self.context.isfinite(found):
            return found if any(map(self.context.isinf, arguments)) and found.imag == 0 else self.nan
        return self.context.mpf(found)

    def call(self, name: str, arguments: list[Value], budget: Budget) -> Value:
        function = self._function(name)
        budget.spend(COST_OF_MPMATH * 5 * np.broadcast(*arguments).size)

        def at(*numbers: Value) -> Value:
            if any(each != each for each in numbers):
                return self.nan
            return self._real(function, *numbers, tame=() if name in ("log", "Abs", "sign") else numbers)

        return np.frompyfunc(at, len(arguments), 1)(*arguments)

    def _function(self, name: str) -> Callable[..., Value]:
        mp = self.context
        composed: dict[str, Callable[..., Value]] = {
            "harmonic": lambda n, order=1: (
                mp.harmonic(n) if order == 1 else mp.zeta(order) - mp.zeta(order, n + 1)
            ),
            "lowergamma": lambda s, x: mp.gammainc(s, 0, x),
            "uppergamma": lambda s, x: mp.gammainc(s, x),
            "betainc": mp.betainc,
            "betainc_regularized": lambda *four: mp.betainc(*four, regularized=True),
            "binomial": lambda n, k: mp.zero if k < 0 and mp.isint(k) else mp.binomial(n, k),
            "Mod": operator.mod,
        }
        if name in composed:
            return composed[name]
        if name not in _MPMATH_NAMES and name not in _SAME_NAMES.split():
            raise Unreliable(f"it has no numerics for {name}")
        return getattr(mp, _MPMATH_NAMES.get(name, name))


@cache
def precise(digits: int) -> Precise:
    return Precise(digits)


class Floats:
    precise = False
    digits = 16
    slack = 1e-11
    nan = np.nan

    def of(self, number: Any) -> Value:
        return np.asarray(number, float)[()]

    def power(self, base: Value, exponent: Value) -> Value:
        found = np.power(base, exponent)
        if np.ndim(exponent) == 0 and exponent > 0:
            return found
        return np.where((base == 0) & (exponent < 0) | np.isnan(base + exponent), np.nan, found)[()]

    def call(self, name: str, arguments: list[Value], budget: Budget) -> Value:
        x = arguments[0]
        if name == "log" and len(arguments) == 1:
            return np.log(np.where(x > 0, x, np.nan))
        if name in _UFUNCS and (len(arguments) == 1 or name in ("Mod", "atan2")):
            return self.of(_UFUNCS[name](*arguments))
        logarithm = self.log_of(name, arguments)
        if logarithm is not None:
            return np.exp(logarithm)
        digits = precise(20)
        return self.of(digits.call(name, [digits.of(each) for each in arguments], budget))

    def log_of(self, name: str, arguments: list[Value]) -> Value | None:
        """The logarithm of a function of the gamma family, where all of its gammas are positive."""
        if name not in ("gamma", "factorial", "binomial", "beta"):
            return None
        x, y = arguments[0], arguments[-1]
        if name in ("gamma", "factorial"):
            x = x + (name == "factorial")
            return None if np.any((x < 0) & (x % 1 != 0)) else log_gamma(x)
        if name == "beta":
            return None if np.any((x < 0) | (y < 0)) else log_gamma(x) + log_gamma(y) - log_gamma(x + y)
        whole = (x % 1 == 0) & (y % 1 == 0)
        return None if np.any((x < 0) | ~whole & ((y < 0) | (y > x))) else log_binomial(x, y)


_UFUNCS: dict[str, Callable[..., Value]] = {
    **{name: getattr(np, name) for name in ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "sign")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh")},
    "Abs": np.abs,
    "floor": np.floor,
    "ceiling": np.ceil,
    "Mod": np.mod,
    "loggamma": log_gamma,
    "erf": np.frompyfunc(math.erf, 1, 1),
    "erfc": np.frompyfunc(math.erfc, 1, 1),
}

FLOATS = Floats()
Numbers = Floats | Precise


def missing(value: Value) -> Value:
    return np.not_equal(value, value)

"""Settings, counts and the exact evaluator of the property tests.

THETAHAT_EXAMPLES=5000 runs each property on that many examples, from a random seed, and prints the counts.
"""

import math
import operator
import os
from collections import Counter
from fractions import Fraction
from functools import reduce

import mpmath
import pytest
import sympy as sp
from hypothesis import HealthCheck, settings

import thetahat

LONG = int(os.environ.get("THETAHAT_EXAMPLES", "0"))
settings.register_profile(
    "properties",
    max_examples=LONG or 12,
    derandomize=not LONG,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("properties")

COUNTS = Counter()


def pytest_terminal_summary(terminalreporter):
    if LONG:
        for (kind, verdict), count in sorted(COUNTS.items()):
            terminalreporter.write_line(f"{count:>8}  {kind}: {verdict}")
        terminalreporter.write_line(f"{COUNTS.total():>8}  claims in all")


class Engine:
    """The public API, counting what it answers."""

    def check(self, kind, subject, link, assuming=()):
        result = thetahat.check(subject, link, assuming=assuming)
        COUNTS[kind, str(result.verdict)] += 1
        return result

    def derive(self, kind, subject, assuming=()):
        try:
            found = thetahat.derive(subject, assuming=assuming)
        except thetahat.CannotDerive:
            found = None
        COUNTS[kind, "derived" if found else "not derived"] += 1
        return found


@pytest.fixture(scope="session")
def engine():
    return Engine()


class Missing(Exception):
    """The value does not exist."""


class Unknown(Exception):
    """The evaluator cannot tell, or conventions differ."""


mp = mpmath.mp.clone()
mp.dps = 120
HOLDS_AT = {"==": (0,), "!=": (-1, 1), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}


def real(number):
    return mp.mpf(number.numerator) / number.denominator if isinstance(number, Fraction) else number


def settled(number):
    """A 120-digit number, as a fraction if it is a small one to 100 digits."""
    if not 1e-40 < abs(number) < 1e40:
        raise Unknown
    near = Fraction(str(number)).limit_denominator(10**12)
    return near if abs(real(near) - number) < abs(number) * mp.mpf(10) ** -100 else number


def combined(operation, first, second):
    if isinstance(first, Fraction) and isinstance(second, Fraction):
        return operation(first, second)
    found = operation(real(first), real(second))
    cancels = operation is not operator.mul and abs(found) < abs(real(first)) * mp.mpf(10) ** -100
    return Fraction(0) if cancels or not found else settled(found)


def sign(number):
    return (number > 0) - (number < 0)


def whole(number):
    return isinstance(number, Fraction) and number.denominator == 1


def small(number):
    if abs(number) > 200:
        raise Unknown
    return number


def power(base, exponent):
    if base == 0:
        if exponent < 0:
            raise Missing
        return Fraction(exponent == 0)
    if whole(small(exponent)):
        if not isinstance(base, Fraction):
            return settled(base ** int(exponent))
        if abs(exponent) * math.log10(abs(base.numerator) * base.denominator) > 2000:
            raise Unknown
        return base ** int(exponent)
    if base < 0:
        raise Unknown if isinstance(exponent, Fraction) and exponent.denominator % 2 else Missing
    return settled(real(base) ** real(exponent))


def gamma(x):
    if whole(small(x)):
        if x <= 0:
            raise Missing
        return Fraction(math.factorial(int(x) - 1))
    return settled(mp.gamma(real(x)))


def log(x):
    if x <= 0:
        raise Missing
    return Fraction(0) if x == 1 else settled(mp.log(real(x)))


def binomial(top, bottom):
    if not whole(small(bottom)) or not isinstance(top, Fraction) or (top < 0 and bottom < 0):
        raise Unknown
    return math.prod(((top - k) / (k + 1) for k in range(int(bottom))), start=Fraction(bottom >= 0))


def harmonic(count, order=Fraction(1)):
    if not whole(small(count)) or count < 0 or not whole(order):
        raise Unknown
    return sum((Fraction(k) ** -int(order) for k in range(1, int(count) + 1)), Fraction(0))


def floor(x):
    return Fraction(math.floor(x) if isinstance(x, Fraction) else int(mp.floor(x)))


def order(first, second):
    return sign(combined(operator.sub, first, second))


FUNCTIONS = {
    sp.Add: lambda *terms: reduce(lambda a, b: combined(operator.add, a, b), terms),
    sp.Mul: lambda *factors: reduce(lambda a, b: combined(operator.mul, a, b), factors),
    sp.Pow: power,
    sp.gamma: gamma,
    sp.factorial: lambda x: gamma(x + 1),
    sp.binomial: binomial,
    sp.harmonic: harmonic,
    sp.log: log,
    sp.exp: lambda x: settled(mp.exp(real(small(x)))),
    sp.Abs: abs,
    sp.sign: lambda x: Fraction(sign(x)),
    sp.floor: floor,
    sp.ceiling: lambda x: -floor(-x),
    sp.Max: lambda *values: max(values, key=real),
    sp.Min: lambda *values: min(values, key=real),
    sp.KroneckerDelta: lambda a, b: Fraction(order(a, b) == 0),
    sp.Not: operator.not_,
}


def value(node, point):
    if node in point:
        return point[node]
    if node.is_Rational:
        return Fraction(node.p, node.q)
    if node in (sp.true, sp.false):
        return bool(node)
    if node in (sp.pi, sp.E):
        return +(mp.pi if node is sp.pi else mp.e)
    if node.is_Relational:
        return order(value(node.lhs, point), value(node.rhs, point)) in HOLDS_AT[node.rel_op]
    if isinstance(node, sp.And | sp.Or):
        try:
            parts = [value(part, point) for part in node.args]
        except Missing:
            raise Unknown from None
        return all(parts) if isinstance(node, sp.And) else any(parts)
    if isinstance(node, sp.Piecewise):
        for branch, condition in node.args:
            if value(condition, point):
                return value(branch, point)
        raise Missing
    if isinstance(node, sp.Sum | sp.Product):
        return folded(node, node.limits, point)
    if node.func not in FUNCTIONS:
        raise Unknown
    return FUNCTIONS[node.func](*(value(part, point) for part in node.args))


def folded(node, limits, point):
    if not limits:
        return value(node.function, point)
    index, low, high = limits[-1][0], value(limits[-1][1], point), value(limits[-1][2], point)
    if not (whole(low) and whole(high)):
        raise Unknown
    if small(high - low) < -1:
        raise Missing
    terms = [folded(node, limits[:-1], point | {index: Fraction(k)}) for k in range(int(low), int(high) + 1)]
    is_sum = isinstance(node, sp.Sum)
    return FUNCTIONS[sp.Add if is_sum else sp.Mul](Fraction(not is_sum), *terms)


@pytest.fixture(scope="session")
def exactly():
    """The value of an expression or a condition at a point of fractions, else "missing" or "unknown".

    Rational values are exact, and the others have 120 digits. It shares no code with the package.
    """

    def evaluate(node, point):
        try:
            return value(node, point)
        except Missing:
            return "missing"
        except Unknown:
            return "unknown"

    return evaluate

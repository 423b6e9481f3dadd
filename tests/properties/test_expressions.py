"""Verdicts on random formulas, against exact evaluation at poles, zeros and negative integers."""

import itertools
from fractions import Fraction
from random import Random

import sympy as sp
from hypothesis import assume, given, note
from hypothesis import strategies as st
from sympy import (
    Abs,
    Max,
    Min,
    Piecewise,
    Product,
    Rational,
    Sum,
    binomial,
    exp,
    factorial,
    floor,
    gamma,
    log,
    sqrt,
)

from thetahat import InputError, at_least, at_most, differs_from, equals, greater_than, less_than

n, k = sp.symbols("n k", integer=True, positive=True)
q, j = sp.symbols("q j", integer=True)
a, x = sp.Symbol("a", positive=True), sp.Symbol("x", real=True)
HALF = Rational(1, 2)

VALUES = {n: "1 2 3 6", k: "1 2 4", q: "-3 -2 -1 0 1 2 3", a: "1/3 1/2 1 2 7/2", x: "-2 -1 -1/2 0 1/2 1 3"}
LINKS = {
    equals: sp.Eq,
    differs_from: sp.Ne,
    at_most: sp.Le,
    at_least: sp.Ge,
    less_than: sp.Lt,
    greater_than: sp.Gt,
}
HYPOTHESES = [
    n >= 2,
    k <= n,
    q >= 0,
    q < 0,
    q <= n,
    a < 1,
    a > 1,
    x > 0,
    x <= 0,
    sp.Ne(x, 0),
    x < a,
    sp.Ne(q, 1),
]

# Each takes two real expressions u and v, and two integer ones m and r.
FORMS = [
    lambda u, v, m, r: u + v,
    lambda u, v, m, r: u - v,
    lambda u, v, m, r: u * v,
    lambda u, v, m, r: u / v,
    lambda u, v, m, r: u**2,
    lambda u, v, m, r: u**m,
    lambda u, v, m, r: u**v,
    lambda u, v, m, r: sqrt(u),
    lambda u, v, m, r: log(u),
    lambda u, v, m, r: exp(u),
    lambda u, v, m, r: Abs(u),
    lambda u, v, m, r: Max(u, v),
    lambda u, v, m, r: Min(u, v),
    lambda u, v, m, r: floor(u),
    lambda u, v, m, r: gamma(u),
    lambda u, v, m, r: factorial(m),
    lambda u, v, m, r: binomial(m, r),
    lambda u, v, m, r: Piecewise((u, m > r), (v, True)),
    lambda u, v, m, r: Piecewise((u, v > 0), (m, True)),
    lambda u, v, m, r: Sum(u * j, (j, r, m)),
    lambda u, v, m, r: Sum(u**j, (j, 0, m)),
    lambda u, v, m, r: Sum(1 / (j + r), (j, 1, m)),
    lambda u, v, m, r: Product(u + j, (j, 1, m)),
]

# Identities as a hasty author would use them. Most hold only under a condition.
IDENTITIES = [
    lambda u, v, m, r: ((u + v) ** 2, u**2 + 2 * u * v + v**2),
    lambda u, v, m, r: ((u**2 - v**2) / (u - v), u + v),
    lambda u, v, m, r: (1 / u + 1 / v, (u + v) / (u * v)),
    lambda u, v, m, r: (sqrt(u**2 + 2 * u * v + v**2), u + v),
    lambda u, v, m, r: (sqrt(u**2 + 2 * u * v + v**2), Abs(u + v)),
    lambda u, v, m, r: (sqrt(u * v), sqrt(u) * sqrt(v)),
    lambda u, v, m, r: (sqrt(u / v), sqrt(u * v) / v),
    lambda u, v, m, r: (log(u * v), log(u) + log(v)),
    lambda u, v, m, r: (log(u**2), 2 * log(u)),
    lambda u, v, m, r: (log(u**m), m * log(u)),
    lambda u, v, m, r: (exp(v * log(u)), u**v),
    lambda u, v, m, r: (exp(u + v), exp(u) * exp(v)),
    lambda u, v, m, r: (u ** (m + r), u**m * u**r),
    lambda u, v, m, r: (u**m, u * u ** (m - 1)),
    lambda u, v, m, r: ((u * v) ** m, u**m * v**m),
    lambda u, v, m, r: ((u**2) ** v, u ** (2 * v)),
    lambda u, v, m, r: ((u - v) ** m, (-1) ** m * (v - u) ** m),
    lambda u, v, m, r: (0**m * u, sp.S.Zero),
    lambda u, v, m, r: (gamma(u + 1), u * gamma(u)),
    lambda u, v, m, r: (gamma(u + 2) / gamma(u), u * (u + 1)),
    lambda u, v, m, r: (gamma(2 * u), 2 ** (2 * u - 1) * gamma(u) * gamma(u + HALF) / sqrt(sp.pi)),
    lambda u, v, m, r: (factorial(m), m * factorial(m - 1)),
    lambda u, v, m, r: (factorial(m), gamma(m + 1)),
    lambda u, v, m, r: (binomial(m, r), factorial(m) / (factorial(r) * factorial(m - r))),
    lambda u, v, m, r: (binomial(m, r), binomial(m, m - r)),
    lambda u, v, m, r: (r * binomial(m, r), m * binomial(m - 1, r - 1)),
    lambda u, v, m, r: (binomial(m + 1, r), binomial(m, r) + binomial(m, r - 1)),
    lambda u, v, m, r: (binomial(m, r + 1), binomial(m, r) * (m - r) / (r + 1)),
    lambda u, v, m, r: (Max(u, v) + Min(u, v), u + v),
    lambda u, v, m, r: (Max(u, v), (u + v + Abs(u - v)) / 2),
    lambda u, v, m, r: (m * Max(u, v), Max(m * u, m * v)),
    lambda u, v, m, r: (Abs(u + v), Abs(u) + Abs(v)),
    lambda u, v, m, r: (Abs(u), Piecewise((u, u > 0), (-u, True))),
    lambda u, v, m, r: (floor(u + v), floor(u) + floor(v)),
    lambda u, v, m, r: (floor(m / 2) + floor((m + 1) / 2), m),
    lambda u, v, m, r: (floor(-u), -floor(u)),
    lambda u, v, m, r: (Sum(u, (j, r, m)), (m - r + 1) * u),
    lambda u, v, m, r: (Sum(j, (j, 1, m)), m * (m + 1) / 2),
    lambda u, v, m, r: (Sum(Abs(j), (j, r, m)), (m + r) * (m - r + 1) / 2),
    lambda u, v, m, r: (Sum(u**j, (j, 0, m)), (1 - u ** (m + 1)) / (1 - u)),
    lambda u, v, m, r: (Sum(1 / (j * (j + 1)), (j, r, m)), 1 / r - 1 / (m + 1)),
    lambda u, v, m, r: (Sum(binomial(m, j) * u**j * v ** (m - j), (j, 0, m)), (u + v) ** m),
    lambda u, v, m, r: (Sum(j * binomial(m, j) * u**j, (j, 0, m)), m * u * (1 + u) ** (m - 1)),
    lambda u, v, m, r: (Sum(binomial(j, r), (j, 0, m)), binomial(m + 1, r + 1)),
    lambda u, v, m, r: (Product(u, (j, 1, m)), u**m),
    lambda u, v, m, r: (Product(u + j, (j, 0, m - 1)), gamma(u + m) / gamma(u)),
    lambda u, v, m, r: (exp(u), 1 + u),
    lambda u, v, m, r: (log(u), u - 1),
    lambda u, v, m, r: ((1 + u) ** m, 1 + m * u),
    lambda u, v, m, r: (sqrt(u * v), (u + v) / 2),
]

integers = st.sampled_from(
    [n, k, q, n - 1, n - k, q + 1, -q, n - 2, 2 * n, n + q, *map(sp.Integer, (0, 1, 2, -1))]
)
leaves = st.sampled_from([x, a, x - 1, a - 1, -a, a + x, HALF, -HALF, 1 - x**2]) | integers


def built(builder, *parts):
    """What SymPy builds, unless it refuses or leaves the real numbers at once."""
    try:
        found = builder(*parts)
    except (TypeError, ValueError, ZeroDivisionError):
        assume(False)
    unreal = (sp.zoo, sp.nan, sp.I, sp.oo, -sp.oo, sp.re, sp.im, sp.arg, sp.conjugate)
    assume(not sp.Tuple(found).has(*unreal))
    return found


@st.composite
def applied(draw, builders, depth):
    reals = formulas(depth - 1)
    return built(draw(st.sampled_from(builders)), draw(reals), draw(reals), draw(integers), draw(integers))


def formulas(depth):
    return leaves if depth == 0 else st.one_of(leaves, applied(FORMS, depth))


@st.composite
def hasty_identities(draw):
    left, right = draw(applied(IDENTITIES, draw(st.sampled_from([1, 1, 2]))))
    if draw(st.integers(0, 3)) == 3:
        form, others = draw(st.sampled_from(FORMS)), (draw(leaves), draw(integers), draw(integers))
        left, right = built(form, left, *others), built(form, right, *others)
    return left, right


hypotheses = st.lists(st.sampled_from(HYPOTHESES), max_size=2, unique=True)


def allowed_points(parts, assuming, exactly):
    symbols = sorted(sp.Tuple(*parts, *assuming).free_symbols, key=str)
    grid = list(
        itertools.product(*([Fraction(text) for text in VALUES[symbol].split()] for symbol in symbols))
    )
    points = (
        dict(zip(symbols, values, strict=True)) for values in Random(0).sample(grid, min(len(grid), 150))
    )
    return [point for point in points if all(exactly(each, point) is True for each in assuming)]


def fits(symbol, value):
    return (value > 0 or not symbol.is_positive) and (value.denominator == 1 or not symbol.is_integer)


def assert_sound(kind, left, link, right, assuming, engine, exactly):
    note(f"check({left}, {link.__name__}({right}), assuming={assuming})")
    points = allowed_points([left, right], assuming, exactly)
    try:
        result = engine.check(kind, left, link(right), assuming)
    except InputError:
        assert not points, "hypotheses that allow a point were refused"
        return
    relation = LINKS[link](left, right, evaluate=False)
    truths = [(point, exactly(relation, point)) for point in points]
    if result.verdict in ("proved", "conditional"):
        for point, truth in truths:
            assert truth is not False, f"{result.verdict}, but false at {point}"
            covered = all(exactly(condition, point) is True for condition in result.conditions)
            assert truth != "missing" or not covered, f"{result!r}, but a side is missing at {point}"
    elif result.verdict == "refuted":
        found = result.counterexample
        if found.left is None or found.right is None:
            for side in (left, right):
                if all(isinstance(exactly(side, point), str) for point in points):
                    return
        if not all(value.is_Rational for value in found.point.values()):
            return
        point = {symbol: Fraction(value.p, value.q) for symbol, value in found.point.items()}
        assert all(fits(symbol, value) for symbol, value in point.items()), f"{found} breaks an assumption"
        assert all(exactly(each, point) is not False for each in assuming), f"{found} breaks a hypothesis"
        assert exactly(relation, point) in (False, "unknown"), f"{found} is no counterexample"


@given(hasty_identities(), st.sampled_from([equals, equals, *LINKS]), hypotheses)
def test_a_verdict_on_a_hasty_identity_is_sound(engine, exactly, sides, link, assuming):
    assert_sound("identity", sides[0], link, sides[1], assuming, engine, exactly)


@given(applied(FORMS, 2), st.sampled_from(list(LINKS)), st.just(sp.S.Zero) | formulas(1), hypotheses)
def test_a_verdict_on_a_sign_is_sound(engine, exactly, left, link, right, assuming):
    assert_sound("sign", left, link, right, assuming, engine, exactly)


@given(applied(FORMS, 2) | hasty_identities().map(lambda sides: sides[0] - sides[1] / 2), hypotheses)
def test_a_derived_form_has_the_value_of_the_formula(engine, exactly, formula, assuming):
    note(f"derive({formula}, assuming={assuming})")
    points = allowed_points([formula], assuming, exactly)
    assume(points)
    derived = engine.derive("normal form", formula, assuming)
    for point in points if derived else ():
        if all(exactly(condition, point) is True for condition in derived.conditions):
            same = exactly(sp.Eq(formula, derived.value, evaluate=False), point)
            assert same in (True, "unknown"), f"{derived!r}, but at {point} that is {same}"

"""Each value is compared with SciPy's quadrature, which shares no code with the rules."""

from itertools import pairwise

import pytest
from scipy.integrate import quad
from sympy import (
    Abs,
    Heaviside,
    Integral,
    Max,
    Min,
    Piecewise,
    Rational,
    S,
    Sum,
    asin,
    asinh,
    atan,
    binomial,
    cos,
    erf,
    exp,
    floor,
    gamma,
    harmonic,
    lambdify,
    log,
    lowergamma,
    oo,
    pi,
    sin,
    sqrt,
    symbols,
    uppergamma,
)

from thetahat import E, Sample, Weibull, check, derive, equals, rounds_to

a, b = symbols("a b", positive=True)
c, t, x, y = symbols("c t x y", real=True)
n = symbols("n", integer=True, positive=True)
POINT = {a: Rational(23, 10), b: Rational(7, 5), c: Rational(1, 3), t: Rational(-3, 5), n: 3}
phi, Phi = exp(-(x**2) / 2) / sqrt(2 * pi), (1 + erf(x / sqrt(2))) / 2


def numerically(body, low, high):
    """Tails that are too far out for floating point are left off; they are below 1e-12."""
    function = lambdify(x, body.subs(POINT), "mpmath")
    low, high = (float(S(end).subs(POINT)) for end in (low, high))
    if body.has(exp):
        low, high = max(low, -70), min(high, 900 if body.has(sqrt(x)) else 70)
    points = [low, *(p for p in (-6, -1, -0.6, 0, 1 / 3, 1, 2, 2.3, 3, 6, 30) if low < p < high), high]
    return sum(quad(lambda u: float(function(u)), *ends)[0] for ends in pairwise(points))


CLOSED = {
    "gamma with logs": (x ** (a - 1) * exp(-b * x) * log(x) ** 2, 0, oo),
    "shifted gamma": (x * (x - c) ** a * exp(-b * x), c, oo),
    "mirrored gamma": (sqrt(-x) * exp(x), -oo, 0),
    "gamma against its cdf": (lowergamma(a, x) * x**b * exp(-2 * x), 0, oo),
    "Weibull": (x**a * exp(-((x / b) ** a)) * log(x), 0, oo),
    "inverse Gaussian": (x ** Rational(1, 2) * exp(-a * x - b / x), 0, oo),
    "beta with logs": (x ** (a - 1) * (1 - x) ** b * log(x) * log(1 - x), 0, 1),
    "beta on another range": ((x - 1) ** a * (3 - x) ** b * x, 1, 3),
    "beta at a pole": (x**a * log(x) / (1 - x), 0, 1),
    "beta prime": (x**b / (2 + x) ** (a + b + 1) * log(x), 0, oo),
    "beta with a third point": (x**a * (1 - x) ** b / (1 + x) ** (a + b + 2), 0, 1),
    "incomplete gamma": (x**a * (1 + x) * exp(-x), b, oo),
    "incomplete gamma of negative shape": (x ** Rational(-3, 2) * exp(-x), 1, oo),
    "incomplete beta": (x**a * (1 - x) ** b, 0, Rational(1, 3)),
    "incomplete beta prime": (x**b / (1 + x) ** (a + b + 2), 1, a),
    "root over a line": (sqrt(1 + x) / x, 1, 2),
    "Gaussian": (x**3 * exp(-a * (x - c) ** 2), -oo, oo),
    "Gaussian tail": (x**2 * exp(-a * (x - c) ** 2), t, oo),
    "absolute moment": (Abs(x) ** a * phi, -oo, oo),
    "lognormal": (x**t * exp(-((log(x) - c) ** 2)), 0, 1),
    "normal maximum": (x * phi * Phi**4, -oo, oo),
    "probit": (phi * erf(t * x + c), -oo, oo),
    "half-line with erf": (phi * erf(a * x), 0, oo),
    "power of a cdf": (phi * Phi**n, -oo, c),
    "normal tail": (x * (1 - Phi), 0, oo),
    "logistic": (x**2 * exp(-x) / (1 + exp(-x)) ** 2, -oo, oo),
    "Planck": (x**2 / (exp(x) - 1), 0, oo),
    "Student": (x**2 * (1 + x**2 / b) ** -a, -oo, oo),
    "rational": ((x + 2) / ((x**2 + x + 1) ** 2 * (x + a)), 0, oo),
    "real roots": (1 / (x**2 - 2), 2, oo),
    "circle": (x**2 * sqrt(1 - x**2), t, c),
    "hyperbola": (sqrt(x**2 + a), t, 2),
    "by parts": (x * atan(x) * a + x**2 * log(1 + x), 0, 1),
    "waves": (x * sin(x) ** 2 * cos(t * x) * exp(-x), 0, oo),
    "characteristic function": (x * sin(t * x + c) * phi, -oo, oo),
    "Frullani": ((exp(-a * x) - exp(-b * x)) / x, 0, oo),
    "terms that diverge apart": ((1 - (1 - x) ** a) / x, 0, 1),
    "kinks": (Abs(x - c) * Max(x, t) * Min(x**2, 1), -1, 2),
    "sign of a wave": (Abs(cos(x)), -pi / 2, pi),
    "level of a wave": (Max(sin(x), Rational(1, 2)), 0, 2 * pi),
    "power of a sine": (sin(x) ** a * log(sin(x)), 0, pi),
    "symmetry": (phi / (1 + exp(-x)), -oo, oo),
    "two lines under one power": (Abs(x) ** a * (4 - x**2) ** b, -2, 2),
    "steps": (floor(x) * x, 0, Rational(7, 2)),
}


@pytest.mark.parametrize("name", CLOSED)
def test_closed_form_agrees_with_quadrature(name):
    body, low, high = CLOSED[name]
    found = derive(Integral(body, (x, low, high)), assuming=[t > -1, t < 0, c > 0, c < 1, a > 2, a > b])
    assert not found.conditions
    assert float(found.value.subs(POINT)) == pytest.approx(numerically(body, low, high), rel=1e-6)


@pytest.mark.parametrize(
    ("integral", "value", "hypothesis"),
    [
        (Integral(x**c * exp(-x), (x, 0, oo)), gamma(c + 1), c > -1),
        (Integral(x**-a * exp(-1 / x), (x, 0, oo)), gamma(a - 1), a > 1),
        (Integral(exp(t * x - x), (x, 0, oo)), 1 / (1 - t), t < 1),
        (Integral(exp(t * x**2) * phi, (x, -oo, oo)), 1 / sqrt(1 - 2 * t), t < Rational(1, 2)),
        (Integral(exp(t * x - x - exp(-x)), (x, -oo, oo)), gamma(1 - t), t < 1),
        (Integral(1 / (x - a) ** 2, (x, 0, 1)), 1 / (a * (a - 1)), a > 1),
        (Integral(1 / (x * log(x) ** (c + 1)), (x, S.Exp1, oo)), 1 / c, c > 0),
        (Integral((1 - exp(-x)) / x ** (a + 1), (x, 0, oo)), gamma(1 - a) / a, a < 1),
    ],
)
def test_truth_missing_hypothesis_and_near_miss(integral, value, hypothesis):
    assert check(integral, equals(value), assuming=[hypothesis]).verdict == "proved"
    assert check(integral, equals(value)).verdict == "conditional"
    assert check(integral, equals(value * Rational(1001, 1000)), assuming=[hypothesis]).verdict == "refuted"


@pytest.mark.parametrize(
    ("body", "low", "high", "tempting"),
    [
        (x / (1 + x**2), -oo, oo, 0),
        (1 / x, -1, 1, 0),
        (1 / x**2, -1, 1, -2),
        (1 / (x**2 - 2), 0, 2, 0),
        (x ** Rational(-3, 2) * exp(-x), 0, oo, -2 * sqrt(pi)),
        (1 / (x * log(x)), 2, oo, -log(log(2))),
        (exp(x - log(x) ** 2), 0, oo, 1),
    ],
)
def test_divergent_integral_has_no_value(body, low, high, tempting):
    assert check(Integral(body, (x, low, high)), equals(tempting)).verdict == "refuted"


def test_conditional_convergence_is_not_called_divergence():
    assert check(Integral(sin(x) / x, (x, 0, oo)), equals(pi / 2)).verdict != "refuted"


def test_exceptional_parameters_get_their_own_case():
    rational, power = Integral(1 / ((x + a) * (x + b)), (x, 0, oo)), Integral(x**c, (x, 1, 2))
    assert derive(rational).value.subs({a: 2, b: 2}) == Rational(1, 2)
    assert derive(power).value.subs(c, -1) == log(2)


@pytest.mark.parametrize(
    ("body", "value"),
    [
        (Abs(x - y), Rational(1, 3)),
        (Piecewise((1, x**2 + y**2 < 1), (0, True)), pi / 4),
        (Piecewise((1, x * y < Rational(1, 2)), (0, True)), (1 + log(2)) / 2),
        (Heaviside(x + y - Rational(3, 2)), Rational(1, 8)),
    ],
)
def test_inner_cut_may_move_with_the_outer_variable(body, value):
    integral = Integral(body, (x, 0, 1), (y, 0, 1))
    assert check(integral, equals(value)).verdict == "proved"
    assert check(integral, equals(value + Rational(1, 100))).verdict == "refuted"


@pytest.mark.parametrize(
    ("integral", "value"),
    [
        (Integral(1 / (1 + x**4), (x, 0, oo)), pi / (2 * sqrt(2))),
        (Integral(1 / sqrt(1 + x**2), (x, 0, a)), asinh(a)),
        (Integral(1 / (1 + x**2), (x, 0, 1 / sqrt(8))), asin(Rational(1, 3))),
        (Integral(1 / (1 + x**2), (x, a, oo)), atan(1 / a)),
        (Integral(x**a * exp(-x), (x, b, oo)), b**a * exp(-b) + a * uppergamma(a, b)),
        (Integral(1 - (1 - exp(-a * x)) ** n, (x, 0, oo)), harmonic(n) / a),
        (Integral(floor(x) * exp(-x), (x, 0, oo)), 1 / (exp(1) - 1)),
        (Integral(cos(2 * x) / (1 + x**2), (x, -oo, oo)), pi * exp(-2)),
        (Integral(exp(-a * x) / (1 + x), (x, 0, oo)), Integral(exp(-y) / (a + y), (y, 0, oo))),
        (Integral(x**a / (1 + x), (x, 0, 1)), Integral((1 - y) ** a / (2 - y), (y, 0, 1))),
    ],
)
def test_other_spellings_are_proved_and_near_misses_refuted(integral, value):
    assert check(integral, equals(value)).verdict == "proved"
    assert check(integral, equals(value * Rational(101, 100))).verdict == "refuted"


@pytest.mark.parametrize(
    ("body", "low", "high"),
    [
        (exp(-(x**3)) / (1 + x), 0, oo),
        (1 / (sqrt(x) * (1 + x + x**3)), 0, oo),
        (phi / (1 + exp(-x - 1)), -oo, oo),
        (x * phi * Phi**9, -oo, oo),
        (log(x) * log(1 + x) / x, 0, 1),
        (x**x, 0, 1),
    ],
)
def test_enclosure_decides_digits(body, low, high):
    value, integral = numerically(body, low, high), Integral(body, (x, low, high))
    assert check(integral, rounds_to(f"{value:.6f}")).verdict == "proved"
    assert check(integral, rounds_to(f"{value + 1e-6:.6f}")).verdict == "refuted"


def test_enclosure_finds_mass_far_from_the_origin():
    integral = Integral(phi.subs(x, x - 800) * sqrt(1 + x**2), (x, -oo, oo))
    assert check(integral, rounds_to("800.000625")).verdict == "proved"


def test_addition_formulas(audited):
    u, w = symbols("u w", real=True)
    audited(cos(3 * u), equals(4 * cos(u) ** 3 - 3 * cos(u)))
    audited(Integral(sin(u + w), (u, 0, pi / 3)), equals(cos(w) / 2 + sqrt(3) * sin(w) / 2))
    assert check(sin(2 * u), equals(2 * sin(u))).verdict == "refuted"


def test_the_mean_of_a_maximum_as_an_alternating_sum(audited):
    size, j = symbols("size j", integer=True, positive=True)
    shape = symbols("shape", positive=True)
    total = Sum((-1) ** (j + 1) * binomial(size, j) / j ** (1 / shape), (j, 1, size))
    audited(E(Sample("W", Weibull(shape=shape, scale=1), size).max()), equals(gamma(1 + 1 / shape) * total))

"""Each value is compared with the terms added up one by one."""

import pytest
from sympy import (
    Abs,
    Min,
    Mod,
    Piecewise,
    Product,
    Rational,
    S,
    Sum,
    binomial,
    cosh,
    exp,
    factorial,
    gamma,
    harmonic,
    log,
    oo,
    pi,
    sqrt,
    symbols,
    zeta,
)

from thetahat import E, Geometric, Variable, check, derive, equals, rounds_to

a, p = symbols("a p", positive=True)
c = symbols("c", real=True)
m, n = symbols("m n", integer=True, positive=True)
k = symbols("k", integer=True)
POINTS = [
    {a: Rational(7, 3), p: Rational(3, 10), c: Rational(-1, 2), m: 2, n: 5},
    {a: Rational(1, 2), p: Rational(1, 2), c: Rational(1, 3), m: 3, n: 1},
]

CLOSED = {
    "geometric": (k**2 * c**k, m, oo),
    "finite geometric": (k * a**k, 0, n),
    "exponential": (k**3 * a**k / factorial(k), 2, oo),
    "shifted reciprocal": (c**k / (factorial(k) * (k + 2)), 0, oo),
    "exponential tail": (k * a**k / factorial(k), m, m + n),
    "odd terms": (c ** (2 * k + 1) / factorial(2 * k + 1), 1, oo),
    "parity": (Piecewise((1, Mod(k, 2) < 1), (0, True)) * a**k / factorial(k), 0, oo),
    "binomial without its ends": (binomial(n, k) * a**k * p ** (n - k), 1, n - 1),
    "binomial tail": (k * binomial(n + m, k) * p**k, m, n + m),
    "alternating binomial": ((-1) ** k * k * binomial(n, k), 0, n),
    "negative binomial": (k * gamma(k + a) * p**k / factorial(k), 0, oo),
    "negative binomial head": (binomial(k + m - 1, k) * p**k, 0, n),
    "central binomial": (binomial(2 * k, k) * (p / 4) ** k, 0, oo),
    "Newton": (binomial(a, k) * p**k, 0, oo),
    "Vandermonde": (k * binomial(n, k) * binomial(m, 4 - k), 0, 4),
    "squares of binomials": (k * binomial(n, k) ** 2, 0, n),
    "beta-binomial": (k**2 * binomial(n, k) * gamma(k + a) * gamma(n - k + p), 0, n),
    "alternating reciprocal": ((-1) ** k * binomial(n, k) / (k + a), 0, n),
    "difference at a pole": ((-1) ** k * binomial(n, k) / k**2, 1, n),
    "difference of a rational function": ((-1) ** k * k**3 * binomial(n, k) / ((k + a) ** 2 * (k + 1)), 0, n),
    "difference without its first term": ((-1) ** k * binomial(n, k) / (k + a) ** 2, 1, n),
    "Kummer": ((-1) ** k * binomial(2 * n, k) ** 2, 0, 2 * n),
    "Dixon": ((-1) ** k * binomial(2 * n, k) ** 3, 0, 2 * n),
    "Dawson and Reed": ((-1) ** k * binomial(2 * n, k) * binomial(2 * k, k) / 2**k, 0, 2 * n),
    "hockey stick": (k * binomial(k, m), 0, n),
    "Gosper": (k * factorial(k), 1, n),
    "logarithmic": (c**k / (k * (k + 2)), 1, oo),
    "inverse tangent": (c**k / (2 * k + 1), 0, oo),
    "harmonic": (k / ((k + a) * (n - k + 1) ** 2), 1, n),
    "negative denominators": ((-1) ** k / (k - n - 1), 0, n),
    "sum of harmonic numbers": (k * harmonic(k), 1, n),
    "logarithms": (log(2 * k + a), 1, n),
    "telescoping powers": (k**a - (k - 1) ** a, 1, n),
    "kinks": (Abs(k - m) * Min(k, n) * p**k, 0, oo),
    "remainders": (Mod(k, 3) * p**k, 1, oo),
    "real threshold": (Piecewise((k, k <= a), (0, True)), 0, n),
}


@pytest.mark.parametrize("name", CLOSED)
def test_closed_form_agrees_with_adding_up(name):
    body, low, high = CLOSED[name]
    found = derive(Sum(body, (k, low, high)), assuming=[p < 1, c > -1, c < 1])
    assert not found.conditions and not found.value.has(Sum)
    for point in POINTS:
        first, last = (S(end).subs(point) for end in (low, high))
        term = body.subs(point)
        total = sum(float(term.subs(k, j)) for j in range(first, min(last, 45) + 1))
        assert float(found.value.subs(point)) == pytest.approx(total, rel=1e-8, abs=1e-12)


@pytest.mark.parametrize(
    ("series", "value", "hypothesis"),
    [
        (Sum(c**k, (k, 0, oo)), 1 / (1 - c), Abs(c) < 1),
        (Sum((-p) ** k / k, (k, 1, oo)), -log(1 + p), p <= 1),
        (Sum(k**-a, (k, 2, oo)), zeta(a) - 1, a > 1),
        (Sum(gamma(k + 1) / gamma(k + a + 1), (k, 0, oo)), 1 / ((a - 1) * gamma(a)), a > 1),
    ],
)
def test_truth_missing_hypothesis_and_near_miss(series, value, hypothesis):
    assert check(series, equals(value), assuming=[hypothesis]).verdict == "proved"
    assert check(series, equals(value)).verdict == "conditional"
    assert check(series, equals(value * Rational(1001, 1000)), assuming=[hypothesis]).verdict == "refuted"


@pytest.mark.parametrize(
    ("body", "tempting"),
    [(2**k, -2), (k, Rational(-1, 12)), ((-1) ** k, Rational(-1, 2)), (1 / (k * log(k + 1)), 1)],
)
def test_divergent_series_has_no_value(body, tempting):
    assert check(Sum(body, (k, 1, oo)), equals(tempting)).verdict == "refuted"


def test_conditional_convergence_gives_a_series_but_no_mean():
    Y = Variable("Y", Geometric(Rational(1, 2), counts="trials"))
    assert check(Sum((-1) ** k / k, (k, 1, oo)), equals(-log(2))).verdict == "proved"
    assert check(E((-2) ** Y / Y), equals(-log(2))).verdict == "refuted"


@pytest.mark.parametrize(
    ("subject", "value"),
    [
        (Sum(k / ((k + 2) * (k + 4) * (k + 8)), (k, 1, oo)), Rational(4, 35)),
        (Sum((-1) ** k / (2 * k + 1), (k, 0, oo)), pi / 4),
        (Sum(1 / sqrt(k) - 1 / sqrt(k + 1), (k, 1, oo)), 1),
        (Sum(exp(-a * Abs(k)), (k, -oo, oo)), (1 + exp(-a)) / (1 - exp(-a))),
        (Sum(c ** (2 * k) / factorial(2 * k), (k, 0, oo)), cosh(c)),
        (Sum(binomial(n, k) * c**k * (1 - c) ** (n - k) * k, (k, 0, n)), n * c),
        (Sum(binomial(n, k) * binomial(m, n - k), (k, 0, n)), binomial(n + m, n)),
        (Sum(k * (k**m - (k - 1) ** m), (k, 1, n)), n ** (m + 1) - Sum(k**m, (k, 1, n - 1))),
        (
            Sum(sqrt(k) * a**k / factorial(k), (k, 0, oo)),
            a * Sum(a**k / factorial(k) / sqrt(k + 1), (k, 0, oo)),
        ),
        (Product(1 - 1 / (k + 1) ** 2, (k, m, oo)), m / (m + 1)),
    ],
)
def test_other_spellings_are_proved_and_near_misses_refuted(subject, value):
    assert check(subject, equals(value)).verdict == "proved"
    assert check(subject, equals(value * Rational(101, 100))).verdict == "refuted"


def test_small_size_is_an_exception():
    total = Sum((-1) ** k * k * binomial(n, k), (k, 0, n))
    assert check(total, equals(0)).verdict == "refuted"
    assert check(total, equals(0), assuming=[n >= 2]).verdict == "proved"


@pytest.mark.parametrize(
    ("body", "right", "wrong"),
    [(1 / (k**2 + 1), "1.0767", "1.0766"), (log(k + 1) / 3**k, "0.435838", "0.435839")],
)
def test_enclosure_decides_digits(body, right, wrong):
    assert check(Sum(body, (k, 1, oo)), rounds_to(right)).verdict == "proved"
    assert check(Sum(body, (k, 1, oo)), rounds_to(wrong)).verdict == "refuted"


def test_a_sum_found_by_recurrence_meets_its_usual_form(audited):
    total = Sum((-1) ** k * binomial(2 * n, k) ** 3, (k, 0, 2 * n))
    audited(total, equals((-1) ** n * factorial(3 * n) / factorial(n) ** 3))
    assert check(total, equals(factorial(3 * n) / factorial(n) ** 3)).verdict == "refuted"

import pytest
from scipy import stats
from sympy import (
    Abs,
    Eq,
    Max,
    Mod,
    Piecewise,
    Rational,
    binomial,
    exp,
    factorial,
    gamma,
    lambdify,
    log,
    oo,
    pi,
    sqrt,
    symbols,
)

import thetahat as th
from thetahat import Density, E, InputError, Mass, P, Var, Variable, check, derive, equals
from thetahat.algebra.enclosures import enclose
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import absolute
from thetahat.algebra.terms import fresh, rational
from thetahat.theory.one_variable import quantile_of
from thetahat.theory.setting import Setting
from thetahat.theory.written_laws import as_named

a, b, p = symbols("a b p", positive=True)
c, t, x = symbols("c t x", real=True)
k, n = symbols("k n", integer=True, positive=True)
j = symbols("j", integer=True)
HALF = Rational(1, 2)
POINT = {
    a: Rational(7, 2),
    b: Rational(3, 2),
    p: Rational(3, 10),
    c: Rational(1, 4),
    t: Rational(1, 5),
    n: 6,
    k: 2,
}


@pytest.mark.parametrize(
    ("law", "oracle", "function"),
    [
        (th.Poisson(a), stats.poisson(3.5), lambda y: 1 / (y + 2)),
        (th.Poisson(a), stats.poisson(3.5), lambda y: Abs(y - k)),
        (th.Binomial(n, p), stats.binom(6, 0.3), lambda y: y * exp(t * y)),
        (th.Binomial(n, p), stats.binom(6, 0.3), lambda y: Piecewise((1, Eq(Mod(y, 2), 1)), (0, True))),
        (th.Geometric(p, counts="trials"), stats.geom(0.3), lambda y: 1 / y),
        (th.NegativeBinomial(a, p, counts="failures"), stats.nbinom(3.5, 0.3), lambda y: c**y),
        (th.Laplace(c, b), stats.laplace(0.25, 1.5), lambda y: Abs(y - t)),
        (th.LogNormal(c, sd=b), stats.lognorm(1.5, scale=float(exp(0.25))), lambda y: Max(a - y, 0)),
        (th.StudentT(a), stats.t(3.5), Abs),
        (th.Pareto(shape=a, minimum=b), stats.pareto(3.5, scale=1.5), log),
        (th.FisherF(k, n), stats.f(2, 6), sqrt),
    ],
)
def test_mean_agrees_with_scipy(law, oracle, function):
    found = derive(E(function(Variable("Y", law)))).value.subs(POINT)
    each = function(x).subs(POINT)
    if law.discrete:
        expected = sum(float(each.subs(x, y)) * oracle.pmf(y) for y in range(90) if oracle.pmf(y) > 1e-14)
    else:
        expected = oracle.expect(lambdify(x, each, "math"))
    assert float(found) == pytest.approx(float(expected), rel=1e-6)


def test_generating_function_exists_only_near_zero():
    mean = E(exp(t * Variable("Y", th.Gamma(shape=a, rate=b))))
    assert check(mean, equals((1 - t / b) ** -a), assuming=[t < b]).verdict == "proved"
    assert check(mean, equals((b / (b - t)) ** a)).verdict != "proved"
    assert check(E(exp(a * Variable("Y", th.LogNormal(0, sd=1)))), equals(oo)).verdict == "proved"


def test_probability_uses_the_distribution_function():
    chance = P(Variable("Y", th.StudentT(2)) < t)
    assert check(chance, equals(HALF + t / (2 * sqrt(2 + t**2)))).verdict == "proved"
    assert check(chance, equals(HALF + t / (2 * sqrt(1 + t**2)))).verdict == "refuted"


def test_worked_solution_shows_the_integral_and_its_value():
    steps = [str(step) for step in derive(E(1 / Variable("Y", th.Gamma(shape=a + 1, rate=b)))).steps]
    assert len(steps) == 2 and "Integral" in steps[0] and "the gamma integral" in steps[1]


@pytest.mark.parametrize(
    "law",
    [
        Density(x, (x, 0, 1)),
        Density(4 * x - 1, (x, 0, 1)),
        Density(c / x, (x, 1, oo)),
        Density(4 - 18 * x * (1 - x), (x, 0, 1)),
        Mass(HALF**j, (j, 0, oo)),
        Mass((3 - 2 * j) / 3, (j, 0, 2)),
    ],
)
def test_formula_that_is_a_law_nowhere_is_refused(law):
    with pytest.raises(InputError, match="a law at no allowed point"):
        derive(E(Variable("Y", law)))


def test_parameter_space_is_where_the_formula_is_a_law():
    tilted = Variable("Y", Density((1 + c * x) / 2, (x, -1, 1)))
    assert check(E(tilted), th.at_most(Rational(1, 3))).verdict == "proved"
    assert check(E(tilted), th.less_than(Rational(1, 3))).verdict == "refuted"
    assert derive(E(Variable("Y", Density(c * x**2, (x, 0, 1))))).value == Rational(3, 4)
    assert check(Var(Variable("Y", Mass(p * (1 - p) ** j, (j, 0, oo)))), equals((1 - p) / p**2))


def test_function_need_not_exist_where_there_is_no_mass():
    assert derive(E(1 / Variable("Y", Mass(j / 3, (j, 0, 2))))).value == Rational(2, 3)
    late = Density(Piecewise((1, x > 1), (0, True)), (x, 0, 2))
    assert derive(E(1 / Variable("Y", late))).value == log(2)


def as_engine_holds(law):
    setting = Setting([Variable("Y", law)], [])
    return next(iter(setting.models.values())).law, setting.context()


@pytest.mark.parametrize(
    ("law", "expected"),
    [
        (Density(1 / b, (x, c, c + b)), "Uniform"),
        (Density(a * x ** (a - 1) / b**a, (x, 0, b)), "Beta"),
        (Density(exp((c - x) / b) / b, (x, c, oo)), "Exponential"),
        (Density(-x * exp(x), (x, -oo, 0)), "Gamma"),
        (Density(b**a * x ** (-a - 1) * exp(-b / x) / gamma(a), (x, 0, oo)), "InverseGamma"),
        (Density(2 * x / b * exp(-(x**2) / b), (x, 0, oo)), "Weibull"),
        (Density(a / (1 + x) ** (a + 1), (x, 0, oo)), "Pareto"),
        (Density(6 * x / (1 + x) ** 4, (x, 0, oo)), "FisherF"),
        (Density(exp(-(log(x) ** 2)) / (x * sqrt(pi)), (x, 0, oo)), "LogNormal"),
        (Density(exp(-((x - c) ** 2) / b) / sqrt(pi * b), (x, -oo, oo)), "Normal"),
        (Density(b / 2 * exp(-b * Abs(x - c)), (x, -oo, oo)), "Laplace"),
        (Density(b / (pi * (b**2 + (x - c) ** 2)), (x, -oo, oo)), "Cauchy"),
        (Density(2 / (pi * (1 + x**2) ** 2), (x, -oo, oo)), "StudentT"),
        (Mass(exp(-a) * a ** (j - 1) / factorial(j - 1), (j, 1, oo)), "Poisson"),
        (Mass(a**j / (1 + a) ** (j + 1), (j, 0, oo)), "Geometric"),
        (Mass((j - 1) * a ** (j - 2) / (1 + a) ** j, (j, 2, oo)), "NegativeBinomial"),
        (Mass(binomial(n + 1, j) * a**j / (1 + a) ** (n + 1), (j, 0, n + 1)), "Binomial"),
        (Mass(1 / n, (j, 1, n)), "DiscreteUniform"),
        (Mass(a**k / (factorial(k) * (exp(a) - 1)), (k, 1, oo)), None),
        (Density(sqrt(2 / pi) * exp(-(x**2) / 2), (x, 0, oo)), None),
        (Density((1 + x) * exp(-x) / 2, (x, 0, oo)), None),
    ],
)
def test_named_law_has_the_same_density(law, expected):
    written, context = as_engine_holds(law)
    named = as_named(written, context)
    assert (named and type(named.law).__name__) == expected
    if named:
        point = fresh(integer=written.discrete)
        inside = context.facts.over(point, *written.support())
        density = named.law.density((point - named.shift) / named.scale) / absolute(named.scale)
        assert inside.is_zero(density - written.density(point))


@pytest.mark.parametrize(
    ("law", "oracle"),
    [
        (Density(3 * x**2, (x, 0, 1)), stats.beta(3, 1)),
        (Density(1 - Abs(x), (x, -1, 1)), stats.triang(0.5, -1, 2)),
        (Density(exp(-x) / (1 + exp(-x)) ** 2, (x, -oo, oo)), stats.logistic()),
        (Density(exp(-x - exp(-x)), (x, -oo, oo)), stats.gumbel_r()),
        (Density(2 / (1 + x) ** 3, (x, 0, oo)), stats.lomax(2)),
    ],
)
def test_quantile_agrees_with_scipy(law, oracle):
    written, context = as_engine_holds(law)
    assert float(enclose(quantile_of(written, rational(7, 10), context))) == pytest.approx(oracle.ppf(0.7))


def test_level_that_a_gap_holds_has_no_quantile():
    written, context = as_engine_holds(Density(Piecewise((HALF, Abs(x) > 1), (0, True)), (x, -2, 2)))
    with pytest.raises(Stuck):
        quantile_of(written, rational(1, 2), context)

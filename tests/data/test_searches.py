"""Estimates with no closed form, against SciPy's optimisers on SciPy's own densities."""

import numpy
import pytest
from scipy import optimize, special, stats
from sympy import IndexedBase, Piecewise, Rational, cosh, erf, exp, factorial, log, oo, pi, sqrt, symbols

from thetahat import (
    MLE,
    ArgMax,
    ArgMin,
    Bernoulli,
    Beta,
    Binomial,
    CannotDerive,
    Cauchy,
    Density,
    Finite,
    Fisher,
    FisherF,
    Gamma,
    Hypergeometric,
    Mass,
    MoM,
    NegativeBinomial,
    Normal,
    Poisson,
    Sample,
    StudentT,
    Weibull,
    check,
    equals,
    estimate,
    greater_than,
    less_than,
    rounds_to,
)

n, N = symbols("n N", integer=True, positive=True)
a, b, p, q = symbols("a b p q", positive=True)
mu, c, x = symbols("mu c x", real=True)
k = symbols("k", integer=True)
z = IndexedBase("z", real=True)

TIMES = [0.8, 2.3, 1.1, 4.7, 3.2, 0.6, 1.9, 2.6]
CLUSTERS = [-6, -5, 1, 7, 7.4]
ERRORS = [-1.2, 0.3, 0.8, 2.9, -0.4, 1.1, 7.5, 0.2]
SHARES = [0.12, 0.5, 0.33, 0.81, 0.64, 0.27, 0.45]
COUNTS = [0, 3, 1, 7, 0, 2, 12, 1, 4, 0]
LITTERS = [1, 3, 2, 1, 1, 4, 2, 2]
DOSES = numpy.arange(1, 11) / 2

NO_ZEROS = Mass(a**k / (factorial(k) * (exp(a) - 1)), (k, 1, oo))
CUT_OFF = Density(a * exp(-a * x) / (1 - exp(-a)), (x, 0, 1))
FAILURES = NegativeBinomial(a, p, counts="failures")


def fitted(target, law, values, method=MLE):
    X = Sample("X", law, n)
    return estimate(method(target, X), {X: values})


def best(height, *ranges):
    """A grid, so that the highest of several peaks is found, and then a local search."""
    start = optimize.brute(
        lambda point: -height(*point), ranges, Ns=400 if len(ranges) == 1 else 9, finish=None
    )
    options = {"xatol": 1e-9, "fatol": 1e-13}
    return optimize.minimize(
        lambda point: -height(*point), start, method="Nelder-Mead", bounds=ranges, options=options
    ).x


WIDE, LINE, UNIT = (0.05, 12), (-9, 9), (0.001, 0.999)
LAWS = {
    "gamma shape": (a, Gamma(shape=a, rate=2), TIMES, lambda v, a: stats.gamma.logpdf(v, a, scale=0.5), WIDE),
    "gamma": (a, Gamma(shape=a, scale=b), TIMES, lambda v, a, b: stats.gamma.logpdf(v, a, 0, b), WIDE, WIDE),
    "weibull shape": (
        a,
        Weibull(shape=a, scale=2),
        TIMES,
        lambda v, a: stats.weibull_min.logpdf(v, a, 0, 2),
        WIDE,
    ),
    "weibull": (
        b,
        Weibull(shape=a, scale=b),
        TIMES,
        lambda v, b, a: stats.weibull_min.logpdf(v, a, 0, b),
        WIDE,
        WIDE,
    ),
    "beta": (a, Beta(a, b), SHARES, stats.beta.logpdf, WIDE, WIDE),
    "beta by its mean": (
        p,
        Beta(p * b, (1 - p) * b),
        SHARES,
        lambda v, p, b: stats.beta.logpdf(v, p * b, b - p * b),
        UNIT,
        WIDE,
    ),
    "cauchy with three peaks": (mu, Cauchy(mu, 1), CLUSTERS, stats.cauchy.logpdf, LINE),
    "cauchy": (mu, Cauchy(mu, b), CLUSTERS, stats.cauchy.logpdf, LINE, WIDE),
    "student location and scale": (
        b,
        Density(6 * sqrt(3) / (pi * b * (3 + ((x - mu) / b) ** 2) ** 2), (x, -oo, oo)),
        ERRORS,
        lambda v, b, mu: stats.t.logpdf(v, 3, mu, b),
        WIDE,
        LINE,
    ),
    "student": (a, StudentT(a), [0, *ERRORS], stats.t.logpdf, WIDE),
    "fisher": (a, FisherF(4, a), TIMES, lambda v, a: stats.f.logpdf(v, 4, a), WIDE),
    "logistic": (
        mu,
        Density(exp((mu - x) / b) / (b * (1 + exp((mu - x) / b)) ** 2), (x, -oo, oo)),
        ERRORS,
        stats.logistic.logpdf,
        LINE,
        WIDE,
    ),
    "cut-off exponential": (a, CUT_OFF, SHARES, lambda v, a: stats.truncexpon.logpdf(v, a, 0, 1 / a), WIDE),
    "poisson with no zeros": (
        a,
        NO_ZEROS,
        LITTERS,
        lambda v, a: stats.poisson.logpmf(v, a) - stats.poisson.logsf(0, a),
        WIDE,
    ),
    "a rate of either sign": (
        c,
        Density(c * exp(c * x) / (exp(c) - 1), (x, 0, 1)),
        SHARES,
        lambda v, c: c * v - numpy.log(special.exprel(c)),
        LINE,
    ),
    "cut-off geometric": (
        p,
        Mass(p * (1 - p) ** (k - 1) / (1 - (1 - p) ** 4), (k, 1, 4)),
        LITTERS,
        lambda v, p: stats.geom.logpmf(v, p) - stats.geom.logcdf(4, p),
        UNIT,
    ),
    "negative binomial": (a, FAILURES, COUNTS, stats.nbinom.logpmf, WIDE, UNIT),
    "linkage": (
        p,
        Finite({0: (2 + p) / 4, 1: (1 - p) / 2, 2: p / 4}),
        [0] * 125 + [1] * 38 + [2] * 34,
        lambda v, p: numpy.log([2 + p, 1 - p, p])[v],
        UNIT,
    ),
}


@pytest.mark.parametrize("name", LAWS)
def test_the_global_maximiser(name):
    target, law, values, density, *ranges = LAWS[name]
    expected = best(lambda *point: density(numpy.array(values), *point).sum(), *ranges)[0]
    assert float(fitted(target, law, values)) == pytest.approx(expected, abs=2e-6)


def test_links_tell_the_truth_from_a_near_miss():
    found = fitted(mu, Cauchy(mu, 1), CLUSTERS)
    assert check(found, rounds_to("7.0147"), less_than(7.0147))
    for wrong in (rounds_to("7.0146"), rounds_to("-5.18"), greater_than(7.0147), equals(7.0146787745)):
        assert check(found, wrong).verdict == "refuted"


def test_estimates_combine():
    X = Sample("X", Gamma(shape=a, rate=1), n)
    shape = optimize.brentq(lambda a: special.digamma(a) - numpy.log(TIMES).mean(), 1, 9)
    upper = estimate(MLE(a, X) + 2 / sqrt(MLE(Fisher(a, X), X)), {X: TIMES})
    assert float(upper) == pytest.approx(shape + 2 / numpy.sqrt(8 * special.polygamma(1, shape)))
    found = estimate(MLE(a, X), {X: TIMES})
    assert check(estimate(MLE(2 * a, X), {X: TIMES}), equals(2 * found))
    assert check(found, equals(estimate(MLE(a, X), {X: [*TIMES[1:], 0.8001]}))).verdict == "refuted"
    assert estimate(Piecewise((1, MLE(a, X) > 2), (0, True)), {X: TIMES}) == 1
    assert float(3 * found + 1) == pytest.approx(3 * shape + 1)
    assert (str(found)[:12], f"{found:.2f}", round(found, 1)) == (str(shape)[:12], "2.23", 2.2)


def test_regressions():
    cured = numpy.array([0, 0, 1, 0, 0, 1, 1, 0, 1, 1])
    models = [
        (
            lambda i: Poisson(exp(mu + c * z[i])),
            COUNTS,
            lambda line: stats.poisson.logpmf(COUNTS, numpy.exp(line)),
        ),
        (
            lambda i: Bernoulli(1 / (1 + exp(-mu - c * z[i]))),
            cured,
            lambda line: stats.bernoulli.logpmf(cured, special.expit(line)),
        ),
    ]
    models.append(
        (
            lambda i: Bernoulli((1 + erf((mu + c * z[i]) / sqrt(2))) / 2),
            cured,
            lambda line: stats.norm.logcdf((2 * cured - 1) * line),
        )
    )
    for law, values, mass in models:
        Y = Sample("Y", law, n)
        expected = best(lambda c, mu, mass=mass: mass(mu + c * DOSES).sum(), (-2, 2), (-5, 5))[0]
        assert float(estimate(MLE(c, Y, known=[z]), {Y: values, z: DOSES})) == pytest.approx(
            expected, abs=2e-6
        )


@pytest.mark.parametrize(
    ("law", "values", "mass"),
    [
        (Binomial(N, Rational(1, 2)), [2, 9, 3, 4], lambda v, N: stats.binom.logpmf(v, N, 0.5)),
        (Binomial(N, p), [16, 18, 22, 25, 27], lambda v, N: stats.binom.logpmf(v, N, v.mean() / N)),
        (
            Hypergeometric(population=N, successes=30, draws=20),
            [7, 5, 6],
            lambda v, N: stats.hypergeom.logpmf(v, N, 30, 20),
        ),
        (Gamma(shape=N, rate=b), TIMES, lambda v, N: stats.gamma.logpdf(v, N, 0, v.mean() / N)),
    ],
)
def test_an_integer_parameter(law, values, mass):
    sizes = numpy.arange(1, 2000)
    heights = mass(numpy.array(values)[:, None], sizes).sum(axis=0)
    assert fitted(N, law, values) == sizes[numpy.nanargmax(heights)]


def test_a_curve_with_an_unknown_variance():
    Y, doses = Sample("Y", lambda i: Normal(exp(c * z[i]), var=b), n), DOSES[:8]
    slope = best(lambda c: -((TIMES - numpy.exp(c * doses)) ** 2).sum(), (-2, 2))[0]
    found = estimate(MLE(b, Y, known=[z]), {Y: TIMES, z: doses})
    assert float(found) == pytest.approx(((TIMES - numpy.exp(slope * doses)) ** 2).mean())


def test_hypotheses_move_the_maximum():
    cauchy = fitted(mu, Cauchy(mu, 1), CLUSTERS)
    lower = best(lambda mu: stats.cauchy.logpdf(CLUSTERS, mu).sum(), (-9, 3))[0]
    assert check(cauchy, rounds_to(f"{lower:.4f}"), assuming=[mu < 3])
    assert check(cauchy, equals(8), assuming=[mu > 8])
    assert check(fitted(b, Gamma(shape=a, rate=b), TIMES), equals(4 / Rational("2.15")), assuming=[a >= 4])


def test_blood_groups_need_their_triangle():
    rest, counts = 1 - p - q, [182, 60, 17, 176]
    chances = [p**2 + 2 * p * rest, q**2 + 2 * q * rest, 2 * p * q, rest**2]
    found = fitted(p, Finite(dict(enumerate(chances))), numpy.repeat(range(4), counts))

    def height(p, q):
        return numpy.log([p * (2 - p - 2 * q), q * (2 - q - 2 * p), p * q, (1 - p - q) ** 2]) @ counts

    assert check(found, rounds_to(f"{best(height, (0.01, 0.49), (0.01, 0.49))[0]:.4f}"), assuming=[p + q < 1])
    # Without it the likelihood has a second hill, beyond the line where it is 0.
    assert check(found, rounds_to("0.2644")).verdict == "undecided"


@pytest.mark.parametrize(
    ("target", "law", "values", "value"),
    [
        (mu, Cauchy(mu, 1), [-1, 1], 0),
        (mu, Cauchy(mu, 1), [2, 3, 4], 3),
        (a, NO_ZEROS, [1, 1, 1], 0),
        (a, CUT_OFF, [0.7, 0.8], 0),
        (c, Density((1 + c * x) / 2, (x, -1, 1)), [0.3, 0.5, 0.8, -0.1], 1),
    ],
)
def test_an_exact_root_or_an_end(target, law, values, value):
    assert fitted(target, law, values) == value


@pytest.mark.parametrize(
    ("target", "law", "values", "reason"),
    [
        (mu, Cauchy(mu, 1), [-3, 3], "tie"),
        (N, Binomial(N, Rational(1, 2)), [3], "tie"),
        (a, Gamma(shape=a, rate=b), [2, 2, 2], "unbounded"),
        (a, FAILURES, [2, 3, 2, 3], "keeps improving"),
        (a, StudentT(a), [0.1, -0.5, 0.7], "keeps improving"),
        (mu, Cauchy(mu, b), [1, 2], "no stationary point"),
        (mu, Cauchy(mu, b), [1, 1, 1, 2], "no stationary point"),
        (a, Weibull(shape=a, scale=b), [2, 2], "no stationary point"),
    ],
)
def test_no_value_without_one_maximiser(target, law, values, reason):
    with pytest.raises(CannotDerive, match=reason):
        float(fitted(target, law, values))


def test_a_tie_is_broken_by_the_least_change():
    assert check(fitted(mu, Cauchy(mu, 1), [-3, 3, 10**6]), rounds_to("2.828"))
    assert check(fitted(mu, Cauchy(mu, 1), [-3, 3, -(10**6)]), rounds_to("-2.828"))


def test_the_method_of_moments():
    mean, square = numpy.mean(TIMES), numpy.mean(numpy.square(TIMES))
    ratio = optimize.brentq(
        lambda a: special.gamma(1 + 2 / a) / special.gamma(1 + 1 / a) ** 2 - square / mean**2, 1, 9
    )
    assert float(fitted(a, Weibull(shape=a, scale=b), TIMES, MoM)) == pytest.approx(ratio)
    assert float(fitted(a, NO_ZEROS, LITTERS, MoM)) == pytest.approx(
        optimize.brentq(lambda a: stats.poisson.sf(0, a) * 2 - a, 1, 9)
    )


def test_other_objectives():
    X, values = Sample("X", Normal(mu, var=1), n), numpy.array(ERRORS)
    mode = estimate(ArgMax(X.sum(lambda y: exp(-((y - c) ** 2))), c), {X: values})
    assert float(mode) == pytest.approx(
        best(lambda c: numpy.exp(-((values - c) ** 2)).sum(), LINE)[0], abs=1e-6
    )
    centre = estimate(ArgMin(X.sum(lambda y: log(cosh(y - c))), c), {X: values})
    assert float(centre) == pytest.approx(optimize.brentq(lambda c: numpy.tanh(values - c).sum(), -9, 9))


def test_many_values_are_summed_in_blocks():
    values = numpy.random.default_rng(3).standard_cauchy(4000)
    root = optimize.brentq(lambda mu: ((values - mu) / (1 + (values - mu) ** 2)).sum(), -1, 1, xtol=1e-14)
    assert float(fitted(mu, Cauchy(mu, 1), values)) == pytest.approx(root, abs=1e-12)
    shape = stats.gamma.fit(abs(values), floc=0)[0]
    assert float(fitted(a, Gamma(shape=a, rate=b), abs(values))) == pytest.approx(shape, rel=1e-9)

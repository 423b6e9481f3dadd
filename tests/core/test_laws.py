"""Each named law's declaration, against SciPy."""

import pytest
from scipy import stats
from sympy import Rational, Symbol

import thetahat as th
from thetahat.laws import __all__ as family_names

ORACLES = {
    "Bernoulli": (th.Bernoulli(0.2), stats.bernoulli(0.2)),
    "Binomial": (th.Binomial(9, 0.6), stats.binom(9, 0.6)),
    "Poisson": (th.Poisson(3.5), stats.poisson(3.5)),
    "Geometric": (th.Geometric(0.4, counts="failures"), stats.geom(0.4, loc=-1)),
    "NegativeBinomial": (th.NegativeBinomial(4, 0.7, counts="trials"), stats.nbinom(4, 0.7, loc=4)),
    "DiscreteUniform": (th.DiscreteUniform(-3, 5), stats.randint(-3, 6)),
    "Hypergeometric": (th.Hypergeometric(population=11, successes=7, draws=6), stats.hypergeom(11, 7, 6)),
    "Uniform": (th.Uniform(-2, 5), stats.uniform(-2, 7)),
    "Normal": (th.Normal(3, sd=2), stats.norm(3, 2)),
    "LogNormal": (th.LogNormal(0, var=0.25), stats.lognorm(0.5)),
    "Exponential": (th.Exponential(mean=3), stats.expon(scale=3)),
    "Gamma": (th.Gamma(shape=2.3, rate=4), stats.gamma(2.3, scale=0.25)),
    "InverseGamma": (th.InverseGamma(shape=5.5, scale=3), stats.invgamma(5.5, scale=3)),
    "Beta": (th.Beta(1.5, 2.2), stats.beta(1.5, 2.2)),
    "ChiSquared": (th.ChiSquared(5), stats.chi2(5)),
    "StudentT": (th.StudentT(6.5), stats.t(6.5)),
    "FisherF": (th.FisherF(5, 11), stats.f(5, 11)),
    "Laplace": (th.Laplace(-1, 3), stats.laplace(-1, 3)),
    "Cauchy": (th.Cauchy(2, 3), stats.cauchy(2, 3)),
    "Rayleigh": (th.Rayleigh(1.5), stats.rayleigh(scale=1.5)),
    "Pareto": (th.Pareto(shape=4.5, minimum=3), stats.pareto(4.5, scale=3)),
    "Weibull": (th.Weibull(shape=2.5, scale=3), stats.weibull_min(2.5, scale=3)),
}


def test_every_named_family_has_an_oracle():
    assert set(ORACLES) == set(family_names) - {"AnyLaw", "Density", "Finite", "Mass"}


def number(query):
    return float(th.derive(query).value)


@pytest.mark.parametrize("name", ORACLES)
def test_density_distribution_and_moments(name):
    law, oracle = ORACLES[name]
    Y = th.Variable("Y", law)
    for level in (0.2, 0.9):
        point = round(float(oracle.ppf(level)), 2)
        density = oracle.pmf if law.discrete else oracle.pdf
        assert number(th.PDF(Y, Rational(str(point)))) == pytest.approx(density(point))
        assert number(th.CDF(Y, Rational(str(point)))) == pytest.approx(oracle.cdf(point))
    for order in () if name == "Cauchy" else (1, 2, 3, 4):
        assert number(th.E(Y**order)) == pytest.approx(oracle.moment(order), rel=1e-6)


@pytest.mark.parametrize(
    "name",
    ["Uniform", "Normal", "LogNormal", "Exponential", "Laplace", "Cauchy", "Rayleigh", "Pareto", "Weibull"],
)
def test_quantile(name):
    law, oracle = ORACLES[name]
    m = Symbol("m", integer=True, positive=True)
    assert number(th.Plim(th.Sample("X", law, 4 * m).order(m), m)) == pytest.approx(oracle.ppf(0.25))

"""The audit's own densities, moments, samplers and quantile tables, against SciPy."""

import numpy as np
import pytest
from scipy import stats

import thetahat as th
from thetahat.audit.families import FAMILIES
from thetahat.audit.marginals import family_of, is_discrete, marginal_of
from thetahat.audit.run import Budget, Run, Unreliable
from thetahat.audit.scope import Scope
from thetahat.audit.witnesses import witness

LAWS = [
    (th.Bernoulli(0.3), stats.bernoulli(0.3)),
    (th.Binomial(7, 0.3), stats.binom(7, 0.3)),
    (th.Poisson(2.5), stats.poisson(2.5)),
    (th.Geometric(0.3, counts="trials"), stats.geom(0.3)),
    (th.NegativeBinomial(3, 0.4, counts="trials"), stats.nbinom(3, 0.4, loc=3)),
    (th.NegativeBinomial(2.5, 0.4, counts="failures"), stats.nbinom(2.5, 0.4)),
    (th.DiscreteUniform(-2, 4), stats.randint(-2, 5)),
    (th.Hypergeometric(population=12, successes=8, draws=7), stats.hypergeom(12, 8, 7)),
    (th.Uniform(-1, 3), stats.uniform(-1, 4)),
    (th.Normal(170, var=0.04), stats.norm(170, 0.2)),
    (th.LogNormal(1, sd=0.5), stats.lognorm(0.5, scale=np.e)),
    (th.Exponential(rate=4), stats.expon(scale=0.25)),
    (th.Gamma(shape=0.4, scale=3), stats.gamma(0.4, scale=3)),
    (th.InverseGamma(shape=5, scale=2), stats.invgamma(5, scale=2)),
    (th.Beta(0.7, 2), stats.beta(0.7, 2)),
    (th.ChiSquared(3), stats.chi2(3)),
    (th.StudentT(5), stats.t(5)),
    (th.FisherF(3, 9), stats.f(3, 9)),
    (th.Laplace(1, 2), stats.laplace(1, 2)),
    (th.Cauchy(1, 2), stats.cauchy(1, 2)),
    (th.Rayleigh(2), stats.rayleigh(scale=2)),
    (th.Pareto(shape=5, minimum=2), stats.pareto(5, scale=2)),
    (th.Weibull(shape=1.5, scale=2), stats.weibull_min(1.5, scale=2)),
]


def test_every_family_is_compared():
    assert {type(law).__name__ for law, _ in LAWS} == set(FAMILIES)


@pytest.mark.parametrize(("law", "oracle"), LAWS, ids=[str(law) for law, _ in LAWS])
@np.errstate(all="ignore")
def test_a_family_matches_scipy(law, oracle):
    scope = Scope(Run(Budget(1e9)), {})
    family, levels = family_of(law, scope), np.array([0.001, 0.11, 0.47, 0.83, 0.999])
    places = oracle.ppf(levels)
    density = oracle.logpmf if is_discrete(law) else oracle.logpdf
    assert family.log_density(places) == pytest.approx(density(places), rel=1e-10)
    assert (family.low, family.high) == oracle.support()
    assert family.mean_and_variance() == pytest.approx(oracle.stats(), nan_ok=True)
    assert marginal_of(law, scope).quantile(np.log(levels / (1 - levels))) == pytest.approx(places, rel=1e-4)
    draws = family.draw(np.random.default_rng(0), (20_000, 1))
    assert (draws <= places).mean(axis=0) == pytest.approx(oracle.cdf(places), abs=0.015)


def test_a_witness_has_the_cumulants_of_a_poisson_law():
    (values, weights), _ = witness({f"cumulant{order}": 2.0 for order in range(1, 7)}, [0])
    moments = [weights @ values**order for order in range(7)]
    assert moments == pytest.approx([stats.poisson(2).moment(order) for order in range(7)])


def test_no_witness_has_impossible_moments():
    with pytest.raises(Unreliable):
        witness({"mean": 0.0, "var": 1.0, "central3": 2.0, "central4": 3.0}, [0])

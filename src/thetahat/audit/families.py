"""The audit's own description of each named family, in floats. Arguments may be arrays."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy import exp, inf, log, log1p, pi, sqrt

from thetahat.audit.arithmetic import log_binomial, log_gamma
from thetahat.audit.run import Value

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Family:
    allowed: Value
    low: Value
    high: Value
    log_density: Callable[[Value], Value]
    draw: Callable[[np.random.Generator, Shape], Value] | None = None
    mean_and_variance: Callable[[], tuple[Value, Value]] | None = None


def _whole(*values: Value) -> Value:
    return math.prod(np.abs(value - np.rint(value)) < 1e-9 for value in values) > 0


def _int(value: Value) -> Value:
    return np.rint(value).astype(np.int64)


def _log_beta(a: Value, b: Value) -> Value:
    return log_gamma(a) + log_gamma(b) - log_gamma(a + b)


def _if(condition: Value, value: Value) -> Value:
    return np.where(condition, value, np.nan)


def binomial(trials: Value, p: Value) -> Family:
    return Family(
        _whole(trials) & (trials >= 0) & (p > 0) & (p < 1),
        0.0,
        trials,
        lambda x: log_binomial(trials, x) + x * log(p) + (trials - x) * log1p(-p),
        lambda random, shape: random.binomial(_int(trials), p, shape),
        lambda: (trials * p, trials * p * (1 - p)),
    )


def poisson(mean: Value) -> Family:
    return Family(
        mean > 0,
        0.0,
        inf,
        lambda x: x * log(mean) - mean - log_gamma(x + 1),
        lambda random, shape: random.poisson(mean, shape),
        lambda: (mean, mean),
    )


def negative_binomial(r: Value, p: Value, counts: str) -> Family:
    start = r * (counts == "trials")
    return Family(
        (r > 0) & _whole(start) & (p > 0) & (p < 1),
        start,
        inf,
        lambda x: (
            log_gamma(x - start + r)
            - log_gamma(x - start + 1)
            + (r * log(p) - log_gamma(r))
            + (x - start) * log1p(-p)
        ),
        lambda random, shape: start + random.negative_binomial(r, p, shape),
        lambda: (start + r * (1 - p) / p, r * (1 - p) / p**2),
    )


def discrete_uniform(a: Value, b: Value) -> Family:
    return Family(
        _whole(a, b) & (a <= b),
        a,
        b,
        lambda x: 0 * x - log(b - a + 1),
        lambda random, shape: random.integers(_int(a), _int(b) + 1, shape),
        lambda: ((a + b) / 2, ((b - a + 1) ** 2 - 1) / 12),
    )


def hypergeometric(population: Value, successes: Value, draws: Value) -> Family:
    rest, share = population - successes, successes / population
    return Family(
        _whole(population, successes, draws)
        & (population >= 1)
        & (np.minimum(successes, draws) >= 0)
        & (np.maximum(successes, draws) <= population),
        np.maximum(0, draws - rest),
        np.minimum(successes, draws),
        lambda x: (
            log_binomial(successes, x) + log_binomial(rest, draws - x) - log_binomial(population, draws)
        ),
        lambda random, shape: random.hypergeometric(_int(successes), _int(rest), _int(draws), shape),
        lambda: (draws * share, draws * share * (1 - share) * (population - draws) / (population - 1)),
    )


def uniform(a: Value, b: Value) -> Family:
    return Family(
        a < b,
        a,
        b,
        lambda x: 0 * x - log(b - a),
        lambda random, shape: random.uniform(a, b, shape),
        lambda: ((a + b) / 2, (b - a) ** 2 / 12),
    )


def normal(mean: Value, var: Value = None, sd: Value = None) -> Family:
    scale = sqrt(var) if sd is None else sd
    return Family(
        scale > 0,
        -inf,
        inf,
        lambda x: -np.square((x - mean) / scale) / 2 - log(scale * sqrt(2 * pi)),
        lambda random, shape: random.normal(mean, scale, shape),
        lambda: (mean, scale**2),
    )


def log_normal(mu: Value, var: Value = None, sd: Value = None) -> Family:
    scale = sqrt(var) if sd is None else sd
    return Family(
        scale > 0,
        0.0,
        inf,
        lambda x: normal(mu, sd=scale).log_density(log(x)) - log(x),
        lambda random, shape: random.lognormal(mu, scale, shape),
        lambda: (exp(mu + scale**2 / 2), np.expm1(scale**2) * exp(2 * mu + scale**2)),
    )


def gamma(shape: Value, rate: Value = None, scale: Value = None) -> Family:
    scale = 1 / rate if scale is None else scale
    return Family(
        (shape > 0) & (scale > 0) & (scale < inf),
        0.0,
        inf,
        lambda x: _times_log(shape - 1, x) - x / scale - (log_gamma(shape) + shape * log(scale)),
        lambda random, size: random.gamma(shape, scale, size),
        lambda: (shape * scale, shape * scale**2),
    )


def _times_log(factor: Value, x: Value) -> Value:
    return np.where(factor == 0, 0, factor * log(x))


def inverse_gamma(shape: Value, scale: Value) -> Family:
    return Family(
        (shape > 0) & (scale > 0),
        0.0,
        inf,
        lambda x: shape * log(scale) - log_gamma(shape) - (shape + 1) * log(x) - scale / x,
        lambda random, size: scale / random.gamma(shape, 1, size),
        lambda: (
            _if(shape > 1, scale / (shape - 1)),
            _if(shape > 2, scale**2 / ((shape - 1) ** 2 * (shape - 2))),
        ),
    )


def beta(a: Value, b: Value) -> Family:
    return Family(
        (a > 0) & (b > 0),
        0.0,
        1.0,
        lambda x: _times_log(a - 1, x) + np.where(b == 1, 0, (b - 1) * log1p(-x)) - _log_beta(a, b),
        lambda random, shape: random.beta(a, b, shape),
        lambda: (a / (a + b), a * b / ((a + b) ** 2 * (a + b + 1))),
    )


def student_t(df: Value) -> Family:
    return Family(
        df > 0,
        -inf,
        inf,
        lambda x: -(df + 1) / 2 * log1p(x * x / df) - (log(df) / 2 + _log_beta(df / 2, 0.5)),
        lambda random, shape: random.standard_t(df, shape),
        lambda: (_if(df > 1, 0), _if(df > 2, df / (df - 2))),
    )


def fisher_f(df1: Value, df2: Value) -> Family:
    a, b = df1 / 2, df2 / 2
    return Family(
        (a > 0) & (b > 0),
        0.0,
        inf,
        lambda x: _times_log(a - 1, x) - (a + b) * log1p(a * x / b) + (a * log(a / b) - _log_beta(a, b)),
        lambda random, shape: random.f(df1, df2, shape),
        lambda: (_if(b > 1, b / (b - 1)), _if(b > 2, b**2 * (a + b - 1) / (a * (b - 1) ** 2 * (b - 2)))),
    )


def laplace(location: Value, scale: Value) -> Family:
    return Family(
        scale > 0,
        -inf,
        inf,
        lambda x: -np.abs(x - location) / scale - log(2 * scale),
        lambda random, shape: random.laplace(location, scale, shape),
        lambda: (location, 2 * scale**2),
    )


def cauchy(location: Value, scale: Value) -> Family:
    return Family(
        scale > 0,
        -inf,
        inf,
        lambda x: -log1p(np.square((x - location) / scale)) - log(pi * scale),
        lambda random, shape: location + scale * random.standard_cauchy(shape),
        lambda: (np.nan, np.nan),
    )


def pareto(shape: Value, minimum: Value) -> Family:
    return Family(
        (shape > 0) & (minimum > 0),
        minimum,
        inf,
        lambda x: log(shape / x) + shape * log(minimum / x),
        lambda random, size: minimum * exp(random.standard_exponential(size) / shape),
        lambda: (
            _if(shape > 1, shape * minimum / (shape - 1)),
            _if(shape > 2, shape * minimum**2 / ((shape - 1) ** 2 * (shape - 2))),
        ),
    )


def weibull(shape: Value, scale: Value) -> Family:
    def raw(order: int) -> Value:
        return scale**order * exp(log_gamma(1 + order / shape))

    return Family(
        (shape > 0) & (scale > 0),
        0.0,
        inf,
        lambda x: log(shape / scale) + _times_log(shape - 1, x / scale) - (x / scale) ** shape,
        lambda random, size: scale * random.weibull(shape, size),
        lambda: (raw(1), raw(2) - raw(1) ** 2),
    )


def bernoulli(p: Value) -> Family:
    return replace(binomial(1.0, p), log_density=lambda x: x * log(p) + (1 - x) * log1p(-p))


DISCRETE_FAMILIES: dict[str, Callable[..., Family]] = {
    "Bernoulli": bernoulli,
    "Binomial": binomial,
    "Poisson": poisson,
    "Geometric": lambda p, counts: negative_binomial(1.0, p, counts),
    "NegativeBinomial": negative_binomial,
    "DiscreteUniform": discrete_uniform,
    "Hypergeometric": hypergeometric,
}
FAMILIES: dict[str, Callable[..., Family]] = {
    **DISCRETE_FAMILIES,
    "Uniform": uniform,
    "Normal": normal,
    "LogNormal": log_normal,
    "Exponential": lambda rate=None, mean=None: gamma(1.0, rate, mean),
    "Gamma": gamma,
    "InverseGamma": inverse_gamma,
    "Beta": beta,
    "ChiSquared": lambda df: gamma(df / 2, scale=2.0),
    "StudentT": student_t,
    "FisherF": fisher_f,
    "Laplace": laplace,
    "Cauchy": cauchy,
    "Rayleigh": lambda scale: weibull(2.0, scale * sqrt(2)),
    "Pareto": pareto,
    "Weibull": weibull,
}

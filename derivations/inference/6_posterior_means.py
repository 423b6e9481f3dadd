"""Posterior means"""

from sympy import Rational, Symbol
from thetahat import (
    MSE,
    Bernoulli,
    Beta,
    Derivation,
    Normal,
    PosteriorMean,
    Sample,
    Uniform,
    derivation,
    equals,
    estimate,
    iff,
    tends_to,
)

n = Symbol("n", integer=True, positive=True)
p, a, b, sigma, tau = (Symbol(name, positive=True) for name in ("p", "a", "b", "sigma", "tau"))
mu, m = Symbol("mu", real=True), Symbol("m", real=True)


@derivation("A beta prior for a proportion", ref="Exercise I17")
def beta_prior(d: Derivation) -> None:
    X = Sample("X", Bernoulli(p), n)
    d.ask("Find the posterior mean of $p$, and its limit.")
    d.say("The prior times the likelihood is again a beta kernel, with the successes and failures added.")
    T = d.let("T", X.sum())
    w = d.let("w", n / (a + b + n))
    d.show(
        PosteriorMean(p, X, prior={p: Beta(a, b)}),
        equals((a + T) / (a + b + n)),
        equals(w * X.mean() + (1 - w) * a / (a + b), "between the sample's mean and the prior's"),
        tends_to(p, n, "the data outweigh the prior"),
    )
    d.ask("With a flat prior, what do we make of five successes in five trials?")
    d.show(
        estimate(PosteriorMean(p, X, prior={p: Uniform(0, 1)}), {X: [1, 1, 1, 1, 1]}), equals(Rational(6, 7))
    )


@derivation("A normal prior for a mean", ref="Exercise I18")
def normal_prior(d: Derivation) -> None:
    X = Sample("X", Normal(mu, sd=sigma), n)
    d.ask(r"Find the posterior mean of $\mu$, with $\sigma$ known.")
    d.say(r"Completing the square in $\mu$ weighs the sample and the prior by their precisions.")
    w = d.let("w", n * tau**2 / (n * tau**2 + sigma**2))
    T = d.let("T", w * X.mean() + (1 - w) * m)
    d.show(PosteriorMean(mu, X, prior={mu: Normal(m, sd=tau)}), equals(T))
    d.ask(r"For which true means does this estimator beat $\bar X$?")
    d.show(
        MSE(T, mu),
        equals(w**2 * sigma**2 / n + (1 - w) ** 2 * (mu - m) ** 2, "variance and squared bias"),
    )
    d.show(MSE(T, mu) < MSE(X.mean(), mu), iff((mu - m) ** 2 < 2 * tau**2 + sigma**2 / n))
    d.say("It wins wherever the prior was roughly right.")

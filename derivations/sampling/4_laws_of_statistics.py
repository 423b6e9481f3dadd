"""The laws of statistics"""

from sympy import Abs, Symbol, log, sqrt
from thetahat import (
    Beta,
    ChiSquared,
    Derivation,
    E,
    Exponential,
    FisherF,
    Gamma,
    Normal,
    P,
    Sample,
    StudentT,
    Var,
    derivation,
    equals,
    greater_than,
    has_law,
    rounds_to,
)

n, m = Symbol("n", integer=True, positive=True), Symbol("m", integer=True, positive=True)
mu, nu = Symbol("mu", real=True), Symbol("nu", real=True)
theta, sigma, tau = (Symbol(name, positive=True) for name in ("theta", "sigma", "tau"))


@derivation("From a product to a pivot", ref="Exercise S11")
def logarithms_of_a_power_law(d: Derivation) -> None:
    X = Sample("X", Beta(theta, 1), n)
    T = d.let("T", -X.sum(log))
    d.ask(r"Find the law of $T$, and a multiple of it whose law is free of $\theta$.")
    d.show(-log(X[1]), has_law(Exponential(rate=theta), "a monotone map"))
    d.show(T, has_law(Gamma(shape=n, rate=theta), "the shapes of independent terms add"))
    d.show(2 * theta * T, has_law(ChiSquared(2 * n), "scaling changes only the rate"))
    d.ask("Find the mean of the geometric mean of the sample.")
    d.show(
        E(X.prod() ** (1 / n)),
        equals(E(X[1] ** (1 / n)) ** n, "the factors are independent"),
        equals((n * theta / (n * theta + 1)) ** n),
    )


@derivation("Student's statistic", ref="Exercise S12")
def student(d: Derivation) -> None:
    X = Sample("X", Normal(mu, sd=sigma), n)
    d.assume(n >= 2)
    S = X.sd(ddof=1)
    T = d.let("T", sqrt(n) * (X.mean() - mu) / S)
    d.ask("Find the law of $T$.")
    d.say(r"Dividing above and below by $\sigma$ leaves two independent parts whose laws we know.")
    d.show(sqrt(n) * (X.mean() - mu) / sigma, has_law(Normal(0, var=1)))
    d.show((n - 1) * X.var(ddof=1) / sigma**2, has_law(ChiSquared(n - 1)))
    d.show(T, has_law(StudentT(n - 1)))
    d.ask(r"With five draws, how often does $\bar X \pm 1.96\,S/\sqrt{n}$ cover $\mu$?")
    d.show(P(Abs(T) <= 1.96).subs(n, 5), rounds_to("0.878", "well short of 95%"))
    d.assume(n >= 4)
    d.ask("Find the variance of $T$.")
    d.show(
        Var(T),
        equals(n * Var(X.mean()) * E(1 / X.var(ddof=1)), r"$\bar X$ and $S^2$ are independent"),
        equals((n - 1) / (n - 3)),
        greater_than(1),
    )


@derivation("The ratio of two sample variances", ref="Exercise S13")
def variance_ratio(d: Derivation) -> None:
    X, Y = Sample("X", Normal(mu, sd=sigma), n), Sample("Y", Normal(nu, sd=tau), m)
    d.assume(n >= 2, m >= 6)
    R = d.let("R", X.var(ddof=1) / Y.var(ddof=1))
    d.ask(r"Which multiple of $R$ has a known law? Is $R$ unbiased for $\sigma^2/\tau^2$?")
    d.show(tau**2 * R / sigma**2, has_law(FisherF(n - 1, m - 1)))
    d.say("Each sample variance is unbiased, but that does not carry over to their ratio.")
    d.reject(E(R), equals(sigma**2 / tau**2))
    d.show(
        E(R),
        equals(E(X.var(ddof=1)) * E(1 / Y.var(ddof=1)), "the samples are independent"),
        equals((m - 1) * sigma**2 / ((m - 3) * tau**2), "the mean of an inverse chi-squared"),
    )

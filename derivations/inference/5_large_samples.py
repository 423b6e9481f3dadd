"""Large samples"""

from sympy import Symbol, pi
from thetahat import (
    PDF,
    AsymptoticVar,
    Cauchy,
    Derivation,
    Laplace,
    Normal,
    Sample,
    derivation,
    equals,
    has_law,
    rounds_to,
    tends_to,
)

n = Symbol("n", integer=True, positive=True)
p, mu, sigma, b = (Symbol(name, positive=True) for name in ("p", "mu", "sigma", "b"))
theta = Symbol("theta", real=True)


@derivation("The delta method", ref="Exercise I15")
def delta_method(d: Derivation) -> None:
    X = Sample("X", Normal(mu, sd=sigma), n)
    d.assume(n >= 2)
    S = X.sd(ddof=1)
    V = d.let("V", S / X.mean())
    d.ask("Find the limit of the coefficient of variation $V$, and its asymptotic variance.")
    d.show(V, tends_to(sigma / mu, n, "a continuous function of consistent estimators"))
    d.derive(AsymptoticVar(S, n))
    d.say(r"$S$ and $\bar X$ are independent, so each adds its own variance times its squared slope.")
    d.show(
        AsymptoticVar(V, n),
        equals(AsymptoticVar(S, n) / mu**2 + sigma**2 * AsymptoticVar(X.mean(), n) / mu**4),
        equals(sigma**2 / (2 * mu**2) + sigma**4 / mu**4),
    )


@derivation("The median against the mean", ref="Exercise I16")
def median_against_mean(d: Derivation) -> None:
    X = Sample("X", Normal(theta, sd=sigma), n)
    Y = Sample("Y", Laplace(theta, b), n)
    Z = Sample("Z", Cauchy(theta, 1), n)
    d.ask(r"For each of the three laws, is the mean or the median the better estimator of $\theta$?")
    d.say("The variance of a median depends only on the height of the density at the centre.")
    d.show(AsymptoticVar(X.median(), n), equals(1 / (4 * PDF(X[1], theta) ** 2)), equals(pi * sigma**2 / 2))
    d.say("With normal draws, the median wastes over a third of the sample.")
    d.show(AsymptoticVar(X.mean(), n) / AsymptoticVar(X.median(), n), equals(2 / pi), rounds_to("0.637"))
    d.say("Heavier tails turn the tables.")
    d.show(AsymptoticVar(Y.mean(), n) / AsymptoticVar(Y.median(), n), equals(2))
    d.say("With Cauchy draws the mean never settles, since it has the law of a single draw.")
    d.show(Z.mean(), has_law(Cauchy(theta, 1)))
    d.reject(Z.mean(), tends_to(theta, n))
    d.show(Z.median(), tends_to(theta, n))
    d.show(AsymptoticVar(Z.median(), n), equals(pi**2 / 4))

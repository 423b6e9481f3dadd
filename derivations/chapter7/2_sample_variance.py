"""7.2 The divisor of the sample variance"""

from sympy import Rational, Sum, Symbol, gamma, sqrt
from thetahat import (
    MSE,
    AnyLaw,
    ArgMin,
    Bias,
    ChiSquared,
    Derivation,
    DiscreteUniform,
    E,
    Normal,
    Sample,
    Var,
    at_most,
    derivation,
    equals,
    has_law,
    less_than,
    rounds_to,
    tends_to,
)

n, i = Symbol("n", integer=True, positive=True), Symbol("i", integer=True, positive=True)
mu, c = Symbol("mu", real=True), Symbol("c", real=True)
sigma, a = Symbol("sigma", positive=True), Symbol("a", positive=True)


def squares(X: Sample, centre):
    """The sum of squared distances from `centre`."""
    return Sum((X[i] - centre) ** 2, (i, 1, n))


@derivation("Spread about the sample's own mean")
def spread_about_the_mean(d: Derivation) -> None:
    X = Sample("X", AnyLaw(mean=mu, var=sigma**2), n)
    d.ask(r"Why should the average squared distance from $\bar X$ tend to understate $\sigma^2$?")
    d.say(r"Measured from $\mu$, the average squared distance is right on target.")
    d.show(E(squares(X, mu) / n), equals(sigma**2))
    d.say(r"But $\bar X$ is the centre that makes the distances smallest, so using it can only lower them.")
    d.show(ArgMin(squares(X, c), c), equals(X.mean()))
    d.show(squares(X, X.mean()), at_most(squares(X, mu)))


@derivation("The expectation of the sample variance", ref="Theorem")
def sample_variance_unbiased(d: Derivation) -> None:
    X = Sample("X", AnyLaw(mean=mu, var=sigma**2), n)
    mean = X.mean()
    d.assume(n >= 2)
    d.ask(r"Find the expectation of $\sum_i (X_i - \bar X)^2$, and the divisor that makes it unbiased.")
    d.say(r"Go from $\mu$ to each draw by way of $\bar X$. The deviations from $\bar X$ cancel in the sum.")
    deviations = Sum(X[i] - mean, (i, 1, n))
    d.show(deviations, equals(0))
    d.show(
        squares(X, mu),
        equals(squares(X, mean) + 2 * deviations * (mean - mu) + n * (mean - mu) ** 2),
        equals(squares(X, mean) + n * (mean - mu) ** 2, "the middle term is zero"),
    )
    d.say("Two of these three terms have expectations that we know, which gives the third.")
    d.show(
        E(squares(X, mean)),
        equals(E(squares(X, mu)) - n * E((mean - mu) ** 2)),
        equals(n * Var(X[1]) - n * Var(mean), r"both are centred on $\mu$"),
        equals(n * sigma**2 - sigma**2, r"$\operatorname{Var}(\bar X) = \sigma^2/n$"),
        equals((n - 1) * sigma**2),
    )
    d.say("Fitting the mean costs one observation's worth of spread, and the divisor gives it back.")
    d.show(E(X.var(ddof=1)), equals(E(squares(X, mean)) / (n - 1)), equals(sigma**2))


@derivation("Two rolls of a die", ref="Example 7.3")
def two_dice(d: Derivation) -> None:
    X = Sample("X", DiscreteUniform(1, 6), 2)
    d.ask("Average both versions of the sample variance over all outcomes, and compare with one roll.")
    d.say("The mean of two rolls lies halfway between them.")
    d.show(X[1] - X.mean(), equals((X[1] - X[2]) / 2))
    d.show(X.var(ddof=1), equals((X[1] - X[2]) ** 2 / 2))
    d.show(X.var(ddof=0), equals((X[1] - X[2]) ** 2 / 4))
    d.say("Over the 36 equally likely pairs, the first hits the variance of a die and the second gets half.")
    x, y = Symbol("x", integer=True), Symbol("y", integer=True)
    d.show(
        E(X.var(ddof=1)),
        equals(Sum((x - y) ** 2 / 2, (y, 1, 6), (x, 1, 6)) / 36),
        equals(Rational(35, 12)),
        equals(Var(X[1])),
    )
    d.show(E(X.var(ddof=0)), equals(Rational(35, 24)), equals(Var(X[1]) / 2))


@derivation("The sample standard deviation")
def standard_deviation_biased(d: Derivation) -> None:
    X = Sample("X", AnyLaw(mean=mu, var=sigma**2), n)
    d.assume(n >= 2)
    d.ask(r"Is $S$ unbiased for $\sigma$? How large is the bias for a normal sample?")
    d.show(
        E(X.sd(ddof=1)),
        at_most(sqrt(E(X.var(ddof=1))), "Jensen's inequality: the root is concave"),
        equals(sigma),
    )
    X = Sample("X", Normal(mu, sd=sigma), n)
    S = X.sd(ddof=1)
    d.say("For normal draws the law of $S^2$ is known, and so the shortfall can be computed.")
    d.show((n - 1) * X.var(ddof=1) / sigma**2, has_law(ChiSquared(n - 1)))
    d.show(E(S), equals(sigma * sqrt(2 / (n - 1)) * gamma(n / 2) / gamma((n - 1) / 2)))
    d.show(E(S), less_than(sigma))
    d.say("It is under 3% with ten draws, and it vanishes in the limit.")
    d.show(E(S).subs(n, 10) / sigma, rounds_to("0.973"))
    d.show(E(S), tends_to(sigma, n))


@derivation("The divisor with the least error")
def best_divisor(d: Derivation) -> None:
    X = Sample("X", Normal(mu, sd=sigma), n)
    d.assume(n >= 2)
    Q = d.let("Q", squares(X, X.mean()))
    d.ask("Which divisor $a$ gives $Q/a$ the least mean squared error? Does the choice matter much?")
    d.show(Var(Q), equals((n - 1) ** 2 * Var(X.var(ddof=1))), equals(2 * sigma**4 * (n - 1)))
    d.show(
        MSE(Q / a, sigma**2),
        equals(Var(Q) / a**2 + (E(Q) / a - sigma**2) ** 2, "the decomposition"),
        equals(sigma**4 * ((n**2 - 1) / a**2 - 2 * (n - 1) / a + 1)),
    )
    d.show(ArgMin(MSE(Q / a, sigma**2), a), equals(n + 1, "a parabola in $1/a$"))
    d.table(
        ["estimator", "bias", "mean squared error"],
        [[T, Bias(T, sigma**2), MSE(T, sigma**2)] for T in (Q / (n - 1), Q / n, Q / (n + 1))],
        caption="More bias, less error",
    )
    d.say(
        "In a large sample the divisors are hard to tell apart: with 101 draws, the usual two differ by 1%."
    )
    d.show(E(Q / (n - 1)) / E(Q / n), equals(n / (n - 1)))
    d.show((n / (n - 1)).subs(n, 101), equals(1.01))

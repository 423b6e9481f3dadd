"""Order statistics"""

from sympy import Eq, Rational, Sum, Symbol
from thetahat import (
    Beta,
    Cov,
    Derivation,
    DiscreteUniform,
    E,
    Exponential,
    P,
    Sample,
    Uniform,
    Var,
    at_most,
    derivation,
    equals,
    has_law,
    rounds_to,
    tends_to,
)

n, m, j, k = (Symbol(name, integer=True, positive=True) for name in "nmjk")
lam, theta = Symbol("lam", positive=True), Symbol("theta", real=True)


@derivation("A sorted uniform sample", ref="Exercise S7")
def uniform_order_statistics(d: Derivation) -> None:
    U = Sample("U", Uniform(0, 1), n)
    d.assume(k <= n)
    d.ask("Find the law, the mean and the variance of the $k$-th smallest draw.")
    d.say("One draw falls at the point itself, $k - 1$ fall below it and $n - k$ above it.")
    d.show(U.order(k), has_law(Beta(k, n - k + 1)))
    d.show(E(U.order(k)), equals(k / (n + 1)))
    d.show(Var(U.order(k)), equals(k * (n - k + 1) / ((n + 1) ** 2 * (n + 2))))
    d.assume(j < k)
    d.ask("Find the covariance of $U_{(j)}$ and $U_{(k)}$, and from it the variance of the range.")
    d.show(Cov(U.order(j), U.order(k)), equals(j * (n - k + 1) / ((n + 1) ** 2 * (n + 2))))
    d.show(
        Var(U.max() - U.min()),
        equals(Var(U.max()) + Var(U.min()) - 2 * Cov(U.min(), U.max())),
        equals(2 * (n - 1) / ((n + 1) ** 2 * (n + 2))),
    )


@derivation("Three ways to find the middle", ref="Exercise S8")
def mean_median_midrange(d: Derivation) -> None:
    X = Sample("X", Uniform(theta - 1, theta + 1), 2 * m + 1)
    midrange = d.let("C", (X.min() + X.max()) / 2)
    d.ask(r"Rank the mean, the median and the midrange $C$ as estimators of $\theta$.")
    d.say("The law is symmetric, so none of them has a bias, and their variances decide.")
    d.table(
        ["estimator", "mean", "variance"],
        [[T, E(T), Var(T)] for T in (X.median(), X.mean(), midrange)],
    )
    d.show(Var(midrange), at_most(Var(X.mean())), at_most(Var(X.median())))
    d.say("In a large sample the median needs three times as many draws as the mean.")
    d.show(Var(X.median()) / Var(X.mean()), equals(3 * (2 * m + 1) / (2 * m + 3)), tends_to(3, m))
    d.say("The midrange is in another class, since the extremes close in on the sharp edges of the law.")
    d.show(Var(midrange) / Var(X.mean()), tends_to(0, m))


@derivation("Waiting for the last failure", ref="Exercise S9")
def exponential_spacings(d: Derivation) -> None:
    X = Sample("X", Exponential(rate=lam), n)
    d.assume(k < n)
    d.ask(
        "All parts start together. How long is the wait for the first failure? For the one after the $k$-th?"
    )
    d.show(X.min(), has_law(Exponential(rate=n * lam)))
    d.say("After $k$ failures the survivors are as good as new, and the race starts again among them.")
    d.show(X.order(k + 1) - X.order(k), has_law(Exponential(rate=(n - k) * lam)))
    d.ask("Find the mean and the variance of the time of the last failure.")
    d.show(E(X.max()), equals(Sum(1 / j, (j, 1, n)) / lam, "add up the waits"))
    d.show(Var(X.max()), equals(Sum(1 / j**2, (j, 1, n)) / lam**2, "the waits are independent"))
    d.say("Spare parts bring little: a hundred of them last about five times as long as one.")
    d.show(lam * E(X.max()).subs(n, 100), rounds_to("5.19"))


@derivation("The best of several dice", ref="Exercise S10")
def best_die(d: Derivation) -> None:
    X = Sample("X", DiscreteUniform(1, 6), n)
    d.assume(k <= 6)
    M = d.let("M", X.max())
    d.ask("Find the chance that the highest roll is $k$, and the mean of the highest roll.")
    d.say("Rolls can tie, so we difference the distribution function instead of differentiating it.")
    d.show(
        P(Eq(M, k)),
        equals(P(M <= k) - P(M <= k - 1)),
        equals((k / 6) ** n - ((k - 1) / 6) ** n, "every roll must be that low"),
    )
    d.show(
        E(M), equals(6 - Sum((j / 6) ** n, (j, 1, 5)), "the sum of the tail probabilities"), tends_to(6, n)
    )
    d.ask("One die gives 3.5 on average. What does the better of two give?")
    d.show(E(M).subs(n, 2), equals(Rational(161, 36)), rounds_to("4.47"))

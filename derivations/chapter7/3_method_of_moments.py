"""7.3 The method of moments"""

from sympy import Eq, Rational, Symbol
from thetahat import (
    Derivation,
    E,
    Exponential,
    Gamma,
    MoM,
    Normal,
    P,
    Sample,
    Uniform,
    Var,
    derivation,
    equals,
    estimate,
    iff,
    less_than,
    rounds_to,
)

n = Symbol("n", integer=True, positive=True)
mu = Symbol("mu", real=True)
theta, lam, sigma = (
    Symbol("theta", positive=True),
    Symbol("lam", positive=True),
    Symbol("sigma", positive=True),
)
k, s = Symbol("k", positive=True), Symbol("s", positive=True)


@derivation("The upper end of a uniform law")
def uniform_by_moments(d: Derivation) -> None:
    X = Sample("X", Uniform(0, theta), n)
    d.ask(r"Estimate $\theta$ by matching the first moment. What goes wrong for these data?")
    d.show(Eq(E(X[1]), X.mean()), iff(Eq(theta / 2, X.mean())), iff(Eq(theta, 2 * X.mean())))
    d.show(MoM(theta, X), equals(2 * X.mean()))
    data = {X: [1, 1, 9]}
    d.show(estimate(MoM(theta, X), data), equals(Rational(22, 3)), rounds_to("7.3"))
    d.say("The estimated upper end lies below a value that was observed.")
    d.show(estimate(MoM(theta, X), data), less_than(estimate(X.max(), data)))
    d.say("That is no freak: with three draws it happens in one sample out of eight.")
    d.show(P(2 * X.mean() < X.max()).subs(n, 3), equals(Rational(1, 8)))


@derivation("The rate of an exponential law")
def exponential_by_moments(d: Derivation) -> None:
    X = Sample("X", Exponential(rate=lam), n)
    d.ask(r"Estimate $\lambda$ by matching the first moment.")
    d.show(Eq(E(X[1]), X.mean()), iff(Eq(1 / lam, X.mean())), iff(Eq(lam, 1 / X.mean())))
    d.show(MoM(lam, X), equals(1 / X.mean()))


@derivation("The mean and variance of a normal law")
def normal_by_moments(d: Derivation) -> None:
    X = Sample("X", Normal(mu, sd=sigma), n)
    d.assume(n >= 2)
    d.ask(r"Estimate $\mu$ and $\sigma^2$ by matching two moments.")
    d.show(E(X[1]), equals(mu))
    d.show(E(X[1] ** 2), equals(sigma**2 + mu**2))
    d.say("Put the sample's own moments on the left, and solve.")
    d.show(MoM(mu, X), equals(X.mean()))
    d.show(
        MoM(sigma**2, X),
        equals(X.mean(lambda x: x**2) - X.mean() ** 2),
        equals(X.mean(lambda x: (x - X.mean()) ** 2), "the variance with divisor $n$"),
    )


@derivation("The shape and scale of a gamma law")
def gamma_by_moments(d: Derivation) -> None:
    X = Sample("X", Gamma(shape=k, scale=s), n)
    d.assume(n >= 2)
    d.ask("Estimate $k$ and $s$ by matching two moments.")
    d.show(E(X[1]), equals(k * s))
    d.show(Var(X[1]), equals(k * s**2))
    d.say("Each parameter is a ratio of the mean and the variance.")
    d.show(Var(X[1]) / E(X[1]), equals(s))
    d.show(E(X[1]) ** 2 / Var(X[1]), equals(k))
    d.say("The same ratios in the sample are the estimators. A single draw has no spread, hence $n \\ge 2$.")
    d.show(MoM(s, X), equals(X.var(ddof=0) / X.mean()))
    d.show(MoM(k, X), equals(X.mean() ** 2 / X.var(ddof=0)))


@derivation("A gamma law for rainfall", ref="Example 7.4")
def rainfall(d: Derivation) -> None:
    X = Sample("X", Gamma(shape=k, scale=s), 10)
    rain = {X: [2.1, 3.4, 1.2, 5.6, 2.8, 4.1, 1.9, 3.3, 2.5, 4.6]}
    d.ask("Fit the law by moments to the rain, in millimetres, that fell on ten wet days.")
    d.show(estimate(X.mean(), rain), equals(3.15))
    d.show(estimate(X.var(ddof=0), rain), equals(1.6105))
    d.show(estimate(MoM(s, X), rain), equals(estimate(X.var(ddof=0) / X.mean(), rain)), rounds_to("0.511"))
    d.show(
        estimate(MoM(k, X), rain), equals(estimate(X.mean() ** 2 / X.var(ddof=0), rain)), rounds_to("6.16")
    )
    d.say("The fitted law has the mean and the variance of the data, as it was built to.")
    d.show(estimate(MoM(k, X) * MoM(s, X), rain), equals(3.15))
    d.show(estimate(MoM(k, X) * MoM(s, X) ** 2, rain), rounds_to("1.61"))

"""Likelihoods with edges, kinks and ties"""

from sympy import Abs, Derivative, IndexedBase, Max, Rational, Sum, Symbol, log, pi, sqrt
from thetahat import (
    MLE,
    MSE,
    Bias,
    Derivation,
    E,
    Gamma,
    Laplace,
    LogLikelihood,
    Normal,
    Pareto,
    Poisson,
    Sample,
    Uniform,
    Var,
    derivation,
    equals,
    estimate,
    has_law,
    less_than,
)

n, m, i = (Symbol(name, integer=True, positive=True) for name in "nmi")
alpha, c, b, lam = (Symbol(name, positive=True) for name in ("alpha", "c", "b", "lam"))
mu, theta = Symbol("mu", real=True), Symbol("theta", real=True)


@derivation("Pareto incomes with an unknown floor", ref="Exercise I1")
def pareto(d: Derivation) -> None:
    X = Sample("X", Pareto(shape=alpha, minimum=c), n)
    d.assume(n >= 3)
    d.ask(r"Find the maximum likelihood estimators of $c$ and $\alpha$.")
    d.show(LogLikelihood(X), equals(n * log(alpha) + n * alpha * log(c) - (alpha + 1) * X.sum(log)))
    d.say("This rises with $c$, until $c$ passes the lowest income and the likelihood drops to zero.")
    d.show(MLE(c, X), equals(X.min()))
    T = d.let("T", X.sum(lambda x: log(x / X.min())))
    d.say(r"With $c$ set there, the slope in $\alpha$ is $n/\alpha - T$, which falls through zero once.")
    d.show(MLE(alpha, X), equals(n / T))
    d.ask(r"Remove the bias from the estimator of $\alpha$.")
    d.say("The logarithms are shifted exponential draws, and one of them is spent on the floor.")
    d.show(T, has_law(Gamma(shape=n - 1, rate=alpha)))
    d.show(E(1 / T), equals(alpha / (n - 2)))
    d.show(Bias(n / T, alpha), equals(2 * alpha / (n - 2)))
    d.show(E((n - 2) / T), equals(alpha))


@derivation("A likelihood with kinks", ref="Exercise I2")
def laplace(d: Derivation) -> None:
    X = Sample("X", Laplace(mu, b), 2 * m + 1)
    d.ask(r"Find the maximum likelihood estimators of $\mu$ and $b$.")
    d.show(LogLikelihood(X), equals(-(2 * m + 1) * log(2 * b) - X.sum(lambda x: Abs(x - mu)) / b))
    d.say(r"Moving $\mu$ to the right helps as long as more draws lie to its right than to its left.")
    d.show(MLE(mu, X), equals(X.median()))
    d.show(MLE(b, X), equals(X.mean(lambda x: Abs(x - X.median()))))
    d.ask("Compute them for five readings, of which one is wild.")
    readings = {X: [9.8, 10.4, 10.1, 17.0, 9.5]}
    d.show(estimate(MLE(mu, X), readings), equals(10.1), less_than(estimate(X.mean(), readings)))
    d.show(estimate(MLE(b, X), readings), equals(1.62))


@derivation("A mean that cannot be negative", ref="Exercise I3")
def restricted_mean(d: Derivation) -> None:
    X = Sample("X", Normal(mu, var=1), n)
    d.assume(mu >= 0)
    d.ask(r"Find the maximum likelihood estimator of $\mu$. How does it behave when $\mu = 0$?")
    d.show(Derivative(LogLikelihood(X), mu), equals(n * (X.mean() - mu)))
    d.say("If the sample mean is negative, this slope is negative over the whole range, and the edge wins.")
    d.reject(MLE(mu, X), equals(X.mean()))
    T = d.let("T", Max(X.mean(), 0))
    d.show(MLE(mu, X), equals(T))
    d.say("At the edge, the estimator has a bias, but only half the error of the sample mean.")
    d.show(E(T).subs(mu, 0), equals(1 / sqrt(2 * pi * n)))
    d.show(E(T**2).subs(mu, 0), equals(1 / (2 * n)))


@derivation("A likelihood with a flat top", ref="Exercise I4")
def flat_top(d: Derivation) -> None:
    half = Rational(1, 2)
    X = Sample("X", Uniform(theta - half, theta + half), n)
    C = d.let("C", (X.min() + X.max()) / 2)
    d.ask(r"Does maximum likelihood pick out one estimate of $\theta$?")
    d.say("The likelihood is 1 wherever the window covers all draws, and there is always room to slide it.")
    d.show(X.max() - half, less_than(C), less_than(X.min() + half))
    d.say("Every point between these two ends is a maximiser, so none of them is the estimator.")
    d.reject(MLE(theta, X), equals(X.min() + half))
    d.ask("Compare the midrange with the highest of the maximisers.")
    d.show(MSE(C, theta), equals(1 / (2 * (n + 1) * (n + 2))))
    d.show(MSE(X.min() + half, theta), equals(2 / ((n + 1) * (n + 2))), equals(4 * MSE(C, theta)))


@derivation("Counts over unequal exposures", ref="Exercise I5")
def poisson_regression(d: Derivation) -> None:
    t = IndexedBase("t", positive=True)
    Y = Sample("Y", lambda i: Poisson(lam * t[i]), n)
    exposure = Sum(t[i], (i, 1, n))
    d.ask(r"Site $i$ is watched for the known time $t_i$. Estimate the rate $\lambda$ that all sites share.")
    d.show(LogLikelihood(Y), equals(Y.sum() * log(lam) - lam * exposure, up_to_constant_in=lam))
    d.show(Derivative(LogLikelihood(Y), lam), equals(Y.sum() / lam - exposure))
    d.say("The estimate is the total count over the total time, and not the average of the sites' own rates.")
    rate = MLE(lam, Y, known=[t])
    d.show(rate, equals(Y.sum() / exposure))
    d.show(E(rate), equals(lam))
    d.show(Var(rate), equals(lam / exposure, "the total count is Poisson"))

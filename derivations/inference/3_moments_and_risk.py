"""Matching moments, and comparing risks"""

from sympy import Rational, Symbol, exp, oo, sqrt
from thetahat import (
    MLE,
    MSE,
    AnyLaw,
    ArgMin,
    Bernoulli,
    Bias,
    Density,
    Derivation,
    E,
    Exponential,
    MoM,
    Sample,
    Uniform,
    Var,
    at_most,
    derivation,
    equals,
    estimate,
    has_law,
    less_than,
    rounds_to,
)

n, m = Symbol("n", integer=True, positive=True), Symbol("m", integer=True, positive=True)
a, b, w, mu = (Symbol(name, real=True) for name in ("a", "b", "w", "mu"))
p, sigma, tau = (Symbol(name, positive=True) for name in ("p", "sigma", "tau"))


@derivation("Both ends of a range, by moments", ref="Exercise I8")
def uniform_by_moments(d: Derivation) -> None:
    X = Sample("X", Uniform(a, b), n)
    d.assume(n >= 2)
    d.ask("Estimate $a$ and $b$ by the method of moments.")
    d.show(E(X[1]), equals((a + b) / 2))
    d.show(Var(X[1]), equals((b - a) ** 2 / 12))
    d.say("The equations have two solutions, which swap the ends. Only one has $a < b$.")
    d.show(MoM(a, X), equals(X.mean() - sqrt(3) * X.sd(ddof=0)))
    d.show(MoM(b, X), equals(X.mean() + sqrt(3) * X.sd(ddof=0)))
    d.ask("What goes wrong with these five draws?")
    draws = {X: [1, 2, 2, 3, 12]}
    d.show(estimate(MoM(b, X), draws), rounds_to("11.01"), less_than(estimate(X.max(), draws)))
    d.say("The fitted law rules out a value that was seen.")


@derivation("Two instruments, one quantity", ref="Exercise I9")
def best_weights(d: Derivation) -> None:
    X, Y = Sample("X", AnyLaw(mean=mu, var=sigma**2), n), Sample("Y", AnyLaw(mean=mu, var=tau**2), m)
    T = d.let("T", w * X.mean() + (1 - w) * Y.mean())
    d.ask("Which weight $w$ gives $T$ the least mean squared error?")
    d.show(
        MSE(T, mu),
        equals(Var(T), "every weight gives an unbiased estimator"),
        equals(w**2 * sigma**2 / n + (1 - w) ** 2 * tau**2 / m, "the samples are independent"),
    )
    d.say("Each mean is weighted by its precision, the reciprocal of its variance, and the precisions add.")
    best = d.let("w_star", n * tau**2 / (n * tau**2 + m * sigma**2))
    d.show(ArgMin(MSE(T, mu), w), equals(best))
    d.show(Var(best * X.mean() + (1 - best) * Y.mean()), equals(1 / (n / sigma**2 + m / tau**2)))


@derivation("A lead that takes time to show", ref="Exercise I10")
def shifted_exponential(d: Derivation) -> None:
    x = Symbol("x", real=True)
    X = Sample("X", Density(exp(mu - x), (x, mu, oo)), n)
    d.ask(r"Estimate the threshold $\mu$ by moments and by maximum likelihood. Which has less error?")
    d.show(MoM(mu, X), equals(X.mean() - 1))
    d.show(MLE(mu, X), equals(X.min()))
    d.show(MSE(X.mean() - 1, mu), equals(Var(X.mean()), "there is no bias"), equals(1 / n))
    d.show(X.min() - mu, has_law(Exponential(rate=n)))
    d.show(MSE(X.min(), mu), equals(2 / n**2))
    d.say("The minimum converges faster, but its bias holds it back in the smallest samples.")
    d.reject(MSE(X.min(), mu), at_most(MSE(X.mean() - 1, mu)))
    d.assume(n >= 3)
    d.show(MSE(X.min(), mu), less_than(MSE(X.mean() - 1, mu)))


@derivation("A proportion with constant risk", ref="Exercise I11")
def constant_risk(d: Derivation) -> None:
    X = Sample("X", Bernoulli(p), n)
    T = d.let("T", (n * X.mean() + sqrt(n) / 2) / (n + sqrt(n)))
    d.ask(r"Show that the mean squared error of $T$ is free of $p$. Is $T$ better than $\bar X$?")
    d.show(
        MSE(T, p),
        equals(Var(T) + Bias(T, p) ** 2),
        equals((n * p * (1 - p) + n * (Rational(1, 2) - p) ** 2) / (n + sqrt(n)) ** 2),
        equals(1 / (4 * (sqrt(n) + 1) ** 2), "the terms in $p$ cancel"),
    )
    d.say("It beats the sample proportion where that is at its worst. Near the ends it loses.")
    d.show(MSE(X.mean(), p), equals(p * (1 - p) / n), at_most(1 / (4 * n)))
    d.show(MSE(T, p), less_than(1 / (4 * n)))
    d.plot(
        {each: MSE(each, p) for each in (X.mean(), T)},
        (p, 0, 1),
        at={n: 16},
        label="mean squared error",
        caption="Neither risk lies below the other",
    )

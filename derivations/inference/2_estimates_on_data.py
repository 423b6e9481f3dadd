"""Estimates with no closed form"""

from sympy import Derivative, Symbol, log, polygamma
from thetahat import (
    MLE,
    Cauchy,
    Derivation,
    Gamma,
    LogLikelihood,
    MoM,
    Sample,
    derivation,
    equals,
    estimate,
    rounds_to,
)

n = Symbol("n", integer=True, positive=True)
alpha, lam, theta = Symbol("alpha", positive=True), Symbol("lam", positive=True), Symbol("theta", real=True)


@derivation("The shape of a gamma law", ref="Exercise I6")
def gamma_shape(d: Derivation) -> None:
    X = Sample("X", Gamma(shape=alpha, rate=lam), n)
    d.ask("Write down the likelihood equations.")
    d.show(Derivative(LogLikelihood(X), lam), equals(n * alpha / lam - n * X.mean()))
    d.show(Derivative(LogLikelihood(X), alpha), equals(n * log(lam) - n * polygamma(0, alpha) + X.sum(log)))
    d.say(r"The first gives $\lambda = \alpha/\bar X$. The second can only be solved numerically.")
    d.ask("Solve them for eight repair times, in hours. Compare with the method of moments.")
    times = {X: [2.1, 0.7, 3.4, 1.2, 5.6, 1.9, 2.8, 0.9]}
    d.show(estimate(MLE(alpha, X), times), rounds_to("2.55"))
    d.show(estimate(MLE(lam, X), times), rounds_to("1.10"))
    d.show(estimate(MoM(alpha, X), times), rounds_to("2.37"))


@derivation("A likelihood with several peaks", ref="Exercise I7")
def cauchy_location(d: Derivation) -> None:
    X = Sample("X", Cauchy(theta, 1), n)
    d.ask(r"Find the score, and the maximum likelihood estimate of $\theta$ from four scattered draws.")
    d.show(
        Derivative(LogLikelihood(X), theta), equals(X.sum(lambda x: 2 * (x - theta) / (1 + (x - theta) ** 2)))
    )
    draws = {X: [-6, 0, 5, 6]}
    d.say("A far draw hardly pulls at all, so each cluster raises a peak of its own.")
    d.plot(
        estimate(LogLikelihood(X), draws),
        (theta, -10, 10),
        mark=estimate(MLE(theta, X), draws),
        caption="A climb from the sample mean, 1.25, ends on the wrong peak.",
    )
    d.show(estimate(MLE(theta, X), draws), rounds_to("5.22"))

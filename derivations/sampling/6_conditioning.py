"""Conditioning on a statistic"""

from sympy import Eq, Symbol, exp
from thetahat import Derivation, E, P, Poisson, Sample, Uniform, Var, derivation, equals, less_than

n = Symbol("n", integer=True, positive=True)
lam, theta = Symbol("lam", positive=True), Symbol("theta", positive=True)


@derivation("Rao–Blackwell for the chance of a zero", ref="Exercise S17")
def zero_count_given_total(d: Derivation) -> None:
    X = Sample("X", Poisson(lam), n)
    d.assume(n >= 2)
    T = d.let("T", X.sum())
    d.ask(r"The indicator of $X_1 = 0$ is unbiased for $e^{-\lambda}$. Improve it by conditioning on $T$.")
    d.say("Given the total, each event falls into any of the $n$ counts with the same chance.")
    d.show(P(Eq(X[1], 0), given=T), equals((1 - 1 / n) ** T, "all $T$ events must miss the first"))
    better = d.let("W", (1 - 1 / n) ** T)
    d.say("The mean is kept, and the variance drops below that of the indicator.")
    d.show(E(better), equals(exp(-lam)))
    d.show(
        Var(better),
        equals(exp(-2 * lam) * (exp(lam / n) - 1), "the generating function of $T$"),
        less_than(exp(-lam) * (1 - exp(-lam))),
    )


@derivation("Rao–Blackwell for the end of a range", ref="Exercise S18")
def draw_given_maximum(d: Derivation) -> None:
    X = Sample("X", Uniform(0, theta), n)
    M = d.let("M", X.max())
    d.ask(r"Improve the unbiased estimator $2X_1$ by conditioning on $M$. How much variance goes?")
    d.say("The first draw is the maximum with chance $1/n$, and otherwise it is uniform below the maximum.")
    d.show(E(X[1], given=M), equals(M / n + (n - 1) / n * M / 2), equals((n + 1) * M / (2 * n)))
    d.show(Var(E(2 * X[1], given=M)), equals(Var((n + 1) * M / n)), equals(theta**2 / (n * (n + 2))))
    d.say("What has gone is the spread that is left once $M$ is known, which says nothing of the parameter.")
    d.show(
        E(Var(2 * X[1], given=M)),
        equals(Var(2 * X[1]) - Var(E(2 * X[1], given=M)), "the law of total variance"),
        equals((n - 1) * (n + 3) * theta**2 / (3 * n * (n + 2))),
    )

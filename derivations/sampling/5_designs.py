"""Finite populations and linear models"""

from sympy import IndexedBase, Sum, Symbol
from thetahat import (
    Cov,
    Derivation,
    DiscreteUniform,
    E,
    Normal,
    Sample,
    Var,
    derivation,
    equals,
    has_law,
)

n, N, k, i, j = (Symbol(name, integer=True, positive=True) for name in "nNkij")
alpha, beta = Symbol("alpha", real=True), Symbol("beta", real=True)
sigma = Symbol("sigma", positive=True)


@derivation("The finite population correction", ref="Exercise S14")
def finite_population(d: Derivation) -> None:
    y = IndexedBase("y", real=True)
    U = Sample("U", DiscreteUniform(1, N), n, replace=False)
    d.assume(n >= 2)
    d.say("Unit $j$ of a population has the value $y_j$, and a survey visits the units $U_i$.")
    mu = d.let("mu", Sum(y[j], (j, 1, N)) / N)
    v = d.let("sigma^2", Sum((y[j] - mu) ** 2, (j, 1, N)) / N)
    T = d.let("T", U.mean(lambda unit: y[unit]))
    d.ask("Find the mean and the variance of $T$.")
    d.show(E(T), equals(E(y[U[1]])), equals(mu, "each draw is equally likely to be any unit"))
    d.say("A large value, once drawn, is no longer there to be drawn again.")
    d.show(Cov(y[U[1]], y[U[2]]), equals(-v / (N - 1)))
    d.show(
        Var(T),
        equals(Var(y[U[1]]) / n + (n - 1) / n * Cov(y[U[1]], y[U[2]]), "there are $n(n - 1)$ covariances"),
        equals(v / n * (N - n) / (N - 1)),
    )
    d.say("The variance is below that of independent draws, and it is zero for a census.")


@derivation("The slope of a fitted line", ref="Exercise S15")
def regression_slope(d: Derivation) -> None:
    x = IndexedBase("x", real=True)
    Y = Sample("Y", lambda i: Normal(alpha + beta * x[i], sd=sigma), n)
    centre = d.let("xbar", Sum(x[j], (j, 1, n)) / n)
    spread = d.let("S_xx", Sum((x[i] - centre) ** 2, (i, 1, n)))
    d.assume(spread > 0)
    slope = d.let("beta_hat", Sum((x[i] - centre) * Y[i], (i, 1, n)) / spread)
    d.ask(r"Find the law of $\hat\beta$. Is it correlated with $\bar Y$?")
    d.show(
        E(slope),
        equals(Sum((x[i] - centre) * (alpha + beta * x[i]), (i, 1, n)) / spread),
        equals(beta, r"the deviations from $\bar x$ sum to zero"),
    )
    d.derive(Var(slope))
    d.show(slope, has_law(Normal(beta, var=sigma**2 / spread), "it is linear in normal draws"))
    d.show(Cov(Y.mean(), slope), equals(0))
    d.ask(r"Find the variance of the fitted intercept $\bar Y - \hat\beta \bar x$.")
    d.show(
        Var(Y.mean() - slope * centre),
        equals(Var(Y.mean()) + centre**2 * Var(slope), "the two are uncorrelated"),
        equals(sigma**2 * (1 / n + centre**2 / spread)),
    )


@derivation("One-way analysis of variance", ref="Exercise S16")
def analysis_of_variance(d: Derivation) -> None:
    mu = IndexedBase("mu", real=True)
    X = Sample("X", lambda i, j: Normal(mu[i], sd=sigma), (k, n))
    d.assume(k >= 2, n >= 2)
    r = Symbol("r", integer=True, positive=True)
    group = Sum(X[i, r], (r, 1, n)) / n
    W = d.let("W", Sum((X[i, j] - group) ** 2, (j, 1, n), (i, 1, k)))
    B = d.let("B", n * Sum((group - X.mean()) ** 2, (i, 1, k)))
    d.ask("Show that $W$, within the groups, and $B$, between them, make up the whole sum of squares.")
    d.show(Sum((X[i, j] - X.mean()) ** 2, (j, 1, n), (i, 1, k)), equals(W + B, "the cross terms cancel"))
    d.ask("Find the expected mean squares. What does their ratio detect?")
    centre = d.let("mubar", Sum(mu[r], (r, 1, k)) / k)
    d.show(E(W / (k * (n - 1))), equals(sigma**2, "each group has $n - 1$ degrees of freedom"))
    d.show(E(B / (k - 1)), equals(sigma**2 + n * Sum((mu[i] - centre) ** 2, (i, 1, k)) / (k - 1)))
    d.say("The two agree if the groups share one mean, and otherwise the second is larger.")

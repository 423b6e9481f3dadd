"""Moments of sample moments"""

from sympy import Sum, Symbol
from thetahat import AnyLaw, Bias, Cov, Derivation, E, Sample, Var, derivation, equals

n, m, i, j = (Symbol(name, integer=True, positive=True) for name in "nmij")
mu, nu, mu3 = (Symbol(name, real=True) for name in ("mu", "nu", "mu3"))
sigma = Symbol("sigma", positive=True)


@derivation("Skewness in a sample", ref="Exercise S4")
def third_moment(d: Derivation) -> None:
    X = Sample("X", AnyLaw(mean=mu, var=sigma**2, central={3: mu3}), n)
    d.assume(n >= 3)
    m3 = d.let("m_3", X.mean(lambda x: (x - X.mean()) ** 3))
    d.ask(r"Which multiple of $m_3$ is unbiased for $\mu_3$?")
    d.say(r"The deviation $X_1 - \bar X$ weighs one draw by $1 - 1/n$ and each other one by $-1/n$.")
    d.show(
        E(m3),
        equals(E((X[1] - X.mean()) ** 3), "all deviations have one law"),
        equals(mu3 * ((1 - 1 / n) ** 3 - (n - 1) / n**3), "third central moments of independent terms add"),
        equals((n - 1) * (n - 2) * mu3 / n**2),
    )
    d.say("Undoing that factor gives Fisher's third $k$-statistic.")
    d.show(E(n**2 * m3 / ((n - 1) * (n - 2))), equals(mu3))
    d.ask(r"When are $\bar X$ and $S^2$ uncorrelated?")
    d.show(Cov(X.mean(), X.var(ddof=1)), equals(mu3 / n))
    d.say("Exactly when the third central moment is zero. In a law skewed to the right they rise together.")


@derivation("The square of a mean", ref="Exercise S5")
def squared_mean(d: Derivation) -> None:
    X = Sample("X", AnyLaw(mean=mu, var=sigma**2), n)
    d.assume(n >= 2)
    d.ask(r"Find the bias of $\bar X^2$ for $\mu^2$, and an estimator that has none.")
    d.show(Bias(X.mean() ** 2, mu**2), equals(Var(X.mean())), equals(sigma**2 / n))
    d.say("The product of two different draws is unbiased. Its average over all pairs is a U-statistic.")
    d.show(E(X[1] * X[2]), equals(mu**2))
    U = d.let("U", 2 / (n * (n - 1)) * Sum(X[i] * X[j], (i, 1, j - 1), (j, 2, n)))
    d.show(E(U), equals(mu**2))
    d.say("It turns out to be the plain square, less an unbiased estimate of its bias.")
    d.show(
        U,
        equals((X.sum() ** 2 - X.sum(lambda x: x**2)) / (n * (n - 1)), "all products but the squares"),
        equals(X.mean() ** 2 - X.var(ddof=1) / n),
    )


@derivation("Two more ways to estimate a variance", ref="Exercise S6")
def other_variances(d: Derivation) -> None:
    X = Sample("X", AnyLaw(mean=mu, var=sigma**2), n)
    Y = Sample("Y", AnyLaw(mean=nu, var=sigma**2), m)
    d.assume(n >= 2, m >= 2)
    D = d.let("D", Sum((X[i + 1] - X[i]) ** 2, (i, 1, n - 1)))
    d.ask(r"Von Neumann measured spread by successive differences. Estimate $\sigma^2$ from $D$.")
    d.show(
        E(D),
        equals((n - 1) * Var(X[2] - X[1]), "each difference has mean zero"),
        equals(2 * (n - 1) * sigma**2),
    )
    d.show(E(D / (2 * (n - 1))), equals(sigma**2))
    d.ask("The two samples share their variance but not their mean. Pool them.")
    d.say("Each sample loses one degree of freedom to its own mean.")
    pooled = d.let("S_p^2", ((n - 1) * X.var(ddof=1) + (m - 1) * Y.var(ddof=1)) / (n + m - 2))
    d.show(E(pooled), equals(sigma**2))

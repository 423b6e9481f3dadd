"""7.5 Consistency"""

from sympy import Abs, IndexedBase, Sum, Symbol
from thetahat import (
    MLE,
    MSE,
    AnyLaw,
    Bias,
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
    Variable,
    at_most,
    derivation,
    equals,
    less_than,
    tends_to,
)

n, i, j = (Symbol(name, integer=True, positive=True) for name in "nij")
theta, sigma, lam, eps = (Symbol(name, positive=True) for name in ("theta", "sigma", "lam", "eps"))
mu = Symbol("mu", real=True)


@derivation("A vanishing error implies consistency", ref="Theorem")
def vanishing_mse(d: Derivation) -> None:
    m, v, theta = Symbol("m", real=True), Symbol("v", nonnegative=True), Symbol("theta", real=True)
    T = Variable("theta_hat", AnyLaw(mean=m, var=v))
    d.ask(r"Bound the chance of missing by more than $\varepsilon$, using the mean squared error.")
    d.show(
        P(Abs(T - theta) > eps),
        equals(P((T - theta) ** 2 > eps**2), "square both sides"),
        at_most(E((T - theta) ** 2) / eps**2, "Markov's inequality"),
        equals(MSE(T, theta) / eps**2),
        equals((Var(T) + Bias(T, theta) ** 2) / eps**2, "the decomposition"),
    )
    d.say(
        "This holds for each estimator in a sequence. If their biases and variances go to zero, "
        r"then so does the chance of a miss, for every $\varepsilon$. That is consistency."
    )


@derivation("The sample mean, and the first observation")
def mean_consistent(d: Derivation) -> None:
    X = Sample("X", AnyLaw(mean=mu, var=sigma**2), n)
    d.ask(r"Both $\bar X$ and $X_1$ are unbiased. Are they consistent?")
    d.show(MSE(X.mean(), mu), equals(sigma**2 / n), tends_to(0, n))
    d.show(X.mean(), tends_to(mu, n, "by the theorem"))
    d.say("The first observation learns nothing from the later ones, so being unbiased is not enough.")
    d.show(MSE(X[1], mu), equals(sigma**2))
    d.reject(X[1], tends_to(mu, n))


@derivation("The sample variance, with either divisor")
def variance_consistent(d: Derivation) -> None:
    mu3, mu4 = Symbol("mu3", real=True), Symbol("mu4", positive=True)
    X = Sample("X", AnyLaw(mean=mu, var=sigma**2, central={3: mu3, 4: mu4}), n)
    d.assume(n >= 2)
    d.ask("Does the divisor matter for consistency?")
    S2, S2_n = X.var(ddof=1), X.var(ddof=0)
    d.show(Var(S2), equals(mu4 / n - (n - 3) * sigma**4 / (n * (n - 1))), tends_to(0, n))
    d.show(Var(S2_n), equals((n - 1) ** 2 / n**2 * Var(S2)), tends_to(0, n))
    d.show(Bias(S2_n, sigma**2), equals(-(sigma**2) / n), tends_to(0, n))
    d.say("Neither variance nor bias survives, so the theorem covers both.")
    d.show(S2, tends_to(sigma**2, n))
    d.show(S2_n, tends_to(sigma**2, n))


@derivation("The uniform maximum")
def maximum_consistent(d: Derivation) -> None:
    X = Sample("X", Uniform(0, theta), n)
    d.assume(eps < theta)
    M = d.let("M", X.max())
    d.ask("Can an estimator that is biased at every size be consistent? Try $M$.")
    d.show(Bias(M, theta), less_than(0))
    d.show(
        P(Abs(M - theta) > eps),
        equals(P(M < theta - eps), "$M$ never overshoots"),
        equals(((theta - eps) / theta) ** n, "every draw must fall short"),
        tends_to(0, n),
    )
    d.show(M, tends_to(theta, n))


@derivation("Continuous functions of consistent estimators")
def continuous_mapping(d: Derivation) -> None:
    k, s = Symbol("k", positive=True), Symbol("s", positive=True)
    X = Sample("X", Exponential(rate=lam), n)
    Y = Sample("Y", AnyLaw(mean=mu, var=sigma**2), n)
    Z = Sample("Z", Gamma(shape=k, scale=s), n)
    d.assume(n >= 2)
    d.ask(r"Find the limits of $1/\bar X$, of $S_Y$, and of the moment estimator of $k$.")
    d.say("A limit in probability passes through any function that is continuous at that limit.")
    d.show(1 / X.mean(), tends_to(lam, n, r"the reciprocal, at $1/\lambda$"))
    d.show(Y.sd(ddof=1), tends_to(sigma, n, r"the square root, at $\sigma^2$"))
    d.show(MoM(k, Z), tends_to(k, n, "a ratio of sample moments"))


@derivation("Neyman and Scott: too many parameters", ref="Example 7.9")
def neyman_scott(d: Derivation) -> None:
    mu, v = IndexedBase("mu", real=True), Symbol("sigma^2", positive=True)
    X = Sample("X", lambda i, j: Normal(mu[i], var=v), (n, 2))
    d.ask(r"Each object has its own mean and is measured twice. Does maximum likelihood find $\sigma^2$?")
    d.say("Each mean is fitted from its own pair alone, the first one for instance.")
    d.show(MLE(mu[1], X), equals((X[1, 1] + X[1, 2]) / 2))
    d.show(
        MLE(v, X),
        equals(Sum((X[i, j] - (X[i, 1] + X[i, 2]) / 2) ** 2, (j, 1, 2), (i, 1, n)) / (2 * n)),
        equals(Sum((X[i, 1] - X[i, 2]) ** 2 / 2, (i, 1, n)) / (2 * n), "as for the two dice"),
    )
    d.say(
        "Each term of the sum is the unbiased variance of a pair. But there are $n$ terms, divided by $2n$."
    )
    d.show(E((X[1, 1] - X[1, 2]) ** 2 / 2), equals(v))
    d.show(E(MLE(v, X)), equals(v / 2))
    d.show(MLE(v, X), tends_to(v / 2, n, "the law of large numbers"))
    d.say("More data do not help, since every new pair brings a new unknown. Doubling the estimator does.")
    d.show(2 * MLE(v, X), tends_to(v, n))

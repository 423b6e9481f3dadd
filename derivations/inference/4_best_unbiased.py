"""Information, sufficiency and the best unbiased estimator"""

from sympy import Derivative, Symbol, Tuple
from thetahat import (
    CRLB,
    UMVUE,
    Bernoulli,
    Derivation,
    E,
    Exponential,
    Fisher,
    Likelihood,
    LogLikelihood,
    Normal,
    Sample,
    Var,
    derivation,
    equals,
    greater_than,
    is_sufficient_for,
)

n = Symbol("n", integer=True, positive=True)
p, lam = Symbol("p", positive=True), Symbol("lam", positive=True)
mu, v = Symbol("mu", real=True), Symbol("sigma^2", positive=True)


@derivation("A bound that is met, and one that is not", ref="Exercise I12")
def exponential_information(d: Derivation) -> None:
    X = Sample("X", Exponential(rate=lam), n)
    d.assume(n >= 3)
    d.ask(r"Find the information about $\lambda$, and the Cramér–Rao bound for the mean $1/\lambda$.")
    d.derive(CRLB(1 / lam, X))
    d.say("The information is also the variance of the score. The sample mean meets the bound.")
    d.show(Fisher(lam, X), equals(Var(Derivative(LogLikelihood(X), lam))))
    d.show(Var(X.mean()), equals(CRLB(1 / lam, X)))
    d.ask(r"Does any unbiased estimator of $\lambda$ itself reach its bound?")
    d.say("The total is complete, so its one unbiased function is the best. Even that falls short.")
    best = d.let("lam_tilde", (n - 1) / X.sum())
    d.show(UMVUE(lam, X), equals(best))
    d.show(Var(best), equals(lam**2 / (n - 2)), greater_than(CRLB(lam, X)))


@derivation("The price of a nuisance parameter", ref="Exercise I13")
def normal_nuisance(d: Derivation) -> None:
    X = Sample("X", Normal(mu, var=v), n)
    d.assume(n >= 2)
    d.ask(r"Find a sufficient statistic. Is $\bar X$ alone enough?")
    d.say("The likelihood sees the data only through their mean and their spread about it.")
    d.show(X.sum(lambda x: (x - mu) ** 2), equals((n - 1) * X.var(ddof=1) + n * (X.mean() - mu) ** 2))
    d.show(Tuple(X.mean(), X.var(ddof=1)), is_sufficient_for(X))
    d.say("The mean alone will do only if the variance is known.")
    d.show(X.mean(), is_sufficient_for(X, known=[v]))
    d.reject(X.mean(), is_sufficient_for(X))
    d.ask(r"Estimate $\sigma^2$ as well as possible without bias, with $\mu$ known and with $\mu$ unknown.")
    about_mu = d.let("V", X.mean(lambda x: (x - mu) ** 2))
    d.show(UMVUE(v, X, known=[mu]), equals(about_mu))
    d.show(UMVUE(v, X), equals(X.var(ddof=1)))
    d.say("The bound is the same in both cases, but only the first estimator reaches it.")
    d.show(CRLB(v, X), equals(CRLB(v, X, known=[mu])), equals(2 * v**2 / n), equals(Var(about_mu)))
    d.show(Var(X.var(ddof=1)), equals(2 * v**2 / (n - 1)), greater_than(CRLB(v, X)))


@derivation("Lehmann–Scheffé for the variance of a coin", ref="Exercise I14")
def bernoulli_variance(d: Derivation) -> None:
    X = Sample("X", Bernoulli(p), n)
    d.assume(n >= 2)
    d.ask("Find the best unbiased estimator of $p(1 - p)$.")
    T = d.let("T", X.sum())
    d.show(Likelihood(X), equals(p**T * (1 - p) ** (n - T)))
    d.show(T, is_sufficient_for(X, remark="by factorisation"))
    d.say("A head and then a tail is a crude unbiased estimate. We condition it on $T$, which is complete.")
    d.show(E(X[1] * (1 - X[2])), equals(p * (1 - p)))
    d.show(
        E(X[1] * (1 - X[2]), given=T),
        equals(T / n * (n - T) / (n - 1), "all orders of the heads are equally likely"),
        equals(UMVUE(p * (1 - p), X)),
    )

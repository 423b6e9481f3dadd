"""Exercises"""

from sympy import Derivative, Eq, IndexedBase, Rational, Sum, Symbol, binomial, factorial, log, sqrt
from thetahat import (
    MLE,
    MSE,
    AnyLaw,
    ArgMin,
    Bias,
    Derivation,
    DiscreteUniform,
    E,
    Exponential,
    Geometric,
    LogLikelihood,
    MoM,
    Normal,
    Poisson,
    Sample,
    Uniform,
    Var,
    Variable,
    at_most,
    derivation,
    equals,
    estimate,
    iff,
    less_than,
    rounds_to,
    tends_to,
)

n, N, k, i, j = (Symbol(name, integer=True, positive=True) for name in "nNkij")
theta, sigma, lam, p = (Symbol(name, positive=True) for name in ("theta", "sigma", "lam", "p"))
mu, c = Symbol("mu", real=True), Symbol("c", real=True)


@derivation("From bias and standard error to total error", ref="Exercise 1")
def exercise_1(d: Derivation) -> None:
    T = Variable("T", AnyLaw(mean=mu + 0.3, var=0.16))
    d.ask("$T$ has bias 0.3 and standard error 0.4. Find its MSE and its root MSE.")
    d.show(MSE(T, mu), equals(Var(T) + Bias(T, mu) ** 2), equals(0.25, "$0.4^2 + 0.3^2$"))
    d.show(sqrt(MSE(T, mu)), equals(0.5))


@derivation("Ten observations against two", ref="Exercise 2")
def exercise_2(d: Derivation) -> None:
    X = Sample("X", AnyLaw(mean=mu, var=sigma**2), 10)
    T = d.let("T", (X[1] + X[2]) / 2)
    d.ask(r"How much is lost by using $T$ in place of $\bar X$?")
    d.show(MSE(X.mean(), mu), equals(Var(X.mean())), equals(sigma**2 / 10))
    d.show(MSE(T, mu), equals(Var(T)), equals(sigma**2 / 2))
    d.show(MSE(T, mu) / MSE(X.mean(), mu), equals(5))


@derivation("Shrinking the mean", ref="Exercise 3")
def exercise_3(d: Derivation) -> None:
    X = Sample("X", AnyLaw(mean=mu, var=sigma**2), n)
    T = d.let("T", c * X.mean())
    d.ask("Which $c$ gives $T$ the least mean squared error? What stops us from using it?")
    d.show(Bias(T, mu), equals((c - 1) * mu))
    d.show(Var(T), equals(c**2 * sigma**2 / n))
    d.show(MSE(T, mu), equals(c**2 * sigma**2 / n + (c - 1) ** 2 * mu**2, "the decomposition"))
    d.show(Derivative(MSE(T, mu), c), equals(2 * c * sigma**2 / n + 2 * mu**2 * (c - 1)))
    d.show(ArgMin(MSE(T, mu), c), equals(mu**2 / (mu**2 + sigma**2 / n)), less_than(1))
    d.say(r"The best $c$ pulls the mean towards zero, but it depends on the unknown $\mu$ and $\sigma$.")


@derivation("Sums of squares by hand", ref="Exercise 4")
def exercise_4(d: Derivation) -> None:
    X = Sample("X", AnyLaw(mean=mu, var=sigma**2), 3)
    data = {X: [4, 7, 10]}
    d.ask(
        "Compute the variance with both divisors. Then split the squared distances from 5 as in the theorem."
    )
    squares = X.sum(lambda x: (x - X.mean()) ** 2)
    d.show(estimate(X.mean(), data), equals(7))
    d.show(estimate(squares, data), equals(18))
    d.show(estimate(X.var(ddof=0), data), equals(6))
    d.show(estimate(X.var(ddof=1), data), equals(9))
    d.say("Computed apart, the two sides of the identity agree.")
    d.show(estimate(X.sum(lambda x: (x - 5) ** 2), data), equals(30, "$1 + 4 + 25$"))
    d.show(estimate(squares + 3 * (X.mean() - 5) ** 2, data), equals(30, "$18 + 12$"))


@derivation("A Poisson mean", ref="Exercise 5")
def exercise_5(d: Derivation) -> None:
    X = Sample("X", Poisson(lam), n)
    d.ask(r"Derive the maximum likelihood estimator of $\lambda$.")
    d.show(
        LogLikelihood(X),
        equals(Sum(X[i] * log(lam) - lam - log(factorial(X[i])), (i, 1, n))),
        equals(n * X.mean() * log(lam) - n * lam, up_to_constant_in=lam),
    )
    d.show(Derivative(LogLikelihood(X), lam), equals(n * X.mean() / lam - n))
    d.show(Derivative(LogLikelihood(X), lam, 2), equals(-n * X.mean() / lam**2), at_most(0))
    d.say(
        "The slope only falls, and it passes zero at the mean. If every count is 0, the peak is at that edge."
    )
    d.show(MLE(lam, X), equals(X.mean()))
    d.ask("Compute it for five counts.")
    d.show(estimate(MLE(lam, X), {X: [2, 0, 3, 1, 4]}), equals(2))


@derivation("Trials up to the first success", ref="Exercise 6")
def exercise_6(d: Derivation) -> None:
    X = Sample("X", Geometric(p, counts="trials"), n)
    d.ask("Estimate $p$ from five runs by the method of moments. Does maximum likelihood agree?")
    d.show(E(X[1]), equals(1 / p))
    d.show(MoM(p, X), equals(1 / X.mean()), equals(MLE(p, X)))
    runs = {X: [3, 1, 4, 2, 5]}
    d.show(estimate(X.mean(), runs), equals(3))
    d.show(estimate(MoM(p, X), runs), equals(Rational(1, 3)))


@derivation("Nine uniform draws", ref="Exercise 7")
def exercise_7(d: Derivation) -> None:
    X = Sample("X", Uniform(0, theta), 9)
    M = d.let("M", X.max())
    d.ask(r"Estimate $\theta$ by maximum likelihood, and without bias. Find the root MSE of each.")
    d.say(r"Below $M$ the likelihood is zero, so only the range $\theta \ge M$ counts.")
    d.derive(MLE(theta, X))
    d.say("Stretching the maximum removes its bias.")
    d.show(E(10 * M / 9), equals(theta))
    d.show(estimate(MLE(theta, X), {X.max(): 8.2}), equals(8.2))
    d.show(estimate(10 * M / 9, {X.max(): 8.2}), rounds_to("9.11"))
    d.say(r"As a share of $\theta$, the unbiased estimator has the smaller error.")
    d.show(sqrt(MSE(M, theta)) / theta, equals(1 / sqrt(55)), rounds_to("0.135"))
    d.show(sqrt(MSE(10 * M / 9, theta)) / theta, equals(1 / sqrt(99)), rounds_to("0.101"))


@derivation("Five serial numbers", ref="Exercise 8")
def exercise_8(d: Derivation) -> None:
    X = Sample("X", DiscreteUniform(1, N), 5, replace=False)
    d.ask("Give an unbiased estimate of the size of the fleet.")
    d.say("Add one typical gap to the largest number seen.")
    M = d.let("M", X.max())
    N_hat = d.let("N_hat", M + M / 5 - 1)
    d.show(E(N_hat), equals(N))
    d.show(estimate(N_hat, {X: [15, 62, 37, 81, 44]}), equals(96.2), rounds_to("96"))


@derivation("Two binomial identities", ref="Exercise 9")
def exercise_9(d: Derivation) -> None:
    d.assume(k <= j)
    d.ask(
        r"Rewrite $j\binom{j-1}{k-1}$ in terms of $\binom{j}{k}$. Test the hockey stick at $N = 4$, $k = 2$."
    )
    d.show(
        j * binomial(j - 1, k - 1),
        equals(j * factorial(j - 1) / (factorial(k - 1) * factorial(j - k))),
        equals(factorial(j) / (factorial(k - 1) * factorial(j - k)), "the $j$ completes its factorial"),
        equals(k * factorial(j) / (factorial(k) * factorial(j - k)), "multiply above and below by $k$"),
        equals(k * binomial(j, k)),
    )
    d.show(Sum(binomial(j, 2), (j, 2, 4)), equals(10, "$1 + 3 + 6$"), equals(binomial(5, 3, evaluate=False)))


@derivation("Two consistent estimators of a rate", ref="Exercise 10")
def exercise_10(d: Derivation) -> None:
    X = Sample("X", Exponential(rate=lam), n)
    T = d.let("T", X.sum())
    d.ask("Are the maximum likelihood estimator and $(n - 1)/T$ consistent?")
    d.show(X.mean(), tends_to(1 / lam, n, "the law of large numbers"))
    d.show(MLE(lam, X), equals(1 / X.mean()), tends_to(lam, n, r"$1/x$ is continuous at $1/\lambda$"))
    d.show(
        (n - 1) / T,
        equals((n - 1) / n * MLE(lam, X)),
        tends_to(lam, n, "the first factor tends to 1"),
    )


@derivation("A thousand pairs", ref="Exercise 11")
def exercise_11(d: Derivation) -> None:
    mu, v = IndexedBase("mu", real=True), Symbol("sigma^2", positive=True)
    X = Sample("X", lambda i, j: Normal(mu[i], var=4), (1000, 2))
    d.ask("Near what value will the maximum likelihood estimate of the variance fall?")
    T = d.let("T", Sum((X[i, 1] - X[i, 2]) ** 2 / 2, (i, 1, 1000)) / 2000)
    d.say("This is the estimator of Example 7.9. It will be close to 2, and nowhere near 4.")
    d.show(E(T), equals(2))
    d.show(sqrt(Var(T)), rounds_to("0.09"))
    X = Sample("X", lambda i, j: Normal(mu[i], var=v), (n, 2))
    d.ask(r"Give an estimator of $\sigma^2$ that is consistent.")
    d.say("Twice the maximum likelihood estimator will do, and it is unbiased too.")
    d.show(2 * MLE(v, X), equals(Sum((X[i, 1] - X[i, 2]) ** 2 / 2, (i, 1, n)) / n), tends_to(v, n))
    d.show(E(2 * MLE(v, X)), equals(v))


@derivation("The best multiple of the sample variance", ref="Exercise 12")
def exercise_12(d: Derivation) -> None:
    X = Sample("X", Normal(mu, sd=sigma), n)
    d.assume(n >= 2)
    S2 = X.var(ddof=1)
    d.ask("Which $c$ gives $cS^2$ the least mean squared error? Express the result as a choice of divisor.")
    d.show(Var(S2), equals(2 * sigma**4 / (n - 1)))
    d.show(
        MSE(c * S2, sigma**2),
        equals(c**2 * Var(S2) + (c - 1) ** 2 * sigma**4, "the decomposition"),
        equals(sigma**4 * (2 * c**2 / (n - 1) + (c - 1) ** 2)),
    )
    d.show(
        Eq(Derivative(MSE(c * S2, sigma**2), c), 0),
        iff(Eq(2 * c / (n - 1) + c, 1), r"divide by $2\sigma^4$"),
        iff(Eq(c, (n - 1) / (n + 1))),
    )
    d.show(ArgMin(MSE(c * S2, sigma**2), c), equals((n - 1) / (n + 1), "the parabola opens upwards"))
    d.show((n - 1) / (n + 1) * S2, equals(Sum((X[i] - X.mean()) ** 2, (i, 1, n)) / (n + 1)))

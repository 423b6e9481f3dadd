"""7.1 Bias, variance and mean squared error"""

from sympy import Derivative, Eq, Integral, Rational, Symbol, log
from thetahat import (
    CDF,
    MSE,
    PDF,
    AnyLaw,
    ArgMin,
    Bias,
    Derivation,
    E,
    Exponential,
    P,
    Sample,
    Uniform,
    Var,
    Variable,
    at_most,
    derivation,
    equals,
    greater_than,
    iff,
    less_than,
    rounds_to,
    tends_to,
)

n = Symbol("n", integer=True, positive=True)
theta, sigma = Symbol("theta", positive=True), Symbol("sigma", positive=True)
mu, c, x = Symbol("mu", real=True), Symbol("c", real=True), Symbol("x", real=True)


@derivation("The mean life of a light bulb, from the median")
def light_bulbs(d: Derivation) -> None:
    life = Symbol("mu", positive=True)
    X = Sample("X", Exponential(mean=life), n)
    d.ask(r"Which multiple of the median lifetime should we report as an estimate of $\mu$?")
    d.say("A sample median settles on the median of the law, the time by which half the bulbs have failed.")
    d.show(P(X[1] <= life * log(2)), equals(Rational(1, 2)))
    d.show(X.median(), tends_to(life * log(2), n))
    d.reject(log(2) * X.median(), tends_to(life, n))
    d.say(r"Multiplying by $\log 2$ aims at less than half of $\mu$. We have to divide by it.")
    d.show(log(2) ** 2, rounds_to("0.480"))
    d.show(X.median() / log(2), tends_to(life, n))


@derivation("The decomposition of the mean squared error", ref="Theorem")
def mse_decomposition(d: Derivation) -> None:
    m, v, theta = Symbol("m", real=True), Symbol("v", nonnegative=True), Symbol("theta", real=True)
    T = Variable("theta_hat", AnyLaw(mean=m, var=v))
    d.ask(r"Split the mean squared error of $\hat\theta$ into a part due to spread and a part due to aim.")
    d.say("The error has a random part, which averages to zero, and a constant part, which is the bias.")
    b = d.let("b", m - theta)
    d.show(Bias(T, theta), equals(b))
    d.show(E(T - m), equals(0))
    d.show(
        MSE(T, theta),
        equals(E((T - theta) ** 2), "by definition"),
        equals(E((T - m) ** 2) + 2 * b * E(T - m) + b**2, r"square $(\hat\theta - m) + b$"),
        equals(Var(T) + b**2, "the middle term is zero"),
        equals(Var(T) + Bias(T, theta) ** 2),
    )


@derivation("The sample mean against a single observation", ref="Example 7.1")
def mean_against_first(d: Derivation) -> None:
    X = Sample("X", AnyLaw(mean=mu, var=sigma**2), n)
    d.ask(r"Compare $\bar X$ with $X_1$.")
    d.derive(MSE(X.mean(), mu))
    d.say("The first observation has no bias either, so its error too is just its variance.")
    d.show(Bias(X[1], mu), equals(0))
    d.show(MSE(X[1], mu), equals(Var(X[1])), equals(sigma**2))
    d.say("Ignoring all but one observation multiplies the error by the size of the sample.")
    d.show(MSE(X[1], mu) / MSE(X.mean(), mu), equals(n))


@derivation("Twice the mean of a uniform sample", ref="Example 7.2 (a)")
def uniform_twice_the_mean(d: Derivation) -> None:
    X = Sample("X", Uniform(0, theta), n)
    T1 = d.let("theta_hat_1", 2 * X.mean())
    d.ask(r"Find the bias and the mean squared error of $\hat\theta_1$.")
    d.show(E(T1), equals(2 * E(X[1])), equals(theta, r"one draw has mean $\theta/2$"))
    d.show(
        MSE(T1, theta),
        equals(Var(T1), "there is no bias"),
        equals(4 * Var(X[1]) / n, "the draws are independent"),
        equals(theta**2 / (3 * n), r"one draw has variance $\theta^2/12$"),
    )


@derivation("The maximum of a uniform sample", ref="Example 7.2 (b)")
def uniform_maximum(d: Derivation) -> None:
    X = Sample("X", Uniform(0, theta), n)
    M = d.let("M", X.max())
    d.ask("Find the density of $M$, and from it the bias and the mean squared error of $M$.")
    d.assume(x > 0, x < theta)
    d.show(
        CDF(M, x),
        equals(P(X[1] <= x) ** n, "every draw must be at most $x$"),
        equals((x / theta) ** n),
    )
    d.show(PDF(M, x), equals(n * x ** (n - 1) / theta**n, "differentiate"))
    d.say("Two integrals against this density give all that we need.")
    d.show(
        E(M), equals(Integral(x * n * x ** (n - 1) / theta**n, (x, 0, theta))), equals(n * theta / (n + 1))
    )
    d.show(
        E(M**2),
        equals(Integral(x**2 * n * x ** (n - 1) / theta**n, (x, 0, theta))),
        equals(n * theta**2 / (n + 2)),
    )
    d.say("No draw can overshoot, so the maximum falls short on average.")
    d.show(M, at_most(theta))
    d.show(Bias(M, theta), equals(E(M) - theta), equals(-theta / (n + 1)))
    d.show(
        Var(M),
        equals(n * theta**2 / (n + 2) - n**2 * theta**2 / (n + 1) ** 2, "from the two moments"),
        equals(n * theta**2 / ((n + 1) ** 2 * (n + 2))),
    )
    d.show(
        MSE(M, theta),
        equals(Var(M) + Bias(M, theta) ** 2, "the decomposition"),
        equals(n * theta**2 / ((n + 1) ** 2 * (n + 2)) + theta**2 / (n + 1) ** 2),
        equals(2 * theta**2 / ((n + 1) * (n + 2))),
    )


@derivation("The maximum, scaled up", ref="Example 7.2 (c)")
def uniform_scaled_maximum(d: Derivation) -> None:
    X = Sample("X", Uniform(0, theta), n)
    M = d.let("M", X.max())
    T3 = d.let("theta_hat_3", (n + 1) / n * M)
    d.ask(r"Find the bias and the mean squared error of $\hat\theta_3$.")
    d.show(E(T3), equals((n + 1) / n * E(M)), equals(theta))
    d.show(
        MSE(T3, theta),
        equals(Var(T3), "there is no bias"),
        equals((n + 1) ** 2 / n**2 * Var(M), "a constant comes out squared"),
        equals(theta**2 / (n * (n + 2))),
    )


@derivation("The three estimators side by side", ref="Example 7.2 (d)")
def uniform_comparison(d: Derivation) -> None:
    X = Sample("X", Uniform(0, theta), n)
    M = d.let("M", X.max())
    twice, scaled = 2 * X.mean(), (n + 1) / n * M
    d.ask(r"Compare $2\bar X$, $M$ and $(n + 1)M/n$, first for ten draws and then for any number.")
    d.table(
        ["estimator", "bias", r"$\operatorname{MSE}/\theta^2$"],
        [[T, Bias(T, theta), MSE(T, theta) / theta**2] for T in (twice, M, scaled)],
        at={n: 10},
        digits=4,
        caption="Bias and mean squared error",
    )
    d.say("With ten draws the biased maximum has less than half the error of the unbiased doubled mean.")
    d.show(MSE(twice, theta) / MSE(M, theta), equals((n + 1) * (n + 2) / (6 * n)))
    d.show((MSE(twice, theta) / MSE(M, theta)).subs(n, 10), equals(Rational(11, 5)), greater_than(2))
    d.say("The lead keeps widening, because the two errors shrink at different rates.")
    d.show(n * MSE(twice, theta), equals(theta**2 / 3))
    d.show(n**2 * MSE(M, theta), tends_to(2 * theta**2, n))
    d.plot(
        {T: MSE(T, theta) for T in (twice, M, scaled)},
        (n, 1, 30),
        at={theta: 1},
        log=True,
        label="mean squared error",
        caption="The error of each estimator as the sample grows",
    )
    d.say("The maximum does not win at every size, though.")
    d.reject(MSE(M, theta), less_than(MSE(twice, theta)))
    d.say("The two tie for one draw and for two. It takes three to separate them.")
    d.show(MSE(M, theta), at_most(MSE(twice, theta)))
    d.assume(n >= 3)
    d.show(MSE(M, theta), less_than(MSE(twice, theta)))


@derivation("The best multiple of the maximum", ref="Example 7.2 (e)")
def uniform_best_multiple(d: Derivation) -> None:
    X = Sample("X", Uniform(0, theta), n)
    M = d.let("M", X.max())
    d.ask("Which constant $c$ gives $cM$ the least mean squared error?")
    d.show(
        MSE(c * M, theta),
        equals(c**2 * E(M**2) - 2 * c * theta * E(M) + theta**2, "expand the square"),
        equals(theta**2 * (n * c**2 / (n + 2) - 2 * n * c / (n + 1) + 1)),
    )
    d.say("This is a parabola in $c$ that opens upwards, so its one flat point is its lowest.")
    d.show(Eq(Derivative(MSE(c * M, theta), c), 0), iff(Eq(c / (n + 2), 1 / (n + 1))))
    d.show(ArgMin(MSE(c * M, theta), c), equals((n + 2) / (n + 1)))
    best = d.let("theta_hat_4", (n + 2) / (n + 1) * M)
    d.say("It keeps a little bias, and for that price it beats the unbiased multiple at every size.")
    d.show(Bias(best, theta), equals(-theta / (n + 1) ** 2))
    d.show(MSE(best, theta), equals(theta**2 / (n + 1) ** 2), less_than(MSE((n + 1) / n * M, theta)))
    d.say(r"When putting in ten draws, take care not to lose the unit $\theta^2$.")
    d.reject(theta**2 / 121, equals(Rational(1, 121)))
    d.show(MSE(best, theta).subs(n, 10), equals(theta**2 / 121))
    d.show(Rational(1, 121), rounds_to("0.0083"))

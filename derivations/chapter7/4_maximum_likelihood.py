"""7.4 Maximum likelihood"""

from sympy import Derivative, Eq, Integral, Rational, Sum, Symbol, binomial, exp, factorial, log, oo, pi, sqrt
from thetahat import (
    MLE,
    PDF,
    UMVUE,
    ArgMax,
    Bias,
    Binomial,
    Derivation,
    DiscreteUniform,
    E,
    Exponential,
    Gamma,
    Likelihood,
    LogLikelihood,
    MoM,
    Normal,
    P,
    Sample,
    Var,
    Variable,
    at_most,
    derivation,
    equals,
    estimate,
    greater_than,
    has_law,
    iff,
    less_than,
    rounds_to,
    tends_to,
)

n, N, k, i, j = (Symbol(name, integer=True, positive=True) for name in "nNkij")
p, lam, t = Symbol("p", positive=True), Symbol("lam", positive=True), Symbol("t", positive=True)
mu, x = Symbol("mu", real=True), Symbol("x", real=True)
v = Symbol("sigma^2", positive=True)  # one symbol, so that we can differentiate by it


@derivation("Flat points and maxima")
def local_maximum(d: Derivation) -> None:
    theta = Symbol("theta", real=True)
    g = d.let("g", -3 * theta**4 + 16 * theta**3 - 18 * theta**2)
    d.ask(r"The slope of $g$ is zero at $\theta = 0$, and it bends downwards there. Is that its maximum?")
    d.show(Derivative(g, theta), equals(-12 * theta * (theta - 1) * (theta - 3)))
    d.show(Derivative(g, theta, 2), equals(96 * theta - 36 * theta**2 - 36))
    d.reject(ArgMax(g, theta), equals(0))
    d.say(
        "Those two tests find a peak, but there may be a higher one elsewhere. Every maximum below is global."
    )
    d.show(ArgMax(g, theta), equals(3))


@derivation("Seven successes in twenty trials", ref="Example 7.5")
def binomial_proportion(d: Derivation) -> None:
    X = Variable("X", Binomial(20, p))
    d.assume(p < 1)
    d.ask(
        "Which $p$ makes seven successes most probable? What is the answer for $X$ successes in $n$ trials?"
    )
    seven = {X: 7}
    d.show(estimate(Likelihood(X), seven), equals(binomial(20, 7, evaluate=False) * p**7 * (1 - p) ** 13))
    d.show(estimate(LogLikelihood(X), seven), equals(7 * log(p) + 13 * log(1 - p), up_to_constant_in=p))
    score = 7 / p - 13 / (1 - p)
    d.show(estimate(Derivative(LogLikelihood(X), p), seven), equals(score))
    d.show(Eq(score, 0), iff(Eq(7 * (1 - p), 13 * p)), iff(Eq(p, Rational(7, 20))))
    d.say("The curve bends downwards over the whole range, so this root is the maximum.")
    d.show(
        estimate(Derivative(LogLikelihood(X), p, 2), seven),
        equals(-7 / p**2 - 13 / (1 - p) ** 2),
        less_than(0),
    )
    d.show(estimate(MLE(p, X), seven), equals(0.35))
    d.plot(
        estimate(Likelihood(X), seven),
        (p, 0, 1),
        mark=estimate(MLE(p, X), seven),
        caption="The probability of seven successes, for each value of $p$.",
    )
    X = Variable("X", Binomial(n, p))
    d.say("In general the estimate is the observed proportion, even when that is 0 or 1.")
    d.show(MLE(p, X, known=[n]), equals(X / n))


@derivation("The mean and variance of a normal law", ref="Example 7.6")
def normal_likelihood(d: Derivation) -> None:
    X = Sample("X", Normal(mu, var=v), n)
    d.assume(n >= 2)
    d.ask(r"Maximise the likelihood over $\mu$ and $\sigma^2$. Is the estimator of the variance unbiased?")
    squares = Sum((X[i] - mu) ** 2, (i, 1, n))
    d.show(PDF(X[1], x), equals(exp(-((x - mu) ** 2) / (2 * v)) / sqrt(2 * pi * v)))
    d.show(LogLikelihood(X), equals(-n / 2 * log(2 * pi) - n / 2 * log(v) - squares / (2 * v)))
    d.say(r"Whatever the variance, the slope in $\mu$ is positive below $\bar X$ and negative above it.")
    d.show(
        Derivative(LogLikelihood(X), mu),
        equals(Sum(X[i] - mu, (i, 1, n)) / v),
        equals(n * (X.mean() - mu) / v),
    )
    d.show(MLE(mu, X), equals(X.mean()))
    d.say(r"With $\mu$ set there, the slope in $\sigma^2$ also changes sign once, from plus to minus.")
    d.show(Derivative(LogLikelihood(X), v), equals(-n / (2 * v) + squares / (2 * v**2)))
    d.show(MLE(v, X), equals(Sum((X[i] - X.mean()) ** 2, (i, 1, n)) / n))
    d.say("The divisor is $n$, so this estimator runs low, by less and less as the sample grows.")
    d.show(E(MLE(v, X)), equals((n - 1) * v / n), tends_to(v, n))
    d.ask("Compute the estimates for six heights, in centimetres.")
    heights = {X: [168, 175, 171, 180, 166, 173]}
    d.show(estimate(MLE(mu, X), heights), rounds_to("172.17"))
    d.show(estimate(MLE(v, X), heights), rounds_to("21.14"))
    d.show(estimate(X.var(ddof=1), heights), equals(estimate(6 * MLE(v, X) / 5, heights)), rounds_to("25.37"))


@derivation("The rate of an exponential law", ref="Example 7.7 (a)")
def exponential_likelihood(d: Derivation) -> None:
    X = Sample("X", Exponential(rate=lam), n)
    d.ask(r"Find the maximum likelihood estimator of $\lambda$.")
    d.derive(MLE(lam, X))
    d.say("Matching the first moment led to the same place.")
    d.show(MLE(lam, X), equals(MoM(lam, X)))
    d.ask("Compute it for eight waits between arrivals, in minutes.")
    waits = {X: [1.2, 0.4, 3.1, 0.8, 2.2, 0.5, 1.6, 0.6]}
    d.show(estimate(X.sum(), waits), equals(10.4))
    d.show(estimate(X.mean(), waits), equals(1.3))
    d.show(estimate(MLE(lam, X), waits), rounds_to("0.769", "arrivals a minute"))


@derivation("The bias of the estimated rate", ref="Example 7.7 (b)")
def exponential_rate_bias(d: Derivation) -> None:
    X = Sample("X", Exponential(rate=lam), n)
    T = d.let("T", X.sum())
    d.ask("Find $E[1/T]$, and use it to remove the bias of the maximum likelihood estimator.")
    d.show(T, has_law(Gamma(shape=n, rate=lam)))
    density = lam**n * t ** (n - 1) * exp(-lam * t) / factorial(n - 1)
    d.show(PDF(T, t), equals(density))
    d.say("With one draw, $1/T$ is so often huge that its mean is infinite.")
    d.show(E(1 / T).subs(n, 1), equals(oo))
    d.say("The repair found below also fails for one draw, where it is simply 0.")
    d.reject(E((n - 1) / T), equals(lam))
    d.assume(n >= 2)
    d.show(
        E(1 / T),
        equals(Integral(density / t, (t, 0, oo))),
        equals(lam / (n - 1) * Integral(density.subs(n, n - 1), (t, 0, oo))),
        equals(lam / (n - 1), "a gamma density integrates to 1"),
    )
    d.show(E(MLE(lam, X)), equals(n * E(1 / T)), equals(n * lam / (n - 1)), greater_than(lam))
    d.say("So the estimator runs high, and counting one wait fewer puts it right.")
    d.show(Bias((n - 1) / T, lam), equals(0))
    d.ask("Compute the unbiased estimate for the same eight waits.")
    d.show(estimate((n - 1) / T, {X: [1.2, 0.4, 3.1, 0.8, 2.2, 0.5, 1.6, 0.6]}), rounds_to("0.673"))


@derivation("Invariance")
def invariance(d: Derivation) -> None:
    sigma = Symbol("sigma", positive=True)
    X, Y = Sample("X", Exponential(rate=lam), n), Sample("Y", Normal(mu, sd=sigma), n)
    d.assume(n >= 2)
    d.ask(
        "By maximum likelihood, estimate the mean of the first law and the standard deviation of the second."
    )
    d.say("Renaming the parameter does not move the peak, so we transform the estimates that we have.")
    d.show(MLE(1 / lam, X), equals(1 / MLE(lam, X)), equals(X.mean()))
    d.show(MLE(sigma, Y), equals(sqrt(MLE(sigma**2, Y))), equals(Y.sd(ddof=0)))


@derivation("Counting tanks: the likelihood")
def tank_likelihood(d: Derivation) -> None:
    X = Sample("X", DiscreteUniform(1, N), k, replace=False)
    d.assume(k <= N)
    M = d.let("M", X.max())
    d.ask("The draws are the serial numbers of $k$ captured tanks. Which fleet size $N$ is most likely?")
    d.say(r"Each of the $\binom{N}{k}$ sets of numbers has the same chance, which falls as $N$ rises.")
    d.show(1 / binomial(N + 1, k), less_than(1 / binomial(N, k)))
    d.say("So the likelihood peaks at the smallest fleet that the data allow. No derivative is zero there.")
    d.show(MLE(N, X), equals(M), at_most(N))
    d.say("This is too low unless the last tank built is among those caught: unlikely, if few are caught.")
    d.show(P(M < N), equals(1 - k / N))


@derivation("Counting tanks: the law of the largest number")
def tank_maximum(d: Derivation) -> None:
    X = Sample("X", DiscreteUniform(1, N), k, replace=False)
    d.assume(k <= j, j <= N)
    M = d.let("M", X.max())
    d.ask(r"Find $P(M \le j)$ and $P(M = j)$.")
    d.show(P(M <= j), equals(binomial(j, k) / binomial(N, k), "all $k$ numbers are at most $j$"))
    d.show(P(Eq(M, j)), equals(binomial(j - 1, k - 1) / binomial(N, k), "one is $j$, the others are lower"))


@derivation("Counting tanks without bias", ref="Theorem")
def tank_unbiased(d: Derivation) -> None:
    X = Sample("X", DiscreteUniform(1, N), k, replace=False)
    d.assume(k <= N)
    M = d.let("M", X.max())
    d.ask("Find the mean of $M$, and build an unbiased estimator of $N$ from it.")
    d.say("Two facts about binomial coefficients will do the sum.")
    d.show(j * binomial(j - 1, k - 1), equals(k * binomial(j, k), "absorption"))
    d.show(Sum(binomial(j, k), (j, k, N)), equals(binomial(N + 1, k + 1), "the hockey stick"))
    d.say("Now the mean.")
    d.show(
        E(M),
        equals(Sum(j * binomial(j - 1, k - 1) / binomial(N, k), (j, k, N)), "the law of $M$"),
        equals(k / binomial(N, k) * Sum(binomial(j, k), (j, k, N)), "absorption"),
        equals(k * binomial(N + 1, k + 1) / binomial(N, k), "the hockey stick"),
        equals(k * (N + 1) / (k + 1), "cancel the factorials"),
    )
    d.say("Solving for $N$ suggests the estimator.")
    N_hat = d.let("N_hat", M + M / k - 1)
    d.show(E(N_hat), equals((k + 1) / k * E(M) - 1), equals(N))
    d.say("It adds one typical gap: on average, as many tanks lie above $M$ as below the first.")
    d.show(E(N - M), equals(E(X.min() - 1)), equals((N - k) / (k + 1)))
    d.say(
        "Its standard error is near $N/k$ when $k$ is large but far below $N$. No unbiased rival does better."
    )
    d.show(Var(N_hat), equals((N - k) * (N + 1) / (k * (k + 2))))
    d.show(UMVUE(N, X), equals(N_hat))


@derivation("Four captured tanks", ref="Example 7.8")
def four_tanks(d: Derivation) -> None:
    X = Sample("X", DiscreteUniform(1, N), 4, replace=False)
    M = d.let("M", X.max())
    N_hat = d.let("N_hat", M + M / 4 - 1)
    d.ask(r"Estimate $N$ in both ways. Then find the mean and variance of $\hat N$ for a fleet of 200.")
    serials = {X: [23, 51, 87, 104]}
    d.show(estimate(MLE(N, X), serials), equals(104))
    d.show(estimate(N_hat, serials), equals(129))
    d.plot(
        estimate(Likelihood(X), serials),
        (N, 80, 220),
        mark=estimate(MLE(N, X), serials),
        caption="A fleet below 104 is impossible, and each larger one is less likely than the last.",
    )
    d.say("For a fleet of 200 the maximum alone is about 39 short, and the correction makes that up.")
    d.show(E(M).subs(N, 200), equals(160.8))
    d.show(E(N_hat).subs(N, 200), equals(200))
    d.show(Var(N_hat).subs(N, 200), equals(1641.5))

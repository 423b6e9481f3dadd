"""The law of one observation"""

from sympy import Integral, Sum, Symbol, exp, factorial, oo
from thetahat import (
    Density,
    Derivation,
    E,
    Exponential,
    Mass,
    P,
    Poisson,
    Var,
    Variable,
    derivation,
    equals,
    greater_than,
    less_than,
    rounds_to,
)

k = Symbol("k", integer=True, nonnegative=True)
theta, lam, s, t = (Symbol(name, positive=True) for name in ("theta", "lam", "s", "t"))
x = Symbol("x", real=True)


@derivation("A density of your own", ref="Exercise S1")
def own_density(d: Derivation) -> None:
    density = x * exp(-x / theta) / theta**2
    X = Variable("X", Density(density, (x, 0, oo)))
    d.ask("Find the mean and the variance of $X$.")
    d.show(E(X), equals(Integral(x * density, (x, 0, oo))), equals(2 * theta, "a gamma integral"))
    d.show(E(X**2), equals(Integral(x**2 * density, (x, 0, oo))), equals(6 * theta**2))
    d.show(Var(X), equals(E(X**2) - E(X) ** 2), equals(2 * theta**2))
    d.ask("How likely is $X$ to exceed its own mean?")
    d.show(P(X > t), equals((1 + t / theta) * exp(-t / theta), "by parts"))
    d.show(P(X > 2 * theta), equals(3 * exp(-2)), rounds_to("0.406"))
    d.ask("Find the moment generating function.")
    d.say("It is finite only while the density falls faster than $e^{tx}$ grows.")
    d.assume(t < 1 / theta)
    d.show(E(exp(t * X)), equals(1 / (1 - theta * t) ** 2))


@derivation("A lifetime without memory", ref="Exercise S2")
def no_memory(d: Derivation) -> None:
    X = Variable("X", Exponential(rate=lam))
    d.ask("A part has lasted until time $s$. How likely is it to last $t$ more, and how long will it live?")
    d.show(
        P(X > s + t, given=X > s),
        equals(P(X > s + t) / P(X > s), "the first event implies the second"),
        equals(exp(-lam * t)),
        equals(P(X > t)),
    )
    d.say("A used part is as good as a new one, so a whole mean life still lies ahead of it.")
    d.show(E(X, given=X > s), equals(s + 1 / lam))
    d.ask("Another part was found dead at time $s$. When did it fail, on average?")
    d.derive(E(X, given=X <= s))
    d.say("So the mean life is cut by an amount that fades as the inspection comes later.")
    d.show(E(X, given=X <= s), equals(1 / lam - s / (exp(lam * s) - 1)), less_than(E(X)))


@derivation("Counts whose zeros go unrecorded", ref="Exercise S3")
def truncated_poisson(d: Derivation) -> None:
    X = Variable("X", Poisson(lam))
    Y = Variable("Y", Mass(lam**k / (factorial(k) * (exp(lam) - 1)), (k, 1, oo)))
    d.ask(r"A count is recorded only if it is positive. Show that the records overstate $\lambda$.")
    d.show(
        E(X, given=X > 0),
        equals(E(X) / P(X > 0), "the zeros add nothing to the mean"),
        equals(lam / (1 - exp(-lam))),
        greater_than(lam),
    )
    d.ask("$Y$ has the law of a record. Find its variance, and compare it with its mean.")
    m = d.let("m", lam / (1 - exp(-lam)))
    d.show(E(Y), equals(m))
    d.show(
        E(Y * (Y - 1)),
        equals(Sum(lam**k / factorial(k - 2), (k, 2, oo)) / (exp(lam) - 1)),
        equals(lam * m, "the exponential series"),
    )
    d.show(Var(Y), equals(E(Y * (Y - 1)) + m - m**2), equals(m * (1 + lam - m)), less_than(m))

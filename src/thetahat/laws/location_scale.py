"""The named continuous laws that have a location: on an interval, or on the whole line."""

from __future__ import annotations

from math import factorial, prod
from typing import Any

from thetahat.algebra.context import Context
from thetahat.algebra.functions import PI, absolute, atan, beta, beta_cdf, cos, erfinv, log, normal_cdf, sin
from thetahat.algebra.logic import choice
from thetahat.algebra.terms import FALSE, HALF, ZERO, Term, add, as_term, exp, mul, sqrt
from thetahat.laws.family import Family, need_moment, shifted_moment


class Uniform(Family):
    def __init__(self, a: Any, b: Any) -> None:
        super().__init__(a=a, b=b)

    def space(self) -> list[Term]:
        return [self["a"] < self["b"]]

    def support(self) -> tuple[Term, Term]:
        return self["a"], self["b"]

    def density(self, x: Term) -> Term:
        return 1 / (self["b"] - self["a"])

    def cdf(self, x: Term) -> Term:
        return (x - self["a"]) / (self["b"] - self["a"])

    def quantile(self, level: Term) -> Term:
        return self["a"] + (self["b"] - self["a"]) * level

    def moment(self, order: int, context: Context) -> Term:
        return add(*(self["a"] ** k * self["b"] ** (order - k) for k in range(order + 1))) / (order + 1)


class WithVariance(Family):
    """A family whose spread is given as var= or as sd=."""

    keyword_only = frozenset({"var", "sd"})

    @property
    def var(self) -> Term:
        return self["var"] if "var" in self.arguments else self["sd"] ** 2

    @property
    def sd(self) -> Term:
        return self["sd"] if "sd" in self.arguments else sqrt(self["var"])

    def space(self) -> list[Term]:
        return [self["var" if "var" in self.arguments else "sd"] > 0]


class Normal(WithVariance):
    def __init__(self, mean: Any, *, var: Any = None, sd: Any = None) -> None:
        super().__init__(mean=mean, var=var, sd=sd)
        self.exactly_one_of("var", "sd")

    def density(self, x: Term) -> Term:
        return exp(-((x - self["mean"]) ** 2) / (2 * self.var)) / (self.sd * sqrt(2 * PI))

    def cdf(self, x: Term) -> Term:
        return normal_cdf((x - self["mean"]) / self.sd)

    def quantile(self, level: Term) -> Term:
        return self["mean"] + self.sd * sqrt(2) * erfinv(2 * level - 1)

    def central_moment(self, order: int, context: Context) -> Term:
        return ZERO if order % 2 else prod(range(1, order, 2)) * self.var ** (order // 2)

    def moment(self, order: int, context: Context) -> Term:
        return shifted_moment(order, self["mean"], lambda k: self.central_moment(k, context))


class LocationScale(Family):
    def __init__(self, location: Any, scale: Any) -> None:
        super().__init__(location=location, scale=scale)

    def space(self) -> list[Term]:
        return [self["scale"] > 0]

    def standardised(self, x: Term) -> Term:
        return (x - self["location"]) / self["scale"]

    def moment(self, order: int, context: Context) -> Term:
        return shifted_moment(order, self["location"], lambda k: self.central_moment(k, context))


class Laplace(LocationScale):
    def density(self, x: Term) -> Term:
        return exp(-absolute(x - self["location"]) / self["scale"]) / (2 * self["scale"])

    def cdf(self, x: Term) -> Term:
        z = self.standardised(x)
        return choice(x < self["location"], exp(z) / 2, 1 - exp(-z) / 2)

    def quantile(self, level: Term) -> Term:
        return self["location"] + self["scale"] * choice(level < HALF, log(2 * level), -log(2 - 2 * level))

    def central_moment(self, order: int, context: Context) -> Term:
        return ZERO if order % 2 else factorial(order) * self["scale"] ** order


class Cauchy(LocationScale):
    def density(self, x: Term) -> Term:
        return 1 / (PI * self["scale"] * (1 + self.standardised(x) ** 2))

    def cdf(self, x: Term) -> Term:
        return HALF + atan(self.standardised(x)) / PI

    def quantile(self, level: Term) -> Term:
        return self["location"] - self["scale"] * cos(PI * level) / sin(PI * level)

    def central_moment(self, order: int, context: Context) -> Term:
        context.need(FALSE, "the Cauchy law has no mean and no higher moment", diverges=True)
        return ZERO


class StudentT(Family):
    def __init__(self, df: Any) -> None:
        super().__init__(df=df)

    def density(self, x: Term) -> Term:
        df = self["df"]
        return (1 + x**2 / df) ** (-(df + 1) / 2) / (sqrt(df) * beta(df / 2, HALF))

    def cdf(self, x: Term) -> Term:
        tail = beta_cdf(self["df"] / 2, HALF, self["df"] / (self["df"] + x**2)) / 2
        return choice(x < 0, tail, 1 - tail)

    def moment(self, order: int, context: Context) -> Term:
        df = self["df"]
        need_moment(df > order, order, self, context)
        return ZERO if order % 2 else mul(*(as_term(k - 1) * df / (df - k) for k in range(2, order + 1, 2)))

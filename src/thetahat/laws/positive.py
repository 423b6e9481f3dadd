"""The named continuous laws on the positive numbers."""

from __future__ import annotations

from typing import Any

from thetahat.algebra.context import Context
from thetahat.algebra.functions import beta, beta_cdf, falling, gamma, gamma_cdf, gamma_ratio, log, rising
from thetahat.algebra.terms import HALF, INFINITY, ONE, ZERO, Term, as_term, exp, sqrt
from thetahat.laws.family import Family, need_moment
from thetahat.laws.location_scale import Normal, WithVariance


class OnHalfLine(Family):
    def support(self) -> tuple[Term, Term]:
        return ZERO, INFINITY


class Gamma(OnHalfLine):
    """Exponential and ChiSquared laws are Gamma laws too: read `shape` and `rate`."""

    keyword_only = frozenset({"shape", "rate", "scale"})

    def __init__(self, *, shape: Any, rate: Any = None, scale: Any = None) -> None:
        super().__init__(shape=shape, rate=rate, scale=scale)
        self.exactly_one_of("rate", "scale")

    @property
    def shape(self) -> Term:
        return self["shape"]

    @property
    def rate(self) -> Term:
        return self["rate"] if "rate" in self.arguments else 1 / self["scale"]

    def density(self, x: Term) -> Term:
        return self.rate**self.shape * x ** (self.shape - 1) * exp(-self.rate * x) / gamma(self.shape)

    def cdf(self, x: Term) -> Term:
        return gamma_cdf(self.shape, self.rate * x)

    def quantile(self, level: Term) -> Term | None:
        return -log(1 - level) / self.rate if self.shape == ONE else None

    def moment(self, order: int, context: Context) -> Term:
        return rising(self.shape, order) / self.rate**order

    def real_moment(self, order: Term, context: Context) -> Term:
        context.need(self.shape + order > 0, "the integral diverges", diverges=True)
        return gamma_ratio(self.shape, order) / self.rate**order


class Exponential(Gamma):
    keyword_only = frozenset({"rate", "mean"})

    def __init__(self, *, rate: Any = None, mean: Any = None) -> None:
        Family.__init__(self, rate=rate, mean=mean)
        self.exactly_one_of("rate", "mean")

    @property
    def shape(self) -> Term:
        return ONE

    @property
    def rate(self) -> Term:
        return self["rate"] if "rate" in self.arguments else 1 / self["mean"]


class ChiSquared(Gamma):
    def __init__(self, df: Any) -> None:
        Family.__init__(self, df=df)

    @property
    def shape(self) -> Term:
        return self["df"] / 2

    @property
    def rate(self) -> Term:
        return HALF


class ShapeScale(OnHalfLine):
    keyword_only = frozenset({"shape", "scale"})

    def __init__(self, *, shape: Any, scale: Any) -> None:
        super().__init__(shape=shape, scale=scale)


class InverseGamma(ShapeScale):
    def density(self, x: Term) -> Term:
        shape, scale = self["shape"], self["scale"]
        return scale**shape * x ** (-shape - 1) * exp(-scale / x) / gamma(shape)

    def cdf(self, x: Term) -> Term:
        return 1 - gamma_cdf(self["shape"], self["scale"] / x)

    def moment(self, order: int, context: Context) -> Term:
        need_moment(self["shape"] > order, order, self, context)
        return self["scale"] ** order / falling(self["shape"] - 1, order)


class Weibull(ShapeScale):
    """A Rayleigh law is a Weibull law too: read `shape` and `scale`."""

    @property
    def shape(self) -> Term:
        return self["shape"]

    @property
    def scale(self) -> Term:
        return self["scale"]

    def density(self, x: Term) -> Term:
        return (
            self.shape
            * x ** (self.shape - 1)
            / self.scale**self.shape
            * exp(-((x / self.scale) ** self.shape))
        )

    def cdf(self, x: Term) -> Term:
        return 1 - exp(-((x / self.scale) ** self.shape))

    def quantile(self, level: Term) -> Term:
        return self.scale * (-log(1 - level)) ** (1 / self.shape)

    def moment(self, order: int, context: Context) -> Term:
        return self.scale**order * gamma(1 + order / self.shape)


class Rayleigh(Weibull):
    keyword_only = frozenset()

    def __init__(self, scale: Any) -> None:
        Family.__init__(self, scale=scale)

    @property
    def shape(self) -> Term:
        return as_term(2)

    @property
    def scale(self) -> Term:
        return sqrt(2) * self["scale"]


class LogNormal(WithVariance, OnHalfLine):
    def __init__(self, mu: Any, *, var: Any = None, sd: Any = None) -> None:
        super().__init__(mu=mu, var=var, sd=sd)
        self.exactly_one_of("var", "sd")

    @property
    def of_log(self) -> Normal:
        return Normal(self["mu"], var=self.arguments.get("var"), sd=self.arguments.get("sd"))

    def density(self, x: Term) -> Term:
        return self.of_log.density(log(x)) / x

    def cdf(self, x: Term) -> Term:
        return self.of_log.cdf(log(x))

    def quantile(self, level: Term) -> Term:
        return exp(self.of_log.quantile(level))

    def moment(self, order: int, context: Context) -> Term:
        return exp(order * self["mu"] + order**2 * self.var / 2)


class Pareto(Family):
    keyword_only = frozenset({"shape", "minimum"})

    def __init__(self, *, shape: Any, minimum: Any) -> None:
        super().__init__(shape=shape, minimum=minimum)

    def support(self) -> tuple[Term, Term]:
        return self["minimum"], INFINITY

    def density(self, x: Term) -> Term:
        return self["shape"] * self["minimum"] ** self["shape"] / x ** (self["shape"] + 1)

    def cdf(self, x: Term) -> Term:
        return 1 - (self["minimum"] / x) ** self["shape"]

    def quantile(self, level: Term) -> Term:
        return self["minimum"] * (1 - level) ** (-1 / self["shape"])

    def moment(self, order: int, context: Context) -> Term:
        need_moment(self["shape"] > order, order, self, context)
        return self["shape"] * self["minimum"] ** order / (self["shape"] - order)


class Beta(Family):
    def __init__(self, a: Any, b: Any) -> None:
        super().__init__(a=a, b=b)

    def support(self) -> tuple[Term, Term]:
        return ZERO, ONE

    def density(self, x: Term) -> Term:
        return x ** (self["a"] - 1) * (1 - x) ** (self["b"] - 1) / beta(self["a"], self["b"])

    def cdf(self, x: Term) -> Term:
        return beta_cdf(self["a"], self["b"], x)

    def quantile(self, level: Term) -> Term | None:
        if self["b"] == ONE:
            return level ** (1 / self["a"])
        if self["a"] == ONE:
            return 1 - (1 - level) ** (1 / self["b"])
        return HALF if level == HALF and self["a"] == self["b"] else None

    def moment(self, order: int, context: Context) -> Term:
        return rising(self["a"], order) / rising(self["a"] + self["b"], order)


class FisherF(OnHalfLine):
    def __init__(self, df1: Any, df2: Any) -> None:
        super().__init__(df1=df1, df2=df2)

    def density(self, x: Term) -> Term:
        a, b = self["df1"] / 2, self["df2"] / 2
        return a**a * b**b * x ** (a - 1) / ((a * x + b) ** (a + b) * beta(a, b))

    def cdf(self, x: Term) -> Term:
        a, b = self["df1"] / 2, self["df2"] / 2
        return beta_cdf(a, b, a * x / (a * x + b))

    def moment(self, order: int, context: Context) -> Term:
        a, b = self["df1"] / 2, self["df2"] / 2
        need_moment(b > order, order, self, context)
        return (b / a) ** order * rising(a, order) / falling(b - 1, order)

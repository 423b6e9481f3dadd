"""The laws whose order statistics have an exact theory, recognised by their densities however written."""

from __future__ import annotations

from dataclasses import dataclass

from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.functions import log
from thetahat.algebra.terms import ONE, ZERO, Term, exp, fresh, is_infinite
from thetahat.laws.family import Family
from thetahat.laws.location_scale import Uniform
from thetahat.laws.positive import Exponential, Pareto


@dataclass(frozen=True)
class Shape:
    """X = origin + scale * V**exponent, or origin - scale * log(V) if there is no exponent.

    V is the uniform variable F(X), or 1 - F(X) if `falling`.
    """

    origin: Term
    scale: Term
    exponent: Term | None
    falling: bool

    @property
    def is_uniform(self) -> bool:
        return self.exponent == ONE and not self.falling

    @property
    def is_exponential(self) -> bool:
        return self.exponent is None and self.falling

    def quantile(self, level: Term) -> Term:
        base = 1 - level if self.falling else level
        return self.origin + self.scale * (-log(base) if self.exponent is None else base**self.exponent)

    def cdf(self, x: Term) -> Term:
        z = (x - self.origin) / self.scale
        base = exp(-z) if self.exponent is None else z ** (1 / self.exponent)
        return 1 - base if self.falling else base


def shape_of(law: Family, context: Context) -> Shape | None:
    if law.discrete:
        return None
    low, high = law.support()
    if isinstance(law, Uniform):
        return Shape(low, high - low, ONE, falling=False)
    if isinstance(law, Exponential):
        return Shape(low, 1 / law.rate, None, falling=True)
    if isinstance(law, Pareto):
        return Shape(ZERO, low, -1 / law["shape"], falling=True)
    if is_infinite(low) and is_infinite(high):
        return None
    x = fresh()
    facts, density = context.facts.over(x, low, high), law.density(x)
    if density is None or density.height or not facts.knows(density > 0):
        return None
    if not facts.knows(smoothness(density := facts.simplify(density), x)):
        return None
    slope = facts.simplify(diff(density, x) / density)
    if is_infinite(low) or is_infinite(high):
        end = high if is_infinite(low) else low
        if not slope.has(x):
            return Shape(end, -1 / slope, None, falling=is_infinite(high))
        line = facts.coefficients(1 / slope, x) if facts.knows(slope**2 > 0) else None
        if line is None or len(line) != 2 or not facts.knows(line[1] < 0):
            return None
        origin, degree = facts.simplify(-line[0] / line[1]), 1 / line[1]
        return Shape(origin, end - origin, facts.simplify(1 / (degree + 1)), falling=is_infinite(high))
    for origin, other in ((low, high), (high, low)):
        degree = facts.simplify(slope * (x - origin))
        if not degree.has(x):
            return Shape(origin, other - origin, facts.simplify(1 / (degree + 1)), falling=origin is high)
    return None

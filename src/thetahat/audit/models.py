"""A sample at a point: its size, the laws of its draws, its likelihood, and simulated data."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from thetahat.audit.arithmetic import log_gamma
from thetahat.audit.families import FAMILIES, Family
from thetahat.audit.marginals import Marginal, family_of, kind_of, marginal_of
from thetahat.audit.run import Unreliable, Value
from thetahat.audit.scope import Data, Scope, lifted, refuse_larger
from thetahat.audit.witnesses import witness
from thetahat.syntax.samples import Sample


@dataclass
class Model:
    sample: Sample
    scope: Scope

    @cached_property
    def shape(self) -> tuple[int, ...]:
        shape = tuple(map(self.scope.integer, self.sample.shape))
        if min(shape, default=1) < 1:
            raise Unreliable(f"{self.sample} has no draws")
        return shape

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def at(self, place: int) -> Scope:
        """The scope of the law of the draw at a flat position."""
        if not self.sample.indices:
            return self.scope
        position = np.add(np.unravel_index(place, self.shape), 1.0)
        return self.scope.bind(dict(zip(self.sample.indices, position, strict=True)))

    def marginal(self, place: int = 0) -> Marginal:
        return marginal_of(self.sample.law, self.at(place))

    def over_draws(self, shape: tuple[int, ...]) -> Scope:
        """The law's scope with one more axis, along which the draws lie."""
        if not self.sample.indices:
            return self.scope.bind({}, axes=1)
        refuse_larger(*shape)
        positions = (lifted(each.ravel() + 1.0, self.scope.rank) for each in np.indices(shape))
        return self.scope.bind(dict(zip(self.sample.indices, positions, strict=True)), axes=1)

    def refuse_if_not_allowed(self) -> None:
        law = self.sample.law
        if kind_of(law) in FAMILIES:
            family = family_of(law, self.over_draws(self.shape))
            if not np.all(
                family.allowed & (self.sample.replace or self.size <= family.high - family.low + 1)
            ):
                raise Unreliable(f"the point is outside the parameter space of {self.sample}")
        elif not self.sample.indices:
            self.marginal()
        else:
            for place in range(self.size) if self.size <= 64 else (0, self.size - 1):
                self.marginal(place)

    def log_likelihoods(self, data: Data) -> Value:
        """One term for each draw, along a new axis. -inf outside the support or the parameter space."""
        draws = data.along(self.scope.rank)
        family = family_of(self.sample.law, self.over_draws(data.shape))
        terms = family.log_density(draws)
        self.scope.run.budget.spend(20_000 + 8 * terms.size)
        inside = family.allowed & (draws >= family.low) & (draws <= family.high)
        if not self.sample.replace:
            count = family.high - family.low + 1
            terms = 0 * draws + (log_gamma(count - data.size + 1) - log_gamma(count + 1)) / data.size
        return np.where(inside & ~np.isnan(terms), terms, -np.inf)

    def simulated(self, rows: int, random: np.random.Generator) -> Data:
        """`rows` data sets, side by side. The scope holds single numbers."""
        self.refuse_if_not_allowed()
        law, extent = self.sample.law, (self.size, rows)
        refuse_larger(*extent)
        self.scope.run.budget.spend(10 * self.size * rows)
        scope = Model(self.sample, self.scope.bind({}, axes=1 - self.scope.rank)).over_draws(self.shape)
        if not self.sample.replace:
            values: Value = _distinct(family_of(law, scope), extent, random)
        elif kind_of(law) in FAMILIES:
            values = family_of(law, scope).draw(random, extent)  # type: ignore[misc]
        elif not self.sample.indices:
            values = self.marginal().quantile(random.logistic(size=extent))
        elif kind_of(law) == "AnyLaw" and set(law.arguments) == {"mean", "var"}:
            atoms, weights = witness({"mean": 0.0, "var": 1.0}, [scope.run.point])[0]
            standard = random.choice(atoms, extent, p=weights)
            values = scope(law.arguments["mean"]) + np.sqrt(scope(law.arguments["var"])) * standard
        else:
            values = [self.marginal(place).quantile(random.logistic(size=rows)) for place in range(self.size)]
        return Data(self.shape, np.asarray(values, float))


def _distinct(family: Family, extent: tuple[int, int], random: np.random.Generator) -> np.ndarray:
    count, (size, rows) = round(family.high - family.low + 1), extent
    if count * rows < 1_000_000:
        return family.low + random.random((count, rows)).argsort(axis=0)[:size]
    return family.low + np.array([random.choice(count, size, replace=False) for _ in range(rows)]).T

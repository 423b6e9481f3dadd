"""For each `AnyLaw` sample, a law on a few points that really has the named moments."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product
from typing import Any

from flint import fmpq

from thetahat.algebra.enclosures import evaluate
from thetahat.algebra.failures import Stuck
from thetahat.algebra.terms import Array, Term
from thetahat.laws.any_law import AnyLaw
from thetahat.laws.model import Model
from thetahat.search.moments import Table, central_moment, with_central_moments, with_mean_and_variance

MOST_ORDER = 40


class RealLaws:
    """May change the values in `point` of symbols that stand for higher moments, to fit the law it picks."""

    def __init__(self, models: Mapping[Array, Model], point: dict[Any, Any], variety: int) -> None:
        self.models = [model for model in models.values() if isinstance(model.law, AnyLaw)]
        self.point, self.variety = point, variety
        self.tables: dict[tuple[Term, tuple[int, ...]], Table] = {}
        self.shown: dict[Array, Table] = {}
        self._settled: set[Any] = set()

    def found(self) -> bool:
        for model in self.models:
            self._settled |= {leaf for size in model.shape for leaf in size.leaves}
            for position in self._positions(model):
                self.shown.setdefault(model.array, self.table(model, position))
        return all(
            self._fits(model, position) for model in self.models for position in self._positions(model)
        )

    def _positions(self, model: Model) -> list[tuple[int, ...]]:
        sizes = [int(evaluate(size, self.point).floor()) for size in model.shape[: len(model.indices)]]
        if sum(sizes) > 2000:
            raise Stuck("too many laws to exhibit")
        return list(product(*(range(1, size + 1) for size in sizes)))

    def _value(self, term: Term, model: Model, position: tuple[int, ...], **changed: Any) -> fmpq:
        here = (
            self.point
            | dict(zip(model.indices, map(fmpq, position), strict=False))
            | changed.get("values", {})
        )
        value = evaluate(term, here)
        if type(value) is not fmpq:
            raise Stuck("a moment is not rational here")
        return value

    def table(self, model: Model, position: tuple[int, ...]) -> Table:
        position = position[: len(model.indices)]
        key = model.law["identity"], position
        if key not in self.tables:
            self.tables[key] = self._choose(model, position)
        return self.tables[key]

    def _choose(self, model: Model, position: tuple[int, ...]) -> Table:
        law = model.law
        assert isinstance(law, AnyLaw)
        mean, variance = (
            self._value(term, model, position)
            if term.leaves <= self.point.keys() | set(model.indices)
            else fmpq(default)
            for term, default in ((law.mean, 0), (law.central(2), 1))
        )
        if variance < 0:
            raise Stuck("a negative variance")
        self._settled |= law.mean.leaves | law.central(2).leaves
        table: Table | None = with_mean_and_variance(
            mean, variance, self.variety + 3 * (law.highest_named > 2)
        )
        named = [order for order in range(3, law.highest_named + 1) if law.is_named(order)]
        assert table is not None
        # Each order is adjusted, even after one has failed.
        adjusted = [self._adjust(law.central(k), central_moment(table, k), model, position) for k in named]
        if not all(adjusted):
            moments = {order: self._value(law.central(order), model, position) for order in named}
            table = with_central_moments(mean, {2: variance, **moments})
            if table is None:
                raise Stuck("no law was found with these moments")
        for order in range(1, MOST_ORDER):
            if law.unknown(order).array in self.point:
                self.point[law.unknown(order).array][position] = central_moment(table, order)
        return table

    def _adjust(self, moment: Term, target: fmpq, model: Model, position: tuple[int, ...]) -> bool:
        """Make the moment equal to the target, by a symbol that nothing earlier has used."""
        free = [name for name in moment.symbols if name not in self._settled and name not in model.indices]
        self._settled |= moment.leaves
        if free:
            one, two = (self._value(moment, model, position, values={free[0]: fmpq(at)}) for at in (1, 2))
            if one != two:
                self.point[free[0]] = 1 + (target - one) / (two - one)
        return self._value(moment, model, position) == target

    def _fits(self, model: Model, position: tuple[int, ...]) -> bool:
        law, table = model.law, self.table(model, position)
        assert isinstance(law, AnyLaw)
        named = [order for order in range(1, law.highest_named + 1) if law.is_named(order)]
        # With more points than this, the moments are interior, so other laws share them and have any tail.
        flexible = 2 * len(table) > law.highest_named or self.point[law.finite_moments] > MOST_ORDER
        return (
            (flexible or self._lets_all_be_finite(law))
            and sum(table.values()) == 1
            and all(chance > 0 for chance in table.values())
            and all(
                self._value(law.central(order) if order > 1 else law.mean, model, position)
                == central_moment(table, order)
                for order in named
            )
        )

    def _lets_all_be_finite(self, law: AnyLaw) -> bool:
        self.point[law.finite_moments] = fmpq(MOST_ORDER + 1)
        return True

"""An experiment of fixed size, with a symbol for each draw and for each entry of an array."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, product
from math import prod
from typing import Any

from flint import fmpq

from thetahat.algebra.context import Context
from thetahat.algebra.enclosures import evaluate, holds
from thetahat.algebra.failures import Stuck, TooLarge
from thetahat.algebra.logic import all_of, conjuncts
from thetahat.algebra.optimisation.profiling import interior
from thetahat.algebra.terms import (
    Array,
    Binder,
    Entry,
    Ranked,
    Sym,
    Term,
    add,
    fresh,
    is_infinite,
    mul,
    small_integer,
)
from thetahat.laws.family import Family
from thetahat.laws.model import Model
from thetahat.laws.written import Finite, Mass
from thetahat.search.values import Chooser, rank_vectors
from thetahat.theory.inference.likelihood import LogLikelihood
from thetahat.theory.inference.parameters import bounds_on
from thetahat.theory.optimality.factorisation import Copy
from thetahat.theory.optimality.spellings import MOST_UNROLLED, draw_in, written_out

MOST_MOVED = 6  # draws that run over a grid
MOST_DATA_SETS = 250
Values = dict[Any, Any]


def is_true(condition: Term, point: Values) -> bool:
    """Rigorously. False means only that it was not shown."""
    try:
        return holds(condition, point)
    except TooLarge:
        raise
    except Stuck:
        return False


class Flat:
    """In a long sample, one symbol stands for all draws but the first few. `repeats` says for how many."""

    def __init__(
        self, given: list[Term], parts: Sequence[LogLikelihood], copy: Copy, context: Context
    ) -> None:
        self.facts = context.facts
        self.names: dict[Term, Term] = {}
        self.draws: dict[Array, list[Sym]] = {}
        self.repeats: dict[Sym, int] = {}
        self.long: list[Model] = []
        self.distinct = [part.model.array for part in parts if not part.model.replace]
        laws = {x: law for part in parts for x, law in self._add(part.model)}
        self.laws = {x: law.map(self._flat) for x, law in laws.items()}
        self.continuous = [x for x, law in laws.items() if not law.discrete]
        self.given = [self._flat(each) for each in given if each.random]
        self.level = self._flat(add(*(part.total for part in parts)))
        self.support = all_of(*(self._flat(each) for part in parts for each in part.support))
        space = [self._flat(each) for each in copy.experiment.space]
        if any(isinstance(law, Finite | Mass) for law in laws.values()):
            space = list(interior(space))
        outer = [self._flat(each) for each in self.facts.conditions if not (each.random or each.height > 1)]
        self.unknowns = list(copy.experiment.symbols)
        for entry, x in self.names.items():
            if isinstance(entry, Entry) and isinstance(x, Sym) and not entry.random:
                bounds = [each.subs(self.names) for each in bounds_on(entry, context)]
                (space if copy.is_unknown(entry) else outer).extend(bounds)
                self.unknowns += [x] * copy.is_unknown(entry)
        self.space, self.outer = all_of(*space), all_of(*outer)
        self.terms = [*self.given, self.level, self.support, self.space]
        if any(part.height or (type(part) is Entry) for each in self.terms for part in each.walk()):
            raise Stuck("the sample is too long to write out")
        used = {x for each in self.terms for x in each.symbols} - {*laws, *self.unknowns}
        self.known = sorted(used, key=lambda x: x.name)
        self.ranks = list(
            dict.fromkeys(p for each in self.terms for p in each.walk() if isinstance(p, Ranked))
        )

    def _add(self, model: Model) -> Iterator[tuple[Sym, Family]]:
        shape = [small_integer(size, 10**18) or 0 for size in model.shape]
        extra = prod(shape) - MOST_MOVED - 1 if prod(shape) > MOST_UNROLLED else 0
        if extra and not (model.is_iid and len(shape) == 1):
            raise Stuck("the sample is too long to write out")
        own = self.draws[model.array] = []
        for position in product(*(range(1, size - extra + 1) for size in shape)):
            entry = model.array[position]
            own.append(fresh(integer=entry.integer))
            if extra and position == (MOST_MOVED + 1,):
                self.repeats[own[-1]] = extra + 1
                self.long.append(model)
            else:
                self.names[entry] = own[-1]
            yield own[-1], model.law_of(entry)

    def _flat(self, term: Term) -> Term:
        term = written_out(self._shortened(self.facts.substituted(term)))
        for part in term.walk():
            if type(part) is Entry and not part.random and not any(each.leaves for each in part.indices):
                self.names.setdefault(part, fresh(integer=part.integer))
        return term.subs(self.names)

    def _shortened(self, term: Term) -> Term:
        if not (term.height and self.long):
            return term
        found = draw_in(term, self.long) if isinstance(term, Binder) else None
        if found is None:
            return term.map(self._shortened)
        assert isinstance(term, Binder)
        model, draw, body = found
        pairs = [
            (self._shortened(body.subs({draw: x})), self.repeats.get(x, 1)) for x in self.draws[model.array]
        ]
        if term.kind == "all":
            return all_of(*(each for each, _ in pairs))
        return add(*(a * b for a, b in pairs)) if term.kind == "sum" else mul(*(a**b for a, b in pairs))

    def order(self, data: Values) -> dict[Term, Term]:
        """Which draw each order statistic is at these data."""
        found: dict[Term, Term] = {}
        for ranked in self.ranks:
            left = small_integer(ranked.rank, 10**18) or 0
            for x in sorted(self.draws[ranked.array], key=data.__getitem__):
                left -= self.repeats.get(x, 1)
                if left <= 0:
                    found[ranked] = x
                    break
        return found

    def is_tied(self, x: Any, array: Array, data: Values) -> bool:
        return x in self.repeats or any(data[other] == data[x] for other in self.draws[array] if other != x)

    def parameter_points(self) -> Iterator[tuple[Values, Values]]:
        """Pairs that differ in one unknown. The known symbols get scattered values, against coincidences."""
        chooser = Chooser([*self.known, *self.unknowns], [*conjuncts(self.outer), *conjuncts(self.space)])
        # An integer end of the support must leave the data some room.
        start = [4 * x.integer for x in self.unknowns]
        for shift in (1, 2):
            for offsets in rank_vectors(len(self.unknowns), 2 if shift == 1 else 0, 1):
                ranks = map(sum, zip(start, offsets, strict=True))
                first = chooser.point((*((k * k * shift + k) % 5 for k in range(len(self.known))), *ranks))
                for x, way in product(self.unknowns if first else (), (1, -1)):
                    assert first is not None
                    steps = (fmpq(1),) if x.integer else (fmpq(1, 2), fmpq(1, 8), fmpq(1, 64))
                    moved = ({**first, x: first[x] + way * step} for step in steps)
                    second = next((each for each in moved if is_true(self.space, each)), None)
                    if second is not None and (way > 0 or x.integer or self.support.has(x)):
                        yield first, second

    def data_sets(self, point: Values) -> Iterator[Values]:
        """A few draws run over a grid, and the rest stay at values of their own."""
        grids = {x: _grid(law, point) for x, law in self.laws.items()}
        names = [x for x in grids if x not in self.repeats]
        moving = list(dict.fromkeys([*names[: MOST_MOVED // 2], *names[-(MOST_MOVED // 2) :]]))
        rest = {}
        for k, x in enumerate(x for x in grids if x not in moving):
            grid = grids[x]
            rest[x] = grid[2] + (grid[3] - grid[2]) / (k + 3) if x in self.continuous else grid[k % len(grid)]
        scattered = (tuple((k * step + 1) % 7 for k in range(len(moving))) for step in (1, 2, 3))
        for ranks in (*scattered, *islice(_small_first(len(moving)), MOST_DATA_SETS)):
            if all(rank < len(grids[x]) for x, rank in zip(moving, ranks, strict=True)):
                data = {**rest, **{x: grids[x][rank] for x, rank in zip(moving, ranks, strict=True)}}
                if not any(self.is_tied(x, each, data) for each in self.distinct for x in self.draws[each]):
                    yield data


def _small_first(length: int) -> Iterator[tuple[int, ...]]:
    for top in range(7):
        yield from (each for each in product(range(top + 1), repeat=length) if top in each)


def _grid(law: Family, point: Values) -> list[fmpq]:
    """Seven values or fewer. They are evenly spaced, so that sums and products of them coincide."""
    if isinstance(law, Finite):
        return list(
            dict.fromkeys(_exact(value, point) for value, chance in law.table if is_true(chance > 0, point))
        )
    low, high = (None if is_infinite(end) else _exact(end, point) for end in law.support())
    if low is None:
        return [
            fmpq(k) if high is None else high - abs(k) * 2 + (k < 0) - 1 for k in (1, -1, 2, 0, -2, 3, -3)
        ]
    if law.discrete:
        return [low + k for k in range(7) if high is None or low + k <= high]
    if high is None:
        return [low + (fmpq(k, 3) if low else k) for k in (1, 2, 3, 4, 6, 5, 9)]
    return [low + (high - low) * fmpq(k, 9) for k in (1, 2, 8, 4, 6, 3, 5)]


def _exact(term: Term, point: Values) -> fmpq:
    value = evaluate(term, point)
    if type(value) is not fmpq:
        raise Stuck("an end of the support is irrational")
    return value

"""Evidence that a statistic is not sufficient, for samples of small fixed sizes.

Numbers only find a witness. What it needs of the known symbols is then taken as a case, exactly.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product
from typing import Any

from flint import arb, fmpq

from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.enclosures import evaluate, holds
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Stuck, TooLarge
from thetahat.algebra.logic import all_of, conjuncts, ne, negate
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    TRUE,
    Binder,
    Entry,
    Num,
    Ranked,
    Sign,
    Sym,
    Term,
    add,
    fresh,
    is_infinite,
    mul,
    small_integer,
)
from thetahat.laws.family import Family
from thetahat.laws.written import Finite
from thetahat.search.values import Chooser, rank_vectors
from thetahat.theory.inference.likelihood import LogLikelihood
from thetahat.theory.inference.parameters import bounds_on
from thetahat.theory.optimality.factorisation import Copy
from thetahat.theory.optimality.linear import determinant
from thetahat.theory.reader import Reader

TWO_SAMPLES = theorem(
    "not_sufficient_of_two_samples",
    "two data sets agree in the statistic, and differ in a likelihood ratio",
    """If T is sufficient, the ratio of the likelihoods at two parameter points is almost surely a function of
    T. So it is not, if two possible data sets have one value of T and different ratios. Draws with a density
    must be inside the support, with the ratio continuous and T smooth and of full rank at both data sets.""",
)
JACOBIAN = theorem(
    "not_sufficient_of_rank",
    "the likelihood ratio changes along a level set of the statistic",
    """T is not sufficient if, at a point inside the supports of two parameter points, T and the ratio of their
    likelihoods are smooth functions of the draws with a density, and have independent gradients.""",
)
MOST_DRAWS = 60
MOST_MOVED = 6  # draws that a witness varies
MOST_DATA_SETS = 250
Values = dict[Any, Any]


def witness_against(
    given: list[Term], parts: Sequence[LogLikelihood], copy: Copy, read: Reader, context: Context
) -> str | None:
    """A sentence that shows it, if the statistic is sufficient at no point of the case."""
    sizes = [small_integer(part.model.size, MOST_DRAWS) for part in parts]
    if None in sizes or not parts:
        return None
    search = _Search(given, parts, copy, read, context)
    for first, second in islice(search.parameter_points(), 14):
        try:
            found = search.at(first, second)
        except TooLarge:
            raise
        except Stuck:
            continue
        if found is not None:
            return found
    return None


def _unrolled(term: Term) -> Term:
    if not term.height:
        return term
    if isinstance(term, Binder) and term.kind != "integral":
        low, high = (small_integer(end, 10**3) for end in (term.low, term.high))
        if low is not None and high is not None:
            join = {"sum": add, "product": mul, "all": all_of}[term.kind]
            return join(*(_unrolled(term.at(k)) for k in range(low, high + 1)))
        return term
    return term.map(_unrolled)


class _Search:
    """A symbol stands for each draw, and for each entry of an array."""

    def __init__(
        self, given: list[Term], parts: Sequence[LogLikelihood], copy: Copy, read: Reader, context: Context
    ) -> None:
        self.context, self.read = context, read
        self.names: dict[Term, Term] = {}
        self.draws: dict[Sym, Entry] = {}
        self.laws: dict[Sym, Family] = {}
        self.distinct = {part.model.array for part in parts if not part.model.replace}
        for model in (part.model for part in parts):
            for position in product(*(range(1, (small_integer(size) or 0) + 1) for size in model.shape)):
                entry = model.array[position]
                x = self.names[entry] = fresh(integer=entry.integer)
                self.draws[x], self.laws[x] = entry, model.law_of(entry)
        self.laws = {x: law.map(self._flat) for x, law in self.laws.items()}
        self.given = [self._flat(each) for each in given if each.random]
        self.level = self._flat(add(*(part.total for part in parts)))
        self.support = [self._flat(each) for part in parts for each in part.support]
        self.space = [part for each in copy.experiment.space for part in conjuncts(self._flat(each))]
        facts = context.facts
        outer = [self._flat(facts.substituted(each)) for each in facts.conditions if not each.random]
        entries = {
            entry: x for entry, x in self.names.items() if isinstance(entry, Entry) and not entry.random
        }
        self.unknowns = [*copy.experiment.symbols, *(x for e, x in entries.items() if copy.is_unknown(e))]
        for entry in entries:
            bounds = [each.subs(self.names) for each in bounds_on(entry, context)]
            (self.space if copy.is_unknown(entry) else outer).extend(bounds)
        terms = [*self.given, self.level, *self.support, *self.space]
        used = {x for each in terms for x in each.symbols} - {*self.draws, *self.unknowns}
        self.known = sorted(used, key=lambda x: x.name)
        self.outer = [part for each in outer for part in conjuncts(each)]
        self.continuous = [x for x, law in self.laws.items() if not law.discrete]

    def _flat(self, term: Term) -> Term:
        term = _unrolled(self.context.facts.substituted(term))
        for part in term.walk():
            if type(part) is Entry and not part.random and not any(each.leaves for each in part.indices):
                self.names.setdefault(part, fresh(integer=part.integer))
        return term.subs(self.names)

    def parameter_points(self) -> Iterator[tuple[Values, Values]]:
        """Pairs that agree in the known symbols. These get scattered values, so that no coincidence hides a witness."""
        count = len(self.known)
        for shift in (1, 2):
            for ranks in rank_vectors(len(self.unknowns), 3 if shift == 1 else 0, 2):
                chooser = Chooser([*self.known, *self.unknowns], [*self.outer, *self.space])  # type: ignore[list-item]
                start = (*((k * k * shift + k) % 5 if k else 0 for k in range(count)), *ranks)
                first = chooser.point(start)
                for x in self.unknowns if first else ():
                    assert first is not None
                    steps = (
                        (1, -1)
                        if x.integer
                        else (fmpq(1, 2), fmpq(1, 8), fmpq(-1, 8), fmpq(1, 64), fmpq(-1, 64))
                    )
                    moved = ({**first, x: first[x] + step} for step in steps)
                    for way in (1, -1):
                        second = next(
                            (
                                each
                                for each in moved
                                if _holds(all_of(*self.space), each) and way * (each[x] - first[x]) > 0
                            ),
                            None,
                        )
                        if second is not None and (way > 0 or any(each.has(x) for each in self.support)):
                            yield first, second

    def at(self, first: Values, second: Values) -> str | None:
        one, other = ({x: Num(point[x]) for x in self.unknowns} for point in (first, second))
        known = {x: first[x] for x in self.known}
        ratio = self.level.subs(other) - self.level.subs(one)
        supports = [all_of(*self.support).subs(point) for point in (one, other)]
        base = [all_of(*self.space).subs(point) for point in (one, other)]
        where = " against ".join(self._named(point) for point in (other, one))
        seen: dict[Any, list[tuple[Values, Any]]] = {}
        tried = 0
        for data in self._data_sets(first):
            point, order = {**known, **data}, self._order(data)
            inside = [_interior(each.subs(order), self.continuous) for each in supports]
            if not _holds(inside[0], point):
                continue
            try:
                key = tuple(_rounded(evaluate(each.subs(order), point)) for each in self.given)
                within = _holds(inside[1], point)
                value = _rounded(evaluate(ratio.subs(order), point)) if within else None
            except Stuck:
                continue
            for old, old_value in seen.setdefault(key, [])[:3]:
                if old_value != value and self._confirm(
                    self._pair(old, data, ratio, supports, known), base, known
                ):
                    self.context.cite(TWO_SAMPLES)
                    sets = " and ".join(self._data(each) for each in (old, data))
                    return f"the data {sets} give it one value, but different likelihood ratios for {where}"
            seen[key].append((data, value))
            if (
                within
                and tried < 4
                and len(set(data.values())) >= min(len(data), MOST_MOVED)
                and self.continuous
            ):
                tried += 1
                smooth = self._independent([*self.given, ratio], data, known, drop=len(self.given))
                possible = [each.subs(_numbers(data)) for each in inside]
                if smooth is not None and self._confirm([*possible, *smooth], base, known):
                    self.context.cite(JACOBIAN)
                    return (
                        f"near the data {self._data(data)}, the likelihood ratio for {where} changes "
                        "while the statistic stays the same"
                    )
        return None

    def _data_sets(self, point: Values) -> Iterator[Values]:
        """A few draws run over a grid, and the rest stay at values of their own."""
        grids = {x: _grid(law, point) for x, law in self.laws.items()}
        names = list(grids)
        moving = list(dict.fromkeys([*names[: MOST_MOVED // 2], *names[-(MOST_MOVED // 2) :]]))
        rest = {}
        for k, x in enumerate(x for x in names if x not in moving):
            grid = grids[x]
            rest[x] = grid[2] + (grid[3] - grid[2]) / (k + 3) if x in self.continuous else grid[k % len(grid)]
        scattered = (tuple((k * step + 1) % 7 for k in range(len(moving))) for step in (1, 2, 3))
        for ranks in (*scattered, *islice(_small_first(len(moving)), MOST_DATA_SETS)):
            if all(rank < len(grids[x]) for x, rank in zip(moving, ranks, strict=True)):
                data = {**rest, **{x: grids[x][rank] for x, rank in zip(moving, ranks, strict=True)}}
                if not any(self._has_ties(array, data) for array in self.distinct):
                    yield data

    def _of(self, array: Any) -> list[Sym]:
        return [x for x, entry in self.draws.items() if entry.array == array]

    def _has_ties(self, array: Any, data: Values) -> bool:
        return len({data[x] for x in self._of(array)}) < len(self._of(array))

    def _order(self, data: Values) -> dict[Term, Term]:
        """Which draw each order statistic is at these data."""
        found: dict[Term, Term] = {}
        for array in dict.fromkeys(entry.array for entry in self.draws.values()):
            ordered = sorted(self._of(array), key=data.__getitem__)
            found |= {array.ranked(k): x for k, x in enumerate(ordered, 1)}
        return found

    def _pair(
        self, old: Values, new: Values, ratio: Term, supports: list[Term], known: Values
    ) -> list[Term] | None:
        """What makes the two data sets a witness."""
        found, values, ratios, dropped = [], [], [], []
        for data in (old, new):
            order, numbers = self._order(data), _numbers(data)
            first, second = (each.subs(order) for each in supports)
            within = _holds(second, {**known, **data})
            sides = [first, second if within else negate(second)]
            found += [_interior(each, self.continuous).subs(numbers) for each in sides]
            values.append([each.subs(order).subs(numbers) for each in self.given])
            ratios += [ratio.subs(order).subs(numbers)] if within else []
            if self.continuous:
                smooth = self._independent(self.given, data, known, drop=len(self.given), kept=dropped)
                if smooth is None:
                    return None
                found += smooth
                found += (
                    [smoothness(ratio.subs(order), x).subs(numbers) for x in self.continuous]
                    if within
                    else []
                )
        if not ratios or (dropped and dropped[0] != dropped[1]):
            return None
        if not all(self.context.facts.is_zero(a - b) for a, b in zip(*values, strict=True)):
            return None
        return [*found, ne(*ratios)] if len(ratios) == 2 else found

    def _independent(
        self, functions: list[Term], data: Values, known: Values, drop: int, kept: list[Any] | None = None
    ) -> list[Term] | None:
        """What makes the functions smooth with independent gradients at the data, but for those among the first
        `drop` that are constant there, or are affine in the others."""
        order, numbers, point = self._order(data), _numbers(data), {**known, **data}
        ranked = {part.array for each in functions for part in each.walk() if isinstance(part, Ranked)}
        if any(self._has_ties(array, data) and self._of(array)[0] in self.continuous for array in ranked):
            return None
        functions = [each.subs(order) for each in functions]
        found = [smoothness(each, x).subs(numbers) for each in functions for x in self.continuous]
        if not _holds(all_of(*found), known):
            return None
        rows, places = [], []
        for place, function in enumerate(functions):
            if place >= drop or not self._is_redundant(function, [functions[k] for k in places]):
                places.append(place)
                rows.append([diff(function, x).subs(numbers) for x in self.continuous])
        if kept is not None:
            # Two data sets must share the relation, so it must not turn on their order.
            kept.append(
                (places, [order[each] for each in order] if len(places) < len(functions) and ranked else None)
            )
        for columns in islice(combinations(range(len(self.continuous)), len(rows)), 20):
            if len(rows) > MOST_MOVED:
                break
            minor = ne(determinant([[row[k] for k in columns] for row in rows]), 0)
            if _holds(minor, point):
                return [*found, minor]
        return None

    def _is_redundant(self, function: Term, others: list[Term]) -> bool:
        if not function.has(*self.continuous):
            return True
        facts = Facts()
        for other in others:
            x = next(x for x in self.continuous if other.has(x))
            if not facts.is_zero(diff(other, x)):
                weight = facts.simplify(diff(function, x) / diff(other, x))
                if not weight.has(*self.draws) and not facts.simplify(function - weight * other).has(
                    *self.draws
                ):
                    return True
        return False

    def _confirm(self, conditions: list[Term] | None, base: list[Term], known: Values) -> bool:
        """Whether the conditions hold in this case, which splits if they turn on the known symbols."""
        if conditions is None or not _holds(whole := all_of(*base, *conditions), known):
            return False
        entries = {x: entry for entry, x in self.names.items()}
        return not whole.leaves or all(
            self.context.case(each.subs(entries)) for each in conjuncts(whole) if each.leaves
        )

    def _named(self, point: dict[Any, Term]) -> str:
        entries = {x: entry for entry, x in self.names.items()}
        originals = self.read.names.originals
        return ", ".join(
            f"{originals[x] if x in originals else _plain(entries[x])} = {value!r}"
            for x, value in point.items()
        )

    def _data(self, data: Values) -> str:
        return f"({', '.join(str(data[x]) for x in self.draws)})"


def _plain(entry: Any) -> str:
    return f"{entry.array.name.split('#')[0]}{list(entry.indices)}"


def _numbers(data: Values) -> dict[Term, Term]:
    return {x: Num(value) for x, value in data.items()}


def _holds(condition: Term, point: Values) -> bool:
    try:
        return condition is TRUE or holds(condition, point)
    except TooLarge:
        raise
    except Stuck:
        return False


def _interior(condition: Term, continuous: Sequence[Sym]) -> Term:
    """So that it holds near the data too."""
    if not condition.has(*continuous):
        return condition
    if isinstance(condition, Sign):
        return all_of(condition, ne(condition.term, 0), *(smoothness(condition.term, x) for x in continuous))
    return condition.map(lambda part: _interior(part, continuous))


def _rounded(value: Any) -> str:
    return "0" if abs(arb(value)) < 1e-11 else f"{float(arb(value)):.9e}"


def _small_first(length: int) -> Iterator[tuple[int, ...]]:
    for top in range(7):
        yield from (each for each in product(range(top + 1), repeat=length) if top in each)


def _grid(law: Family, point: Values) -> list[fmpq]:
    """Seven values or fewer. They are evenly spaced, so that sums and products of them coincide."""
    if isinstance(law, Finite):
        return list(
            dict.fromkeys(_exact(value, point) for value, chance in law.table if _holds(chance > 0, point))
        )
    low, high = (None if is_infinite(end) else _exact(end, point) for end in law.support())
    if low is None:
        return [fmpq(k) if high is None else high - abs(k) * 2 + (k < 0) for k in (1, -1, 2, 0, -2, 3, -3)]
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

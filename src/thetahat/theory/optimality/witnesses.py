"""Evidence that a statistic is not sufficient, for samples of fixed sizes.

Numbers only find a witness. What it needs of the known symbols is then taken as a case, exactly.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from typing import Any

from flint import arb

from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.elimination import determinant
from thetahat.algebra.enclosures import evaluate
from thetahat.algebra.facts import Facts, occurs
from thetahat.algebra.failures import Stuck, TooLarge
from thetahat.algebra.logic import all_of, conjuncts, ne, negate
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    Num,
    Ranked,
    Sign,
    Sym,
    Term,
)
from thetahat.theory.inference.likelihood import LogLikelihood
from thetahat.theory.optimality.factorisation import Copy
from thetahat.theory.optimality.flat import MOST_MOVED, Flat, Values, is_true
from thetahat.theory.reader import Reader
from thetahat.theory.writer import Writer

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
    """T is not sufficient if, at a point inside the supports of two parameter points, T and the ratio of
    their likelihoods are smooth functions of the draws with a density, and have independent gradients.""",
)
MOST_PARAMETER_PAIRS = 10


def witness_against(
    given: list[Term], parts: Sequence[LogLikelihood], copy: Copy, read: Reader, context: Context
) -> str | None:
    """A sentence that shows it, if the statistic is sufficient at no point of the case."""
    if not parts or any(part.model.size.leaves for part in parts):
        return None
    flat = Flat(given, parts, copy, context)
    for first, second in islice(flat.parameter_points(), MOST_PARAMETER_PAIRS):
        try:
            found = _Search(flat, first, second, read, context).witness()
        except TooLarge:
            raise
        except Stuck:
            continue
        if found is not None:
            return found
    return None


@dataclass(frozen=True)
class _Local:
    """The terms near some data, where each order statistic is one draw."""

    given: list[Term]
    ratio: Term  # the logarithm of the second likelihood over the first
    in_first: Term
    in_second: Term
    outside_second: Term


class _Search:
    """For two parameter points."""

    def __init__(self, flat: Flat, first: Values, second: Values, read: Reader, context: Context) -> None:
        self.flat, self.first, self.read, self.context = flat, first, read, context
        self.points = [{x: Num(point[x]) for x in flat.unknowns} for point in (first, second)]
        self.known = {x: first[x] for x in flat.known}
        self.entries = {x: entry for entry, x in flat.names.items()}
        self.ratio = flat.level.subs(self.points[1]) - flat.level.subs(self.points[0])
        self.supports = [flat.support.subs(point) for point in self.points]
        self._locals: dict[tuple[Term, ...], _Local] = {}

    def local(self, data: Values) -> _Local:
        order = self.flat.order(data)
        key = tuple(order.values())
        if key not in self._locals:
            first, second = (each.subs(order) for each in self.supports)
            sides = (_interior(each, self.flat.continuous) for each in (first, second, negate(second)))
            given = [each.subs(order) for each in self.flat.given]
            self._locals[key] = _Local(given, self.ratio.subs(order), *sides)
        return self._locals[key]

    def witness(self) -> str | None:
        seen: dict[tuple[str, ...], list[tuple[Values, str | None]]] = {}
        ranks_tried = pairs_tried = 0
        for data in self.flat.data_sets(self.first):
            point, near = {**self.known, **data}, self.local(data)
            within = is_true(near.in_second, point)
            if not is_true(near.in_first, point) or not (within or is_true(near.outside_second, point)):
                continue
            try:
                key = tuple(_rounded(evaluate(each, point)) for each in near.given)
                value = _rounded(evaluate(near.ratio, point)) if within else None
            except TooLarge:
                raise
            except Stuck:
                continue
            alike = seen.setdefault(key, [])
            for old in [old for old, other in alike if other != value][: 2 if pairs_tried < 20 else 0]:
                pairs_tried += 1
                if self._confirm(self._pair(old, data)):
                    self.context.cite(TWO_SAMPLES)
                    sets = f"{self._data(old)} and {self._data(data)}"
                    ratios = f"different likelihood ratios for {self._named()}"
                    return f"the data {sets} give it one value, but {ratios}"
            alike.append((data, value))
            spread = len(set(data.values())) >= min(len(data), MOST_MOVED)
            if within and spread and ranks_tried < 3 and len(self.flat.continuous) > 1:
                ranks_tried += 1
                if self._confirm(self._level_set(data)):
                    self.context.cite(JACOBIAN)
                    return (
                        f"near the data {self._data(data)}, the likelihood ratio for {self._named()} changes "
                        "while the statistic stays the same"
                    )
        return None

    def _level_set(self, data: Values) -> list[Term] | None:
        """What makes the ratio move along a level set of the statistic through the data."""
        near = self.local(data)
        found = self._independent([*self._essential(near.given), near.ratio], data, self.flat.terms[:-2])
        return found and [*found, all_of(near.in_first, near.in_second).subs(_numbers(data))]

    def _pair(self, old: Values, new: Values) -> list[Term] | None:
        """What makes the two data sets a witness."""
        found, values, ratios, locals_ = [], [], [], [self.local(old), self.local(new)]
        for data, near in zip((old, new), locals_, strict=True):
            numbers, within = _numbers(data), is_true(near.in_second, {**self.known, **data})
            own = [near.in_first, near.in_second if within else near.outside_second]
            own += [smoothness(near.ratio, x) for x in self.flat.continuous if within]
            found += [each.subs(numbers) for each in own]
            values.append([each.subs(numbers) for each in near.given])
            ratios += [near.ratio.subs(numbers)] * within
            essential = self._essential(near.given)
            # A relation between the parts of the statistic must be the same one at both data sets.
            if (
                self.flat.continuous
                and len(essential) < len(near.given)
                and locals_[0].given != locals_[1].given
            ):
                return None
            smooth = self._independent(essential, data, self.flat.given)
            if smooth is None:
                return None
            found += smooth
        if not ratios or not all(self.context.facts.is_zero(a - b) for a, b in zip(*values, strict=True)):
            return None
        return [*found, ne(*ratios)] if len(ratios) == 2 else found

    def _essential(self, functions: list[Term]) -> list[Term]:
        """Without those that the draws with a density do not move, and those that are affine in another."""
        kept: list[Term] = []
        for function in functions:
            moves = function.has(*self.flat.continuous)
            if (self.flat.repeats and self.flat.continuous) or (
                moves and not any(self._is_affine(function, other) for other in kept)
            ):
                kept.append(function)
        return kept

    def _is_affine(self, function: Term, other: Term) -> bool:
        facts, x = Facts(), next(x for x in self.flat.continuous if other.has(x))
        if facts.is_zero(diff(other, x)):
            return False
        weight = facts.simplify(diff(function, x) / diff(other, x))
        return not any(
            each.has(*self.flat.laws) for each in (weight, facts.simplify(function - weight * other))
        )

    def _independent(self, functions: list[Term], data: Values, sources: list[Term]) -> list[Term] | None:
        """What makes them smooth at the data, with independent gradients. They come from `sources`."""
        flat, numbers = self.flat, _numbers(data)
        for ranked, x in flat.order(data).items():
            assert isinstance(ranked, Ranked)
            used = x in flat.continuous and any(occurs(ranked, each) for each in sources)
            if used and flat.is_tied(x, ranked.array, data):
                return None
        found = [smoothness(each, x).subs(numbers) for each in functions for x in flat.continuous]
        if len(functions) > MOST_MOVED or not is_true(all_of(*found), self.known):
            return None
        columns = flat.continuous[:MOST_MOVED] + flat.continuous[MOST_MOVED:][-MOST_MOVED // 2 :]
        columns += [x for x in flat.continuous if x in flat.order(data).values() and x not in columns]
        slopes = {x: [diff(each, x).subs(numbers) for each in functions] for x in columns}
        # A draw that moves an order statistic is likely to be needed.
        columns.sort(key=lambda x: -sum(each != 0 for each in slopes[x]))
        for chosen in islice(combinations(columns, len(functions)), 12):
            minor = ne(determinant([slopes[x] for x in chosen]), 0)
            if is_true(minor, self.known):
                return [*found, minor]
        return None

    def _confirm(self, conditions: list[Term] | None) -> bool:
        """Whether the conditions hold in this case, which splits if they turn on the known symbols."""
        if conditions is None:
            return False
        whole = all_of(*(self.flat.space.subs(point) for point in self.points), *conditions)
        if not is_true(whole, self.known):
            return False
        return all(self.context.case(each.subs(self.entries)) for each in conjuncts(whole) if each.leaves)

    def _named(self) -> str:
        write = Writer(self.read.names)
        return " against ".join(
            ", ".join(f"{write(self.entries.get(x, x))} = {value!r}" for x, value in point.items())
            for point in self.points[::-1]
        )

    def _data(self, data: Values) -> str:
        repeats = self.flat.repeats
        cells = (f"{data[x]}{f' taken {repeats[x]} times' if x in repeats else ''}" for x in self.flat.laws)
        return f"({', '.join(cells)})"


def _numbers(data: Values) -> dict[Term, Term]:
    return {x: Num(value) for x, value in data.items()}


def _interior(condition: Term, continuous: Sequence[Sym]) -> Term:
    """So that it holds near the data too."""
    moving = [x for x in continuous if condition.has(x)]
    if not moving:
        return condition
    if isinstance(condition, Sign):
        return all_of(condition, ne(condition.term, 0), *(smoothness(condition.term, x) for x in moving))
    return condition.map(lambda part: _interior(part, continuous))


def _rounded(value: Any) -> str:
    return "0" if abs(arb(value)) < 1e-11 else f"{float(arb(value)):.11e}"

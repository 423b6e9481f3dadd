"""Sums of a function of several draws, such as U-statistics, rank statistics and deviations from the mean.

The mean of one term depends only on which of its positions coincide. So each pattern is averaged once, and
the terms that have it are counted.
"""

from __future__ import annotations

from collections import defaultdict
from itertools import combinations

from thetahat.algebra.budget import spend
from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.indexed import Range, flatten
from thetahat.algebra.logic import any_of, ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import ZERO, Array, Entry, Term, add, as_term, fresh, mul
from thetahat.laws.model import declare, model_of
from thetahat.theory.moments.coincidences import Partition, Position, coarser, partitions, summed_where_equal
from thetahat.theory.moments.draws import draws_in, is_symmetric
from thetahat.theory.moments.types import Expect
from thetahat.theory.pieces import without_lines

MOST_POSITIONS = 6
PATTERNS = theorem(
    "mean_by_pattern_of_indices",
    "the draws are exchangeable, so a term's mean depends only on which of its indices coincide",
    """Permuting iid draws changes neither their joint law nor a symmetric function of them. So the mean of a
    function of some draws and of such statistics depends only on which of those draws are the same. If each
    of these means exists, that of a finite sum is their sum.""",
)


def expect(term: Term, context: Context, recurse: Expect, *, with_totals: bool) -> Term | None:
    """`with_totals` lets a term hold symmetric functions of a whole sample, as in |X[i] - X.mean()|."""
    if not term.height or not all(model_of(array, context).is_iid for array in term.arrays if array.random):
        return None
    parts = context.facts.collect(term, lambda part: part.random)
    sums = {monomial: _Sum(monomial, context) for monomial in parts}
    opened = {monomial: each for monomial, each in sums.items() if each.ranges}
    if not opened or not all(each.is_exchangeable(with_totals) for each in opened.values()):
        return None
    if not (with_totals or any(each.is_entangled for each in opened.values())):
        return None
    means = _Means(context, recurse)
    with sufficient("a term of the sum"), without_lines(context):
        values = [
            weight * (opened[monomial].mean(means) if monomial in opened else recurse(monomial, context))
            for monomial, weight in parts.items()
        ]
    context.cite(PATTERNS)
    return add(*values)


def averaged_over_draws(term: Term, context: Context) -> Term | None:
    """For a function of one draw and of symmetric statistics, its average over the sample's draws."""
    draws = [draw for draw in _named(term) if not draw.indices[0].random]
    model = model_of(draws[0].array, context) if len(draws) == 1 else None
    if model is None or not model.is_iid or len(model.shape) != 1:
        return None
    rest, each = term.subs({draws[0]: fresh()}), model.any_entry()
    if not (rest.has(model.array) and is_symmetric(rest, model.array, model.size)):
        return None
    context.cite(PATTERNS)
    return context.simplify(model.sum(each, term.subs({draws[0]: each})) / model.size)


def _named(term: Term) -> list[Entry]:
    return [
        draw
        for draw in draws_in(term)
        if isinstance(draw, Entry) and draw.indices and draw.leaves <= term.leaves
    ]


class _Means:
    """Those of terms at the first few positions of their samples."""

    def __init__(self, context: Context, recurse: Expect) -> None:
        self.context, self.recurse = context, recurse
        self._known: dict[Term, Term] = {}
        self._copies: dict[Array, Array] = {}

    def copy(self, array: Array) -> Array:
        """Enough draws from the same law, so that no case turns on the sample's size."""
        if array not in self._copies:
            law = model_of(array, self.context).law
            self._copies[array] = declare(law, self.context, (as_term(MOST_POSITIONS),), array.name)
        return self._copies[array]

    def of(self, kernel: Term, ranges: list[Range]) -> Term:
        if kernel not in self._known:
            context = self.context
            for span in ranges if kernel.has(*(span.index for span in ranges)) else ():
                context = context.over(span.index, span.low, span.high)
            self._known[kernel] = context.simplify(self.recurse(kernel, context))
        return self._known[kernel]


class _Sum:
    """A monomial as one sum, over `ranges`, of `weights` times a `kernel` in some named `draws`."""

    def __init__(self, monomial: Term, context: Context) -> None:
        self.context = context
        self.ranges, factors = flatten(monomial)
        self.weights = [factor for factor in factors if not factor.random]
        self.factors = [factor for factor in factors if factor.random]
        self.kernel = mul(*self.factors)
        self.draws = _named(self.kernel)
        self.positions = list(dict.fromkeys(draw.indices for draw in self.draws))
        self.rest = self.kernel.subs({draw: fresh(integer=draw.integer) for draw in self.draws})

    @property
    def is_entangled(self) -> bool:
        return any(len({draw.indices for draw in _named(factor)}) > 1 for factor in self.factors)

    def is_exchangeable(self, with_totals: bool) -> bool:
        places = [index for position in self.positions for index in position]
        places += [end for span in self.ranges for end in (span.low, span.high)]
        if len(self.positions) > MOST_POSITIONS or any(place.random for place in places):
            return False
        models = [model_of(array, self.context) for array in self.rest.arrays if array.random]
        return all(
            not model.shape
            or (with_totals and len(model.shape) == 1 and is_symmetric(self.rest, model.array, model.size))
            for model in models
        )

    def mean(self, means: _Means) -> Term:
        facts = self.context.facts
        for span in self.ranges:
            facts = facts.over(span.index, span.low, span.high)

        def are_apart(first: Position, second: Position) -> bool:
            return len(first) != len(second) or facts.knows(any_of(*map(ne, first, second)))

        pairs = combinations(range(len(self.positions)), 2)
        apart = {(a, b) for a, b in pairs if are_apart(self.positions[a], self.positions[b])}

        def is_possible(pattern: Partition) -> bool:
            return all(apart.isdisjoint(combinations(block, 2)) for block in pattern)

        # By Möbius inversion: what each set of coincidences adds, whichever others there are.
        shares: dict[Partition, list[Term]] = defaultdict(list)
        for pattern in filter(is_possible, partitions(len(self.positions))):
            value = self._at(pattern, means)
            for joined, way in coarser(pattern):
                spend(10)
                if is_possible(joined):
                    shares[joined].append(way * value)
        total = []
        for pattern, values in shares.items():
            if (share := self.context.simplify(add(*values))) != ZERO:
                blocks = [[self.positions[place] for place in block] for block in pattern]
                total.append(summed_where_equal([*self.weights, share], self.ranges, blocks))
        return add(*total)

    def _at(self, pattern: Partition, means: _Means) -> Term:
        """The mean of a term with this pattern. Any value will do if no term has it."""
        numbers = {self.positions[place]: number for number, block in enumerate(pattern) for place in block}
        used: dict[Array, list[int]] = defaultdict(list)
        moved: dict[Term, Term] = {}
        for draw in self.draws:
            own, number = used[draw.array], numbers[draw.indices]
            own += [number] * (number not in own)
            array = draw.array if self.rest.has(draw.array) else means.copy(draw.array)
            moved[draw] = array[own.index(number) + 1]
        for array, own in used.items():
            if self.rest.has(array) and not self.context.case(model_of(array, self.context).size >= len(own)):
                return ZERO
        return means.of(self.kernel.subs(moved), self.ranges)

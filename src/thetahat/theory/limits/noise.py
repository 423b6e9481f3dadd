"""The symbols in an expansion that are bounded in probability, and their joint limit law."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from thetahat.algebra.asymptotics.expansion import Expansion
from thetahat.algebra.calculus import closed
from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.failures import Stuck
from thetahat.algebra.terms import ONE, ZERO, Array, Sym, Term, add, sqrt, sum_over
from thetahat.laws.family import Family
from thetahat.laws.location_scale import Normal
from thetahat.laws.model import declare
from thetahat.theory.expectation import expect
from thetahat.theory.optimality.lines import quietly


@dataclass(frozen=True)
class Summand:
    """The terms of a sum over a growing range. Each is a function of the draws near its `index`.

    `offsets` says how far from the index those of each array are. If `steady`, all terms share one law.
    """

    index: Sym
    body: Term
    low: Term
    high: Term
    offsets: frozenset[tuple[Array, int]]
    steady: bool

    @property
    def count(self) -> Term:
        return self.high - self.low + 1

    def mean(self, term: Term, inner: Context, theorem: str) -> Term:
        """That of a function of the draws near the index."""
        context = inner if self.steady else inner.over(self.index, self.low, self.high)
        with sufficient(theorem), quietly(inner):
            point = {self.index: self.low + MOST_LAG} if self.steady else {}
            return context.simplify(expect(term.subs(point), context))

    def total(self, term: Term, inner: Context) -> Term:
        """The sum over the range of something that is not random."""
        if not term.has(self.index):
            return self.count * term
        return inner.simplify(closed(sum_over(self.index, term, self.low, self.high), inner))


MOST_LAG = 12


@dataclass(frozen=True)
class Centred:
    """A sum less its mean, over `scale`. Its terms meet Lindeberg's condition."""

    summand: Summand
    scale: Term


@dataclass(frozen=True)
class Lone:
    """It tends in law to `law`. `end` is 1 or -1 for an extreme of the array, and otherwise 0."""

    law: Family
    array: Array
    end: int = 0


Noise = Centred | Lone | None
_CENTRAL_LIMIT = "the central limit theorem needs a finite variance"


class Noises(dict[Sym, Noise]):
    """`at` takes limits, and `inner` is where n is large and means are taken."""

    def __init__(self, at: Expansion, inner: Context) -> None:
        self.at, self.inner = at, inner

    def is_normal(self, value: Term) -> bool:
        """Whether it is a linear combination of noise that is asymptotically normal."""
        noises = (self.get(each) if isinstance(each, Sym) else None for each in self._weights(value))
        return all(isinstance(each, Centred) or (each and isinstance(each.law, Normal)) for each in noises)

    def _weights(self, value: Term) -> dict[Term, Term]:
        weights = self.at.context.facts.collect(value, self.at.do.is_noisy)
        weights.pop(ONE, None)
        return weights

    def variance(self, value: Term) -> Term:
        """That of the normal limit."""
        if not self.is_normal(value):
            raise Stuck("no rule shows that the limit law is normal")
        weights = self._weights(value)
        names = [name for name in weights if isinstance(name, Sym)]
        squares = (weights[a] ** 2 * self.covariance(a, a) for a in names)
        products = (2 * weights[a] * weights[b] * self.covariance(a, b) for a, b in combinations(names, 2))
        return self.at.context.simplify(add(*squares, *products))

    def covariance(self, first: Sym, second: Sym) -> Term:
        """In the limit, for two that are asymptotically normal."""
        one, other = self[first], self[second]
        if isinstance(one, Centred) and isinstance(other, Centred):
            return self._of_sums(one, other)
        if first == second:
            return ONE
        _require_independent(one, other)
        return ZERO

    def _of_sums(self, first: Centred, second: Centred) -> Term:
        a, b, at = first.summand, second.summand, self.at
        lags = sorted({own - other for x, own in a.offsets for y, other in b.offsets if x == y})
        if not lags:
            return ZERO
        # By Lindeberg's condition, a few terms at the ends of the overlap count for nothing.
        margin = max(map(abs, lags))
        low = (a.low if a.low == b.low or at.eventually(a.low >= b.low) else b.low) + margin
        high = (a.high if a.high == b.high or at.eventually(a.high <= b.high) else b.high) - margin
        if (low, high) != (a.low, a.high) and not at.eventually(high >= low):
            return ZERO
        shared = Summand(a.index, a.body, low, high, a.offsets, a.steady and b.steady)

        def mean(term: Term) -> Term:
            return shared.mean(term, self.inner, _CENTRAL_LIMIT)

        others = [b.body.subs({b.index: a.index + lag}) for lag in lags]
        each = add(*(mean(a.body * other) - mean(a.body) * mean(other) for other in others))
        return at.limit(self.inner.simplify(shared.total(each, self.inner) / (first.scale * second.scale)))

    def in_the_limit(self, names: Sequence[Sym], context: Context) -> dict[Term, Term]:
        """New variables that have the joint limit law of these."""
        noises = [self[name] for name in names]
        if None in noises:
            raise Stuck("no rule gives the limit law of the statistic")
        for one, other in combinations(noises, 2):
            if not (isinstance(one, Centred) and isinstance(other, Centred)):
                _require_independent(one, other)
        found: dict[Term, Term] = {}
        sums = [name for name in names if isinstance(self[name], Centred)]
        for name, noise in zip(names, noises, strict=True):
            found[name] = declare(noise.law, context)[()] if isinstance(noise, Lone) else ZERO
        # Cholesky's factor of the covariance matrix, a column at a time.
        rest = {(a, b): self.covariance(a, b) for place, a in enumerate(sums) for b in sums[place:]}
        for place, a in enumerate(sums):
            pivot, later = context.simplify(rest[a, a]), sums[place + 1 :]
            if context.case(pivot > 0):
                new = declare(Normal(ZERO, var=ONE), context)[()] / sqrt(pivot)
                found.update({b: found[b] + rest[a, b] * new for b in (a, *later)})
                for b, c in rest:
                    rest[b, c] -= rest[a, b] * rest[a, c] / pivot if b in later else ZERO
        return found


def _require_independent(first: Noise, second: Noise) -> None:
    """In the limit, as the two ends of one sample are."""

    def arrays(noise: Noise) -> set[Array]:
        assert noise is not None
        return {noise.array} if isinstance(noise, Lone) else {array for array, _ in noise.summand.offsets}

    opposite = isinstance(first, Lone) and isinstance(second, Lone) and first.end * second.end < 0
    if arrays(first) & arrays(second) and not opposite:
        raise Stuck("no rule gives the joint limit law of two of these statistics")

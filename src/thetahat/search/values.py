"""Values for symbols that meet some conditions, the simplest first."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, count, islice, pairwise
from typing import Any

from flint import fmpq

from thetahat.algebra.enclosures import evaluate, holds
from thetahat.algebra.failures import Stuck, TooLarge
from thetahat.algebra.terms import Sign, Sym, Term

INTEGERS = [fmpq(k) for k in (1, 2, 3, 0, 4, 5, -1, 6, 7, -2, 8, 9, 10, 12, -3, 15, 20, 30, 50)]
REALS = [
    fmpq(text)
    for text in [
        "1",
        "2",
        "1/2",
        "0",
        "3",
        "-1",
        "1/3",
        "1/4",
        "3/2",
        "-2",
        "3/4",
        "5",
        "2/3",
        "-1/2",
        "4",
        "1/10",
        "7/3",
        "9/10",
        "10",
        "-3",
        "5/7",
        "1/100",
        "100",
        "-10",
        "99/100",
    ]
]
Ranks = tuple[int, ...]


def rank_vectors(length: int, simple: int, varied: int) -> Iterator[Ranks]:
    """Choices of the k-th simplest value for each place: the simplest few, and then scattered ones."""
    by_total = (
        tuple(chosen.count(place) for place in range(length))
        for total in count()
        for chosen in combinations_with_replacement(range(length), total)
    )
    yield from islice(by_total, simple)
    chance = random.Random(length)
    for attempt in range(varied):
        yield tuple(chance.randrange(3 + attempt // 2) for _ in range(length))


def may_hold(condition: Term, point: dict[Any, Any]) -> bool:
    try:
        return holds(condition, point)
    except TooLarge:
        raise
    except Stuck:
        return True


class Chooser:
    """Gives each symbol in turn a value that meets the conditions on it and the symbols before it."""

    def __init__(self, symbols: Sequence[Sym], conditions: Sequence[Term]) -> None:
        self.symbols = symbols
        self.due: list[list[Term]] = []
        for place, symbol in enumerate(symbols):
            known = set(symbols[: place + 1])
            self.due.append([each for each in conditions if symbol in each.leaves and each.leaves <= known])

    def point(self, ranks: Ranks) -> dict[Any, Any] | None:
        point: dict[Any, Any] = {}
        # A dead end moves the symbol before on to its next value.
        options: list[Iterator[fmpq]] = []
        for _ in range(40 + len(self.symbols)):
            place = len(point)
            if place == len(self.symbols):
                return point
            if place == len(options):
                options.append(self._from_rank(place, point, ranks[place]))
            value = next(options[place], None)
            if value is not None:
                point[self.symbols[place]] = value
            elif place == 0:
                break
            else:
                options.pop()
                del point[self.symbols[place - 1]]
        return None

    def _from_rank(self, place: int, point: dict[Any, Any], rank: int) -> Iterator[fmpq]:
        allowed = self._allowed(place, dict(point))
        skipped = list(islice(allowed, rank + 1))
        if skipped:
            yield skipped[rank % len(skipped)]
        yield from islice(allowed, 3)

    def _allowed(self, place: int, point: dict[Any, Any]) -> Iterator[fmpq]:
        symbol, seen = self.symbols[place], set()

        def candidates() -> Iterator[fmpq]:
            yield from INTEGERS if symbol.integer else REALS
            yield from self._near_edges(place, point)

        for value in candidates():
            point[symbol] = value
            if value not in seen and all(may_hold(condition, point) for condition in self.due[place]):
                seen.add(value)
                yield value

    def _near_edges(self, place: int, point: dict[Any, Any]) -> Iterator[fmpq]:
        """Values around where each condition would change, were it linear."""
        symbol, edges = self.symbols[place], []
        for condition in self.due[place]:
            if isinstance(condition, Sign):
                try:
                    one, two = (evaluate(condition.term, {**point, symbol: fmpq(at)}) for at in (1, 2))
                except Stuck:
                    continue
                if type(one) is fmpq and type(two) is fmpq and one != two:
                    edges.append(1 - one / (two - one))
        edges.sort()
        between = [a + (b - a) * fmpq(k, 4) for a, b in pairwise(edges) for k in (2, 1, 3)]
        for value in [*(edge + step for step in (0, 1, -1, 2, -2, 3) for edge in edges), *between]:
            yield fmpq(value.floor()) if symbol.integer else value

"""The range of a linear combination of symbols under linear facts, by Fourier–Motzkin elimination."""

from __future__ import annotations

from collections.abc import Mapping

from flint import fmpq

from thetahat.algebra.budget import spend
from thetahat.algebra.terms import (
    ANY_SIGN,
    NEGATIVE,
    NONZERO,
    NULL,
    POSITIVE,
    Q0,
    Q1,
    Sym,
    Term,
    linear_parts,
)

# The weights, the constant, and whether their sum is > 0 rather than >= 0.
Row = tuple[dict[str, fmpq], fmpq, bool]
MOST_ROWS = 120
_GOAL = ""


def is_linear(term: Term) -> bool:
    if type(term) is Sym:
        return True
    return term.plain and all(type(piece) is Sym for piece, _ in linear_parts(term)[1])


def rows_of(signs: Mapping[Term, int]) -> list[Row]:
    rows = []
    for term, allowed in signs.items():
        if allowed != NONZERO and is_linear(term):
            constant, pairs = linear_parts(term)
            for way, excluded in ((1, NEGATIVE), (-1, POSITIVE)):
                if not allowed & excluded:
                    rows.append(
                        (
                            {repr(name): weight * way for name, weight in pairs},
                            constant * way,
                            not allowed & NULL,
                        )
                    )
    return rows


def sign(term: Term, known: list[Row]) -> int:
    constant, pairs = linear_parts(term)
    (first, lead), *others = [(repr(piece), weight) for piece, weight in pairs]
    names = {first, *(name for name, _ in others)}
    rows, rest = [], known
    while linked := [row for row in rest if not names.isdisjoint(row[0])]:
        rows += linked
        rest = [row for row in rest if names.isdisjoint(row[0])]
        names.update(*(row[0] for row in linked))
    # With this the goal takes the place of its first symbol.
    definition: Row = ({first: lead, **dict(others), _GOAL: -Q1}, constant, False)
    rows = [_combined(row, definition, -row[0][first] / lead) if first in row[0] else row for row in rows]
    names.discard(first)
    while names:
        name = min(sorted(names), key=lambda name: sum(name in row[0] for row in rows))
        names.discard(name)
        lower = [row for row in rows if row[0].get(name, Q0) > 0]
        upper = [row for row in rows if row[0].get(name, Q0) < 0]
        rows = [row for row in rows if name not in row[0]]
        rows += [_combined(a, b, -a[0][name] / b[0][name]) for a in lower for b in upper][:MOST_ROWS]
        spend(2 + len(rows))
    found = ANY_SIGN
    for weights, offset, strict in rows:
        slope = weights.get(_GOAL, Q0)
        if offset < 0 or (offset == 0 and strict):
            found &= 0 if slope == 0 else POSITIVE if slope > 0 else NEGATIVE
        elif slope != 0 and (
            offset == 0 or (term.integer and offset < abs(slope) + (strict and offset == abs(slope)))
        ):
            found &= NULL | (POSITIVE if slope > 0 else NEGATIVE)
    return found


def _combined(row: Row, other: Row, times: fmpq) -> Row:
    weights = dict(row[0])
    for name, weight in other[0].items():
        total = weights.get(name, Q0) + weight * times
        if total == 0:
            del weights[name]
        else:
            weights[name] = total
    return weights, row[1] + other[1] * times, row[2] or other[2]

"""Linear algebra on terms. A pivot that may vanish splits the case."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from thetahat.algebra.context import Context
from thetahat.algebra.logic import ne
from thetahat.algebra.questions import holds
from thetahat.algebra.terms import ONE, ZERO, Term, add, fresh


def solve_linear(rows: Sequence[Sequence[Term]], context: Context) -> list[Term] | None:
    """Some w with row[:-1] · w = row[-1] for each row, or None if there is none. It prefers early columns."""
    pending = [[context.simplify(cell) for cell in row] for row in rows]
    width = len(pending[0]) - 1
    solved: dict[int, list[Term]] = {}
    for column in range(width):
        pivot = _pivot(pending, column, context)
        if pivot is None:
            continue
        pending.remove(pivot)
        pivot = [context.simplify(cell / pivot[column]) for cell in pivot]
        for row in (*pending, *solved.values()):
            if (weight := row[column]) != ZERO:
                row[:] = [context.simplify(a - weight * b) for a, b in zip(row, pivot, strict=True)]
        solved[column] = pivot
    if _pivot(pending, width, context) is not None:
        return None
    return [solved[column][-1] if column in solved else ZERO for column in range(width)]


def _pivot(rows: list[list[Term]], column: int, context: Context) -> list[Term] | None:
    live = [row for row in rows if context.simplify(row[column]) != ZERO]
    for is_nonzero in (context.knows, lambda condition: holds(condition, context)):
        for row in live:
            if is_nonzero(ne(row[column], 0)):
                return row
    return None


def combination(
    goal: Term, basis: Sequence[Term], moving: Callable[[Term], bool], context: Context
) -> list[Term] | None:
    """Weights with no `moving` part that make the goal out of the basis, if the normal form shows some."""
    weights = [fresh("w") for _ in basis]
    one = fresh("w")
    gap = add(one * goal, *(weight * each for weight, each in zip(weights, basis, strict=True)))
    rows = []
    for coefficient in context.facts.collect(gap, moving).values():
        parts = context.facts.collect(coefficient, lambda part: part.has(one, *weights))
        rows.append([parts.get(weight, ZERO) for weight in (*weights, one)])
    return solve_linear(rows, context) if rows else [ZERO] * len(basis)


def determinant(matrix: Sequence[Sequence[Term]]) -> Term:
    if not matrix:
        return ONE
    first, *rest = matrix
    return add(
        *(
            (-1) ** k * cell * determinant([[*row[:k], *row[k + 1 :]] for row in rest])
            for k, cell in enumerate(first)
            if cell != ZERO
        )
    )

"""Statistics that depend on a sample only through how many draws fall in each of a few cells."""

from __future__ import annotations

from itertools import product

from thetahat import laws
from thetahat.algebra.calculus import summate
from thetahat.algebra.context import Context
from thetahat.algebra.functions import factorial
from thetahat.algebra.logic import indicator
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import ONE, ZERO, Sym, Term, add, fresh, is_call, mul
from thetahat.laws.model import Model, model_of
from thetahat.theory.distributions.blocks import function_summed
from thetahat.theory.distributions.draws import random_parts, samples_in
from thetahat.theory.one_variable import mean_under
from thetahat.theory.pieces import without_lines

MOST_CELLS = 4
MULTINOMIAL = theorem(
    "counts_are_multinomial",
    "the counts are multinomial",
    """If each of n independent draws falls in cell j with the chance p_j, the counts are k_1, k_2, … with the
    chance n! Π p_j^(k_j) / k_j!.""",
)
Cell = tuple[Term, ...]  # what a draw in it adds to each sum


def by_counts(term: Term, context: Context) -> Term | None:
    arrays, sums = samples_in(term), random_parts(term)
    if len(arrays) != 1 or len(sums) < 2 or not (model := model_of(arrays[0], context)).is_iid:
        return None
    x, bodies = fresh(integer=model.array.integer), []
    for total in sums:
        if (body := function_summed(total, model.array, x, context)) is None:
            return None
        bodies.append(body)
    with without_lines(context):
        cells = _cells(bodies, x, model, context)
    if cells is None or not 1 < len(cells) <= MOST_CELLS:
        return None
    free = [fresh("k", integer=True) for _ in range(len(cells) - 1)]
    counts = [*free, model.size - add(*free)]
    values = {
        total: add(*(count * cell[place] for count, cell in zip(counts, cells, strict=True)))
        for place, total in enumerate(sums)
    }
    mass = mul(
        *(chance**count / factorial(count) for count, chance in zip(counts, cells.values(), strict=True))
    )
    context.cite(MULTINOMIAL)
    return factorial(model.size) * _over_counts(term.subs(values) * mass, free, model.size, context)


def _cells(bodies: list[Term], x: Sym, model: Model, context: Context) -> dict[Cell, Term] | None:
    """Each with its chance, which is positive. The cell that adds nothing comes last."""
    events = list(
        dict.fromkeys(
            part for body in bodies for part in body.walk() if is_call(part, indicator) and part.has(x)
        )
    )
    rows: list[tuple[dict[Term, Term], Term]]
    if isinstance(model.law, laws.Finite):
        rows = [({x: value}, chance) for value, chance in model.law.table]
    elif len(events) <= MOST_CELLS:
        rows = []
        for truths in product((ONE, ZERO), repeat=len(events)):
            together = mul(
                *(each if held == ONE else 1 - each for each, held in zip(events, truths, strict=True))
            )
            rows.append((dict(zip(events, truths, strict=True)), mean_under(model.law, x, together, context)))
    else:
        return None
    cells: dict[Cell, Term] = {}
    for change, chance in rows:
        if context.case(context.simplify(chance) > 0):
            cell = tuple(context.simplify(body.subs(change)) for body in bodies)
            if any(value.has(x) for value in cell):
                return None
            cells[cell] = context.simplify(cells.get(cell, ZERO) + chance)
    return dict(sorted(cells.items(), key=lambda item: all(value == ZERO for value in item[0])))


def _over_counts(body: Term, counts: list[Sym], left: Term, context: Context) -> Term:
    if not counts:
        return body
    first, *rest = counts
    inner = _over_counts(body, rest, left - first, context.over(first, ZERO, left))
    return summate(inner, first, ZERO, left, context)

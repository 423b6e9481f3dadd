"""A table whose probabilities are products of shares, as in a two-way table, a tree or a genotype."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff
from thetahat.algebra.elimination import combination, determinant, solve_linear
from thetahat.algebra.logic import all_of, any_of, eq
from thetahat.algebra.optimisation.optimum import Tie
from thetahat.algebra.optimisation.profiling import Choice, Maximiser, Task
from thetahat.algebra.optimisation.regions import ranging
from thetahat.algebra.questions import holds
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    ONE,
    TRUE,
    ZERO,
    Num,
    Sym,
    Term,
    add,
    fresh,
    powers_of,
    rational,
    small_integer,
)

FREQUENCIES = theorem(
    "maximum_of_multinomial",
    "the probabilities are free, so the likelihood is greatest at the observed frequencies",
    """Gibbs' inequality: over all probabilities q, the sum of n_k log q_k is greatest at q_k = n_k/n and
    nowhere else, with 0 log 0 = 0. A sum of several such, in separate variables, is greatest where each
    is.""",
)
Shares = dict[Term, Term]  # from each factor to the multiple of it that is a probability


def by_frequencies(task: Task, cells: Sequence[tuple[Term, Term]], context: Context) -> Maximiser | None:
    """`cells` are the probabilities, each with its count."""
    names = task.variables
    if len(names) < 2 or any(x.integer for x in names):
        return None
    factored = [
        {base: count for base, count in powers_of(context.simplify(chance))[1] if base.has(*names)}
        for chance, _ in cells
    ]
    if not all((small_integer(count) or 0) > 0 for each in factored for count in each.values()):
        return None
    groups = _groups([base for each in factored for base in each], names, context)
    if groups is None:
        return None
    shares = {base: share for group in groups for base, share in group.items()}
    inside = ranging(names, [share > 0 for share in shares.values()], context)
    if not inside.knows(all_of(*task.conditions)):
        return None
    allowed = ranging(names, task.conditions, context)
    for group in groups:
        # A group may stray only where no cell that it has a part in is possible.
        own = [each for each in factored if not group.keys().isdisjoint(each)]
        gates = [base for base in shares if base not in group and all(base in each for each in own)]
        if not allowed.proves(
            any_of(all_of(*(q >= 0 for q in group.values())), *(eq(gate, 0) for gate in gates))
        ):
            return None
    found = Maximiser(rule=FREQUENCIES)
    for group in groups:
        counts = [
            add(*(each.get(base, ZERO) * count for each, (_, count) in zip(factored, cells, strict=True)))
            for base in group
        ]
        found |= _best(
            list(group.values()), counts, [x for x in names if any(q.has(x) for q in group)], context
        )
    return found


def _groups(factors: list[Term], names: Sequence[Sym], context: Context) -> list[Shares] | None:
    """The factors in sets with no variable in common, if each set is a free vector of probabilities."""
    sets: list[list[Term]] = []
    for base in dict.fromkeys(factors):
        linked = [each for each in sets if any(other.has(x) and base.has(x) for other in each for x in names)]
        sets = [each for each in sets if each not in linked] + [[*(q for each in linked for q in each), base]]
    groups = []
    for bases in sets:
        own = [x for x in names if any(base.has(x) for base in bases)]
        if len(bases) != len(own) + 1 or not all(base.plain for base in bases):
            return None
        slopes = [[context.simplify(diff(base, x)) for x in own] for base in bases]
        if any(type(each) is not Num for row in slopes for each in row) or determinant(slopes[1:]) == ZERO:
            return None
        weights = combination(ONE, bases, lambda part: part.has(*names), context)
        if weights is None or any(each == ZERO or each.leaves for each in weights):
            return None
        groups.append({base: weight * base for base, weight in zip(bases, weights, strict=True)})
    return groups if sum(len(each) - 1 for each in groups) == len(names) else None


def _best(shares: list[Term], counts: list[Term], names: list[Sym], context: Context) -> Maximiser:
    def where(levels: Sequence[Term]) -> Mapping[Sym, Term]:
        origin = dict.fromkeys(names, ZERO)
        rows = [
            [*(diff(share, x) for x in names), level - share.subs(origin)]
            for share, level in zip(shares[1:], levels, strict=True)
        ]
        return dict(zip(names, solve_linear(rows, context) or (), strict=True))

    total = context.simplify(add(*counts))
    if holds(total > 0, context):
        return Maximiser(where([count / total for count in counts[1:]]))
    # No draw bears on these shares, so any will do.
    levels, points = [fresh("q") for _ in names], (rational(1, len(shares)), rational(1, len(shares) + 1))
    return Maximiser(where(levels), tuple(Choice(q, points[0], Tie(TRUE, points, False)) for q in levels))

"""Systems of equations that can be solved for one unknown after another."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck
from thetahat.algebra.logic import conjuncts, eq, ne
from thetahat.algebra.optimisation.regions import ranging
from thetahat.algebra.questions import holds
from thetahat.algebra.solving import solve
from thetahat.algebra.terms import FALSE, Num, Sym, Term, mul, powers_of

Solution = dict[Sym, Term]


def solve_system(
    equations: Sequence[Term], unknowns: Sequence[Sym], conditions: Sequence[Term], context: Context
) -> list[Solution]:
    """Every real point where the conditions hold and each term is zero. There is a term for each unknown.

    The terms must exist where the conditions hold, and the context's facts must not mention the unknowns.
    """
    parts = [part for each in conditions for part in conjuncts(each)]
    if FALSE in parts or not all(holds(each, context) for each in parts if not each.has(*unknowns)):
        return []
    parts = [each for each in parts if each.has(*unknowns)]
    if len(unknowns) == 1:
        roots = solve(equations[0], unknowns[0], context, parts)
        if roots is None:
            raise Stuck("the equations do not determine {}", unknowns[0])
        return [{unknowns[0]: root} for root in roots]
    return context.first(
        *(
            partial(_eliminating, x, place, linear, equations, unknowns, parts, context)
            for linear in (True, False)
            for place, equation in enumerate(equations)
            for x in unknowns
            if equation.has(x)
        )
    )


def _eliminating(
    x: Sym,
    place: int,
    linear: bool,
    equations: Sequence[Term],
    unknowns: Sequence[Sym],
    conditions: list[Term],
    context: Context,
) -> list[Solution] | None:
    others = [each for each in unknowns if each != x]
    held = ranging(others, [each for each in conditions if not each.has(x)], context)
    if linear:
        found = _linear_root(equations[place], x, conditions, held)
        roots, conditions = (None, []) if found is None else ([found[0]], [found[1], *conditions])
    else:
        roots = solve(equations[place], x, held, [each for each in conditions if each.has(x)])
    if roots is None:
        return None
    solutions = []
    for root in roots:
        rest = [each.subs({x: root}) for number, each in enumerate(equations) if number != place]
        for each in solve_system(rest, others, [each.subs({x: root}) for each in conditions], context):
            solutions.append({**each, x: context.simplify(root.subs(each))})
    return solutions


def _linear_root(equation: Term, x: Sym, conditions: list[Term], held: Context) -> tuple[Term, Term] | None:
    """The root of a x + b, and the condition a != 0, which holds at every solution if b != 0."""
    facts = held.facts.plus(*conditions, varying=(x,))
    factors = powers_of(facts.simplify(equation))[1]
    top = [base for base, count in factors if type(count) is not Num or count.value > 0]
    parts = facts.coefficients(mul(*top), x)
    if parts is None or len(parts) != 2 or any(type(count) is not Num for _, count in factors):
        return None
    if not (held.knows(ne(parts[0], 0)) or held.knows(ne(parts[1], 0))):
        # The constant term must not vanish together with the slope.
        rest = (
            parts[0] if not parts[1].has(*held.local) else held.facts.plus(eq(parts[1], 0)).simplify(parts[0])
        )
        fixed = [part for part in (parts[1], rest) if not part.has(*held.local)]
        if not any(holds(ne(part, 0), held) for part in fixed):
            return None
    return held.simplify(-parts[0] / parts[1]), ne(parts[1], 0)

"""The links that compare two quantities, or two conditions."""

from __future__ import annotations

from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import sympy

from thetahat.algebra.calculus import closed
from thetahat.algebra.context import Context
from thetahat.algebra.equivalence import are_equivalent
from thetahat.algebra.failures import Missing, Stuck, TooLarge
from thetahat.algebra.logic import all_of, any_of, eq, negate
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    FALSE,
    INFINITY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    NULL,
    POSITIVE,
    TRUE,
    Entry,
    Term,
    as_term,
    fresh,
    has_sign,
)
from thetahat.syntax import queries
from thetahat.syntax.links import Link, Relation
from thetahat.theory.classical_bounds import follows_from_bound
from thetahat.theory.expectation import averaging
from thetahat.theory.findings import Finding, examines
from thetahat.theory.reader import Reader

SIGNS = {
    Relation.EQUALS: NULL,
    Relation.DIFFERS_FROM: NONZERO,
    Relation.AT_MOST: NONPOSITIVE,
    Relation.AT_LEAST: NONNEGATIVE,
    Relation.LESS_THAN: NEGATIVE,
    Relation.GREATER_THAN: POSITIVE,
}
DIVERGENCE = theorem(
    "divergent_nonnegative_is_infinite",
    "it diverges, and is never negative",
    "A sum, integral or expectation of something that is bounded below is either finite or +∞.",
)


def both_sides(left: sympy.Basic, right: sympy.Basic, read: Reader, context: Context) -> tuple[Term, Term]:
    """Where one side does not exist, it does not matter that the other is stuck."""
    try:
        first = read(left, context)
    except TooLarge:
        raise
    except Stuck:
        with suppress(Stuck):
            _right_side(right, read, context)
        raise
    return first, _right_side(right, read, context)


def _right_side(right: sympy.Basic, read: Reader, context: Context) -> Term:
    try:
        return read.limit(right, context)
    except Missing as error:
        error.on_the_right = True
        raise


@examines(*SIGNS)
def _compare(line: sympy.Basic, link: Link, read: Reader, context: Context) -> Finding:
    if link.right in (sympy.oo, -sympy.oo) and link.relation is Relation.EQUALS:
        return _diverges(line if link.right is sympy.oo else -line, read, context)
    if link.variable is None and follows_from_bound(line, link.right, SIGNS[link.relation], read, context):
        return Finding(TRUE)
    left, right = both_sides(line, link.right, read, context)
    gap = left - right
    if gap.height:
        gap = closed(gap, context)
    if link.variable is None:
        return Finding(has_sign(gap, SIGNS[link.relation]), left, right)
    return _up_to_constant(link.variable, left, right, context.simplify(gap), read, context)


def _up_to_constant(
    variable: sympy.Expr, left: Term, right: Term, gap: Term, read: Reader, context: Context
) -> Finding:
    x = read(variable, context)
    solved = context.facts.digest.values
    own = read.names.symbols.get(variable, x)
    if own != x or any(value.has(*x.leaves) for value in solved.values()):
        raise Stuck(f"an equation ties {variable}, so it cannot vary alone")
    if any(fork.has(*x.leaves) for fork in context.run.forks):
        raise Stuck("the two sides take different forms for different {}", x)
    if not gap.has(*x.leaves):
        return Finding(TRUE, left, right)
    other = fresh(f"{variable}'", integer=x.integer)
    rivals = (part for part in gap.walk() if isinstance(part, Entry) and part.has(*x.arrays) and part != x)
    if any(part.symbols or x.symbols for part in rivals):
        raise Stuck("no rule varies {} alone, among entries that may be the same one", x)
    copies = [fact.subs({x: other}) for fact in context.facts.conditions if fact.has(*x.leaves)]
    note = f"their difference changes with {variable}"
    return Finding(eq(gap, gap.subs({x: other})), left, right, note, extra=tuple(copies))


def _diverges(line: sympy.Basic, read: Reader, context: Context) -> Finding:
    try:
        with context.tentatively():
            return Finding(FALSE, read(line, context), INFINITY)
    except Missing as error:
        if not error.diverges:
            raise
    if not _is_infinite(line, read, context):
        raise Stuck("it does not converge, but no rule shows that it is +oo")
    context.cite(DIVERGENCE)
    return Finding(TRUE, INFINITY, INFINITY)


def _is_infinite(line: sympy.Basic, read: Reader, context: Context) -> bool:
    """Whether a line that has a divergent part is +oo."""
    line = queries.unnamed(line)
    if isinstance(line, sympy.Add | sympy.Mul):
        finite, rest = [], []
        for part in line.args:
            try:
                finite.append(read(part, context))
            except Missing:
                rest.append(part)
        scaled_up = isinstance(line, sympy.Add) or all(context.knows(factor > 0) for factor in finite)
        return scaled_up and all(_is_infinite(part, read, context) for part in rest)
    if isinstance(line, queries.Query):
        read = read.inside(line, context)
        inner = averaging(context)
        if isinstance(line, queries.MSE):
            return read(line.statistic - line.target, inner) is not None
        if isinstance(line, queries.E | queries.Var) and not line.given:
            statistic = read(line.statistic, inner)
            if isinstance(line, queries.Var):
                return inner.knows(statistic >= 0) or read(queries.E(line.statistic), context) is not None
            return any(inner.knows(statistic >= -bound) for bound in (0, 10**6))
    if isinstance(line, sympy.Sum | sympy.Integral) and len(line.limits) == 1:
        variable, *ends = line.limits[0]
        low, high = (read.limit(end, context) for end in ends)
        x = fresh(variable.name, integer=isinstance(line, sympy.Sum))
        inner = context.over(x, low, high)
        return context.knows(low <= high) and inner.proves(
            read.binding({variable: x})(line.function, inner) >= 0
        )
    return False


@examines(Relation.ROUNDS_TO)
def _rounds_to(line: sympy.Basic, link: Link, read: Reader, context: Context) -> Finding:
    decimal = Decimal(str(link.right))
    printed = as_term(Fraction(decimal))
    half_unit = as_term(Fraction(10) ** int(decimal.as_tuple().exponent) / 2)
    value = read(line, context)
    within = all_of(value >= printed - half_unit, value <= printed + half_unit)
    return Finding(within, value, sympy.Symbol(str(link.right)))


@examines(Relation.IFF)
def _iff(line: sympy.Basic, link: Link, read: Reader, context: Context) -> Finding:
    left, right = both_sides(line, link.right, read, context)
    if are_equivalent(left, right, context.facts.pointwise()):
        return Finding(TRUE, left, right)
    same = all_of(any_of(negate(left), right), any_of(left, negate(right)))
    return Finding(same, left, right, pointwise=True)

"""Questions that a rule asks of a case, put so that the answer turns on sizes rather than on data."""

from __future__ import annotations

from thetahat.algebra.context import Context
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Singular
from thetahat.algebra.functions import absolute, atan, cos, erf, gamma, log, maximum, minimum, polygamma, sin
from thetahat.algebra.logic import all_of, any_of, for_all, ne, negate
from thetahat.algebra.prover import open_case
from thetahat.algebra.terms import (
    E_BASE,
    FALSE,
    HALF,
    NEGATIVE,
    NONZERO,
    NULL,
    POSITIVE,
    TRUE,
    App,
    Binder,
    Member,
    Mul,
    Num,
    Sign,
    Sym,
    Term,
    add,
    has_sign,
    is_call,
    is_infinite,
    linear_parts,
    mul,
    powers_of,
    summands,
)

_CONTINUOUS = (absolute, atan, cos, erf, maximum, minimum, sin)


def holds(condition: Term, context: Context) -> bool:
    """Like `context.case`. What is almost sure from two or three draws on splits the sizes instead."""
    if context.knows(condition):
        return True
    if context.knows(negate(condition)):
        return False
    if isinstance(condition, Sign) and not condition.term.plain:
        learnt = _learn_plainer_sign(condition.term, context)
        if learnt and (context.knows(condition) or context.knows(negate(condition))):
            return context.knows(condition)
    if condition.arrays:
        facts = context.facts
        sizes = [size for array in condition.arrays if array.random for size in facts.arrays[array].shape]
        for least in (2, 3, 4):
            for size in sizes:
                if context.knows(size >= least):
                    continue
                if context.knows(size < least):
                    if not context.knows(size <= 1):
                        context.case(size >= least - 1)
                elif facts.plus(size >= least).knows(condition) and context.case(size >= least):
                    context.learn(condition)
                    return True
        if type(condition) is Sign and context.facts.deep.is_zero(condition.term):
            return bool(condition.signs & NULL)
        if any(type(part) is App and part.function in _CONTINUOUS for part in condition.walk()):
            for answer in (True, False):
                if open_case(condition if answer else negate(condition), context.facts, quick=True) is None:
                    return answer
    return context.case(condition)


def _learn_plainer_sign(term: Term, context: Context) -> bool:
    """For positive a and b, a - b has the sign of a**2 - b**2 and of log(a) - log(b)."""
    facts, learnt = context.facts, []
    bases = [] if term.arrays else [base for base, _ in powers_of(facts.simplify(term))[1]]
    for base in bases:
        pieces = summands(base)
        if len(pieces) > 1 and any(count == HALF for piece in pieces for _, count in powers_of(piece)[1]):
            above = add(*(piece for piece in pieces if facts.knows(piece >= 0)))
            below = above - base
            if facts.knows(below >= 0):
                learnt.append(has_sign(base, facts.sign(above**2 - below**2)))
        logs = linear_parts(base)[1]
        if len(pieces) == len(logs) > 1 and all(
            is_call(each, log) and weight.q == 1 for each, weight in logs
        ):
            product = mul(*(each.children[0] ** int(weight.p) for each, weight in logs))
            learnt.append(has_sign(base, facts.sign(product - 1)))
    context.learn(*learnt)
    return bool(learnt)


def sign_in_case(term: Term, context: Context) -> int:
    """1, 0 or -1."""
    signs = context.facts.sign(term)
    if signs & POSITIVE and (signs == POSITIVE or holds(term > 0, context)):
        return 1
    return -1 if signs & NEGATIVE and (signs == NEGATIVE or holds(term < 0, context)) else 0


def continuity(term: Term, *moving: Sym) -> Term:
    """Enough for the term to exist and be continuous in these symbols, if its other parts exist."""

    def visit(part: Term) -> Term:
        if not part.has(*moving) or type(part) is Sym:
            return TRUE
        if type(part) is Binder:
            if part.kind != "sum" or any(end.has(*moving) or is_infinite(end) for end in part.children[1:]):
                return FALSE
            index, body = part.opened()
            return for_all(index, visit(body), part.low, part.high)
        own = []
        if type(part) is Mul:
            own = [_of_power(*pair) for pair in part.factors if any(each.has(*moving) for each in pair)]
        elif type(part) is App and part.function in (log, gamma, polygamma):
            own = [part.arguments[-1] > 0]
        elif isinstance(part, Member) or (type(part) is App and part.function not in _CONTINUOUS):
            return FALSE
        return all_of(*own, *map(visit, part.children))

    return visit(term)


def _of_power(base: Term, exponent: Term) -> Term:
    if base is E_BASE:
        return TRUE
    if type(exponent) is Num and exponent.integer:
        return TRUE if exponent.value > 0 else ne(base, 0)
    return any_of(base > 0, all_of(base >= 0, exponent > 0))


def is_continuous_at(term: Term, point: dict[Sym, Term], facts: Facts) -> bool:
    try:
        return facts.knows(continuity(term, *point).subs(point))
    except Singular:
        return False


def with_sign(condition: Term, *, strict: bool) -> Term:
    """An inequality made strict, for an interior, or weak, for a closure."""
    if type(condition) is not Sign or condition.signs == NULL:
        return condition
    if condition.signs == NONZERO:
        return condition if strict else TRUE
    return condition.term > 0 if strict else condition.term >= 0

"""Help for a link that failed. A value or a bound is offered only if it was itself derived or proved."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import sympy

from thetahat.checking.deriving import derive
from thetahat.checking.results import Claim, Result, Verdict
from thetahat.errors import CannotDerive, InputError
from thetahat.syntax.links import Relation
from thetahat.syntax.queries import Plim
from thetahat.theory.writer import is_slow_to_print

_INEQUALITIES = (
    Relation.AT_MOST,
    Relation.AT_LEAST,
    Relation.LESS_THAN,
    Relation.GREATER_THAN,
    Relation.DIFFERS_FROM,
)
MOST_THRESHOLD = 2 * 4**6


def advice(result: Result, judge: Callable[[Claim], Result]) -> str:
    claim = result.claim
    if result.verdict is Verdict.CONDITIONAL:
        return f"add d.assume({', '.join(map(str, result.conditions))})"
    if result.verdict is not Verdict.REFUTED:
        return ""
    try:
        if claim.link.relation in _INEQUALITIES:
            return _threshold(result, judge)
        return _right_value(claim)
    except (CannotDerive, InputError):
        return ""


def _right_value(claim: Claim) -> str:
    relation = claim.link.relation
    if relation not in (Relation.EQUALS, Relation.ROUNDS_TO, Relation.TENDS_TO):
        return ""
    subject = Plim(claim.left, claim.link.variable) if relation is Relation.TENDS_TO else claim.left
    found = derive(subject, assuming=claim.hypotheses)
    if is_slow_to_print(found.value):
        return ""
    if relation is Relation.ROUNDS_TO and found.value.is_number:
        return f"{subject} = {found.value.n(len(str(claim.link.right)) + 3)}"
    return "" if str(found.value) == str(subject) else repr(found)


def _threshold(result: Result, judge: Callable[[Claim], Result]) -> str:
    """The least size from which a comparison is proved."""
    claim = result.claim
    for symbol, value in result.counterexample.point.items() if result.counterexample else ():
        if not (isinstance(symbol, sympy.Symbol) and symbol.is_integer):
            continue

        def is_proved_from(least: int, symbol: sympy.Symbol = symbol) -> bool:
            try:
                return bool(judge(replace(claim, hypotheses=(*claim.hypotheses, symbol >= least))))
            except InputError:
                return False

        fails, step = int(value), 2
        if is_proved_from(fails + MOST_THRESHOLD):
            while step < MOST_THRESHOLD and not is_proved_from(fails + step):
                step *= 4
            holds = fails + step
            while holds - fails > 1:
                middle = (holds + fails) // 2
                fails, holds = (fails, middle) if is_proved_from(middle) else (middle, holds)
            return f"it holds for {symbol} >= {holds}"
    return ""

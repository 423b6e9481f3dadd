"""`derive`: the closed form of an expression, which is never shown the answer."""

from __future__ import annotations

from typing import Any

import sympy

from thetahat.algebra.budget import capped, metered
from thetahat.algebra.calculus import closed
from thetahat.algebra.context import Context
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.logic import all_of, eq
from thetahat.algebra.prover import is_impossible, open_case
from thetahat.algebra.terms import Binder, Opaque, Term, is_infinite
from thetahat.checking.claims import as_hypotheses
from thetahat.checking.conditions import excluding, plainest
from thetahat.checking.explaining import concluded, steps_of
from thetahat.checking.regions import has_point, refuse_if_empty, spelled
from thetahat.checking.results import Derived
from thetahat.errors import CannotDerive
from thetahat.syntax.values import as_expr
from thetahat.theory.presentation import present
from thetahat.theory.rules import NORMAL_FORM
from thetahat.theory.setting import Case, Setting
from thetahat.theory.writer import Writer, is_written, piecewise

# Merging two cases only makes the value neater, so it gets little time.
STEPS_TO_MERGE = 30_000


def derive(expression: Any, assuming: Any = ()) -> Derived:
    """The closed form, with what it needs beyond `assuming`. Raises `CannotDerive` with the reason."""
    subject, hypotheses = as_expr(expression, "the argument of derive"), as_hypotheses(assuming)
    setting = None
    try:
        with metered():
            setting = Setting([subject], hypotheses)
            refuse_if_empty(setting, hypotheses)
            return _derive(subject, hypotheses, setting)
    except Stuck as error:
        raise CannotDerive(spelled(error, setting)) from None
    except RecursionError:
        raise CannotDerive("the expression nests too deeply") from None


def _derive(subject: sympy.Expr, hypotheses: tuple[sympy.Basic, ...], setting: Setting) -> Derived:
    def closed_form(context: Context) -> Term:
        value = context.simplify(setting.read(subject, context))
        value = context.simplify(closed(value, context)) if value.height else value
        for part in () if value.plain else value.walk():
            endless = isinstance(part, Binder) and (
                part.kind == "integral" or is_infinite(part.high) or is_infinite(part.low)
            )
            if endless or isinstance(part, Opaque) or not is_written(part):
                raise Stuck("no closed form was found for {}", part if part.leaves <= value.leaves else value)
        return value

    cases = list(setting.cases(closed_form))
    cases = [
        case
        for case in cases
        if len(cases) == 1 or has_point(setting, case.facts) or not is_impossible(case.facts)
    ]
    valued = [case for case in cases if isinstance(case.outcome, Term)]
    for case in cases:
        # A condition may leave out a special value, or where a part diverges, but not the general case.
        special = len(case.facts.digest.values) > len(setting.facts.digest.values)
        if isinstance(case.outcome, Stuck) and not (
            valued and (special or isinstance(case.outcome.__context__, Missing))
        ):
            raise case.outcome
    if not valued:
        raise CannotDerive(f"it exists at no allowed point: {cases[0].outcome}")
    write = Writer(setting.names)
    conditions = excluding([case.path for case in cases if case not in valued], setting.facts)
    pieces = _merged(valued, setting, write)
    value = pieces[0][0]
    if len(pieces) > 1:
        facts = setting.facts.plus(*conditions)
        guards = [write(plainest(all_of(*case.path), facts)) for _, case in pieces[:-1]]
        value = piecewise(
            [(form, guard) for (form, _), guard in zip(pieces, [*guards, sympy.true], strict=True)]
        )
    return Derived(
        subject,
        value,
        tuple(map(write, conditions)),
        hypotheses,
        lambda: concluded(steps_of(setting, [case for _, case in pieces]), NORMAL_FORM, subject, value),
    )


def _merged(cases: list[Case[Any]], setting: Setting, write: Writer) -> list[tuple[Any, Case[Any]]]:
    """A form for each case, or one case's form alone if it is right in all. The most general comes last."""
    ordered = sorted(cases, key=lambda case: -len(case.facts.digest.values))
    values = ((case.outcome, case) for case in ordered if isinstance(case.outcome, Term))
    pieces = [(present(value, case.facts, write), case) for value, case in values]
    last = pieces[-1][0]
    return [pair for pair in pieces[:-1] if not _is_right_in(last, pair[1], setting)] + pieces[-1:]


def _is_right_in(form: sympy.Expr, case: Case[Any], setting: Setting) -> bool:
    context = setting.context(*case.path)
    assert isinstance(case.outcome, Term)
    try:
        with capped(STEPS_TO_MERGE):
            same = eq(setting.read(form, context), case.outcome)
            return not context.run.later and open_case(same, context.facts, quick=True) is None
    except (Missing, Stuck):
        return False

"""The engine's formulas in the reader's terms: the author's names, and Φ for the error function."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sympy import Basic, Function, Sum, erf, sqrt

from thetahat.checking.exhibits import is_random
from thetahat.checking.results import Step
from thetahat.syntax.names import Named

_PHI = Function("Phi")


def with_normal_cdf(side: Any) -> Any:
    calls = side.atoms(erf) if isinstance(side, Basic) else ()
    return side.xreplace({each: 2 * _PHI(sqrt(2) * each.args[0]) - 1 for each in calls}) if calls else side


def renamed(step: Step, names: Sequence[Named]) -> Step:
    """The engine sees through the author's names, and the reader should still get them."""
    left, right, *where = (_with_names(each, names) for each in (step.left, step.right, *step.where))
    if left == right:  # a step that says what a name means must keep the meaning
        left, right, where = step.left, step.right, list(step.where)
    return replace(step, left=with_normal_cdf(left), right=with_normal_cdf(right), where=tuple(where))


def _with_names(side: Any, names: Sequence[Named]) -> Any:
    if not isinstance(side, Basic):
        return side
    for name in names:
        weight, total = name.value.as_independent(Sum, as_Add=False)
        if isinstance(total, Sum) and not is_random(total):
            # The engine has its own letter for the index.
            same = (each for each in side.atoms(Sum) if each.as_dummy() == total.as_dummy())
            side = side.xreplace({each: each for each in names} | dict.fromkeys(same, name / weight))
    return side.xreplace({old: name for name in names if is_random(name) for old in (name, name.value)})

"""From the findings at several points to one opinion."""

from importlib import import_module

import numpy as np
import sympy as sp

from thetahat.audit.comparing import Finding, State
from thetahat.audit.links import Tester
from thetahat.audit.opinion import Opinion, Outcome
from thetahat.audit.points import Point, Space
from thetahat.audit.run import Budget, OutOfWork, Unreliable
from thetahat.checking.results import Claim
from thetahat.syntax.links import Relation
from thetahat.syntax.queries import Query

# Each registers the numerics of its nodes with `scope.compute`.
for _module in ("calculus", "estimators", "expectations", "information", "large_samples", "observations"):
    import_module(f"thetahat.audit.{_module}")

WORK = 1e9
# Past this much work, one point that holds is enough.
AMPLE_WORK = 5e7


def audit(claim: Claim) -> Opinion:
    """Recomputes a claim at several allowed points. The same claim always gets the same opinion."""
    try:
        with np.errstate(all="ignore"):
            return _opinion(claim)
    except Unreliable as error:
        return Opinion(Outcome.NOT_AUDITED, str(error))
    except RecursionError:
        return Opinion(Outcome.NOT_AUDITED, "the expression is nested too deeply")


def _points_wanted(claim: Claim, space: Space) -> int:
    if any(side.has(Query, sp.Integral) for side in space.sides) or claim.link.relation is Relation.HAS_LAW:
        return 3
    return 5 if claim.link.relation in (Relation.EQUALS, Relation.IFF, Relation.IS_SUFFICIENT_FOR) else 12


def _opinion(claim: Claim) -> Opinion:
    budget = Budget(WORK)
    tester = Tester(claim, budget)
    space, wanted = tester.space, _points_wanted(tester.claim, tester.space)
    held: list[tuple[Point, Finding]] = []
    doubt, obstacle = "", ""
    try:
        for point in space.points(wanted + 5):
            try:
                finding = tester.at(point)
            except Unreliable as error:
                obstacle = obstacle or str(error)
                continue
            except (ArithmeticError, ValueError) as error:
                obstacle = obstacle or f"its numerics failed ({error})"
                continue
            if finding.state is State.HOLDS:
                held.append((point, finding))
            else:
                place = point.describe(finding.row if point.data else 0)
                text = f"at {place} {finding.text}" if place else finding.text
                if finding.state is State.FAILS:
                    return Opinion(
                        Outcome.DISAGREES, f"{text} (by {', '.join(tester.methods) or 'arithmetic'})"
                    )
                doubt = doubt or f"too close to call: {text}"
            if not doubt and (
                len(held) == wanted or budget.left < WORK - AMPLE_WORK * max(1, 3 - len(held)) ** 2
            ):
                break
    except OutOfWork:
        obstacle = "it takes too much work"
    if doubt or not held:
        nowhere = "no allowed point was found" + (space.obstacle and f" ({space.obstacle})")
        return Opinion(Outcome.NOT_AUDITED, doubt or obstacle or nowhere)
    return Opinion(Outcome.AGREES, _summary(held, list(tester.methods)))


def _summary(held: list[tuple[Point, Finding]], methods: list[str]) -> str:
    resolution = min(finding.resolution for _, finding in held)
    within = f", to within {resolution:.0e} at best" if 0 < resolution < np.inf else ""
    places = list(dict.fromkeys(f"({place})" for point, _ in held if (place := point.describe())))
    more = f" and {len(places) - 3} more points" if len(places) > 3 else ""
    where = f", at {', '.join(places[:3])}{more}" if places else ""
    data = ", on simulated data" if held[0][0].data else ""
    return f"by {', '.join(methods) or 'arithmetic'}{within}{where}{data}"

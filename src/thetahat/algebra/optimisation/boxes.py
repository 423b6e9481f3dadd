"""The least value of a strictly convex quadratic on a closed box."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product

from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff
from thetahat.algebra.elimination import solve_linear
from thetahat.algebra.failures import Stuck
from thetahat.algebra.logic import all_of
from thetahat.algebra.optimisation.intervals import Interval
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import ZERO, Sym, Term

KUHN_TUCKER = theorem(
    "minimum_of_convex_on_box",
    "each variable is at a root of its slope, or at an end that its slope points away from",
    """A strictly convex quadratic is least on a closed box at the one point where each partial derivative is
    0, or is positive at a lower end, or is negative at an upper end.""",
)


def least_in_box(quadratic: Term, box: Mapping[Sym, Interval], context: Context) -> dict[Sym, Term]:
    """It takes each face of the box as a case."""
    origin, slopes = dict.fromkeys(box, ZERO), {x: diff(quadratic, x) for x in box}
    # A side of 0 leaves the variable free.
    faces = list(product(*([0, *(side for side in (-1, 1) if each.ends(side))] for each in box.values())))
    for face in faces:
        sides = dict(zip(box, face, strict=True))
        zeros = [
            x - (box[x].high if side > 0 else box[x].low) if side else slopes[x] for x, side in sides.items()
        ]
        solution = solve_linear(
            [[*(diff(each, x) for x in box), -each.subs(origin)] for each in zeros], context
        )
        if solution is None:
            raise Stuck("the quadratic may not be strictly convex")
        point = dict(zip(box, solution, strict=True))
        needs = [side * context.simplify(slopes[x].subs(point)) <= 0 for x, side in sides.items() if side]
        needs += [all_of(point[x] >= box[x].low, point[x] <= box[x].high) for x in box if not sides[x]]
        # The least point is on some face.
        if face == faces[-1] or context.case(all_of(*needs)):
            break
    context.cite(KUHN_TUCKER)
    return point

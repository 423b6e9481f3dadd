"""Whether two numerical values stand in a relation, given how much they vary between runs."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

import numpy as np

from thetahat.audit.arithmetic import FLOATS, Numbers, missing, precise
from thetahat.audit.run import Run, Unreliable, Value
from thetahat.syntax.links import Relation

FIRST_RUNS, ALL_RUNS = 3, 9
# In standard deviations of one run. The mean of nine runs is three times as accurate.
AGREES_WITHIN, DISAGREES_BEYOND = 3, 8
# Values that are known less well than this are no evidence.
COARSEST, COARSEST_OF_APPROXIMATION = 0.015, 0.06
DIGITS, MORE_DIGITS = 50, 200

SIGNS = {
    Relation.EQUALS: (0,),
    Relation.DIFFERS_FROM: (-1, 1),
    Relation.AT_MOST: (-1, 0),
    Relation.AT_LEAST: (0, 1),
    Relation.LESS_THAN: (-1,),
    Relation.GREATER_THAN: (1,),
}
Sides = Callable[[Run, Numbers], tuple[Value, Value]]


class State(Enum):
    HOLDS = "holds"
    FAILS = "fails"
    # Too close to call, though the values are known well.
    UNCLEAR = "unclear"


@dataclass(frozen=True)
class Finding:
    state: State
    text: str = ""
    row: int = 0
    # The error of the comparison, relative to the values.
    resolution: float = 0.0


def _words(left: Value, right: Value, error: float = 0.0) -> str:
    digits = 12 if not error else int(np.clip(np.log10(max(abs(left), abs(right), error) / error) + 1, 3, 12))
    text = f"the left side is {float(left):.{digits}g} and the right side is {float(right):.{digits}g}"
    return text + (f", give or take {error:.1g}" if error else "")


def _rows(sides: tuple[Value, Value]) -> list[np.ndarray]:
    return [np.ravel(side) for side in np.broadcast_arrays(*sides)]


def compared(
    sides: Sides, relation: Relation, runs: Callable[[int], Run], numbers: Numbers, floor: float
) -> Finding:
    """`floor` is what rounding may have cost, whatever the values are."""
    run = runs(0)
    first = _rows(sides(run, numbers))
    if numbers.precise and not run.rounded:
        return _exactly(first, lambda: _rows(sides(run, precise(MORE_DIGITS))), SIGNS[relation], run)
    found = [_in_floats(first)]
    if np.all(np.isnan(found[0][2])):
        return _infinite(found[0][0], found[0][1], SIGNS[relation])
    for count in (FIRST_RUNS, ALL_RUNS):
        found += [_in_floats(_rows(sides(runs(number), numbers))) for number in range(len(found), count)]
        finding = _statistically(np.array(found), SIGNS[relation], floor, run)
        if finding.state is State.HOLDS:
            break
    return finding


def _in_floats(sides: list[np.ndarray]) -> np.ndarray:
    left, right = map(FLOATS.of, sides)
    return np.array(
        [left, right, np.where(np.isfinite(left + right), FLOATS.of(sides[0] - sides[1]), np.nan)]
    )


def _infinite(left: np.ndarray, right: np.ndarray, signs: tuple[int, ...]) -> Finding:
    """Numerics can suggest divergence, and never exclude it."""
    sign = np.where(left == right, 0, np.sign(left - right))
    if np.all(np.isin(sign, signs)) and np.all(np.isinf(right)):
        return Finding(State.HOLDS, resolution=np.inf)
    raise Unreliable("a side is infinite or does not exist, or its numerics do not settle")


def _statistically(found: np.ndarray, signs: tuple[int, ...], floor: float, run: Run) -> Finding:
    coarsest = COARSEST_OF_APPROXIMATION if run.approximate else COARSEST
    left, right, gap = found.mean(axis=0)
    size = np.maximum(np.abs(left), np.abs(right))
    error = found[:, 2].std(axis=0, ddof=1) + floor + 1e-10 * size
    # Against zero there is no relative error, and the points make every value of order 1.
    scale = np.where(
        np.minimum(np.abs(left), np.abs(right)) <= AGREES_WITHIN * error, np.maximum(size, 1), size
    )
    sharp = error <= coarsest * scale
    tied, apart = np.abs(gap) <= AGREES_WITHIN * error, np.abs(gap) > DISAGREES_BEYOND * error
    right_way = np.isin(np.sign(gap), signs)
    holds = np.where(tied, sharp & (0 in signs), right_way)
    # The mean of all the runs is known well enough to show the side, though one run would not.
    holds |= right_way & (len(found) == ALL_RUNS) & (np.abs(gap) > error) & (error > 1e-6 * scale)
    fails = apart & ~right_way & (not run.tentative)
    unclear = ~holds & ~np.isnan(gap) & np.where(tied, error <= 1e-6 * scale, True)
    for state, rows in ((State.FAILS, fails), (State.UNCLEAR, unclear)):
        if rows.any():
            row = int(rows.argmax())
            return Finding(state, _words(left[row], right[row], error[row]), row)
    if not holds.any():
        if len(found) < ALL_RUNS and np.any(error < 3 * coarsest * scale):
            return Finding(State.UNCLEAR)
        raise Unreliable("the numerical error is too large")
    return Finding(State.HOLDS, resolution=float(np.min((AGREES_WITHIN * error / scale)[holds])))


def _exactly(
    sides: list[np.ndarray], again: Callable[[], list[np.ndarray]], signs: tuple[int, ...], run: Run
) -> Finding:
    """A gap counts only if it is the same with four times the digits."""
    run.uses(f"{DIGITS}-digit arithmetic")
    exists = ~(missing(sides[0]) | missing(sides[1]))
    if not exists.any() or any(abs(each) == np.inf for side in sides for each in side[exists]):
        return _infinite(FLOATS.of(sides[0]), FLOATS.of(sides[1]), signs)
    finer: list[np.ndarray] = []
    for row in np.flatnonzero(exists).tolist():
        left, right = sides[0][row], sides[1][row]
        gap = left - right
        sign = 0 if abs(gap) <= 1e-40 * max(abs(left), abs(right)) else np.sign(gap)
        if sign in signs and not run.absorbed:
            continue
        if not finer:
            run.absorbed = False
            finer = again()
        left, right = finer[0][row], finer[1][row]
        size, finer_gap = max(abs(left), abs(right)), left - right
        if missing(finer_gap):
            continue
        vanishes = abs(finer_gap) <= 1e-150 * size or abs(finer_gap) <= min(
            1e-25 * abs(gap), 1e-95 * (1 + size)
        )
        stable = abs(finer_gap - gap) <= 1e-6 * abs(gap)
        if (0 if vanishes else np.sign(finer_gap)) in signs:
            continue
        certain = (vanishes or stable or abs(finer_gap) > 1e-100) and not run.absorbed
        text = _words(left, right) + (
            f", {float(abs(finer_gap)):.3g} apart"
            if 0 < abs(finer_gap) < 1e-10 * size and not vanishes
            else ""
        )
        return Finding(State.FAILS if certain else State.UNCLEAR, text, row)
    return Finding(State.HOLDS)

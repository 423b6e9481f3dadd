"""Laws on a few rational points that have given moments."""

from __future__ import annotations

from flint import fmpq

from thetahat.algebra.budget import spend

Table = dict[fmpq, fmpq]  # value: probability


def with_mean_and_variance(mean: fmpq, variance: fmpq, variety: int) -> Table:
    """Each variety is another shape: two points, then three, then mixtures of those."""
    if variance == 0:
        return {mean: fmpq(1)}
    scale = _near_root(variance)
    if variety < 3:
        below = scale * (fmpq(1), fmpq(1, 2), fmpq(3))[variety]
        return _on_three_points(mean, variance, below, variance / below)
    below, above = scale * (2 + variety % 3), scale * (2 + variety // 3 % 4)
    table = _on_three_points(mean, variance, below, above)
    if variety % 2:
        return table
    other = with_mean_and_variance(mean, variance, variety // 2 % 3)
    return {
        value: (table.get(value, 0) + other.get(value, 0)) / fmpq(2) for value in sorted({*table, *other})
    }


def _near_root(square: fmpq) -> fmpq:
    """A simple rational that is at least the square root, and not far above it."""
    top, bottom = square.p.isqrt(), square.q.isqrt()
    return fmpq(top, bottom) if fmpq(top, bottom) ** 2 == square else fmpq(top + 1, bottom)


def _on_three_points(mean: fmpq, variance: fmpq, below: fmpq, above: fmpq) -> Table:
    low, high = variance / (below * (below + above)), variance / (above * (below + above))
    table = {mean - below: low, mean: 1 - low - high, mean + above: high}
    return {value: chance for value, chance in table.items() if chance != 0}


def with_central_moments(mean: fmpq, moments: dict[int, fmpq]) -> Table | None:
    """By linear programming on a grid, for moments that no simple shape happens to have."""
    import z3

    spend(20_000)
    context = z3.Context()
    step = _near_root(moments.get(2, fmpq(1))) / 4
    grid = [step * k for k in (*range(-16, 17), -64, -32, -24, 24, 32, 64)]
    chances = [z3.Real(f"p{place}", context) for place in range(len(grid))]
    solver = z3.SolverFor("QF_LRA", ctx=context)
    solver.add(*(chance >= 0 for chance in chances))
    for order, moment in {0: fmpq(1), 1: fmpq(0), **moments}.items():
        terms = [
            chance * z3.RealVal(str(point**order), context)
            for chance, point in zip(chances, grid, strict=True)
        ]
        solver.add(z3.Sum(terms) == z3.RealVal(str(moment), context))
    if str(solver.check()) != "sat":
        return None
    found = [fmpq(solver.model().eval(chance, model_completion=True).as_string()) for chance in chances]
    return {mean + point: chance for point, chance in sorted(zip(grid, found, strict=True)) if chance != 0}


def central_moment(table: Table, order: int) -> fmpq:
    mean = sum((value * chance for value, chance in table.items()), fmpq(0))
    return (
        mean
        if order == 1
        else sum(((value - mean) ** order * chance for value, chance in table.items()), fmpq(0))
    )

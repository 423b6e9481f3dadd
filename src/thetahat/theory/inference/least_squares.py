"""The solutions of the normal equations of a linear model, whatever its rank is."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property

from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck
from thetahat.algebra.logic import ne
from thetahat.algebra.optimisation.boxes import least_in_box
from thetahat.algebra.optimisation.intervals import two_points
from thetahat.algebra.optimisation.optimum import Goal, Tie, unbounded
from thetahat.algebra.optimisation.profiling import Choice, Maximiser
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    ONE,
    TRUE,
    ZERO,
    Array,
    Sym,
    Term,
    add,
    fresh,
    mul,
    power,
    powers_of,
    sqrt,
    sum_over,
)
from thetahat.theory.inference.linear_models import LinearModel, linear_model
from thetahat.theory.inference.parameters import Experiment
from thetahat.theory.inference.targets import with_values

MOST_BOUNDED = 3

LEAST_SQUARES = theorem(
    "mle_of_linear_model",
    "the means are linear in the parameters and the draws are normal, so this is least squares",
    """Let N independent normal draws, or the logarithms of lognormal ones, have means that are linear in
    free parameters, with rank r, and variances v/wᵢ. The likelihood is greatest exactly at the solutions of
    the weighted normal equations, with v = RSS/N. The residual sum of squares RSS is almost surely positive
    if N > r, and is 0 otherwise, when the likelihood is unbounded in v. Parameters that are bounded take
    the least RSS over the closure of their box.""",
)


class LeastSquares:
    """Every solution of the normal equations, as the symbols in `free` run over all reals.

    An array's value is a `BY_INDEX` term. The `bounded` slopes are kept within the closures of their ranges.
    """

    def __init__(self, model: LinearModel, context: Context, bounded: Sequence[Sym] = ()) -> None:
        self.model, self.context, self.bounded = model, context, bounded
        self.free: list[Sym] = []
        self.values: dict[Sym | Array, Term] = {}
        levels = [model.blocks[0].model.shape[axis] - 1 for axis in model.effects.values()]
        self.rank = add(*levels) + bool(levels)
        self._explained: Term = ZERO
        self._solve_slopes()
        self._solve_effects()
        self.values |= {x: with_values(value, self.values) for x, value in model.fixed.items()}
        self.is_exact = all(map(self._meet, model.constraints))  # whether the constraints cost no fit

    def _level_mean(self, term: Term, axis: int | None) -> Term:
        """The mean over the draws at one level of an axis, or over all."""
        block = self.model.blocks[0]
        for place, (index, size) in reversed(list(enumerate(block.model.ranges(block.entry)))):
            if place != axis and term.has(index):
                term = sum_over(index, term, ONE, size) / size
        return term

    def _product(self, first: int, second: int) -> Term:
        """The inner product of two columns, less what the effects explain. The response is the last."""
        total = []
        for block in self.model.blocks:
            a, b = ((*block.columns, block.response)[place] for place in (first, second))
            parts = [a * b]
            if axes := self.model.effects.values():
                parts += [-self._level_mean(a, axis) * self._level_mean(b, axis) for axis in axes]
                if len(axes) > 1:
                    parts.append((len(axes) - 1) * self._level_mean(a, None) * self._level_mean(b, None))
                total.append(
                    block.weight * block.model.size * add(*(self._level_mean(p, None) for p in parts))
                )
            elif (body := block.weight * a * b).has(*block.entry.leaves):
                total.append(block.model.sum(block.entry, body))
            else:
                total.append(block.model.size * body)
        return add(*total)

    def _solve_slopes(self) -> None:
        """By elimination. The matrix is semidefinite, so a pivot that is 0 has a row of zeros."""
        slopes, context, last = self.model.slopes, self.context, len(self.model.slopes)
        # An intercept goes first, since it needs no case.
        order = sorted(range(last), key=lambda k: any(each.columns[k].leaves for each in self.model.blocks))
        order.sort(key=lambda k: slopes[k] in self.bounded)
        rows = {
            a: {b: context.simplify(self._product(a, b)) for b in (*order[k:], last)}
            for k, a in enumerate(order)
        }
        for place, a in enumerate(order):
            row = rows[a]
            if not self._is_positive(row[a]):
                self.free.append(fresh(slopes[a].name.split("#")[0]))
                self.values[slopes[a]] = self.free[-1]
                continue
            self.rank += 1
            self._explained += row[last] ** 2 / row[a]
            for b in order[place + 1 :]:
                rows[b] = {
                    c: context.simplify(cell - row[b] * row[c] / row[a]) for c, cell in rows[b].items()
                }
        if self.bounded:
            self._bound({a: row for a, row in rows.items() if slopes[a] in self.bounded})
        for a in reversed(order):
            if slopes[a] not in self.values:
                fitted = add(
                    *(cell * self.values[slopes[b]] for b, cell in rows[a].items() if b not in (a, last))
                )
                self.values[slopes[a]] = context.simplify((rows[a][last] - fitted) / rows[a][a])

    def _bound(self, rows: dict[int, dict[int, Term]]) -> None:
        """These were eliminated last, so their rows give what the residual gains away from their solution."""
        slopes, ranges = self.model.slopes, self.model.ranges
        if any(x in self.values for x in self.bounded):
            if len(self.bounded) > 1:
                raise Stuck("no rule for several bounded coefficients that the design does not tell apart")
            return
        point = (*slopes, -ONE)
        excess = add(
            *(add(*(cell * point[b] for b, cell in row.items())) ** 2 / row[a] for a, row in rows.items())
        )
        if len(rows) == 1:
            ((a, row),) = rows.items()
            best = {
                slopes[a]: ranges[slopes[a]].clipped(
                    self.context.simplify(row[len(slopes)] / row[a]), self.context
                )
            }
        else:
            best = least_in_box(excess, ranges, self.context)
        self.values.update(best.items())
        self._explained -= excess.subs(best)

    def _is_positive(self, pivot: Term) -> bool:
        context = self.context
        if pivot == ZERO or context.knows(pivot > 0):
            return pivot != ZERO
        weight, factors = powers_of(pivot)
        minor = mul(*(power(*pair) for pair in factors if not context.knows(pair[0] > 0))) * (
            1 if weight > 0 else -1
        )
        context.learn(minor >= 0)
        return context.case(minor > 0)

    def _solve_effects(self) -> None:
        model = self.model
        if not model.effects:
            return
        block, (first, *others) = model.blocks[0], model.effects
        rest = block.response - add(
            *(self.values[x] * c for x, c in zip(model.slopes, block.columns, strict=True))
        )
        shifts = {array: fresh(array.name.split("#")[0]) for array in others}
        self.free += shifts.values()
        for array, axis in model.effects.items():
            shift = -add(*shifts.values()) if array == first else shifts[array] - self._level_mean(rest, None)
            level = self._level_mean(rest, axis) + shift
            self.values[array] = model.by_level(array, level)

    def _meet(self, constraint: Term) -> bool:
        """Use up a free symbol on it, if it is linear and that can be done."""
        context, size = self.context, fresh()
        steps: dict[Sym | Array, Term] = {x: size * x for x in self.model.slopes}
        steps |= {a: self.model.by_level(a, size * a[self.model.level(a)]) for a in self.model.effects}
        line = context.facts.coefficients(self.model.shifted(constraint, steps), size)
        if (
            line is None
            or len(line) != 2
            or (self.model.spread is not None and constraint.has(self.model.spread))
        ):
            return False
        gap = context.simplify(with_values(constraint, self.values))
        for symbol in self.free:
            line = context.facts.coefficients(gap, symbol) or []
            if (
                len(line) == 2
                and not (line[1].random or line[1].has(*self.free))
                and context.knows(ne(line[1], 0))
            ):
                self.free.remove(symbol)
                self.values = {x: each.subs({symbol: -line[0] / line[1]}) for x, each in self.values.items()}
                return True
        return False

    @cached_property
    def residual(self) -> Term:
        """The weighted sum of the squares of the residuals."""
        last = len(self.model.slopes)
        total = self._product(last, last) - self._explained
        return total if self.model.is_of_means else self.context.simplify(total)

    @property
    def df(self) -> Term:
        return self.model.size - self.rank

    def has_residual(self) -> bool:
        """Observed draws may be fitted exactly, so they are asked."""
        context = self.context
        df = self.df if self.df.plain and len(self.df.leaves) < 2 else context.simplify(self.df)
        if not (
            all(context.case(ne(base, 0)) for base, _ in powers_of(df)[1] if base != df)
            and context.case(df > 0)
        ):
            return bool(self.bounded) and context.case(self.residual > 0)
        if all(context.facts.arrays[block.model.array].continuous for block in self.model.blocks):
            return True
        return context.case(self.residual > 0)

    def need_maximum(self, goal: Goal) -> None:
        if self.model.spread is not None and not self.has_residual():
            raise unbounded(goal)

    def maximiser(self, goal: Goal, wanted: Collection[Sym | Array]) -> Maximiser:
        """Without the spread unless it is wanted. It is one only where `need_maximum` passes."""
        values, spread = dict(self.values), self.model.spread
        if spread is not None and spread in wanted:
            self.need_maximum(goal)
            variance = self.residual / self.model.size
            values[spread] = variance if self.model.degree == 1 else sqrt(variance)
        ends = {
            self.values[x]: two_points(each.low, each.high)
            for x, each in self.model.ranges.items()
            if x in self.bounded
        }
        points = [ends.get(each, (ZERO, ONE)) for each in self.free]
        choices = tuple(
            Choice(x, at[0], Tie(TRUE, at, False)) for x, at in zip(self.free, points, strict=True)
        )
        return Maximiser(values, choices, rule=LEAST_SQUARES)


def least_squares(experiment: Experiment, context: Context, *, within: bool = False) -> LeastSquares | None:
    """The fit heeds the slopes' bounds only `within`. Unbiased estimates and the information do not."""
    model = linear_model(experiment, context)
    if model is None:
        return None
    if within and model.ranges and (len(model.slopes) < 2 or len(model.ranges) > MOST_BOUNDED):
        return None
    with context.tentatively() as undo:
        found = LeastSquares(model, context, list(model.ranges) if within else ())
        if found.is_exact:
            return found
        undo()
    return None

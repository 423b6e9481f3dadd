"""Normal draws whose means are linear in free parameters: regression, and layouts with main effects."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff
from thetahat.algebra.logic import ne
from thetahat.algebra.optimisation.optimum import Goal, Tie, unbounded
from thetahat.algebra.optimisation.profiling import Choice, Maximiser
from thetahat.algebra.optimisation.regions import ranging
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    NULL,
    ONE,
    TRUE,
    ZERO,
    Add,
    Array,
    Entry,
    Mul,
    Sign,
    Sym,
    Term,
    add,
    fresh,
    is_infinite,
    mul,
    power,
    powers_of,
    small_integer,
    sqrt,
    sum_over,
)
from thetahat.laws.location_scale import Normal
from thetahat.laws.model import Model
from thetahat.theory.inference.parameters import Experiment
from thetahat.theory.inference.targets import BY_INDEX, with_values

LEAST_SQUARES = theorem(
    "mle_of_linear_model",
    "the means are linear in the parameters and the draws are normal, so this is least squares",
    """Let N independent normal draws have means that are linear in free parameters, with rank r, and
    variances v/wᵢ. The likelihood is greatest exactly at the solutions of the weighted normal equations,
    with v = RSS/N. The residual sum of squares RSS is almost surely positive if N > r, and is 0 otherwise,
    when the likelihood is unbounded in v.""",
)


@dataclass(frozen=True)
class _Block:
    """One sample, at any `entry`. `response` is the draw less the known part of its mean."""

    model: Model
    entry: Entry
    response: Term
    columns: tuple[Term, ...]
    weight: Term


@dataclass(frozen=True)
class LinearModel:
    """Each of `effects` is an array with an entry for each level of one axis of the only sample.

    If there is a `spread`, the variances are known multiples of its power `degree`.
    """

    blocks: tuple[_Block, ...]
    slopes: tuple[Sym, ...]
    effects: Mapping[Array, int]
    constraints: tuple[Term, ...]  # each is 0
    spread: Sym | None
    degree: int

    @property
    def size(self) -> Term:
        return add(*(block.model.size for block in self.blocks))

    @property
    def entries(self) -> dict[Array, Term]:
        """For `Target.in_candidates`."""
        return {array: self.by_level(array, array.__getitem__) for array in self.effects}

    @property
    def is_of_means(self) -> bool:
        """Whether the fit is the means of some groups. The sign of its residual is then found unaided."""
        return len(self.effects) < 2 and not any(c.leaves for block in self.blocks for c in block.columns)

    def by_level(self, array: Array, value: Callable[[Sym], Term]) -> Term:
        index, size = self.blocks[0].model.ranges(self.blocks[0].entry)[self.effects[array]]
        return BY_INDEX(index, size, value(index))

    def shifted(self, term: Term, steps: Mapping[Sym | Array, Term]) -> Term:
        """With each parameter moved by its step. An array's is a `BY_INDEX` term."""
        values: dict[Sym | Array, Term] = {x: x + steps[x] for x in self.slopes}
        for array in self.effects:
            index, size, step = steps[array].children
            values[array] = BY_INDEX(index, size, array[index] + step)
        return with_values(term, values)


def linear_model(experiment: Experiment, context: Context) -> LinearModel | None:
    """None unless the means' parameters are free, but for linear equations, and so is the spread."""
    models, unknowns = experiment.models, list(experiment.candidates.values())
    if not all(isinstance(each.law, Normal) for each in models) or any(x.integer for x in unknowns):
        return None
    variances = [each.law.var for each in models if isinstance(each.law, Normal)]
    spreads = [x for x in unknowns if any(each.has(x) for each in variances)]
    spread, slopes = spreads[0] if spreads else None, tuple(x for x in experiment.symbols if x not in spreads)
    if len(spreads) > 1 or isinstance(spread, Array) or len(spreads) == len(unknowns):
        return None
    degree = 0 if spread is None else small_integer(diff(variances[0], spread) * spread / variances[0])
    constraints = [each for each in experiment.space if each.has(*slopes, *experiment.arrays)]
    if degree not in ((1, 2) if spreads else (0,)) or not all(
        isinstance(c, Sign) and c.signs == NULL for c in constraints
    ):
        return None
    if spread is not None and not _is_any_positive(spread, experiment, context):
        return None
    effects = _effects(experiment, context)
    if effects is None or (constraints and not effects):
        return None
    blocks = []
    for model in models:
        entry = model.any_entry()
        law = model.law_of(entry)
        assert isinstance(law, Normal)
        columns, weight = (
            tuple(diff(law["mean"], x) for x in slopes),
            (ONE if spread is None else spread) ** degree / law.var,
        )
        offset = law["mean"] - add(*(array[entry.indices[axis]] for array, axis in effects.items()))
        if any(each.has(*unknowns) for each in (*columns, weight)) or not _is_polynomial(offset, slopes):
            return None
        offset = offset.subs(dict.fromkeys(slopes, ZERO))
        if offset.has(*unknowns) or (effects and weight.has(*entry.leaves)):
            return None
        blocks.append(_Block(model, entry, entry - offset, columns, weight))
    equations = tuple(each.children[0] for each in constraints)
    return LinearModel(tuple(blocks), slopes, effects, equations, spread, degree)


def _is_polynomial(term: Term, names: tuple[Sym, ...]) -> bool:
    """A step has the slope 0 too."""
    return all(type(part) in (Sym, Add, Mul) for part in term.walk() if part.has(*names))


def _is_any_positive(spread: Sym, experiment: Experiment, context: Context) -> bool:
    own = [each for each in experiment.space if each.has(spread)]
    if own == [spread > 0]:
        return True
    allowed, positive = (ranging([spread], each, context) for each in (own, [spread > 0]))
    return allowed.knows(spread > 0) and all(map(positive.knows, own))


def _effects(experiment: Experiment, context: Context) -> dict[Array, int] | None:
    (model, *others), found = experiment.models, {}
    for array in experiment.arrays:
        known = context.facts.arrays[array]
        used = {each for each in model.law["mean"].walk() if isinstance(each, Entry) and each.array == array}
        axes = [axis for axis, index in enumerate(model.indices) if used == {array[index]}]
        if (
            others
            or not axes
            or axes[0] in found.values()
            or not all(map(is_infinite, (known.low, known.high)))
        ):
            return None
        found[array] = axes[0]
    return found


class LeastSquares:
    """Every solution of the normal equations, as the symbols in `free` run over all reals.

    An array's value is a `BY_INDEX` term.
    """

    def __init__(self, model: LinearModel, context: Context) -> None:
        self.model, self.context = model, context
        self.free: list[Sym] = []
        self.values: dict[Sym | Array, Term] = {}
        levels = [model.blocks[0].model.shape[axis] - 1 for axis in model.effects.values()]
        self.rank = add(*levels) + bool(levels)
        self._explained: Term = ZERO
        self._solve_slopes()
        self._solve_effects()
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
        for a in reversed(order):
            if slopes[a] not in self.values:
                fitted = add(
                    *(cell * self.values[slopes[b]] for b, cell in rows[a].items() if b not in (a, last))
                )
                self.values[slopes[a]] = context.simplify((rows[a][last] - fitted) / rows[a][a])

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
            self.values[array] = model.by_level(array, lambda _, level=level: level)

    def _meet(self, constraint: Term) -> bool:
        """Use up a free symbol on it, if it is linear and that can be done."""
        context, size = self.context, fresh()
        steps: dict[Sym | Array, Term] = {x: size * x for x in self.model.slopes}
        steps |= {a: self.model.by_level(a, lambda i, a=a: size * a[i]) for a in self.model.effects}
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
            return False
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
        choices = tuple(Choice(each, ZERO, Tie(TRUE, (ZERO, ONE), False)) for each in self.free)
        return Maximiser(values, choices, rule=LEAST_SQUARES)


def least_squares(experiment: Experiment, context: Context) -> LeastSquares | None:
    model = linear_model(experiment, context)
    if model is None:
        return None
    with context.tentatively() as undo:
        found = LeastSquares(model, context)
        if found.is_exact:
            return found
        undo()
    return None

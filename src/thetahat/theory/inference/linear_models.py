"""Normal draws whose means are linear in free parameters: regression, and layouts with main effects."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff
from thetahat.algebra.functions import log
from thetahat.algebra.linear import is_linear
from thetahat.algebra.logic import all_of
from thetahat.algebra.optimisation.intervals import Interval, interval_of
from thetahat.algebra.optimisation.optimum import Goal
from thetahat.algebra.optimisation.profiling import Task, without_equations
from thetahat.algebra.optimisation.regions import ranging
from thetahat.algebra.terms import (
    NULL,
    ONE,
    ZERO,
    Add,
    Array,
    Entry,
    Mul,
    Sign,
    Sym,
    Term,
    add,
    is_infinite,
    small_integer,
)
from thetahat.laws.family import Family
from thetahat.laws.location_scale import Normal, WithVariance
from thetahat.laws.model import Model
from thetahat.laws.positive import LogNormal
from thetahat.theory.inference.parameters import Experiment
from thetahat.theory.inference.targets import BY_INDEX, with_values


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
    fixed: Mapping[Sym, Term]  # the parameters that equations give in terms of the slopes
    ranges: Mapping[Sym, Interval]  # of the slopes that are bounded. Each has an interior
    spread: Sym | None
    degree: int

    @property
    def size(self) -> Term:
        return add(*(block.model.size for block in self.blocks))

    @property
    def entries(self) -> dict[Array, Term]:
        """For `Target.in_candidates`."""
        return {array: self.by_level(array, array[self.level(array)]) for array in self.effects}

    @property
    def is_of_means(self) -> bool:
        """Whether the fit is the means of some groups. The sign of its residual is then found unaided."""
        return (
            len(self.effects) < 2
            and not self.ranges
            and not any(c.leaves for block in self.blocks for c in block.columns)
        )

    def level(self, array: Array) -> Term:
        """The index of its axis."""
        return self.blocks[0].entry.indices[self.effects[array]]

    def by_level(self, array: Array, value: Term) -> Term:
        return BY_INDEX(self.level(array), self.blocks[0].model.shape[self.effects[array]], value)

    def shifted(self, term: Term, steps: Mapping[Sym | Array, Term]) -> Term:
        """With each parameter moved by its step. An array's is a `BY_INDEX` term."""
        values: dict[Sym | Array, Term] = {x: x + steps[x] for x in (*self.slopes, *self.fixed)}
        for array in self.effects:
            index, size, step = steps[array].children
            values[array] = BY_INDEX(index, size, array[index] + step)
        return with_values(term, values)


def linear_model(experiment: Experiment, context: Context) -> LinearModel | None:
    """None unless the spread is free, and so are the means' parameters but for equations or bounds."""
    models, unknowns = experiment.models, list(experiment.candidates.values())
    if not all(isinstance(each.law, Normal | LogNormal) for each in models) or any(
        x.integer for x in unknowns
    ):
        return None
    variances = [each.law.var for each in models if isinstance(each.law, WithVariance)]
    spreads = [x for x in unknowns if any(each.has(x) for each in variances)]
    spread, slopes = spreads[0] if spreads else None, tuple(x for x in experiment.symbols if x not in spreads)
    if len(spreads) > 1 or isinstance(spread, Array) or len(spreads) == len(unknowns):
        return None
    degree = 0 if spread is None else small_integer(diff(variances[0], spread) * spread / variances[0])
    constraints = [each for each in experiment.space if each.has(*slopes, *experiment.arrays)]
    ranges = _ranges(constraints, unknowns, context) if any(each.indices for each in models) else {}
    constraints = [] if ranges else constraints
    if (
        degree is None
        or degree not in ((1, 2) if spreads else (0,))
        or not all(isinstance(c, Sign) and c.signs == NULL for c in constraints)
    ):
        return None
    if spread is not None and not _is_any_positive(spread, experiment, context):
        return None
    effects = _effects(experiment, context)
    if effects is None:
        return None
    fixed: dict[Sym, Term] = {}
    if constraints and not effects:
        rest, fixed = without_equations(Task(ZERO, slopes, tuple(constraints), Goal()), context)
        is_affine = all(
            _is_polynomial(c.children[0], slopes)
            and not any(diff(c.children[0], x).has(*unknowns) for x in slopes)
            for c in constraints
        )
        if rest.conditions or not is_affine or any(c.has(*spreads) for c in constraints):
            return None
        slopes, constraints = rest.variables, []
    blocks = []
    for model in models:
        entry = model.any_entry()
        law = model.law_of(entry)
        assert isinstance(law, WithVariance)
        mean = _mean(law).subs(fixed)
        columns, weight = (
            tuple(diff(mean, x) for x in slopes),
            (ONE if spread is None else spread) ** degree / law.var,
        )
        offset = mean - add(*(array[entry.indices[axis]] for array, axis in effects.items()))
        if any(each.has(*unknowns) for each in (*columns, weight)) or not _is_polynomial(offset, slopes):
            return None
        offset = offset.subs(dict.fromkeys(slopes, ZERO))
        if offset.has(*unknowns) or (effects and weight.has(*entry.leaves)):
            return None
        blocks.append(
            _Block(model, entry, (entry if isinstance(law, Normal) else log(entry)) - offset, columns, weight)
        )
    equations = tuple(each.children[0] for each in constraints)
    return LinearModel(tuple(blocks), slopes, effects, equations, fixed, ranges, spread, degree)


def _ranges(conditions: list[Term], unknowns: list[Sym | Array], context: Context) -> dict[Sym, Interval]:
    """If each condition is a constant bound on one symbol, and they leave it room."""
    own: dict[Sym, list[Term]] = {}
    for each in conditions:
        names = [x for x in unknowns if each.has(x)]
        if len(each.leaves) != 1 or not (
            isinstance(each, Sign) and isinstance(names[0], Sym) and is_linear(each.term)
        ):
            return {}
        own.setdefault(names[0], []).append(each)
    found = {x: interval_of(each, x, context) for x, each in own.items()}
    if any(
        rest or not context.knows(all_of(*(a.value < b.value for a in each.lows for b in each.highs)))
        for each, rest in found.values()
    ):
        return {}
    return {x: each for x, (each, _) in found.items()}


def _mean(law: Family) -> Term:
    """That of the draw, or of its logarithm."""
    return law["mean" if isinstance(law, Normal) else "mu"]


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
    model, *others = experiment.models
    found: dict[Array, int] = {}
    for array in experiment.arrays:
        known = context.facts.arrays[array]
        used = {each for each in _mean(model.law).walk() if isinstance(each, Entry) and each.array == array}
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

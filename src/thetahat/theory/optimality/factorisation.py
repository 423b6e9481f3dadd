"""How a likelihood depends on the data: through natural statistics, and through the edges of the support."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from thetahat.algebra.budget import next_name
from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff
from thetahat.algebra.elimination import combination, determinant, solve_linear
from thetahat.algebra.failures import Stuck, TooLarge
from thetahat.algebra.functions import maximum, minimum
from thetahat.algebra.linear import is_linear
from thetahat.algebra.logic import all_of, choice
from thetahat.algebra.optimisation.intervals import interval_of
from thetahat.algebra.optimisation.profiling import interior
from thetahat.algebra.terms import (
    NEGATIVE,
    NONNEGATIVE,
    NULL,
    ONE,
    POSITIVE,
    ZERO,
    Add,
    Array,
    Member,
    Mul,
    Sign,
    Sym,
    Term,
    add,
    fresh,
    is_call,
)
from thetahat.laws.model import Model, register
from thetahat.laws.written import Finite, Mass
from thetahat.theory.inference.likelihood import LogLikelihood, cells, log_likelihood, may_vanish
from thetahat.theory.inference.parameters import Experiment
from thetahat.theory.reader import Reader


@dataclass(frozen=True)
class Copy:
    """The experiment run again at the candidates. What holds in `context` holds at every parameter point."""

    experiment: Experiment
    context: Context
    arrays: dict[Array, Array]  # from each sample to its copy

    def is_unknown(self, term: Term) -> bool:
        return term.has(*self.experiment.candidates.values())

    def of(self, statistic: Term) -> Term:
        return _moved(statistic, self.arrays)

    def at_truth(self, parts: Sequence[LogLikelihood]) -> Term:
        """The log-likelihood of the samples themselves."""
        return self.experiment.at_truth(self.original(add(*(part.total for part in parts))))

    def original(self, statistic: Term) -> Term:
        return _moved(statistic, {new: old for old, new in self.arrays.items()})


def _moved(term: Term, arrays: dict[Array, Array]) -> Term:
    if not term.has(*arrays):
        return term
    if isinstance(term, Member) and term.array in arrays:
        return type(term)(arrays[term.array], tuple(_moved(index, arrays) for index in term.indices))
    return term.map(lambda part: _moved(part, arrays))


def without_identities(experiment: Experiment, context: Context) -> Experiment:
    """That the probabilities of a table add to 1 may say nothing of the parameters."""

    def is_identity(condition: Term) -> bool:
        return (
            isinstance(condition, Sign) and condition.signs == NULL and context.facts.is_zero(condition.term)
        )

    return replace(experiment, space=tuple(each for each in experiment.space if not is_identity(each)))


def by_ends(experiment: Experiment, context: Context) -> tuple[Experiment, dict[Term, Term]]:
    """With the support's ends as parameters, if they are linear in two others, and those in terms of them."""
    model = experiment.models[0]
    ends = model.law.support()
    names = [x for x in experiment.symbols if any(end.has(x) for end in ends)]
    if len(names) != 2 or model.indices or all(sum(map(end.has, names)) == 1 for end in ends):
        return experiment, {}
    new = [fresh(hint) for hint in ("low", "high")]
    slopes = [[context.simplify(diff(end, x)) for x in names] for end in ends]
    if any(x.integer or each.leaves for x in names for row in slopes for each in row):
        return experiment, {}
    origin = dict.fromkeys(names, ZERO)
    rows = [[*row, name - end.subs(origin)] for row, name, end in zip(slopes, new, ends, strict=True)]
    if not all(end.plain for end in ends) or context.simplify(determinant(slopes)) == ZERO:
        return experiment, {}
    moved: dict[Term, Term] = dict(zip(names, solve_linear(rows, context) or (), strict=True))
    renamed: dict[Sym | Array, Sym] = dict(zip(names, new, strict=True))
    return Experiment(
        experiment.samples,
        tuple(each.subs(moved) for each in experiment.models),
        {true: renamed.get(x, x) for true, x in experiment.candidates.items()},
        tuple(each.subs(moved) for each in experiment.space),
    ), moved


def copy_of(experiment: Experiment, read: Reader, context: Context) -> Copy:
    experiment = without_identities(experiment, context)
    facts = context.facts.without(lambda fact: fact.random).plus(*experiment.space)
    local: frozenset[Any] = frozenset(experiment.candidates.values())
    inner = Context(facts, context.run, context, local, random=True)
    arrays, models = {}, []
    for sample, model in zip(experiment.samples, experiment.models, strict=True):
        array = arrays[model.array] = replace(model.array, number=1000 + next_name())
        models.append(replace(model.subs(context.facts.digest.values), array=array))
        register(models[-1], inner)
        read.names.originals[array] = sample
    return Copy(replace(experiment, models=tuple(models)), inner, arrays)


def likelihoods(copy: Copy) -> list[LogLikelihood]:
    """On the interior of the space if a law is a table. Its masses are limits of those elsewhere."""
    experiment, context = copy.experiment, copy.context
    if any(isinstance(model.law, Finite) for model in experiment.models):
        context.learn(*interior(experiment.space))
    for model in experiment.models:
        if isinstance(model.law, Finite):
            _require_fixed_cells(model, copy)
    parts = [log_likelihood(model, context.facts) for model in experiment.models]
    if any(map(may_vanish, parts)) and _is_limit_of_interior(copy):
        context.learn(*interior(experiment.space))
        return [log_likelihood(model, context.facts) for model in experiment.models]
    return parts


def _is_limit_of_interior(copy: Copy) -> bool:
    """Whether the space is a box with an interior, and the masses are continuous on it."""
    experiment, facts = copy.experiment, copy.context.facts
    real = [x for x in experiment.symbols if not x.integer]
    for each in experiment.space:
        if each.has(*real) and not (
            isinstance(each, Sign) and len(each.leaves) == 1 and is_linear(each.term)
        ):
            return False
    for model in experiment.models:
        if not isinstance(model.law, Mass) or experiment.arrays:
            return False
        for part in (part for part in model.law["formula"].walk() if part.has(*real)):
            if isinstance(part, Mul):
                if any(count.has(*real) and not facts.knows(base > 0) for base, count in part.factors):
                    return False
            elif type(part) not in (Add, Sym) and not (
                is_call(part, choice) and not part.children[0].has(*real)
            ):
                return False
    return not facts.plus(*interior(experiment.space)).contradictory


def _require_fixed_cells(model: Model, copy: Copy) -> None:
    entry = model.any_entry()
    law, inside = model.law_of(entry), model.inside(entry, copy.context)
    assert isinstance(law, Finite)
    if any(copy.is_unknown(value) for value, _ in law.table):
        raise Stuck("no rule for the likelihood of a Finite law whose values move with the parameter")
    if copy.context.facts.contradictory:
        raise Stuck("the parameter space has no interior")
    inside.require(all_of(*(chance > 0 for _, chance in cells(law, inside.facts))), "a probability may be 0")


@dataclass(frozen=True)
class Edge:
    """The data are in the support if side * (parameter - statistic) >= 0."""

    parameter: Sym
    side: int
    statistic: Term
    stop: Term | None = None  # where the space stops short, if it does

    @property
    def sufficient(self) -> Term:
        if self.stop is None:
            return self.statistic
        return (maximum if self.side > 0 else minimum)(self.statistic, self.stop)


@dataclass(frozen=True)
class Factorisation:
    """The likelihood is 0 unless the `edges` and `conditions` hold.

    There its logarithm is `level`, plus the product of each (parameter, statistic) pair in `naturals` and
    `tangled`, plus a function of the data alone. A statistic in `tangled` holds parameters too.
    """

    level: Term
    naturals: tuple[tuple[Term, Term], ...]
    tangled: tuple[tuple[Term, Term], ...]
    edges: tuple[Edge, ...]
    conditions: tuple[Term, ...]

    @property
    def statistics(self) -> list[Term]:
        return [*(edge.sufficient for edge in self.edges), *(statistic for _, statistic in self.naturals)]


def factorise(parts: Sequence[LogLikelihood], copy: Copy) -> Factorisation:
    context = copy.context
    monomials = context.facts.collect(add(*(part.total for part in parts)), lambda part: part.random)
    level = monomials.pop(ONE, ZERO)
    tangled = [(weight, monomial) for monomial, weight in monomials.items() if copy.is_unknown(monomial)]
    naturals: list[tuple[Term, Term]] = []
    for monomial, weight in sorted(monomials.items(), key=lambda pair: (len(repr(pair[0])), repr(pair[0]))):
        if copy.is_unknown(monomial) or not copy.is_unknown(weight):
            continue
        basis = [ONE, *(each for each, _ in naturals)]
        shares = combination(weight, basis, copy.is_unknown, context) if naturals else None
        if shares:
            naturals = [
                (each, statistic + share * monomial)
                for (each, statistic), share in zip(naturals, shares[1:], strict=True)
            ]
        else:
            naturals.append((weight, monomial))
    bounds: dict[tuple[Sym, int], list[Term]] = {}
    conditions = []
    for condition in (each for part in parts for each in part.support if copy.is_unknown(each)):
        edge = _edge(condition, copy)
        if edge is not None:
            bounds.setdefault((edge.parameter, edge.side), []).append(edge.statistic)
        else:
            conditions.append(condition)
    edges = [Edge(*key, (maximum if key[1] > 0 else minimum)(*values)) for key, values in bounds.items()]
    return Factorisation(level, tuple(naturals), tuple(tangled), tuple(edges), tuple(conditions))


def _edge(condition: Term, copy: Copy) -> Edge | None:
    names = [each for each in copy.experiment.symbols if condition.has(each)]
    if not isinstance(condition, Sign) or len(names) != 1 or condition.has(*copy.experiment.arrays):
        return None
    facts = copy.context.facts
    # A strict inequality differs from a weak one on a null set, if the data have a density.
    smooth = all(facts.arrays[array].continuous for array in condition.arrays if array.random)
    if not condition.random or not (
        condition.signs == NONNEGATIVE or (smooth and condition.signs == POSITIVE)
    ):
        return None
    line = facts.coefficients(condition.term, names[0])
    if line is None or len(line) != 2:
        return _curved_edge(condition, names[0], copy) if smooth else None
    if facts.sign(line[1]) not in (POSITIVE, NEGATIVE):
        return None
    return Edge(names[0], 1 if facts.sign(line[1]) == POSITIVE else -1, facts.simplify(-line[0] / line[1]))


def _curved_edge(condition: Term, x: Sym, copy: Copy) -> Edge | None:
    """Where the end of the support is a monotone function of the parameter, such as its reciprocal."""
    y, context = fresh(), copy.context
    own = [each.subs({x: y}) for each in copy.experiment.space if each.leaves == {x}]
    if x.integer:
        return None

    def solved() -> Edge | None:
        interval, rest = interval_of([*own, condition.subs({x: y})], y, context)
        ends = [(side, end.value) for side in (-1, 1) for end in interval.ends(side) if end.value.random]
        return None if rest or len(ends) != 1 else Edge(x, -ends[0][0], ends[0][1])

    try:
        return context.first(solved)
    except TooLarge:
        raise
    except Stuck:
        return None

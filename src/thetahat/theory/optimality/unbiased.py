"""The search for an unbiased function of the complete statistics. A `Proposal` is checked afterwards."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations_with_replacement
from typing import Any

from thetahat.algebra.budget import capped
from thetahat.algebra.calculus import closed
from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.derivative import diff
from thetahat.algebra.elimination import combination
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Singular, Stuck
from thetahat.algebra.functions import erf, gamma_cdf, maximum
from thetahat.algebra.logic import choice, indicator, ne, negate
from thetahat.algebra.questions import holds
from thetahat.algebra.solving import solve
from thetahat.algebra.terms import (
    FALSE,
    ONE,
    ZERO,
    Add,
    Array,
    Member,
    Mul,
    Sym,
    Term,
    add,
    exp,
    fresh,
    is_call,
    mul,
)
from thetahat.laws.affine import Affine
from thetahat.laws.discrete import Bernoulli, Binomial, NegativeBinomial, Poisson
from thetahat.laws.model import declare, model_of
from thetahat.laws.positive import Exponential, Gamma, Pareto
from thetahat.theory.distributions import law_of
from thetahat.theory.expectation import averaging, expect
from thetahat.theory.optimality import inversion
from thetahat.theory.optimality.factorisation import Copy, Edge, Factorisation

MOST_MONOMIALS = 20
MOST_STEPS_FOR_MEANS = 100_000  # of the monomials of one degree


@dataclass
class Proposal:
    """`finite` is enough for a finite variance. `laws` are those of the statistics that it is made of."""

    estimator: Term
    finite: list[Term] = field(default_factory=lambda: [FALSE])
    laws: list[tuple[Term, Affine]] = field(default_factory=list)
    alike: Term | None = None  # a function of one variable that has the estimator's law


def mean_of(statistic: Term, context: Context) -> Term:
    inner = averaging(context)
    return context.simplify(closed(expect(_on_log_scale(statistic, inner), inner), inner))


def _on_log_scale(statistic: Term, context: Context) -> Term:
    """A statistic with the same law. A Pareto draw is its minimum times exp of an exponential one."""
    for array in statistic.arrays:
        model = model_of(array, context) if array.random else None
        if model is not None and model.is_iid and isinstance(model.law, Pareto):
            logs, least = (
                declare(Exponential(rate=model.law["shape"]), context, model.shape),
                model.law["minimum"],
            )

            def visit(part: Term, array: Array = array, logs: Array = logs, least: Term = least) -> Term:
                if isinstance(part, Member) and part.array == array:
                    return least * exp(type(part)(logs, part.indices))
                return part.map(visit) if part.has(array) else part

            statistic = visit(statistic)
    return statistic


def by_polynomial(goal: Term, found: Factorisation, copy: Copy) -> Proposal | None:
    """A polynomial in the complete statistics, of as low a degree as will do."""
    monomials, means = [ONE * 1], [ONE * 1]
    for degree in range(1, 5):
        new = [mul(*each) for each in combinations_with_replacement(found.statistics, degree)]
        if len(monomials) + len(new) > MOST_MONOMIALS:
            break
        monomials += new
        with sufficient("a power of the complete statistic"), capped(MOST_STEPS_FOR_MEANS):
            means += [mean_of(each, copy.context) for each in new]
        weights = combination(goal, means, copy.is_unknown, copy.context)
        if weights is not None:
            return Proposal(add(*(weight * each for weight, each in zip(weights, monomials, strict=True))))
    return None


def by_distribution_function(goal: Term, copy: Copy) -> Term | None:
    """An unbiased estimator, for a goal that is linear in the chance that a draw is below some point."""
    model, context, y = copy.experiment.models[0], copy.context, fresh()
    cdf = model.law.cdf(y) if model.is_iid and not model.law.discrete else None
    calls = [
        [p for p in each.walk() if is_call(p, erf) or is_call(p, gamma_cdf)]
        for each in (goal, ZERO if cdf is None else cdf)
    ]
    line = context.facts.coefficients(calls[1][0].children[-1], y) if all(calls) else None
    if line is None or len(line) != 2:
        return None
    for way in (1, -1):
        point = context.simplify((way * calls[0][0].children[-1] - line[0]) / line[1])
        if not copy.is_unknown(point):
            below = indicator(model.array[(ONE,) * len(model.shape)] <= point)
            weights = combination(goal, [ONE, mean_of(below, context)], copy.is_unknown, context)
            return None if weights is None else weights[0] + weights[1] * below
    return None


def _is_bounded(term: Term, names: list[Any], facts: Facts) -> bool:
    """By its form, as the symbols for the statistics vary."""
    if not term.has(*names) or is_call(term, indicator):
        return True
    if is_call(term, choice):
        guard, *branches = term.children
        return all(
            _is_bounded(a, names, facts.plus(b))
            for a, b in zip(branches, (guard, negate(guard)), strict=True)
        )
    if is_call(term, maximum):
        return ZERO in term.children and all(facts.knows(each <= 1) for each in term.children)
    if isinstance(term, Mul):
        pairs = [pair for pair in term.factors if any(each.has(*names) for each in pair)]
        return all(
            not b.has(*names) and facts.knows(b >= 0) and _is_bounded(a, names, facts) for a, b in pairs
        )
    return type(term) is Add and all(_is_bounded(each, names, facts) for each in term.children)


class Stages:
    """Takes the parameters out of the goal a few at a time: the edges, the normal means, and then the rest.

    A symbol stands for each statistic meanwhile, and `level` is the log-likelihood with the estimates put in.
    """

    def __init__(self, goal: Term, found: Factorisation, copy: Copy) -> None:
        self.goal, self.copy, self.context, self.found = goal, copy, copy.context, found
        self.values: dict[Term, Term] = {}
        self.level = add(found.level, *(weight * self._name(each) for weight, each in found.naturals))
        self.proposal = Proposal(ZERO, [FALSE] * bool(found.edges))
        self.exact = len(found.statistics) == 1 and not any(x.integer for x in copy.experiment.symbols)

    def _name(self, statistic: Term) -> Sym:
        name = fresh("t", integer=statistic.integer)
        self.values[name] = statistic.subs(self.values)
        return name

    def solve(self) -> Proposal | None:
        if self.found.edges:
            self._edges(self.found.edges)
        self._normal_means()
        for statistic in self._remaining():
            if self.copy.is_unknown(self.goal):
                self._one_law(statistic)
        if self.copy.is_unknown(self.context.simplify(self.goal)):
            return None
        self.proposal.estimator = self.context.simplify(self.goal).subs(self.values)
        return self.proposal

    def _edges(self, edges: tuple[Edge, ...]) -> None:
        """The mean is c(θ) times an integral up to θ, so differentiating, or differencing, undoes it."""
        context, level = self.context, self.found.level
        top, bottom = self.goal, ONE * 1
        for edge in edges:
            x = edge.parameter
            if x.integer:
                back = {x: x - edge.side}
                ratio = context.simplify(exp(level)).subs(back)
                ratio = context.simplify(context.simplify(exp(level)) / ratio)
                top, bottom = (each - ratio * each.subs(back) for each in (top, bottom))
            else:
                top, bottom = (diff(each, x) - diff(level, x) * each for each in (top, bottom))
        bottom = context.simplify(bottom)
        if bottom == ZERO:
            raise Stuck("the sample is too small to find both ends of the support")
        names = {edge.parameter: self._name(edge.statistic) for edge in edges}
        at_least = self.goal.subs(names)
        self.goal = context.simplify(top / bottom).subs(names)
        if edges[0].stop is None:
            context.learn(*(each.subs(names) for each in self.copy.experiment.space if each.has(*names)))
        if (stop := edges[0].stop) is not None:
            name = names[edges[0].parameter]
            self.goal = choice(edges[0].side * (name - stop) > 0, self.goal, at_least.subs({name: stop}))
        elif len(edges) == 1 and edges[0].parameter.integer and not self.found.naturals:
            self._at_first_value(edges[0], names[edges[0].parameter], at_least)
        self.level = self.level.subs(names)

    def _at_first_value(self, edge: Edge, name: Sym, value: Term) -> None:
        """A difference looks one step outside the space, where the target may have a pole."""
        for condition in self.copy.experiment.space:
            line = self.context.facts.coefficients(condition.children[0], edge.parameter)
            if line is not None and len(line) == 2 and not line[0].leaves and line[1] == edge.side:
                first = -line[0] / line[1]
                try:
                    self.goal.subs({name: first})
                except Singular:
                    self.goal = choice(edge.side * (name - first) > 0, self.goal, value)

    def _normal_means(self) -> None:
        """A quadratic log-likelihood's maximiser is normal, with the inverse curvature as variance."""
        context, ends = self.context, [edge.parameter for edge in self.found.edges]
        for x in self.copy.experiment.symbols:
            if x in ends:
                continue
            weights = context.facts.coefficients(self.level, x)
            if weights is None or len(weights) != 3 or not holds(ne(weights[2], 0), context):
                continue
            centre = context.simplify(-weights[1] / (2 * weights[2]))
            self.level = context.simplify(weights[0] + weights[1] * centre / 2)
            if self.goal.has(x):
                problem = inversion.Problem(self.goal, x, centre, context, exact=False)
                self.goal = inversion.of_normal(problem, context.simplify(-1 / (2 * weights[2])))
            self.exact = False

    def _remaining(self) -> Iterator[Term]:
        """The statistics that multiply what is left of the parameters."""
        if not self.copy.is_unknown(self.goal):
            return
        if len(self.found.statistics) == len(self.found.naturals) == 1:
            yield self.found.naturals[0][1]
            return
        seen: list[Term] = []
        for monomial, weight in self.context.facts.collect(self.level, self.copy.is_unknown).items():
            statistic = weight.subs(self.values)
            wanted = statistic.random and self.goal.has(*monomial.leaves)
            if wanted and all(self.context.simplify(statistic / other).random for other in seen):
                seen.append(statistic)
                yield statistic

    def _one_law(self, statistic: Term) -> None:
        context = self.context
        found = law_of(_on_log_scale(statistic, context), context, expect)
        if found is None:
            raise Stuck("no rule gives the law of {}", statistic)
        self.proposal.laws.append((statistic, found))
        law, shift, scale = found.law, found.shift, found.scale
        if isinstance(law, Gamma):
            way = 1 if context.case(scale > 0) else -1
            parameter, scale, fixed = law.rate / (way * scale), way * ONE, law.shape
        elif isinstance(law, Poisson):
            parameter, fixed = law["mean"], ONE
        elif isinstance(law, NegativeBinomial):
            parameter, shift, fixed = law["p"], shift + scale * law.least, law.r
        elif isinstance(law, Bernoulli | Binomial):
            parameter, fixed = law["p"], law.support()[1]
        else:
            raise Stuck("no unbiased estimator of {} was found", self.goal)
        if any(self.copy.is_unknown(context.simplify(each)) for each in (shift, scale, fixed)):
            raise Stuck("no unbiased estimator of {} was found", self.goal)
        x, z = fresh(), fresh("t", integer=law.discrete)
        self.values[z] = context.simplify((statistic - shift) / scale)
        bounds = [x > 0] if isinstance(law, Gamma | Poisson) else [x > 0, x < 1]
        inner = Context(
            context.facts.plus(*bounds, z >= 0 if law.discrete else z > 0),
            context.run,
            context,
            frozenset([x, z]),
        )
        goal = self._in_terms_of(context.simplify(parameter), x, inner)

        def inverse(goal: Term, inside: Context, exact: bool) -> Term:
            guards = (p.children[0] for p in goal.walk() if is_call(p, choice) and p.has(x))
            if (guard := next((each for each in guards if not each.has(x)), None)) is not None:
                branches = [inside.given(each) for each in (guard, negate(guard))]
                forms = [each.simplify(goal) for each in branches]
                if not any(guard in set(each.walk()) for each in forms):
                    return choice(guard, *map(partial(inverse, exact=False), forms, branches))
            problem = inversion.Problem(goal, x, z, inside, exact, self.proposal.finite)
            if isinstance(law, Gamma):
                return inversion.of_gamma(problem, fixed)
            if isinstance(law, Poisson):
                return inversion.of_poisson(problem)
            if isinstance(law, NegativeBinomial):
                return inversion.of_negative_binomial(problem, fixed)
            return inversion.of_binomial(problem, fixed)

        self.goal = inverse(goal, inner, self.exact)
        if self.found.edges and _is_bounded(self.goal, [*self.values], inner.facts):
            self.proposal.finite.clear()
        if not self.goal.has(*(name for name in self.values if isinstance(name, Sym) and name != z)):
            draw = found.shift + found.scale * declare(law, context)[()]
            self.proposal.alike = self.goal.subs({z: context.simplify((draw - shift) / scale)})
        else:
            self.proposal.alike = None

    def _in_terms_of(self, parameter: Term, x: Sym, inner: Context) -> Term:
        """The goal as a function of x, which stands for the law's own parameter."""
        names = [each for each in self.copy.experiment.symbols if parameter.has(each)]
        if len(names) != 1 or (self.exact and len(self.copy.experiment.symbols) > 1):
            raise Stuck("no unbiased estimator of {} was found", self.goal)
        y = fresh()
        equation = (parameter - x).subs({names[0]: y})
        line = inner.facts.coefficients(equation, y)
        flipped = inner.facts.coefficients(equation.subs({y: 1 / y}), y)
        if line is not None and len(line) == 2:
            root = -line[0] / line[1]
        elif flipped is not None and len(flipped) == 2:
            root = -flipped[1] / flipped[0]
        else:
            roots = solve(equation, y, inner, [y > 0] * self.context.knows(names[0] > 0))
            if roots is None or len(roots) != 1:
                raise Stuck("cannot solve for {}", names[0])
            root = roots[0]
        return inner.simplify(self.goal.subs({names[0]: root}))

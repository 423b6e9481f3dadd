"""Fisher information and the Cramér–Rao bound, for regular models."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sympy import Derivative, Indexed

from thetahat.algebra.calculus import closed
from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.elimination import determinant, solve_linear
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.logic import all_of, conjuncts, eq, ne
from thetahat.algebra.optimisation.profiling import interior
from thetahat.algebra.questions import continuity, holds
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    NONZERO,
    NULL,
    ONE,
    POSITIVE,
    ZERO,
    Entry,
    Sign,
    Sym,
    Term,
    add,
    is_infinite,
    powers_of,
)
from thetahat.laws.model import Model
from thetahat.laws.written import ByFormula, Finite
from thetahat.syntax import queries
from thetahat.syntax.samples import Sample
from thetahat.theory.expectation import averaging, expect
from thetahat.theory.inference.least_squares import least_squares
from thetahat.theory.inference.likelihood import LogLikelihood, log_likelihood, may_vanish
from thetahat.theory.inference.parameters import (
    Experiment,
    entry_of,
    experiment,
    experiment_of,
    parameter_of,
    renamed,
    unknowns_of,
    written,
)
from thetahat.theory.inference.targets import Target
from thetahat.theory.optimality import linear_models
from thetahat.theory.optimality.factorisation import without_identities
from thetahat.theory.optimality.lines import cite_likelihood, presented, quietly
from thetahat.theory.optimality.rows import row_of, with_advice
from thetahat.theory.reader import Reader, reads

INFORMATION = theorem(
    "information_of_regular_model",
    "the information is the mean square of the score, and adds over independent draws",
    """A model is regular if its parameters are real, its support does not move with them, its log-density is
    continuous in them and almost surely differentiable, and its score has mean 0 and a finite variance. The
    information matrix is then the covariance matrix of the score. It is not defined for other models.""",
)
DEFINITE = theorem(
    "information_is_definite",
    "the scores are linearly independent",
    """The information matrix is positive definite unless some linear combination of the scores is almost
    surely 0.""",
)
CRAMER_RAO = theorem(
    "variance_ge_crlb_of_regular",
    "the Cramér–Rao bound",
    """In a regular model with information matrix I, the bound for g is ∇g·w, where I w = ∇g. If there is no
    such w, the bound is infinite.""",
)


def positive(minor: Term) -> list[Term]:
    """That it is positive, and so that no factor of it is 0."""
    return [*(ne(base, 0) for base, count in powers_of(minor)[1] if count == ONE), minor > 0]


class Information:
    """The scores of an experiment in its candidates, and their covariances at the true parameters."""

    def __init__(self, found: Experiment, context: Context, moved: dict[Term, Term]) -> None:
        self.moved = moved
        self.minors: list[Term] = []  # the leading ones of the matrix, if they were shown to be positive
        # An equation between parameters is no reason to hold one of them still.
        space = [each for each in found.space if not (isinstance(each, Sign) and each.signs == NULL)]
        self.experiment, self.context = replace(found, space=tuple(space)), context
        for true, x in found.candidates.items():
            if x.integer:
                raise Missing(f"{true!r} is an integer, so the model is not regular")
        with quietly(context):
            self.parts = [self._regular(model) for model in found.models]

    def at_truth(self, term: Term) -> Term:
        point = {x: self.moved.get(true, true) for true, x in self.experiment.scalars}
        return self.context.facts.substituted(term.subs(point))

    def _regular(self, model: Model) -> LogLikelihood:
        names, context, found = self.experiment.symbols, self.context, self.experiment
        entry = model.any_entry()
        law = model.law_of(entry)
        if isinstance(law, Finite):
            found = replace(found, space=tuple(interior(found.space)))
            for _, chance in law.table:
                if chance.has(*names):
                    model.inside(entry, context).need(
                        self.at_truth(chance) > 0, "the model is not regular where a probability is 0"
                    )
        inside = found.inside(context)
        part = log_likelihood(model, inside.facts)
        if may_vanish(part) and not model.indices:
            part = self._away_from_edge(model) or part
        ends = [value for value, _ in law.table] if isinstance(law, Finite) else law.support()
        for end in (inside.simplify(end) for end in ends if not is_infinite(end)):
            for x in (x for x in names if end.has(x)):
                plain = not isinstance(law, ByFormula) or len(part.support) == sum(
                    not is_infinite(each) for each in ends
                )
                moves = ne(self.at_truth(diff(end, x)), 0)
                if plain and not isinstance(law, Finite) and model.inside(entry, context).case(moves):
                    raise Missing("the support moves with the parameter, so the model is not regular")
                raise Stuck("cannot tell whether the support moves with {}", x)
        for condition in part.support:
            if condition.has(*names) and not self._always(condition):
                raise Stuck("cannot tell whether the support, where {}, moves with the parameter", condition)
        at_draw = model.inside(part.entry, averaging(context))
        smooth = [continuity(part.body, *names), *(smoothness(part.body, x) for x in names)]
        if not all(at_draw.proves(self.at_truth(each)) for each in conjuncts(all_of(*smooth))):
            raise Stuck("cannot tell whether the log-density {} is differentiable", part.body)
        for x in names:
            with sufficient("the mean of the score"):
                mean = self._mean(diff(part.body, x), part)
            if not at_draw.proves(eq(mean, 0)):
                raise Stuck("the score for {} is not shown to have mean 0", x)
        return part

    def _away_from_edge(self, model: Model) -> LogLikelihood | None:
        """For masses that are positive inside the space. It is not regular where one of them is 0."""
        space, context = tuple(interior(self.experiment.space)), self.context
        inside = replace(self.experiment, space=space).inside(context)
        if inside.facts.contradictory or may_vanish(part := log_likelihood(model, inside.facts)):
            return None
        context.learn(*map(self.at_truth, self.experiment.space))
        if not context.case(self.at_truth(all_of(*space))):
            law = model.law.map(self.at_truth)
            low, high = law.support()
            for point in (low, low + 1, high):
                if not is_infinite(point) and context.knows(all_of(point >= low, point <= high)):
                    mass = law.density(point)
                    if mass is not None and context.knows(eq(mass, 0)):
                        raise Missing("the model is not regular where a probability is 0")
            raise Stuck("a probability may be 0 on the edge of the parameter space")
        return part

    def _always(self, condition: Term) -> bool:
        """Whether a condition for a positive density holds for these data at every parameter point."""
        return self.experiment.inside(averaging(self.context)).proves(condition)

    def _mean(self, term: Term, part: LogLikelihood) -> Term:
        inner = part.model.inside(part.entry, averaging(self.context))
        return inner.simplify(expect(inner.simplify(self.at_truth(term)), inner))

    def between(self, x: Sym, y: Sym) -> Term:
        total = []
        for part in (part for part in self.parts if part.body.has(x) and part.body.has(y)):
            with quietly(self.context):
                each = self._mean(diff(part.body, x) * diff(part.body, y), part)
            total.append(part.model.sum(part.entry, each))
        return self.context.simplify(closed(add(*total), self.context))

    def matrix(self) -> list[list[Term]]:
        names = self.experiment.symbols
        # The diagonal goes first: where it is finite, so is the rest.
        cells = {(x, x): self.between(x, x) for x in names}
        cells |= {(x, y): self.between(x, y) for k, x in enumerate(names) for y in names[:k]}
        found = [[cells[(x, y) if (x, y) in cells else (y, x)] for y in names] for x in names]
        if not all(cell.plain for cell in cells.values()) and any(
            map(self._has_independent_scores, self.parts)
        ):
            self.context.cite(DEFINITE)
            corners = ([row[:size] for row in found[:size]] for size in range(1, len(names) + 1))
            self.minors = [self.context.simplify(determinant(each)) for each in corners]
            self.context.learn(*(fact for each in self.minors for fact in positive(each)))
        return found

    def _has_independent_scores(self, part: LogLikelihood) -> bool:
        """Whether the Wronskian of their derivatives in a draw is almost never 0."""
        if part.model.law.discrete or part.model.indices or len(self.experiment.symbols) > 3:
            return False
        inner, rows = part.model.inside(part.entry, averaging(self.context)), []
        row = [inner.simplify(self.at_truth(diff(part.body, x))) for x in self.experiment.symbols]
        try:
            for _ in self.experiment.symbols:
                row = [inner.simplify(diff(each, part.entry)) for each in row]
                rows.append(row)
        except Stuck:
            return False
        return inner.knows(ne(inner.simplify(determinant(rows)), 0))

    def explain(self, data: Sequence[Sample], matrix: list[list[Term]], read: Reader) -> None:
        """The log-likelihood, and then each score and the mean of each product of two."""
        if (
            read.bound
            or read.stand_ins
            or any(isinstance(true, Entry) for true in self.experiment.candidates)
        ):
            self.context.cite(INFORMATION)
            return
        names, context = self.experiment.symbols, self.context
        whole = queries.LogLikelihood(list(data))

        def score(x: Sym) -> Derivative:
            return Derivative(whole, read.names.originals[x], evaluate=False)

        def product(x: Sym, y: Sym) -> queries.E:
            return queries.E(score(x) * score(y))

        level = add(*(part.total for part in self.parts))
        cite_likelihood(data, self.at_truth(level), read, context)
        for x in names:
            reason = "the score, which has mean 0"
            context.cite(
                INFORMATION,
                partial(score, x),
                presented(self.at_truth(diff(level, x)), read, context),
                reason=reason,
            )
        for k, x in enumerate(names):
            for y, value in zip(names[k:], matrix[k][k:], strict=True):
                context.cite(INFORMATION, partial(product, x, y), value)


@reads(queries.Fisher)
def _fisher(node: queries.Fisher, read: Reader, context: Context) -> Term:
    unknowns = unknowns_of(node.data, (), read, context)
    x: Sym | Entry | None = read.names.symbols.get(node.parameter)
    replaced = [old for old, new in node.carried.changes().items() if new == node.parameter]
    if len(replaced) > 1 or (replaced and x in unknowns):
        raise Stuck("subs has replaced the parameter of Fisher: replace it in the closed form instead")
    x = read.names.symbols[replaced[0]] if replaced else x
    if isinstance(node.parameter, Indexed) and not replaced:
        if (entry := entry_of(node.parameter, read, context)).array in unknowns:
            return _of_one_entry(node, entry, read, context)
        x = parameter_of(node.parameter, node.data, read, context)
    if x is None or x not in unknowns:
        if any(size.has(node.parameter) for sample in node.data for size in sample.shape):
            raise Missing(f"{node.parameter} is a sample's size, so the model is not regular")
        return ZERO
    information = Information(experiment(node.data, [x], read, context), context, _moved(node, read))
    matrix = information.matrix()
    information.explain(node.data, matrix, read)
    lines = () if read.bound or read.stand_ins else (node, matrix[0][0])
    context.cite(INFORMATION, *lines, reason="the definition of the information")
    return matrix[0][0]


def _of_one_entry(node: queries.Fisher, entry: Entry, read: Reader, context: Context) -> Term:
    """Only the draws of its own row say anything of it."""
    if read.stand_ins or len(entry.indices) != 1 or not context.facts.is_integer(entry.indices[0]):
        raise Stuck(f"no rule for the information about {node.parameter} here")
    row, place = row_of(experiment(node.data, [entry.array], read, context), read, context), entry.indices[0]
    if not context.case(all_of(place >= 1, place <= row.size)):
        return ZERO
    with quietly(context), sufficient("a row's information"):
        value = Information(row.experiment, row.context, {}).matrix()[0][0].subs({row.index: place})
    context.cite(INFORMATION, *(() if read.bound else (node, value)))
    return value


def _moved(node: queries.Query, read: Reader) -> dict[Term, Term]:
    """The values that `subs`, a sum or a derivative has given to the true parameters."""
    changes = (read.stand_ins[sample][1] for sample in node.data if sample in read.stand_ins)
    return {old: new for each in changes for old, new in each.items()}


@reads(queries.CRLB)
def _bound(node: queries.CRLB, read: Reader, context: Context) -> Term:
    found = without_identities(experiment_of(node, read, context), context)
    names = found.symbols
    designed = found.arrays or (len(names) > 2 and any(model.indices for model in found.models))
    tied = len(names) > 1 and any(isinstance(each, Sign) and each.signs == NULL for each in found.space)
    if (designed or tied) and not read.stand_ins and (fit := least_squares(found, context)) is not None:
        with quietly(context):
            goal = Target(node.target, found, read).in_candidates(context, fit.model.entries)
        if not goal.random:
            value = linear_models.bound(goal, fit, found, context)
            context.cite(CRAMER_RAO, *(() if read.bound else (node, value)))
            return value
    if tied:
        raise Stuck("an equation ties the parameters: write the law in the free ones alone")
    if found.arrays:
        with with_advice(found):
            return _bound_by_rows(node, found, read, context)
    information = Information(found, context, _moved(node, read))
    with quietly(context):
        gradient = _gradient(node, information, read, context)
    if not names:
        return ZERO
    matrix = information.matrix()
    information.explain(node.data, matrix, read)
    for k, true in enumerate(found.candidates):
        if node.target.has(written(true, read)) and not holds(ne(matrix[k][k], 0), context):
            raise Missing(f"the data hold no information about {true!r}, so the bound is a division by zero")
    value = _through_inverse(matrix, gradient, context)
    reason = (
        "the target's gradient on both sides of the inverse of the information matrix"
        if len(names) > 1
        else "the square of the target's derivative, over the information"
    )
    context.cite(CRAMER_RAO, *(() if read.bound or read.stand_ins else (node, value)), reason=reason)
    return value


def _through_inverse(matrix: list[list[Term]], gradient: list[Term], context: Context) -> Term:
    weights = solve_linear([[*row, slope] for row, slope in zip(matrix, gradient, strict=True)], context)
    if weights is None:
        raise Missing("the data hold no information about the target, so the bound is infinite")
    return context.simplify(add(*(weight * slope for weight, slope in zip(weights, gradient, strict=True))))


def _bound_by_rows(node: queries.CRLB, found: Experiment, read: Reader, context: Context) -> Term:
    """The rows' own parameters are eliminated one by one, which leaves the shared ones' Schur complement."""
    if read.stand_ins or any(isinstance(each, Sign) and each.signs == NULL for each in found.space):
        raise Stuck("no rule for a bound with an array of parameters here")
    row, shared = row_of(found, read, context), found.symbols
    with quietly(context):
        goal = Target(node.target, found, read).in_candidates(context, row.entries)
        if goal.random:
            raise Stuck("the target of CRLB must be a function of the parameters, not of the data")
        with sufficient("a row's information"):
            *matrix, (*links, pivot) = Information(row.experiment, row.context, {}).matrix()
    row.context.require(pivot > 0, "a row may hold no information about its own parameter")
    moving: list[Sym | Entry] = [*shared, row.entry]
    for x in moving:
        row.context.require(found.at_truth(smoothness(goal, x)), "the target may not be differentiable")
    slope = found.at_truth(diff(goal, row.entry))

    def over_rows(term: Term) -> Term:
        return context.simplify(closed(row.total(term), context))

    rest = [
        [over_rows(line[k] - link * other / pivot) for k, other in enumerate(links)]
        for line, link in zip(matrix, links, strict=True)
    ]
    gradient = [
        found.at_truth(diff(goal, x)) - over_rows(link * slope / pivot)
        for x, link in zip(shared, links, strict=True)
    ]
    with sufficient("the shared parameters"):
        through_shared = _through_inverse(rest, gradient, context) if shared else ZERO
    value = context.simplify(over_rows(slope**2 / pivot) + through_shared)
    context.cite(CRAMER_RAO, *(() if read.bound else (node, value)))
    return value


def _gradient(node: queries.CRLB, information: Information, read: Reader, context: Context) -> list[Term]:
    """Strict inequalities that this case has taken on hold near the true point as well."""
    found = information.experiment
    if read(node.target, context).random:
        raise Stuck("the target of CRLB must be a function of the parameters, not of the data")
    near = (
        []
        if information.moved
        else [
            renamed(each, found.candidates)
            for each in context.run.path
            if isinstance(each, Sign) and each.signs in (POSITIVE, NONZERO) and each.term.plain
        ]
    )
    goal = Target(node.target, replace(found, space=(*found.space, *near)), read).in_candidates(context)
    for x in found.symbols:
        context.require(information.at_truth(smoothness(goal, x)), "the target may not be differentiable")
    return [information.at_truth(diff(goal, x)) for x in found.symbols]

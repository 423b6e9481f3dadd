"""Means, variances and errors, taken apart by linearity and independence."""

from __future__ import annotations

from itertools import combinations

from sympy import Add, Dummy, Expr, Integral, Mul, Piecewise, Pow, S, Sum

from thetahat.algebra.budget import metered
from thetahat.algebra.terms import fresh
from thetahat.checking.worked.outline import Part
from thetahat.checking.worked.shapes import (
    are_independent,
    as_sum,
    first_draw,
    is_iid,
    is_linear_in_sums,
    linear_parts,
    new_symbol,
    only_draw,
    spelled_out,
    statistics_in,
)
from thetahat.checking.worked.solver import Solver, Tactics
from thetahat.laws import AnyLaw, Density, Finite, Mass, Normal
from thetahat.laws.model import model_of
from thetahat.syntax.cases import Cases
from thetahat.syntax.queries import MSE, Bias, Cov, E, P, Query, Var, unnamed
from thetahat.syntax.samples import (
    Aggregate,
    Draw,
    SampleMean,
    SampleProduct,
    SampleSum,
)
from thetahat.syntax.values import is_condition
from thetahat.theory.conditioning import ON_EVENT
from thetahat.theory.moment_queries import BIAS, COVARIANCE, DECOMPOSITION, VARIANCE
from thetahat.theory.moments.linearity import INDEPENDENT_VARIANCES, LINEARITY
from thetahat.theory.moments.products import PRODUCT
from thetahat.theory.one_variable import MEAN_BY_DENSITY, MOMENTS
from thetahat.theory.setting import Setting
from thetahat.theory.writer import Writer

TACTICS = Tactics()
MOST_PARTS = 3


def moment(query: E | Var, solver: Solver) -> Part:
    """A moment that a later line uses. That of one draw from a named law is quoted, as a book would."""
    draw = only_draw(query.statistic)
    if draw is None or query.given or not _is_polynomial(query.statistic, draw):
        return solver.part(query)
    if isinstance(draw.sample.law, Density | Mass):
        return solver.part(query)
    name = "variance" if isinstance(query, Var) else "mean"
    return solver.fact(query, MOMENTS, f"the {name if query.statistic == draw else 'moments'} of the law")


def _is_polynomial(statistic: Expr, draw: Draw) -> bool:
    x = Dummy()
    return bool(unnamed(statistic).xreplace({draw: x}).is_polynomial(x))


def mean_over(draw: Draw, statistic: Expr, solver: Solver) -> Expr | None:
    """The mean of a function of one draw, as an integral or a sum against its law."""
    with metered():
        setting = Setting([draw, statistic], solver.hypotheses)
        context = setting.context()
        entry = setting.read(draw, context)
        law = model_of(entry.array, context).law_of(entry)  # type: ignore[attr-defined, arg-type]
        write, x = Writer(setting.names), fresh(integer=law.discrete)
        if isinstance(law, Finite):
            return Add(*(statistic.xreplace({draw: write(at)}) * write(mass) for at, mass in law.table))
        if (density := law.density(x)) is None:
            return None
        kind = {"integer" if law.discrete else "real": True}
        used = (statistic, *solver.samples, *draw.sample.parameters)
        point = write.known[x] = new_symbol("jklr" if law.discrete else "xtuz", *used, **kind)
        body = statistic.xreplace({draw: point}) * write(density)
        return (Sum if law.discrete else Integral)(body, (point, *map(write, law.support())))


@TACTICS.tells(E, Var)
def _of_one_draw(query: E | Var, solver: Solver) -> Part | None:
    draw = only_draw(query.statistic)
    if draw is None or query.given:
        return None
    law, statistic = draw.sample.law, unnamed(query.statistic)
    if isinstance(law, AnyLaw | Normal) and statistic == draw:
        return moment(query, solver)
    if isinstance(query, Var) or isinstance(law, AnyLaw | Normal) or len(solver.cited(query).steps) > 1:
        return None
    if statistic.has(Cases) or (total := mean_over(draw, statistic, solver)) is None:
        return None
    reason, last = (
        ("the density", "integrating") if isinstance(total, Integral) else ("the mass function", "summing")
    )
    return solver.chain(query, [], (total, MEAN_BY_DENSITY, reason), last=last)


@TACTICS.tells(E, P)
def _given_event(query: E | P, solver: Solver) -> Part | None:
    if len(query.given) != 1 or not is_condition(event := query.given[0]):
        return None
    if isinstance(query, P):
        joint = P(query.event & event)
    else:
        joint = E(query.statistic * Piecewise((1, event), (0, True)))
    line = joint / P(event), ON_EVENT, "the definition of conditioning"
    return solver.chain(query, [solver.part(P(event)), solver.part(joint)], line)


@TACTICS.tells(E)
def _by_linearity(query: E, solver: Solver) -> Part | None:
    constant, weights = linear_parts(query.statistic)
    if query.given or len(weights) > MOST_PARTS or not weights or only_draw(query.statistic) is not None:
        return None
    if constant == 0 and list(weights.values()) in ([1], [-1]):
        return None
    line = constant + Add(*(weight * E(part) for part, weight in weights.items()))
    premises = [moment(E(part), solver) for part in weights]
    return solver.chain(query, premises, (line, LINEARITY), gist=_gist_of_only(premises))


def _gist_of_only(premises: list[Part]) -> str:
    """Where a constant was all that came out, the work lies in what is left."""
    return premises[0].in_brief().steps[0].reason if len(premises) == 1 else ""


@TACTICS.tells(E)
def _of_product(query: E, solver: Solver) -> Part | None:
    """Of a power of a product over the sample, or of the exponential of a sum."""
    statistic = spelled_out(query.statistic)
    base, exponent = statistic.as_base_exp()
    totals = statistics_in(statistic)
    if query.given or len(totals) != 1 or not isinstance(total := totals[0], Aggregate):
        return None
    if not (base == total if isinstance(total, SampleProduct) else exponent.has(total)):
        return None
    size, own = Mul(*total.sample.shape), total.body.xreplace({total.element: first_draw(total.sample)})
    if statistics_in(total.body) or not is_iid(total.sample):
        return None
    each = E(statistic.xreplace({total: own / size if isinstance(total, SampleMean) else own}))
    line = each**size, PRODUCT, "it is a product of independent factors with one law"
    return solver.chain(query, [moment(each, solver)], line)


def variance_of_parts(weights: dict[Expr, Expr]) -> tuple[Expr, list[Query]]:
    """The variance of a linear combination, and the variances and covariances that it is written in."""
    terms = {Var(part): weight**2 for part, weight in weights.items()}
    for a, b in combinations(weights, 2):
        terms |= {} if are_independent(a, b) else {Cov(a, b): 2 * weights[a] * weights[b]}
    return Add(*(weight * query for query, weight in terms.items())), list(terms)


@TACTICS.tells(Var)
def _of_combination(query: Var, solver: Solver) -> Part | None:
    constant, weights = linear_parts(query.statistic)
    if query.given or not 0 < len(weights) <= MOST_PARTS or (constant, [*weights.values()]) == (0, [1]):
        return None
    line, used = variance_of_parts(weights)
    if len(used) > len(weights):
        reason = "the variance of a sum"
    elif len(weights) > 1:
        reason = INDEPENDENT_VARIANCES.reason
    else:
        scaled = ["a constant factor comes out squared"] * (line != used[0])
        reason = ", and ".join(["a shift changes no variance"] * (constant != 0) + scaled)
    premises = [moment(each, solver) if isinstance(each, Var) else solver.part(each) for each in used]
    return solver.chain(query, premises, (line, INDEPENDENT_VARIANCES, reason), gist=_gist_of_only(premises))


@TACTICS.tells(E, Var)
def _term_by_term(query: E | Var, solver: Solver) -> Part | None:
    """Of a sum or a mean, whose terms are each a function of one draw or, for a mean, of a few."""
    total, weight = unnamed(query.statistic), S.One
    if isinstance(total, SampleSum | SampleMean) and not statistics_in(total.body):
        weight = 1 / Mul(*total.sample.shape) if isinstance(total, SampleMean) else S.One
        total = as_sum(total, query)
    if query.given or not isinstance(total, Sum):
        return None
    term, draw = total.function, only_draw(total.function)
    apart = draw is not None and set(total.variables) <= set(draw.indices)
    if not all(isinstance(each, Draw) for each in statistics_in(term)):
        return None
    kind, rule = type(query), LINEARITY
    if kind is Var:
        if draw is None or not apart:
            return None
        if not draw.sample.replace:
            return _without_replacement(query, weight, total, draw, solver)
        weight, rule = weight**2, INDEPENDENT_VARIANCES
    line = weight * Sum(kind(term), *total.limits), rule
    if draw is not None and apart and not draw.sample.indices:
        typical = term.xreplace({draw: draw.func(draw.sample, *[S.One] * len(draw.indices))})
        if not typical.has(*total.variables):
            alike = "every draw has the law of the first"
            return solver.chain(query, [moment(kind(typical), solver)], line, last=alike)
    ranges = [end for index, low, high in total.limits for end in (index >= low, index <= high)]
    constant, weights = linear_parts(term)
    ((part, own),) = weights.items() if constant == 0 and len(weights) == 1 else [(term, S.One)]
    each = own ** (1 + (kind is Var)) * solver.value(
        kind(part), *(end for end in ranges if end is not S.true)
    )
    name = "variance" if kind is Var else "mean"
    return solver.chain(
        query, [], line, (weight * Sum(each, *total.limits), MOMENTS, f"the {name} of each term")
    )


def _without_replacement(query: Var, weight: Expr, total: Sum, draw: Draw, solver: Solver) -> Part:
    ((_, low, high),) = total.limits
    first, second = (total.function.xreplace({draw: draw.sample[place]}) for place in (1, 2))
    count, spread, shared = high - low + 1, Var(first), Cov(first, second)
    line = weight**2 * count * spread + weight**2 * count * (count - 1) * shared
    reason = "all draws have one variance, and all pairs one covariance"
    return solver.chain(query, [moment(spread, solver), solver.part(shared)], (line, COVARIANCE, reason))


def _decomposed(subject: Query, statistic: Expr, target: Expr, solver: Solver) -> Part | None:
    """E[(statistic - target)²], with the constants of a single random part brought outside."""
    constant, weights = linear_parts(statistic)
    if len(weights) != 1:
        constant, weights = S.Zero, {statistic: S.One}
    ((part, weight),) = weights.items()
    part = statistic if (constant, weight) == (0, 1) else part
    mean, spread = moment(E(part), solver), moment(Var(part), solver)
    bias = weight * E(part) + constant - target
    if solver.value(bias.xreplace({E(part): mean.value})) == 0:
        line = weight**2 * Var(part), DECOMPOSITION, "there is no bias, so only the variance is left"
    else:
        line = weight**2 * Var(part) + bias**2, DECOMPOSITION, DECOMPOSITION.reason
        if weight != 1 and spread.steps[0].rule == VARIANCE.name:
            shift = constant - target
            square = weight**2 * E(part**2) + 2 * weight * shift * E(part) + shift**2
            premises = [mean, moment(E(part**2), solver)]
            return solver.chain(subject, premises, (square, LINEARITY, "expanding the square"))
    if not isinstance(subject, MSE):
        centred = line[0] == weight**2 * Var(part)
        reason = "the mean is 0, so this is a variance" if centred else "the variance plus the squared mean"
        line = line[0], VARIANCE, reason
    return solver.chain(subject, [mean, spread], line)


@TACTICS.tells(MSE)
def _error(query: MSE, solver: Solver) -> Part | None:
    return None if statistics_in(query.target) else _decomposed(query, query.statistic, query.target, solver)


@TACTICS.tells(E)
def _of_square(query: E, solver: Solver) -> Part | None:
    square = unnamed(query.statistic)
    if query.given or not (isinstance(square, Pow) and square.exp == 2 and is_linear_in_sums(square.base)):
        return None
    return _decomposed(query, square.base, S.Zero, solver)


@TACTICS.tells(Bias)
def _bias(query: Bias, solver: Solver) -> Part:
    return solver.chain(
        query, [moment(E(query.statistic), solver)], (E(query.statistic) - query.target, BIAS)
    )


def from_two_moments(query: Var, solver: Solver) -> Part:
    first, second = (E(each, given=list(query.given)) for each in (query.statistic, query.statistic**2))
    told = solver.part if solver.is_at_top else lambda each: moment(each, solver)
    return solver.chain(query, [told(first), told(second)], (second - first**2, VARIANCE))


@TACTICS.tells(Cov)
def _covariance(query: Cov, solver: Solver) -> Part:
    statistics = (query.first, query.second, query.first * query.second)
    first, second, joint = (E(each, given=list(query.given)) for each in statistics)
    premises = [moment(each, solver) for each in (first, second, joint)]
    return solver.chain(query, premises, (joint - first * second, COVARIANCE))

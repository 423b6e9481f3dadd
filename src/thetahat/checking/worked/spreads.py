"""Statistics that measure from the sample's own mean."""

from __future__ import annotations

from sympy import Add, Basic, Dummy, Expr, Mul, Poly, S, Sum, expand, sqrt

from thetahat.checking.worked.moments import from_two_moments, mean_over, variance_of_parts
from thetahat.checking.worked.outline import Part
from thetahat.checking.worked.shapes import is_iid, spelled_out, statistics_in
from thetahat.checking.worked.solver import NotShown, Solver, Tactics
from thetahat.laws import ChiSquared, Normal
from thetahat.syntax.queries import E, Var
from thetahat.syntax.samples import (
    Sample,
    SampleMean,
    SampleSD,
    SampleSum,
    Spread,
    Variable,
    samples_in,
)
from thetahat.theory.distributions.normal import RESIDUAL_SQUARES
from thetahat.theory.moments.linearity import INDEPENDENT_VARIANCES, LINEARITY
from thetahat.theory.moments.power_sums import POWER_SUMS
from thetahat.theory.one_variable import MEAN_BY_DENSITY, MOMENTS
from thetahat.theory.rules import NORMAL_FORM

TACTICS = Tactics()
MOST_TERMS = 6
_MULTIPLYING = "multiplying out, with different draws independent"


def _sample_of(query: E | Var) -> Sample:
    samples = samples_in(query.statistic)
    if query.given or len(samples) != 1 or len(samples[0].shape) != 1 or not is_iid(samples[0]):
        raise NotShown
    return samples[0]


def _about(sample: Sample, centre: Expr, power: int) -> Expr:
    return sample.sum(lambda x: (x - centre) ** power)


def _as_power_sum(part: Basic, sample: Sample) -> tuple[Expr, Expr]:
    """`weight, power` if the part is the weight times the sum of that power of the deviations."""
    (size,), deviation = sample.shape, Dummy()
    if isinstance(part, Spread) and not isinstance(part, SampleSD):
        return 1 / (size - part.ddof), S(2)
    if isinstance(part, SampleSum | SampleMean):
        weight, body, draw = 1 / size if isinstance(part, SampleMean) else S.One, part.body, part.element
    elif isinstance(part, Sum) and [limit[1:] for limit in part.limits] == [(1, size)]:
        weight, body, draw = S.One, part.function, sample[part.variables[0]]
    else:
        raise NotShown
    centre = Dummy()
    means = {each: centre for each in body.atoms(SampleMean) if each.body == each.element}
    base, power = body.xreplace(means | {draw: deviation + centre}).as_base_exp()
    if base != deviation or not (power.is_Integer and 2 <= power <= 6):
        raise NotShown
    return weight, power


def _in_power_sums(statistic: Expr, sample: Sample) -> tuple[Expr, dict[Expr, Dummy]]:
    """The statistic in a stand-in for each sum of a power of the deviations."""
    statistic = spelled_out(statistic)
    statistic = statistic.xreplace({sd: sqrt(sample.var(ddof=sd.ddof)) for sd in statistic.atoms(SampleSD)})
    sums: dict[Expr, Dummy] = {}
    stand_ins = {}
    for part in statistics_in(statistic):
        weight, power = _as_power_sum(part, sample)
        stand_ins[part] = weight * sums.setdefault(power, Dummy(positive=power == 2 or None))
    return statistic.xreplace(stand_ins), sums


@TACTICS.tells(E, Var)
def _by_chi_squared(query: E | Var, solver: Solver) -> Part | None:
    sample = _sample_of(query)
    form, sums = _in_power_sums(query.statistic, sample)
    if not isinstance(sample.law, Normal) or list(sums) != [2]:
        return None
    variance, law = solver.value(Var(sample[1])), ChiSquared(sample.shape[0] - 1)
    spread = statistics_in(spelled_out(query.statistic))[0]
    spread = sample.var(ddof=spread.ddof) if isinstance(spread, Spread) else spread
    pivot = spread / (_as_power_sum(spread, sample)[0] * variance)
    cochran = solver.stated(pivot, law, RESIDUAL_SQUARES, "Cochran's theorem")
    weight, kind = form * variance / sums[2], type(query)
    if not weight.has(sums[2]):
        name, weight = ("variance", weight**2) if kind is Var else ("mean", weight)
        own = solver.fact(kind(pivot), MOMENTS, f"the {name} of that law")
        gist = f"the {name} of a chi-squared law"
        return solver.chain(query, [cochran, own], (weight * kind(pivot), LINEARITY, "rescaling"), gist=gist)
    draw = Variable("Q", law)
    integral = None if kind is Var else mean_over(draw, form.xreplace({sums[2]: variance * draw}), solver)
    if integral is None:
        return None
    line = integral, MEAN_BY_DENSITY, "the chi-squared density"
    return solver.chain(query, [cochran], line, last="the gamma integral")


@TACTICS.tells(E, Var)
def _from_the_true_mean(query: E | Var, solver: Solver) -> Part | None:
    """Each deviation is the draw's distance from the true mean, less that of the sample mean."""
    sample = _sample_of(query)
    form, sums = _in_power_sums(query.statistic, sample)
    if not form.is_polynomial(*sums.values()):
        return None
    centre, size, error = solver.value(E(sample[1])), sample.shape[0], Dummy()
    powers = [size, size * error, *(Dummy() for _ in range(2, max(sums) + 1))]
    meaning = {powers[k]: _about(sample, centre, k) for k in range(2, len(powers))}
    meaning[error] = sample.mean() - centre
    distance = Dummy()
    for power, total in sums.items():
        terms = Poly((distance - error) ** power, distance).terms()
        form = form.xreplace({total: Add(*(weight * powers[k] for (k,), weight in terms))})
    weights = {
        Mul(*(meaning[each] ** k for each, k in zip(meaning, degrees, strict=True))): solver.value(weight)
        for degrees, weight in Poly(expand(form), *meaning).terms()
    }
    constant = weights.pop(S.One, S.Zero)
    if len(weights) > (MOST_TERMS if isinstance(query, E) else 2):
        return None
    whole = constant + Add(*(weight * part for part, weight in weights.items()))
    identity = solver.stated(query.statistic, whole, NORMAL_FORM, "measuring from the true mean")
    if isinstance(query, E):
        used = [E(part) for part in weights]
        mean = constant + Add(*(weight * E(part) for part, weight in weights.items()))
        line = mean, LINEARITY, LINEARITY.reason
    else:
        variance, used = variance_of_parts(weights)
        line = variance, INDEPENDENT_VARIANCES, "the variance of a sum"
    simple = {*meaning.values(), meaning[error] ** 2 if isinstance(query, E) else None}
    premises = [
        solver.part(each).in_brief()
        if isinstance(each, E | Var) and each.statistic in simple
        else solver.fact(each, POWER_SUMS, _MULTIPLYING)
        for each in used
    ]
    return solver.chain(query, [identity, *premises], line, gist=_MULTIPLYING)


@TACTICS.tells(E)
def _of_polynomial(query: E, solver: Solver) -> Part:
    """Where the expansion is too long to show, the engine names only linearity."""
    found = solver.cited(query)
    bare = not found.premises and [step.reason for step in found.steps] == [LINEARITY.reason]
    return solver.fact(query, POWER_SUMS, _MULTIPLYING) if bare else found


# Any variance that no other tactic takes apart.
TACTICS.tells(Var)(from_two_moments)

"""Limits in probability, and the delta method."""

from __future__ import annotations

from sympy import Add, Dummy, Expr, Mul, sqrt

from thetahat.checking.worked.moments import moment
from thetahat.checking.worked.outline import Part
from thetahat.checking.worked.shapes import first_draw, is_iid, spelled_out, statistics_in
from thetahat.checking.worked.solver import NotShown, Solver, Tactics
from thetahat.syntax.queries import PDF, AsymptoticVar, E, Plim, Query, Var
from thetahat.syntax.samples import (
    Draw,
    SampleMean,
    SampleMedian,
    SampleSD,
    SampleSum,
    SampleVariance,
    Statistic,
)
from thetahat.theory.limits.queries import CONTINUOUS_MAPPING, DELTA_METHOD
from thetahat.theory.limits.statistics import CHEBYSHEV, LARGE_NUMBERS, QUANTILE

TACTICS = Tactics()


def _in_averages(query: Plim | AsymptoticVar) -> tuple[Expr, dict[Statistic, Dummy]]:
    """The statistic in a stand-in for each of the statistics in it that settle down."""
    statistic = spelled_out(query.statistic)
    if statistic.has(Query) or not statistics_in(statistic):
        raise NotShown
    stand_ins: dict[Statistic, Dummy] = {}
    forms = {}
    for part in statistics_in(statistic):
        if not isinstance(part, Statistic) or not is_iid(part.sample):
            raise NotShown
        if isinstance(part, Draw) or not Mul(*part.sample.shape).has(query.size):
            raise NotShown
        if isinstance(part, SampleSum):
            forms[part] = Mul(*part.sample.shape) * stand_ins.setdefault(SampleMean(*part.args), Dummy())
        elif isinstance(part, SampleSD):
            forms[part] = sqrt(stand_ins.setdefault(SampleVariance(*part.args), Dummy()))
        else:
            forms[part] = stand_ins.setdefault(part, Dummy())
    return statistic.xreplace(forms), stand_ins


def _averaged(average: Statistic, solver: Solver) -> Expr:
    """The function of one draw whose mean the statistic behaves like."""
    draw = first_draw(average.sample)
    if isinstance(average, SampleVariance):
        return (draw - solver.value(E(draw))) ** 2
    if isinstance(average, SampleMean) and not statistics_in(average.body):
        return average.body.xreplace({average.element: draw})
    raise NotShown


@TACTICS.tells(Plim)
def _limit(query: Plim, solver: Solver) -> Part | None:
    form, stand_ins = _in_averages(query)
    if form in stand_ins.values():
        (average,) = stand_ins
        if isinstance(average, SampleMedian):
            return solver.fact(query, QUANTILE)
        mean = E(_averaged(average, solver))
        return solver.chain(query, [moment(mean, solver)], (mean, LARGE_NUMBERS))
    limits = {stand_in: Plim(average, query.size) for average, stand_in in stand_ins.items()}
    premises = [solver.part(each).in_brief() for each in limits.values()]
    if form.has(query.size):
        return solver.chain(query, premises, last=CONTINUOUS_MAPPING.reason)
    return solver.chain(query, premises, (form.xreplace(limits), CONTINUOUS_MAPPING))


@TACTICS.tells(Plim)
def _by_chebyshev(query: Plim, solver: Solver) -> Part | None:
    if not any(
        step.rule == CHEBYSHEV.name or isinstance(step.left, E) for step in solver.derived(query).steps
    ):
        return None
    mean, spread = (solver.part(kind(query.statistic)).in_brief() for kind in (E, Var))
    if solver.value(Plim(spread.value, query.size)) != 0:
        return None
    return solver.chain(
        query, [mean, spread], last="the variance tends to 0, so this is the limit of the mean"
    )


@TACTICS.tells(AsymptoticVar)
def _delta_method(query: AsymptoticVar, solver: Solver) -> Part | None:
    form, stand_ins = _in_averages(query)
    limits = [solver.part(Plim(average, query.size)).in_brief() for average in stand_ins]
    first, *others = stand_ins
    if form in stand_ins.values() and isinstance(first, SampleMedian):
        height = PDF(first_draw(first.sample), limits[0].value)
        line = 1 / (4 * height**2), QUANTILE, "the normal limit of a sample median"
        return solver.chain(query, [*limits, solver.fact(height, QUANTILE, "the density there")], line)
    if form in stand_ins.values():
        spread = Var(_averaged(first, solver))
        return solver.chain(
            query, [moment(spread, solver)], (spread, LARGE_NUMBERS, "the central limit theorem")
        )
    originals = {stand_in: average for average, stand_in in stand_ins.items()}
    slopes = {
        average: solver.value(Plim(form.diff(stand_in).xreplace(originals), query.size))
        for average, stand_in in stand_ins.items()
    }
    if not others:
        own = solver.part(AsymptoticVar(first, query.size))
        line = (
            slopes[first] ** 2 * own.subject,
            DELTA_METHOD,
            "the delta method: the squared slope at the limit",
        )
        return solver.chain(query, [*limits, own], line, gist=DELTA_METHOD.reason)
    spread = Var(Add(*(slope * _averaged(average, solver) for average, slope in slopes.items())))
    line = spread, DELTA_METHOD, "the delta method: each average is weighted by the slope at the limit"
    return solver.chain(query, limits, line, last="the moments of the law", gist=DELTA_METHOD.reason)

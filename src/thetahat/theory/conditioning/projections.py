"""Conditioning by moving the sample onto the set where the statistic has its value."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.facts import occurs
from thetahat.algebra.logic import ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import TRUE, Array, Entry, Member, Num, Term, add, exp, fresh, powers_of, rational
from thetahat.laws import LogNormal
from thetahat.laws.model import model_of
from thetahat.theory.distributions.blocks import summand_of
from thetahat.theory.distributions.draws import (
    is_plainly_drawn,
    members,
    samples_in,
    standing_in,
    with_members,
)
from thetahat.theory.distributions.means import SCALE_FREE, radii
from thetahat.theory.distributions.normal import mean_and_variance
from thetahat.theory.expectation import expect

Fixed = list[tuple[Term, Term]]
# The mean of a term where statistics are fixed.
Onwards = Callable[[Term, Fixed], Term]
REGRESSION = theorem(
    "normal_given_linear_form",
    "the conditional law of jointly normal variables",
    """If L is a linear form in independent normal draws, each X − L Cov(X, L)/Var(L) is independent of L,
    jointly. So given L = l the draws are distributed as X + (l − L) Cov(X, L)/Var(L).""",
)


def given_linear_form(term: Term, fixed: Fixed, context: Context, onwards: Onwards) -> Term | None:
    for place, (form, value) in enumerate(fixed):
        covariances = _covariances(form, context)
        if covariances is None:
            continue
        rest = fixed[:place] + fixed[place + 1 :]
        terms = [term, *(statistic for statistic, _ in rest)]
        variance = context.simplify(expect(form**2, context) - expect(form, context) ** 2)
        if context.case(variance > 0):
            gap = fresh()
            for draw, covariance in covariances.items():
                sorts = any(type(part) is not Entry for each in terms for part in members(each, draw.array))
                if sorts and covariance.has(*draw.symbols):
                    return None
                terms = [_moved(each, draw, gap * covariance / variance) for each in terms]
            terms = [context.simplify(each.subs({gap: value - form})) for each in terms]
        context.cite(REGRESSION)
        return onwards(
            terms[0], [(statistic, own) for statistic, (_, own) in zip(terms[1:], rest, strict=True)]
        )
    return None


def in_logarithms(term: Term, fixed: Fixed, context: Context, onwards: Onwards) -> Term | None:
    """A log-normal sample in terms of a normal one."""
    terms = [term, *(statistic for statistic, _ in fixed)]
    for array in samples_in(*terms[1:]):
        model = model_of(array, context)
        if isinstance(model.law, LogNormal):
            with standing_in(context) as stand:
                logs = stand.sample(model.law.of_log, model.shape, model.indices)
                term, *statistics = (
                    context.simplify(with_members(each, array, partial(_exponential, logs))) for each in terms
                )
                return onwards(
                    term, [(each, value) for each, (_, value) in zip(statistics, fixed, strict=True)]
                )
    return None


def _exponential(logs: Array, member: Member) -> Term:
    return exp(type(member)(logs, member.indices))


def _covariances(form: Term, context: Context) -> dict[Entry, Term] | None:
    """For a draw at fresh indices from each sample, its covariance with a linear form in normal draws."""
    found = {}
    for array in samples_in(form):
        model = model_of(array, context)
        moments = mean_and_variance(model, context)
        if moments is None or not is_plainly_drawn(form, array, context):
            return None
        draw = model.any_entry()
        inner = model.inside(draw, context)
        parts = context.facts.collect(form, lambda part: part.random)
        slope = inner.simplify(add(*(weight * _slope(part, draw, context) for part, weight in parts.items())))
        if slope.random or smoothness(form, draw) is not TRUE:
            return None
        found[draw] = slope * moments[1].subs(dict(zip(model.indices, draw.indices, strict=False)))
    return found


def _slope(part: Term, draw: Entry, context: Context) -> Term:
    found = summand_of(part, draw.array, context)
    if found is None:
        return diff(part, draw)
    own, body = found
    x = fresh()
    return diff(body.subs({own: x}), x).subs({x: draw, **dict(zip(own.indices, draw.indices, strict=True))})


def _moved(term: Term, draw: Entry, step: Term) -> Term:
    def move(member: Member) -> Term:
        return member + step.subs(dict(zip(draw.indices, member.indices, strict=False)))

    return with_members(term, draw.array, move)


def given_radius(term: Term, fixed: Fixed, context: Context, onwards: Onwards) -> Term | None:
    """Given a gamma sample's total or a normal sample's sum of squares, rescale the sample to match."""
    for place, (statistic, value) in enumerate(fixed):
        rest, arrays = fixed[:place] + fixed[place + 1 :], samples_in(statistic)
        if len(arrays) != 1 or any(other.has(*arrays) for other, _ in rest):
            continue
        model = model_of(arrays[0], context)
        for radius, centre, order in radii(model.array, context):
            own = _value_of(radius, statistic, value, context)
            if own is None:
                continue
            if centre is None:
                draw = model.any_entry()
                centre = model.sum(draw, draw) / model.size
                if not context.case(model.size >= 2):
                    return onwards(term, rest)
            context.learn(own > 0)
            context.cite(SCALE_FREE)
            k = fresh("k")
            stretched = context.facts.plus(k > 0, varying=[k]).collect(
                _stretched(term, model.array, centre, k), partial(occurs, k)
            )
            degrees = [add(*(count for _, count in powers_of(each)[1])) for each in stretched]
            if all(
                type(d) is Num and d.value >= 0 and each == k**d
                for d, each in zip(degrees, stretched, strict=True)
            ):
                # Each homogeneous part is a power of the radius times something independent of it.
                with sufficient("a homogeneous part of the statistic"):
                    return add(
                        *(
                            onwards(part, rest)
                            * own ** (degree / order)
                            / expect(radius ** (degree / order), context)
                            for degree, part in zip(degrees, stretched.values(), strict=True)
                        )
                    )
            return onwards(_stretched(term, model.array, centre, (own / radius) ** rational(1, order)), rest)
    return None


def _stretched(term: Term, array: Array, centre: Term, factor: Term) -> Term:
    return with_members(term, array, lambda draw: centre + factor * (draw - centre))


def _value_of(radius: Term, statistic: Term, value: Term, context: Context) -> Term | None:
    """If the radius is a linear function of the statistic."""
    theirs, own = (context.facts.collect(each, lambda part: part.random) for each in (statistic, radius))
    shared = next((monomial for monomial in theirs if monomial.random), None)
    if shared not in own or shared is None or not context.knows(ne(theirs[shared], 0)):
        return None
    found = context.simplify(radius + (value - statistic) * own[shared] / theirs[shared])
    return None if found.random else found

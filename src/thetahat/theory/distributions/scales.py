"""A sorted sample as a monotone image of an exponential, uniform or normal one."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from thetahat import laws
from thetahat.algebra.context import Context
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import ONE, ZERO, Array, Member, Ranked, Term, exp, fresh, is_infinite
from thetahat.laws.family import Family
from thetahat.laws.model import model_of
from thetahat.theory.distributions.draws import StandIns, members, with_members
from thetahat.theory.order.growth import degree_of
from thetahat.theory.order.shapes import shape_of
from thetahat.theory.written_laws import as_named

MONOTONE_IMAGE = theorem(
    "order_statistics_of_monotone_image",
    "a monotone map keeps the draws in order, or reverses it",
    """If Q is the quantile function of a continuous law, then Q(U), Q(1 − exp(−W)) and Q(exp(−W)) have that
    law, for U uniform and W standard exponential. The order statistics of a monotone image of a sample are
    the images of its order statistics, in the opposite order if the map falls.""",
)
Map = Callable[[Term], Term]


def rescaled(term: Term, array: Array, stand: StandIns) -> Iterator[tuple[Term, Array]]:
    """Terms with the same law, each with the sample that it uses instead."""
    context = stand.context
    model = model_of(array, context)
    if not model.is_iid or model.law.discrete or degree_of(term) is not None:
        return
    if any(index.random for member in members(term, array) for index in member.indices):
        return
    for law, value, rising in _sources(model.law, context):
        new = stand.sample(law, model.shape)

        def image(member: Member, new: Array = new, value: Map = value, rising: bool = rising) -> Term:
            turned = isinstance(member, Ranked) and not rising
            return value(
                type(member)(new, (model.size + 1 - member.indices[0],) if turned else member.indices)
            )

        yield context.simplify(with_members(term, array, image)), new


def _sources(law: Family, context: Context) -> Iterator[tuple[Family, Map, bool]]:
    """A simpler law, the map from it to this one, and whether that rises."""
    standard, unit = laws.Exponential(rate=ONE), laws.Uniform(ZERO, ONE)
    if isinstance(law, laws.LogNormal):
        yield law.of_log, exp, True
    quantile = _quantile(law, context)
    if quantile is not None:
        rising = is_infinite(law.support()[1])
        if not isinstance(law, laws.Normal | laws.LogNormal | laws.Gamma):
            yield standard, lambda w: quantile(1 - exp(-w) if rising else exp(-w)), rising
        if not isinstance(law, laws.Uniform):
            yield unit, quantile, True


def _quantile(law: Family, context: Context) -> Map | None:
    if shape := shape_of(law, context):
        return shape.quantile
    named, level = as_named(law, context), fresh("u")
    if named is None or not context.knows(named.scale > 0) or (own := named.law.quantile(level)) is None:
        return None
    return lambda at: named.shift + named.scale * own.subs({level: at})

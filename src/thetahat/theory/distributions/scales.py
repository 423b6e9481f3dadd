"""A sorted sample as a monotone image of an exponential, uniform or normal one."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from thetahat import laws
from thetahat.algebra.context import Context
from thetahat.algebra.functions import maximum, minimum
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import ONE, ZERO, App, Array, Member, Ranked, Term, exp, fresh, is_infinite
from thetahat.laws.family import Family
from thetahat.laws.model import model_of
from thetahat.theory.distributions.draws import StandIns, members, random_parts, samples_in, with_members
from thetahat.theory.distributions.families import tidy
from thetahat.theory.distributions.images import image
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


def folded_extreme(term: Term) -> App | None:
    """A maximum or minimum that holds both extremes of a sample, as the greatest magnitude does."""
    for part in () if term.height else term.walk():
        if isinstance(part, App) and part.function in (maximum, minimum):
            ranks = random_parts(part)
            if len(ranks) == 2 and len(samples_in(part)) == 1 and all(type(each) is Ranked for each in ranks):
                return part
    return None


def by_folding(term: Term, array: Array, stand: StandIns) -> Term | None:
    """Max(X.max(), -X.min()) is the greatest of the Max(X[i], -X[i]), and likewise for other lines."""
    context, part = stand.context, folded_extreme(term)
    model, x = model_of(array, context), fresh(integer=array.integer)
    if part is None or not part.has(array) or not model.is_iid or term.subs({part: x}).has(array):
        return None
    way, lines = 1 if part.function is maximum else -1, []
    for argument in part.arguments:
        for member in random_parts(argument):
            line = context.facts.coefficients(argument, member)
            rank = member.children[0]
            side = 1 if context.facts.is_zero(rank - model.size) else -1 if rank == ONE else 0
            if (
                line is None
                or len(line) != 2
                or any(each.random for each in line)
                or not context.knows(way * side * line[1] > 0)
            ):
                return None
        lines.append(argument.subs(dict.fromkeys(random_parts(argument), x)))
    law = image(model.law, x, part.function(*lines), context)
    law = law and tidy(law, context)
    if law is None or not context.knows(law.scale > 0):
        return None
    context.cite(MONOTONE_IMAGE)
    new = stand.sample(law.law, model.shape)
    return term.subs({part: law.at(new.ranked(model.size if way > 0 else ONE))})

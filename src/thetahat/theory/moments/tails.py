"""The classical upper bounds on the chance that a statistic reaches a level."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

from thetahat.algebra.context import Context
from thetahat.algebra.functions import PI, absolute
from thetahat.algebra.indexed import flatten
from thetahat.algebra.logic import indicator
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import ONE, Term, add, exp, is_call, is_infinite, mul, powers_of, sqrt
from thetahat.laws import Normal
from thetahat.laws.model import model_of
from thetahat.theory.moments.coincidences import summed
from thetahat.theory.moments.draws import are_independent, only_draw
from thetahat.theory.moments.types import Certain

MARKOV = theorem(
    "tail_le_moment_over_power",
    "Markov's inequality",
    """For a > 0, P(U ≥ a) ≤ E[U²]/a² (Chebyshev), and ≤ E[U^r]/a^r if U ≥ 0 and r > 0 (Markov). For any a and
    t ≥ 0 it is at most exp(−ta) E[exp(tU)] (Chernoff). With mean m < a and variance v it is at most v/(v + (a
    − m)²) (Cantelli).""",
)
HOEFFDING = theorem(
    "tail_of_subgaussian_sum",
    "Hoeffding's inequality",
    """Let each term of an independent sum be normal or lie in an interval, and let v add up the variances of
    the first kind and the squared half-lengths of the second. The sum exceeds its mean by d > 0 with a chance
    of at most exp(−d²/2v). If all are normal, it is also at most half that, and at most √(v/2π)/d times that
    (Mills).""",
)


def moment_ceilings(moving: Term, level: Term, mean_of: Certain, context: Context) -> Iterator[Term]:
    """Upper bounds on P(moving >= level), from its first moments."""
    positive = context.knows(level > 0)
    square = mean_of(moving**2)
    if positive and square is not None:
        context.cite(MARKOV)
        yield square / level**2
    mean = mean_of(moving)
    if positive and mean is not None and context.knows(moving >= 0):
        context.cite(MARKOV)
        yield mean / level
    if mean is not None and square is not None and context.knows(level > mean):
        context.cite(MARKOV)
        yield (square - mean**2) / (square - mean**2 + (level - mean) ** 2)
    if positive and square is not None and (fourth := mean_of(moving**4)) is not None:
        yield fourth / level**4


def chosen_ceilings(
    moving: Term, level: Term, choices: Sequence[Term], mean_of: Certain, context: Context
) -> Iterator[Term]:
    """Those in which the writer chooses an exponent."""
    for each in choices:
        t = each if context.knows(each >= 0) else -each if context.knows(each <= 0) else None
        if t is not None and (value := mean_of(exp(t * moving))) is not None:
            context.cite(MARKOV)
            yield value * exp(-t * level)
        positive = all(context.knows(part) for part in (each > 0, level > 0, moving >= 0))
        if positive and (value := mean_of(moving**each)) is not None:
            context.cite(MARKOV)
            yield value / level**each


def exponential_ceilings(moving: Term, level: Term, mean_of: Certain, context: Context) -> Iterator[Term]:
    """Those for a sum of bounded or normal terms, or for its magnitude."""
    sides = [moving]
    for base, count in powers_of(moving)[1]:
        if (
            is_call(base, absolute)
            and count == ONE
            and not (unit := moving / base).random
            and context.knows(unit > 0)
        ):
            sides = [way * unit * base.children[0] for way in (1, -1)]
    found = _spread(sides[0], context)
    mean = None if found is None else mean_of(sides[0])
    if found is None or mean is None:
        return
    (spread, normal), gaps = found, [level - way * mean for way in (1, -1)[: len(sides)]]
    if context.knows(spread > 0) and all(context.knows(gap > 0) for gap in gaps):
        context.cite(HOEFFDING)
        bells = [exp(-(gap**2) / (2 * spread)) for gap in gaps]
        yield add(*bells) / (2 if normal else 1)
        if normal:
            yield sqrt(spread / (2 * PI)) * add(*(bell / gap for bell, gap in zip(bells, gaps, strict=True)))


def _spread(term: Term, context: Context) -> tuple[Term, bool] | None:
    """The v of Hoeffding's inequality, and whether every term is normal."""
    parts = context.facts.collect(term, lambda part: part.random)
    parts.pop(ONE, None)
    if not all(are_independent(a, b, context) for a, b in combinations(parts, 2)):
        return None
    total, normal = [], True
    for monomial, weight in parts.items():
        ranges, factors = flatten(monomial)
        drawn = mul(*(factor for factor in factors if factor.random))
        draw = only_draw(drawn)
        if draw is None or not all(span.index in draw.indices for span in ranges):
            return None
        if any(
            (span.low + span.high).random or not (span.low + span.high).leaves <= term.leaves
            for span in ranges
        ):
            return None
        model = model_of(draw.array, context)
        law = model.law_of(draw)
        low, high = law.support()
        if not model.replace:
            return None
        if drawn == draw and isinstance(law, Normal):
            own = law.var
        elif is_call(drawn, indicator):
            own, normal = ONE / 4, False
        elif drawn == draw and not (is_infinite(low) or is_infinite(high)):
            own, normal = (high - low) ** 2 / 4, False
        else:
            return None
        total.append(
            weight**2 * summed([own, *(factor**2 for factor in factors if not factor.random)], ranges)
        )
    return context.simplify(add(*total)), normal

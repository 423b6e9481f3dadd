"""Means that exist but have no closed form, with the classical bounds on them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import permutations

from thetahat.algebra.calculus.spans import attempt
from thetahat.algebra.context import Context
from thetahat.algebra.failures import Missing, Stuck, TooLarge
from thetahat.algebra.functions import absolute
from thetahat.algebra.logic import indicator, ne, negate
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    NONNEGATIVE,
    NONPOSITIVE,
    ONE,
    POSITIVE,
    ZERO,
    Entry,
    Opaque,
    Ranked,
    Sign,
    Sym,
    Term,
    add,
    flipped,
    has_sign,
    is_call,
    mul,
    powers_of,
    small_integer,
    sqrt,
    summands,
)
from thetahat.laws.any_law import FINITE_MEAN, AnyLaw
from thetahat.laws.model import Model, model_of
from thetahat.theory.expectation import expect
from thetahat.theory.moments.convexity import curves, is_between_lines, jensen
from thetahat.theory.moments.tails import chosen_ceilings, exponential_ceilings, moment_ceilings
from thetahat.theory.moments.types import Bound
from thetahat.theory.one_variable import WithUnknowns
from thetahat.theory.order.growth import is_dominated

ROOT_MEAN_SQUARE = theorem(
    "abs_mean_le_root_mean_square",
    "Jensen's inequality",
    """If E[T²] is finite then so is E[T], and |E[T]| ≤ √E[T²], strictly unless T² is constant. A statistic
    has a mean if a polynomial in the sizes of the draws bounds it, and their moments of that degree are
    finite.""",
)
FORMAL = theorem(
    "mean_is_linear_on_arbitrary_variables",
    "linearity of expectation",
    """For polynomials in arbitrary functions of a variable of any law, an identity that follows from
    linearity alone holds wherever both sides exist.""",
)


def unknown_mean(term: Term, context: Context) -> Term | None:
    """The mean in terms of opaque ones, if it is shown to exist."""

    def of_first_draw(law: AnyLaw, x: Sym, body: Term) -> Term:
        if law["identity"].children:
            raise Stuck("only the moments of these laws are known")
        model = next(each for each in context.run.models.values() if law.is_same_law(each.law))
        found = _part_by_part(body.subs({x: model.array[(ONE,) * len(model.shape)]}), context)
        if found is None:
            raise Stuck("only the moments of this law are known")
        return found

    def by_single_draws() -> Term | None:
        unknown = any(isinstance(model.law, AnyLaw) for model in _models(term, context))
        return expect(term, WithUnknowns(context, of_first_draw)) if unknown else None

    return attempt(context, by_single_draws, lambda: _part_by_part(term, context))


def _part_by_part(term: Term, context: Context) -> Term | None:
    if is_call(term, indicator) and isinstance(term.children[0], Sign):
        return _chance(term.children[0], context)
    means = []
    for monomial, coefficient in context.facts.collect(term, lambda part: part.random).items():
        mean = (
            _arbitrary(monomial, context)
            if _is_arbitrary(monomial, context)
            else certain_mean(monomial, context)
        )
        mean = _bounded(monomial, context) if mean is None else mean
        if mean is None:
            return None
        means.append(coefficient * mean)
    return add(*means)


def certain_mean(term: Term, context: Context) -> Term | None:
    """The closed form of a mean that exists throughout this case."""
    waiting = len(context.run.later)
    try:
        with context.tentatively() as undo:
            try:
                mean = context.simplify(expect(term, context))
            except Missing:
                mean = None
            if mean is None or len(context.run.later) > waiting:
                undo()
                return None
            return mean
    except TooLarge:
        raise
    except Stuck:
        return None


def _models(statistic: Term, context: Context) -> list[Model]:
    return [model_of(array, context) for array in statistic.arrays if array.random]


def _opaque(statistic: Term, context: Context, *bounds: Bound) -> Opaque:
    models = _models(statistic, context)
    terms = [term for model in models for term in (*model.law.terms(), *model.shape)]
    inner = {index for model in models for index in model.indices} | {
        m.law.arguments.get("variable") for m in models
    }
    leaves = frozenset(
        leaf for term in (statistic, *terms) for leaf in term.leaves if leaf not in inner and not leaf.random
    )
    return Opaque(statistic, leaves, bounds)


def _bounded(statistic: Term, context: Context) -> Term | None:
    bounds = [(ZERO, context.facts.sign(statistic))]
    if all(is_call(base, indicator) for base, _ in powers_of(statistic)[1]):
        return _joint_chance([base.children[0] for base, _ in powers_of(statistic)[1]], context)
    mean_of = partial(certain_mean, context=context)
    found = list(curves(statistic, mean_of, context))
    bounds += [jensen(curve, mean_of, context) for curve in found]
    bounds += _against_one_draw(statistic, context)
    square = mean_of(statistic**2)
    if square is not None:
        above = POSITIVE if context.knows(ne(statistic**2, square)) else NONNEGATIVE
        bounds += [(-sqrt(square), above), (sqrt(square), flipped(above))]
    elif not (
        any(map(is_between_lines, found)) or attempt(context, lambda: is_dominated(statistic, context))
    ):
        if not found or not any(isinstance(model.law, AnyLaw) for model in _models(statistic, context)):
            return None
        finite = _finite(statistic) > 0
        # A hypothesis, which is read before anything is given, may say so. Nothing shows that it can fail.
        ask = context.require if context.run.given else context.need
        ask(finite, "its mean may be infinite: assume that it is less than oo")
    context.cite(ROOT_MEAN_SQUARE)
    return _opaque(statistic, context, *bounds)


def _joint_chance(events: list[Term], context: Context) -> Term:
    """Without the events that another implies."""
    for first, second in permutations(events, 2):
        facts = context.facts.plus(first)
        if facts.knows(negate(second)):
            return ZERO
        if facts.knows(second):
            return _joint_chance([event for event in events if event != second], context)
    if len(events) == 1 and isinstance(events[0], Sign):
        return _chance(events[0], context)
    return _opaque(mul(*map(indicator, events)), context, (ZERO, NONNEGATIVE), (ONE, NONPOSITIVE))


def _against_one_draw(statistic: Term, context: Context) -> Iterator[Bound]:
    """An extreme lies beyond each draw."""
    if isinstance(statistic, Ranked) and (model := model_of(statistic.array, context)).is_iid:
        mean = certain_mean(model.array[(ONE,) * len(model.shape)], context)
        for rank, signs in ((ONE, NONPOSITIVE), (model.size, NONNEGATIVE)):
            if mean is not None and context.facts.is_zero(statistic.rank - rank):
                yield mean, signs


def ceilings(event: Term, choices: Sequence[Term], context: Context) -> Iterator[Term]:
    """Upper bounds on the event's chance, the cheapest first. `choices` are exponents worth trying."""
    if isinstance(event, Sign) and event.signs in (POSITIVE, NONNEGATIVE):
        moving, mean_of = _moving_part(event), partial(certain_mean, context=context)
        level = moving - event.term
        yield from exponential_ceilings(moving, level, mean_of, context)
        yield from moment_ceilings(moving, level, mean_of, context)
        yield from chosen_ceilings(moving, level, choices, mean_of, context)


def _moving_part(event: Sign) -> Term:
    return add(*(piece for piece in summands(event.term) if piece.random))


def _chance(event: Sign, context: Context) -> Term:
    """The event is U > a or its complement, and is filed under one spelling so that equal events cancel."""
    moving = _moving_part(event)
    level = moving - event.term
    if event.signs in (POSITIVE, NONNEGATIVE) and context.knows(moving <= 0):
        complement = negate(event)
        assert isinstance(complement, Sign)
        if not context.knows(moving >= 0):
            return 1 - _chance(complement, context)
    spelling: Term = event
    kinked = any(is_call(part, absolute) for part in moving.walk())
    if kinked and context.knows(moving >= 0) and context.knows(level >= 0):
        spelling = has_sign(moving**2 - level**2, event.signs)
    filed = context.simplify(indicator(spelling))
    above = [ONE, *ceilings(event, (), context)]
    if is_call(filed, indicator):
        return _opaque(filed, context, (ZERO, NONNEGATIVE), *((each, NONPOSITIVE) for each in above))
    other = context.simplify(1 - filed)
    if is_call(other, indicator):
        return 1 - _opaque(other, context, (ONE, NONPOSITIVE), *((1 - each, NONNEGATIVE) for each in above))
    return _opaque(indicator(spelling), context, (ZERO, NONNEGATIVE), (ONE, NONPOSITIVE))


def _is_arbitrary(monomial: Term, context: Context) -> bool:
    """Whether it is a product of powers of unspecified functions of variables of any law."""
    factors = powers_of(monomial)[1]

    def is_free(base: Term) -> bool:
        return (
            isinstance(base, Entry)
            and not base.array.random
            and base.random
            and all(isinstance(model_of(array, context).law, AnyLaw) for array in base.arrays if array.random)
        )

    plain = all(isinstance(base, Entry) and (small_integer(count) or 0) > 0 for base, count in factors)
    return plain and any(is_free(base) for base, _ in factors)


def _finite(statistic: Term) -> Sym:
    return Sym(f"{FINITE_MEAN}{statistic!r}", integer=True)


def _arbitrary(monomial: Term, context: Context) -> Term | None:
    flag = _finite(monomial)
    if context.knows(_finite(monomial**2) > 0):
        context.learn(flag > 0)
    # A hypothesis about one such mean may imply that another is finite, and no rule follows that.
    others = any(name.name.startswith(FINITE_MEAN) for fact in context.run.given for name in fact.symbols)
    if others and not context.knows(flag > 0):
        return None
    context.need(flag > 0, "nothing says that a mean of these arbitrary variables is finite")
    context.cite(FORMAL)
    return _opaque(monomial, context)

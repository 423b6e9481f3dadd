"""Expectations, probabilities and quantiles for one variable of a known law."""

from __future__ import annotations

from collections.abc import Callable

from thetahat.algebra.budget import capped
from thetahat.algebra.calculus import Conditional, integrate, summate
from thetahat.algebra.calculus.branches import branches
from thetahat.algebra.calculus.cuts import where, without_kinks
from thetahat.algebra.calculus.kernels import GAMMA
from thetahat.algebra.calculus.reindexing import by_parity, period
from thetahat.algebra.calculus.spans import Span, attempt, is_bound, natural
from thetahat.algebra.context import Context
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.functions import maximum, minimum
from thetahat.algebra.indexed import is_total
from thetahat.algebra.logic import all_of, any_of, indicator, ne, negate
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    ONE,
    ZERO,
    Sym,
    Term,
    add,
    fresh,
    integral_over,
    is_call,
    is_infinite,
    powers_of,
    sum_over,
)
from thetahat.laws.any_law import AnyLaw
from thetahat.laws.family import Family
from thetahat.laws.written import ByFormula, Finite, Mass
from thetahat.theory import shown

MOST_ORDER = 200
MOST_INVERTING = 150_000  # steps
MOMENTS = theorem(
    "moments_of_law",
    "the moments of the law",
    """A polynomial of degree d in one variable has a mean exactly if the moment of order d is finite, and it
    is taken term by term.""",
)
MEAN_BY_DENSITY = theorem(
    "mean_by_density",
    "the definition of the mean",
    """E[g(X)] is the integral of g times the density, or the sum of g times the mass, and exists exactly if
    that converges absolutely.""",
)
CHANCE_BY_CDF = theorem(
    "probability_by_cdf",
    "the distribution function",
    "P(a < X ≤ b) is F(b) − F(a), where F is the distribution function of X.",
)
QUANTILE = theorem(
    "quantile_by_inverting",
    "inverting the distribution function",
    "A continuous law's quantile is where its distribution function passes the level, if that is one point.",
)


class WithUnknowns(Context):
    """Where a mean under AnyLaw that no moment gives may stay unknown. `name` gives its stand-in."""

    def __init__(self, context: Context, name: Callable[[AnyLaw, Sym, Term], Term]) -> None:
        super().__init__(context.facts, context.run, context, random=True)
        self.name = name


def _unknown(law: AnyLaw, x: Sym, body: Term, context: Context | None) -> Term:
    while context is not None and not body.has(*context.local):
        if isinstance(context, WithUnknowns):
            return context.name(law, x, body)
        context = context.parent
    raise Stuck("only the moments of this law are known")


def mean_under(law: Family, x: Sym, body: Term, context: Context, statistic: Term | None = None) -> Term:
    """E[body] where x follows the law. What it tells `context.need` is necessary as well as sufficient.

    Give the `statistic` that x stands for, and the worked solution shows the integral or sum, and its value.
    """
    if not body.has(x):
        return body
    if isinstance(law, Finite):
        return add(*(chance * body.subs({x: value}) for value, chance in law.table if chance != ZERO))
    monomial = _as_power(body, x)
    if not isinstance(law, ByFormula) and not (monomial and natural(monomial[1], MOST_ORDER) is None):
        found = _by_moments(law, x, body, context)
        if found is not None:
            return found
    if isinstance(law, AnyLaw):
        return _unknown(law, x, body, context)
    t = fresh("k" if law.discrete else "x", integer=law.discrete)
    low, high = (_settled(end, context) for end in law.support())
    density, whole = _density(law, t), Span(t, low, high, context)
    pieces: list[tuple[Span, Term]] = []

    def on_piece(part: Span, value: Term) -> Term:
        if value == ZERO:
            return ZERO
        if isinstance(law, Mass) and not is_total(value) and not whole.facts.knows(density > 0):
            # Where there is no mass the function need not exist, and must not cancel against the formula.
            return where(density > 0, part, lambda some, held: total(some, value) if held else ZERO)
        return total(part, value)

    def total(part: Span, value: Term) -> Term:
        pieces.append((part, value))
        chance = None if value.has(t) else _chance(law, part, whole)
        return _total(value * density, part) if chance is None else value * chance

    own = body.subs({x: t})
    own = by_parity(own, whole) if law.discrete else own
    moment = law.real_moment(monomial[1], context) if monomial and context.knows(ne(monomial[0], 0)) else None
    if monomial and moment is not None:
        context.cite(GAMMA)
        found, pieces = monomial[0] * moment, [(whole, own)]
    elif law.discrete and period(own, t) > 1:
        found = on_piece(whole, own)
    else:
        found = without_kinks(own, whole, on_piece)
    if statistic is not None and pieces and all(part.context is context for part, _ in pieces):
        _show(statistic, body.subs({x: statistic}), density, pieces, found, context)
    else:
        context.cite(MEAN_BY_DENSITY)
    return found


def _as_power(body: Term, x: Sym) -> tuple[Term, Term] | None:
    """c and p, if the body is c x**p."""
    moving = [pair for pair in powers_of(body)[1] if pair[0].has(x) or pair[1].has(x)]
    if len(moving) != 1 or moving[0][0] != x or moving[0][1].has(x):
        return None
    return body / x ** moving[0][1], moving[0][1]


def _settled(end: Term, context: Context) -> Term:
    """An end of the support, in the case that decides a maximum or a minimum in it."""
    if (
        not (is_call(end, maximum) or is_call(end, minimum))
        or len(end.children) > 2
        or is_bound(end, context)
    ):
        return end
    first, second = end.children
    return first if context.case(first >= second) == is_call(end, maximum) else second


def _by_moments(law: Family, x: Sym, body: Term, context: Context) -> Term | None:
    coefficients = context.facts.coefficients(body, x)
    if coefficients is None or len(coefficients) > MOST_ORDER:
        return None
    try:
        moments = [law.moment(order, context) for order in range(len(coefficients) - 1, 0, -1)]
    except Missing:
        context.require(ne(coefficients[-1], 0), "the term of highest degree may vanish")
        raise
    known = [moment for moment in reversed(moments) if moment is not None]
    if len(known) < len(moments):
        return None
    context.cite(MOMENTS)
    return add(*(a * b for a, b in zip(coefficients, [ONE, *known], strict=True)))


def _density(law: Family, x: Term) -> Term:
    density = law.density(x)
    if density is None:
        raise Stuck("only the moments of this law are known")
    return density


def _total(body: Term, span: Span) -> Term:
    if span.x.integer:
        return summate(body, span.x, span.low, span.high, span.context, Conditional.DIVERGES)
    return integrate(body, span.x, span.low, span.high, span.context)


def _chance(law: Family, part: Span, whole: Span) -> Term | None:
    """The probability of a piece of the support. A short run of integers is better added up."""
    if (
        law.discrete
        and part.is_finite
        and natural(part.context.facts.expand(part.high - part.low)) is not None
    ):
        return None
    upper = ONE if part.high == whole.high else law.cdf(part.high)
    lower = ZERO if part.low == whole.low else law.cdf(part.low - int(law.discrete))
    if upper is None or lower is None:
        return None
    part.context.cite(CHANCE_BY_CDF)
    return upper - lower


def _show(
    draw: Term, statistic: Term, density: Term, pieces: list[tuple[Span, Term]], value: Term, context: Context
) -> None:
    discrete, facts = pieces[0][0].x.integer, context.facts

    def asked() -> Term:
        if any(body != ONE for _, body in pieces):
            return shown.E(statistic)
        if is_call(statistic, indicator):
            return shown.P(statistic.children[0])
        if is_call(1 - statistic, indicator):
            return shown.P(negate((1 - statistic).children[0]))
        return shown.P(any_of(*(all_of(draw >= part.low, draw <= part.high) for part, _ in pieces)))

    def written() -> Term:
        over = sum_over if discrete else integral_over
        return add(*(over(part.x, body * density, part.low, part.high) for part, body in pieces))

    context.cite(
        MEAN_BY_DENSITY,
        asked,
        written,
        reason="the mass function" if discrete else "the density",
    )
    if not value.height:
        used = [note.rule for note in context.run.notes[-2:-1]]
        reason = used[0].reason if used and used[0].name.endswith(("_integral", "_series")) else None
        context.cite(
            MEAN_BY_DENSITY,
            written,
            lambda: facts.simplify(value),
            reason=reason or ("summing" if discrete else "integrating"),
        )


def moment_of(law: Family, order: int, context: Context) -> Term:
    x = fresh(integer=law.discrete)
    return mean_under(law, x, x**order, context)


def cdf_of(law: Family, x: Term, context: Context) -> Term:
    """P(X <= x) at a point of the support, which for a law on the integers is an integer."""
    found = law.cdf(x)
    if found is not None:
        return found
    t, (low, high) = fresh("t", integer=law.discrete), law.support()
    if not context.knows(all_of(x >= low, x <= high)):
        context = context.given(all_of(x >= low, x <= high))
    return context.simplify(_total(_density(law, t), Span(t, low, x, context)))


def quantile_of(law: Family, level: Term, context: Context) -> Term:
    """The one point at which a continuous law's distribution function is `level`, for 0 < level < 1."""
    found = law.quantile(level)
    if found is not None:
        return found
    if law.discrete:
        raise Stuck("a discrete law's distribution function may jump over the level")
    span = Span(fresh(), *law.support(), context)
    with capped(MOST_INVERTING):
        found = attempt(
            context, lambda: _by_symmetry(law, level, span), lambda: _by_inverting(law, level, span)
        )
    if found is None:
        raise Stuck("no closed form for the quantile of this law at {}", level)
    context.cite(QUANTILE)
    return context.simplify(found)


def _by_symmetry(law: Family, level: Term, span: Span) -> Term | None:
    """The median of a positive density that is symmetric about the middle of its range."""
    if 2 * level != ONE or is_infinite(span.low) != is_infinite(span.high):
        return None
    centre = (span.low + span.high) / 2 if span.is_finite else ZERO
    here, mirrored = (_density(law, point) for point in (span.x, 2 * centre - span.x))
    return centre if span.facts.is_zero(here - mirrored) and span.facts.knows(here > 0) else None


def _by_inverting(law: Family, level: Term, span: Span) -> Term:
    context = span.context
    cdf = cdf_of(law, span.x, context.over(span.x, span.low, span.high))
    found = attempt(context, lambda: branches(cdf, span.x, span.low, span.high, context))
    return found[0].inverse(level) if found and len(found) == 1 else _by_lengths(cdf, level, span)


def _by_lengths(cdf: Term, level: Term, span: Span) -> Term:
    """The lengths of the pieces that lie below the level add up to the distance from the lower end."""

    def length(part: Span, below: bool) -> Term:
        if below and is_infinite(part.high):
            raise Stuck("the distribution function is not shown to reach the level")
        return part.high - (ZERO if is_infinite(part.low) else part.low) if below else ZERO

    least, most = (where(condition, span, length) for condition in (cdf < level, cdf <= level))
    if not span.context.facts.is_zero(most - least):
        raise Stuck("the distribution function may stay at the level along an interval")
    return least if is_infinite(span.low) else span.low + least

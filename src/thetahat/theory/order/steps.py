"""The law of one order statistic as a textbook writes it, and the lines of a worked solution that use it."""

from __future__ import annotations

from thetahat.algebra.context import Context
from thetahat.algebra.functions import beta_cdf, binomial, factorial
from thetahat.algebra.logic import indicator, negate
from thetahat.algebra.rules import Rule, theorem
from thetahat.algebra.terms import TRUE, Ranked, Sym, Term, integral_over, is_call, sum_over
from thetahat.laws.model import Model
from thetahat.theory import shown
from thetahat.theory.order.ranks import is_greatest, is_least
from thetahat.theory.order.shapes import Shape

RANK_CDF = theorem(
    "cdf_of_order_statistic",
    "counting the draws on each side of the bound",
    """The r-th least of n draws is at most t exactly if at least r draws are. Their number is binomial for
    independent draws from one law, and hypergeometric without replacement. For independent draws from any
    laws, the chance that all lie in an interval is the product of their chances.""",
)
RANK_DENSITY = theorem(
    "density_of_order_statistic",
    "the density of an order statistic",
    """The r-th least of n independent draws with density f and distribution function F has the density
    n! F^(r−1) (1 − F)^(n−r) f / ((r − 1)! (n − r)!).""",
)
RANK_MASS = theorem(
    "mass_of_order_statistic_without_replacement",
    "counting the samples",
    """The r-th least of k draws without replacement from 1, …, N is j in C(j − 1, r − 1) C(N − j, k − r) of
    the C(N, k) equally likely samples.""",
)
BY_ITS_LAW = theorem(
    "mean_under_law_of_order_statistic",
    "averaging over its law",
    "The mean of a function of an order statistic is its integral, or sum, against that statistic's law.",
)
# One name in every line, so that a solution which needs the law twice states it once.
POINT, SERIAL = Sym("t#shown"), Sym("j#shown", integer=True)


def rank_cdf(rank: Term, model: Model, level: Term, context: Context) -> Term:
    """P(X₍ᵣ₎ <= t) for independent draws, from the chance `level` that one draw is."""
    if is_greatest(rank, model, context):
        return level**model.size
    if is_least(rank, context):
        return 1 - (1 - level) ** model.size
    return beta_cdf(rank, model.size - rank + 1, level)


def rank_density(rank: Term, size: Term, level: Term, density: Term) -> Term:
    ways = size if rank in (1, size) else factorial(size) / (factorial(rank - 1) * factorial(size - rank))
    return ways * level ** (rank - 1) * (1 - level) ** (size - rank) * density


def serial_range(rank: Term, model: Model) -> tuple[Term, Term]:
    low, high = model.law.support()
    return low + rank - 1, high - model.size + rank


def serial_mass(rank: Term, model: Model, point: Term) -> Term:
    (low, high), size = model.law.support(), model.size
    return (
        binomial(point - low, rank - 1) * binomial(high - point, size - rank) / binomial(high - low + 1, size)
    )


def cite_value(rule: Rule, term: Term, value: Term, context: Context) -> Term:
    """One line that gives the mean or the chance, if that reads well. Returns the value."""
    facts = context.facts
    if not any(is_call(part, indicator) for part in term.walk()):
        context.cite(rule, shown.E(term), lambda: facts.simplify(value))
    elif is_call(term, indicator) or is_call(1 - term, indicator):
        event = term.children[0] if is_call(term, indicator) else negate((1 - term).children[0])
        context.cite(rule, shown.P(event), lambda: facts.simplify(value))
    else:
        context.cite(rule)
    return value


def show_mean(
    term: Term, member: Ranked, value: Term, rule: Rule, model: Model, shape: Shape | None, context: Context
) -> None:
    """The law of the order statistic, the mean as an integral or sum against it, and the value, by `rule`."""
    rank, facts = member.rank, context.facts
    greatest, least = is_greatest(rank, model, context), is_least(rank, context)
    name = "the maximum" if greatest else "the minimum" if least else "the order statistic"
    x = POINT if shape else SERIAL
    low, high = model.law.support() if shape else serial_range(rank, model)
    ends = (x > low, x < high) if shape else (x >= low, x <= high)
    where = [end for end in ends if end is not TRUE]

    def level() -> Term:
        assert shape
        named = model.law.cdf(x)
        return shape.cdf(x) if named is None else named

    def density() -> Term:
        if not shape:
            return serial_mass(rank, model, x)
        own = model.law.density(x)
        assert own is not None
        whole = rank_density(rank, model.size, level(), own)
        return facts.over(x, low, high).simplify(whole) if greatest or least else whole

    def total() -> Term:
        return (integral_over if shape else sum_over)(x, term.subs({member: x}) * density(), low, high)

    law_line = shown.PDF(member, x)
    if not any(isinstance(note.left, Term) and note.left == law_line for note in context.run.notes):
        if not shape:
            reason = "the other draws all lie below it" if greatest else "the other draws all lie above it"
            reason = f"counting the samples: {reason}" if greatest or least else ""
            context.cite(RANK_MASS, law_line, density, reason=reason, where=where)
        elif greatest or least:
            context.cite(
                RANK_CDF,
                shown.CDF(member, x),
                lambda: level() ** model.size if greatest else 1 - (1 - level()) ** model.size,
                reason="the maximum is at most $t$ exactly if every draw is, and the draws are independent"
                if greatest
                else "the minimum exceeds $t$ exactly if every draw does, and the draws are independent",
                where=where,
            )
            context.cite(RANK_DENSITY, law_line, density, reason="differentiating", where=where)
        else:
            context.cite(RANK_DENSITY, law_line, density, where=where)
    context.cite(BY_ITS_LAW, shown.E(term), total, reason=f"the {'density' if shape else 'law'} of {name}")
    context.cite(rule, total, lambda: facts.simplify(value), reason="integrating" if shape else "summing")

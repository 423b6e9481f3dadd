"""Means of a function of one combination of order statistics, and of a polynomial over a power of one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from thetahat.algebra.context import Context
from thetahat.algebra.functions import gamma_ratio
from thetahat.algebra.logic import all_of, any_of, ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    ONE,
    Add,
    Array,
    Binder,
    Sym,
    Term,
    add,
    as_term,
    fresh,
    has_sign,
    mul,
    power,
    powers_of,
    small_integer,
)
from thetahat.laws.affine import Affine
from thetahat.laws.model import Model
from thetahat.theory.one_variable import mean_under
from thetahat.theory.order.linear import Run, common_weight, in_gaps, used_runs
from thetahat.theory.order.ranks import named_ranks, samples_in
from thetahat.theory.order.spacings import (
    MARKED_GAP,
    MEAN_GAP,
    RENYI,
    SERIAL_GAPS,
    Gaps,
    mean_in_markers,
)
from thetahat.theory.order.steps import BY_ITS_LAW

PROPORTIONS = theorem(
    "proportions_independent_of_total",
    "the proportions of exponential spacings are independent of their total",
    """The total of K independent standard exponential variables has the gamma law with shape K, and is
    independent of their proportions. So a form of degree d in them, times the power a of the total, has the
    mean of the form times Γ(K + d + a)/Γ(K + d), and has one exactly if K + d + a > 0.""",
)
LawOf = Callable[[Term, Model, Context], Affine | None]


@dataclass(frozen=True)
class Combination:
    """A term is `body` where `z` is the `statistic`, which has this law."""

    statistic: Term
    law: Affine
    z: Sym
    body: Term


def one_combination(term: Term, model: Model, law_of: LawOf, context: Context) -> Combination | None:
    """If the sample enters only through one statistic, such as the range or a count, whose law is known."""
    z, array = fresh("z"), model.array  # z moves with the draws, which may well equal it
    for statistic, change in _combinations(term, array, z, context):
        body = context.facts.plus(has_sign(z, context.facts.evident(statistic)), varying=[z]).simplify(
            term.subs(change)
        )
        found = None if body.has(array) else law_of(statistic, model, context)
        if found:
            return Combination(statistic, found, z, body)
    return None


def _combinations(
    term: Term, array: Array, z: Sym, context: Context
) -> Iterator[tuple[Term, dict[Term, Term]]]:
    """Candidates, each with the change of one of its parts that turns it into z."""
    for part in term.walk():
        if type(part) not in (Add, Binder) or not part.has(array) or not part.leaves <= term.leaves:
            continue
        weights = context.facts.collect(part, lambda each: each.random)
        weights = {each: weight for each, weight in weights.items() if each.has(array)}
        atom = next((each for each, own in weights.items() if context.knows(ne(own, 0))), None)
        if atom is not None and all(
            powers_of(each)[1] == ((each, ONE),) and samples_in(each) == [array] for each in weights
        ):
            line = add(*(each * weight for each, weight in weights.items()))
            yield line, {atom: atom + (z - line) / weights[atom]}
    ranks = named_ranks(term, array) or []
    if len(ranks) == 2 and all(context.knows(each > 0) for each in ranks):
        for top, bottom in (ranks, ranks[::-1]):
            yield top / bottom, {top: z * bottom}


def mean_through_law(term: Term, model: Model, law_of: LawOf, context: Context) -> Term | None:
    found = one_combination(term, model, law_of, context)
    if found is None:
        return None
    x = fresh("t", integer=found.law.law.discrete)
    context.cite(BY_ITS_LAW)
    return mean_under(found.law.law, x, found.body.subs({found.z: found.law.at(x)}), context)


def mean_over_total(term: Term, gaps: Gaps, context: Context) -> Term | None:
    """A polynomial times any power of a total of gaps, as when a statistic is studentised."""
    coefficient, factors = powers_of(context.simplify(term))
    odd = [(base, k) for base, k in factors if (base.random or k.random) and (small_integer(k) or 0) < 1]
    if len(odd) != 1 or odd[0][1].random or gaps.rule is SERIAL_GAPS:
        return None
    ((base, exponent),) = odd
    linear = in_gaps(base, gaps, context)
    if linear is None or not context.facts.is_zero(linear[0]):
        return None
    runs = used_runs(linear[1], context)
    unit = common_weight(runs, gaps, context)
    if unit is None:
        return None
    factors = tuple(pair for pair in factors if pair[0] != base)
    rest = mul(as_term(coefficient), *(power(*pair) for pair in factors))
    marked = [(edge, way * ONE) for start, end, _ in runs for edge, way in ((end, 1), (start, -1))]
    total = mean_in_markers(rest, gaps, context, marked)
    if total is None:
        return None
    count = add(*(end - start for start, end, _ in runs))
    least, exact = _order_of_vanishing(factors, runs, gaps, context)
    if exact:
        context.need(count + exponent + least > 0, "its divisor is too often near 0", diverges=True)
    context.require(count + exponent + least > 0, "its divisor may be too often near 0")
    terms = []
    for degree, part in list(enumerate(context.facts.coefficients(total, MARKED_GAP) or []))[least:]:
        for other, weight in enumerate(context.facts.coefficients(part, MEAN_GAP) or []):
            whole = ONE if gaps.rule is RENYI else gamma_ratio(gaps.model.size + 1, degree + other + exponent)
            terms.append(weight * gamma_ratio(count + degree, exponent) / whole)
    context.cite(gaps.rule)
    context.cite(PROPORTIONS)
    return add(*terms) * (unit * gaps.scale) ** exponent


def _order_of_vanishing(
    factors: tuple[tuple[Term, Term], ...], runs: list[Run], gaps: Gaps, context: Context
) -> tuple[int, bool]:
    """A lower bound on the product's order of vanishing with the gaps in `runs`, and whether it is exact."""
    least, exact = 0, True
    for base, count in factors:
        exact = exact and context.knows(ne(base, 0))
        if not base.random:
            continue
        linear = in_gaps(base, gaps, context)
        if linear is None:
            exact = False
            continue
        constant, own = linear[0], used_runs(linear[1], context)
        inside = all_of(
            *(any_of(*(all_of(a <= start, end <= b) for a, b, _ in runs)) for start, end, _ in own)
        )
        if context.facts.is_zero(constant) and context.knows(inside):
            least += small_integer(count) or 0
        else:
            outside = (
                all_of(ne(weight, 0), *(any_of(end <= a, b <= start) for a, b, _ in runs))
                for start, end, weight in own
            )
            exact = exact and (context.knows(ne(constant, 0)) or any(map(context.knows, outside)))
    return least, exact

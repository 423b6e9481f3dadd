"""Replacing the sums over samples in a statistic by finitely many independent variables."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from thetahat import laws
from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.logic import eq, indicator, ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    ONE,
    ZERO,
    Add,
    Array,
    Binder,
    Term,
    add,
    fresh,
    powers_of,
    small_integer,
    sum_over,
)
from thetahat.laws.affine import Affine
from thetahat.laws.model import model_of
from thetahat.theory import order
from thetahat.theory.distributions import normal
from thetahat.theory.distributions.blocks import separated, sliced, totals
from thetahat.theory.distributions.draws import (
    StandIns,
    attempt,
    is_plainly_drawn,
    linked,
    members,
    parts_from,
    random_parts,
    samples_in,
    told_apart,
    variables,
    with_members,
)
from thetahat.theory.distributions.families import CLOSURE, Additive, additive, shown

LawOf = Callable[[Term, Context], Affine | None]
MOST_UNROLLED = 6
MEMORYLESS = theorem(
    "exponential_excess_over_least",
    "the excesses over the least are again exponential",
    """The least of n iid shifted exponential variables is one with n times the rate. The total excess over
    it is independent of it, and gamma with shape n − 1.""",
)


def without_sums(term: Term, stand: StandIns, law_of: LawOf) -> Term:
    """A term with the same law. Sums for which there is no rule stay, and named draws are distinct."""
    context = stand.context
    (term,) = told_apart([term], context)
    tried: set[Array] = set()
    while array := next((each for each in samples_in(term) if each not in tried), None):
        tried.add(array)
        found = None
        if not is_plainly_drawn(term, array, context):
            found = attempt(context, partial(_of_order_statistics, term, array, stand))
        elif totals([term], array):
            for method in (_lone_total, _sliced, _normal, _closed, _unrolled):
                found = attempt(context, partial(method, term, array, stand, law_of))
                if found is not None:
                    break
        term = term if found is None else found
    return term


def _of_order_statistics(term: Term, array: Array, stand: StandIns) -> Term | None:
    found = attempt(stand.context, partial(_lone_statistic, term, array, stand))
    return _least_and_total(term, array, stand) if found is None else found


def _least_and_total(term: Term, array: Array, stand: StandIns) -> Term | None:
    context = stand.context
    model = model_of(array, context)
    kind = additive(Affine(model.law), context) if model.is_iid else None
    if not kind or (kind.family, kind.amount) != (laws.Gamma, ONE) or not context.knows(kind.scale > 0):
        return None
    draw, size = model.any_entry(), model.size
    least, total = array.ranked(1), context.simplify(model.sum(draw, draw))
    if set(parts_from(term, array)) != {least, total} or not context.case(size >= 2):
        return None
    first = stand.like(Affine(laws.Exponential(rate=size), kind.shift, kind.scale), least)
    excess = stand.like(Affine(laws.Gamma(shape=size - 1, rate=ONE), ZERO, kind.scale), total - size * least)
    context.cite(MEMORYLESS)
    return context.simplify(term.subs({least: first, total: size * first + excess}))


def _lone_statistic(term: Term, array: Array, stand: StandIns) -> Term | None:
    """One order statistic or one draw is all that is used of the sample."""
    parts = parts_from(term, array)
    if len(parts) != 1 or samples_in(parts[0]) != [array]:
        return None
    law = order.law_of(parts[0], stand.context)
    return None if law is None else term.subs({parts[0]: stand.like(law, parts[0])})


def _lone_total(term: Term, array: Array, stand: StandIns, _: LawOf) -> Term | None:
    """The commonest cases, which need no search: an iid sample's total, and a normal one's squares."""
    context = stand.context
    model = model_of(array, context)
    if not model.is_iid or isinstance(model.law, laws.Normal):
        return normal.by_mean_and_spread(term, array, stand)
    draw = model.any_entry()
    total = model.sum(draw, draw)
    kind = additive(Affine(model.law), context) if parts_from(term, array) == [total] else None
    if kind is None:
        return None
    found = replace(kind, amount=kind.amount * model.size, shift=kind.shift * model.size).law(context)
    context.cite(CLOSURE, *shown(found, total), relation="~")
    return term.subs({total: stand.like(found, total)})


def _sliced(term: Term, array: Array, stand: StandIns, _: LawOf) -> Term | None:
    found = sliced([term], array, stand) if len(model_of(array, stand.context).shape) > 1 else None
    return found[0] if found else None


def _normal(term: Term, array: Array, stand: StandIns, _: LawOf) -> Term | None:
    found = normal.centred([term], array, stand)
    if found is None:
        return None
    (term,), errors = found
    for other in samples_in(*totals([term], errors)):
        if other != errors:
            return _paired(term, errors, other, stand)
    model = model_of(array, stand.context)
    source = model if model.is_iid and isinstance(model.law, laws.Normal) else None
    return normal.in_independent_parts([term], errors, stand, source)[0]


def _paired(term: Term, errors: Array, other: Array, stand: StandIns) -> Term | None:
    """Two normal samples that enter only through X[i] + c Y[i]."""
    context = stand.context
    found = normal.centred([term], other, stand) if is_plainly_drawn(term, other, context) else None
    if found is None:
        return None
    (term,), partner = found
    first, second = model_of(errors, context), model_of(partner, context)
    if len(first.shape) != 1 or first.shape != second.shape:
        return None
    draw = first.any_entry()
    twin = partner[draw.indices]
    own, cross = (context.simplify(first.sum(draw, draw * each)) for each in (draw, twin))
    ratio = _ratio_of_slopes(term, cross, own, context)
    if ratio is None:
        return None
    c = ratio / 2
    variance = first.law_of(draw)["var"] + c**2 * second.law_of(twin)["var"]
    joint = stand.sample(
        laws.Normal(ZERO, var=context.simplify(variance)),
        first.shape,
        draw.indices,
        lambda i: errors[i] + c * partner[i],
    )  # type: ignore[arg-type]
    term = context.simplify(
        with_members(term, errors, lambda each: joint[each.indices] - c * partner[each.indices])
    )
    return None if term.has(partner) else normal.in_independent_parts([term], joint, stand)[0]


def _ratio_of_slopes(term: Term, first: Term, second: Term, context: Context) -> Term | None:
    """The constant a/b, if some sum within the term holds a * first + b * second."""
    names = {part: fresh() for part in random_parts(term)}
    if first not in names or second not in names:
        return None
    x, y = names[first], names[second]
    for part in reversed(list(term.subs(names).walk())):
        if type(part) is Add and part.has(x) and part.has(y):
            below = context.simplify(diff(part, y))
            if below != 0 and not (ratio := context.simplify(diff(part, x) / below)).has(*names.values()):
                divisors = [base for base, count in powers_of(ratio)[1] if context.knows(count < 0)]
                return ratio if all(context.case(ne(base, 0)) for base in divisors) else None
    return None


def _closed(term: Term, array: Array, stand: StandIns, law_of: LawOf) -> Term | None:
    """Each group of sums that share draws is one sum of independent terms, in a family closed under sums."""
    context = stand.context
    others = [each for each in samples_in(term) if each != array]
    if len(model_of(array, context).shape) == 1:
        (term,) = separated([term], array, stand, named_apart=True)
    while sums := [part for part in random_parts(term) if isinstance(part, Binder)]:
        groups = [group for group in linked(sums) if any(each not in others for each in samples_in(*group))]
        if not groups:
            break
        found = _one_variable_for(groups[0], term, stand, law_of)
        if found is None:
            return None
        term = found
    return term


def _one_variable_for(group: list[Term], term: Term, stand: StandIns, law_of: LawOf) -> Term | None:
    context, arrays, index = stand.context, samples_in(*group), fresh("i", integer=True)
    sums = [each for each in group if isinstance(each, Binder)]
    low, high = sums[0].low, sums[0].high
    if any(part.has(*arrays) and part not in group for part in random_parts(term)):
        return None
    if low.random or high.random or any((each.low, each.high) != (low, high) for each in sums):
        return None
    if not all(is_plainly_drawn(term, array, context) for array in arrays):
        return None
    inner = context.over(index, low, high)
    for each in sums:
        body = each.at(index)
        if each.kind == "product" and inner.facts.deep.is_zero(_at_two_values(body**2 - body, inner)):
            return context.simplify(
                term.subs({each: indicator(eq(sum_over(index, body, low, high), high - low + 1))})
            )
    if not all(map(is_finite_sum, sums)) or not context.case(high >= low):
        return None
    bodies = [each.at(index) for each in sums]
    if not all(_moves_with(index, array, bodies) for array in arrays):
        return None
    # A function of a value that is 0 or 1 is linear in it, so several such sums are one.
    linear = [_at_two_values(body, inner) for body in bodies]
    if any(not inner.facts.is_zero(new - old) for new, old in zip(linear, bodies, strict=True)):
        return context.simplify(
            term.subs({each: sum_over(index, new, low, high) for each, new in zip(sums, linear, strict=True)})
        )
    ratios = [ONE, *(_ratio_of_slopes(term, each, sums[0], context) for each in sums[1:])]
    weights = [ratio for ratio in ratios if ratio is not None]
    if len(weights) < len(sums):
        return None
    body = add(*(weight * each for weight, each in zip(weights, bodies, strict=True)))
    law = law_of(body, context.over(index, low, high))
    if law and isinstance(law.law, laws.Finite) and len(law.law.table) == 1:
        summand: Additive | None = Additive(laws.Normal, ZERO, law.at(law.law.table[0][0]))  # no variance
    else:
        summand = additive(law, context.over(index, low, high)) if law else None
    total = summand.summed(index, low, high, context) if summand else None
    if total is None:
        return None
    statistic, found = sum_over(index, body, low, high), total.law(context)
    context.cite(CLOSURE, *shown(found, statistic), relation="~")
    rest = add(*(weight * each for weight, each in zip(weights[1:], sums[1:], strict=True)))
    term = context.simplify(term.subs({sums[0]: stand.like(found, statistic) - rest}))
    return None if term.has(*arrays) else term


def _moves_with(index: Term, array: Array, bodies: list[Term]) -> bool:
    """Whether different values of the index use different draws of the sample."""
    used = [member.indices for body in bodies for member in members(body, array)]
    return any(all(indices[axis] == index for indices in used) for axis in range(len(used[0])))


def _at_two_values(body: Term, context: Context) -> Term:
    draws = random_parts(body)
    if len(draws) != 1 or draws != variables(body):
        return body
    draw = variables(body)[0]
    if not isinstance(model_of(draw.array, context).law, laws.Bernoulli):
        return body
    return body.subs({draw: 0}) * (1 - draw) + body.subs({draw: 1}) * draw


def _unrolled(term: Term, array: Array, stand: StandIns, _: LawOf) -> Term | None:
    term = unrolled(term, stand.context, array)
    return None if totals([term], array) else told_apart([term], stand.context)[0]


def unrolled(term: Term, context: Context, *arrays: Array) -> Term:
    """With the sums over very small samples written out: over these samples, or else over all."""
    for array in arrays or samples_in(term):
        if small_integer(context.simplify(model_of(array, context).size), MOST_UNROLLED) is not None:
            term = term.subs({total: context.facts.deep.prepared(total) for total in totals([term], array)})
    return context.simplify(term)

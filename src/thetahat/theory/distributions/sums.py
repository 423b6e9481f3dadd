"""Replacing the sums over samples in a statistic by finitely many independent variables."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from thetahat import laws
from thetahat.algebra.calculus.spans import attempt
from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff
from thetahat.algebra.functions import minimum
from thetahat.algebra.indexed import Range, is_finite_sum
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
    is_call,
    powers_of,
    small_integer,
    sum_over,
)
from thetahat.laws.affine import Affine
from thetahat.laws.irwin_hall import IrwinHall
from thetahat.laws.model import model_of
from thetahat.theory import order
from thetahat.theory.distributions import normal
from thetahat.theory.distributions.blocks import in_strands, separated, sliced, totals
from thetahat.theory.distributions.draws import (
    StandIns,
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
from thetahat.theory.distributions.scales import MONOTONE_IMAGE, by_folding, rescaled
from thetahat.theory.order.growth import degree_of

LawOf = Callable[[Term, Context], Affine | None]
MOST_UNROLLED = 6
FEW_UNIFORM = 2  # so few are better shown as a convolution
UNIFORM_TOTAL = theorem(
    "law_of_uniform_total",
    "the law of a sum of uniform variables (Irwin–Hall)",
    """The sum of n independent variables that are uniform between 0 and 1 is at most x with the chance Σ
    (−1)^j C(n, j) (x − j)^n / n!, over the j from 0 to x.""",
)
COMPETING = theorem(
    "least_exponential_independent_of_which",
    "the lesser of two exponential variables is independent of which it is",
    """For independent exponential X and Y with rates a and b, min(X, Y) is exponential with rate a + b, and
    is independent of the event X < Y, which has the chance a/(a + b).""",
)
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
            for method in (
                _lone_total,
                _sliced,
                _in_strands,
                _normal,
                _competing,
                _closed,
                _unrolled,
                _out_of_products,
            ):
                found = attempt(context, partial(method, term, array, stand, law_of))
                if found is not None:
                    break
        term = term if found is None else found
    return term


def _of_order_statistics(term: Term, array: Array, stand: StandIns) -> Term | None:
    methods = _lone_statistic, _least_and_total, by_folding, _one_combination, _on_another_scale
    return stand.context.first(*(partial(method, term, array, stand) for method in methods))


def _one_combination(term: Term, array: Array, stand: StandIns) -> Term | None:
    found = order.as_function_of_one(term, array, stand.context)
    return None if found is None else found.body.subs({found.z: stand.like(found.law, found.statistic)})


def _on_another_scale(term: Term, array: Array, stand: StandIns) -> Term | None:
    for other, new in rescaled(term, array, stand):
        found = attempt(stand.context, partial(_one_combination, other, new, stand))
        if found is not None or degree_of(other) is not None:
            stand.context.cite(MONOTONE_IMAGE)
            return other if found is None else found
    return None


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


def _in_strands(term: Term, array: Array, stand: StandIns, _: LawOf) -> Term | None:
    return in_strands(term, array, stand)


def _normal(term: Term, array: Array, stand: StandIns, _: LawOf) -> Term | None:
    found = normal.centred([term], array, stand)
    if found is None:
        return None
    (term,), errors = found
    model = model_of(array, stand.context)
    for other in samples_in(*totals([term], errors)):
        if other != errors:
            table = len(model.shape) == 2
            return (
                normal.by_margins([term], errors, stand)[0] if table else _paired(term, errors, other, stand)
            )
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
    )
    term = context.simplify(
        with_members(term, errors, lambda each: joint[each.indices] - c * partner[each.indices])
    )
    return None if term.has(partner) else normal.in_independent_parts([term], joint, stand)[0]


def _competing(term: Term, array: Array, stand: StandIns, _: LawOf) -> Term | None:
    """Two exponential samples that enter only through the lesser of X[i] and Y[i], and which that is."""
    context = stand.context
    pairs = (samples_in(part) for part in term.walk() if is_call(part, minimum) and part.has(array))
    models = [model_of(each, context) for each in next(pairs, [])]
    rates = [each.law.rate for each in models if isinstance(each.law, laws.Exponential) and each.is_iid]
    if not len(rates) == len(models) == 2 or models[0].shape != models[1].shape:
        return None
    first, second = (model.array for model in models)
    least = stand.sample(laws.Exponential(rate=add(*rates)), models[0].shape)
    wins = stand.sample(laws.Bernoulli(context.simplify(rates[0] / add(*rates))), models[0].shape)

    def visit(part: Term) -> Term:
        draws = variables(part)
        if len(random_parts(part)) == 2 and samples_in(*draws) == [first, second]:
            x, y = first[draws[0].indices], second[draws[0].indices]
            won = wins[x.indices]
            forms: dict[Term, Term] = {
                minimum(x, y): least[x.indices],
                indicator(x < y): won,
                indicator(x <= y): won,
            }
            forms |= {indicator(x > y): 1 - won, indicator(x >= y): 1 - won}
            if part in forms:
                return forms[part]
        return part.map(visit) if part.has(first, second) else part

    found = visit(term)
    context.cite(COMPETING)
    return None if found.has(first, second) else context.simplify(found)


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
    statistic = sum_over(index, body, low, high)
    found = law and _law_of_total(law, Range(index, low, high), statistic, context)
    if found is None:
        return None
    rest = add(*(weight * each for weight, each in zip(weights[1:], sums[1:], strict=True)))
    term = context.simplify(term.subs({sums[0]: stand.like(found, statistic) - rest}))
    return None if term.has(*arrays) else term


def _law_of_total(law: Affine, span: Range, statistic: Term, context: Context) -> Affine | None:
    """Of independent terms, each with this law at its own index."""
    index, low, high = span.index, span.low, span.high
    if isinstance(law.law, laws.Uniform):
        start, end = map(law.at, law.law.support())
        width = context.simplify(end - start)
        if width.has(index) or small_integer(span.length, FEW_UNIFORM) is not None:
            return None
        context.cite(UNIFORM_TOTAL)
        return Affine(IrwinHall(span.length), context.simplify(sum_over(index, start, low, high)), width)
    if isinstance(law.law, laws.Finite) and len(law.law.table) == 1:
        summand: Additive | None = Additive(laws.Normal, ZERO, law.at(law.law.table[0][0]))  # no variance
    else:
        summand = additive(law, context.over(index, low, high))
    total = summand and summand.summed(index, low, high, context)
    if total is None:
        return None
    found = total.law(context)
    context.cite(CLOSURE, *shown(found, statistic), relation="~")
    return found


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


def _out_of_products(term: Term, array: Array, stand: StandIns, _: LawOf) -> Term | None:
    """Named draws leave the products that hold them, which are then independent of them."""
    products = all(total.kind == "product" for total in totals([term], array))
    if (
        not products
        or len(model_of(array, stand.context).shape) != 1
        or not any(each.has(array) for each in variables(term))
    ):
        return None
    return separated([term], array, stand, named_apart=True)[0]


def unrolled(term: Term, context: Context, *arrays: Array) -> Term:
    """With the sums over very small samples written out: over these samples, or else over all."""
    for array in arrays or samples_in(term):
        if small_integer(context.simplify(model_of(array, context).size), MOST_UNROLLED) is not None:
            term = term.subs({total: context.facts.deep.prepared(total) for total in totals([term], array)})
    return context.simplify(term)

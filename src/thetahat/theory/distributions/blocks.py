"""Cutting a sample into smaller independent samples, so that every sum runs over a whole one."""

from __future__ import annotations

from itertools import combinations, pairwise

from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.logic import all_of, any_of, eq
from thetahat.algebra.terms import (
    ONE,
    ZERO,
    Array,
    Binder,
    Entry,
    Sym,
    Term,
    add,
    bind,
    fresh,
    is_infinite,
    mul,
    small_integer,
)
from thetahat.laws.model import model_of
from thetahat.theory.distributions.draws import (
    StandIns,
    members,
    random_parts,
    told_apart,
    variables,
    with_members,
)


def totals(terms: list[Term], array: Array) -> list[Binder]:
    """The outermost sums and products over a sample's draws."""
    return [part for part in random_parts(*terms) if isinstance(part, Binder) and part.has(array)]


def sliced(terms: list[Term], array: Array, stand: StandIns) -> list[Term] | None:
    """Where one index of a two-index sample is never summed over, each of its values gives a sample."""
    context = stand.context
    model = model_of(array, context)
    used = [member for term in terms for member in members(term, array)]
    free = frozenset().union(*(term.leaves for term in terms))
    for axis in range(len(model.shape)):
        if all(member.indices[axis].leaves <= free for member in used):
            break
    else:
        return None
    slices: dict[Term, Array] = {}

    def others(indices: tuple[Term, ...]) -> tuple[Term, ...]:
        return indices[:axis] + indices[axis + 1 :]

    def new_slice(place: Term) -> Array:
        return stand.sample(
            model.law.subs({model.indices[axis]: place} if model.indices else {}),
            others(model.shape),
            others(model.indices),
            lambda *rest: array[(*rest[:axis], place, *rest[axis:])],
        )

    for place in dict.fromkeys(member.indices[axis] for member in used):
        same = next((other for other in slices if context.case(eq(other, place))), None)
        slices[place] = new_slice(place) if same is None else slices[same]
    return [
        with_members(term, array, lambda draw: slices[draw.indices[axis]][others(draw.indices)])
        for term in terms
    ]


def in_strands(term: Term, array: Array, stand: StandIns) -> Term | None:
    """Runs of draws that do not overlap, such as X[2*i] and X[2*i - 1], are samples of their own."""
    context, sums = stand.context, totals([term], array)
    model, index = model_of(array, context), fresh("i", integer=True)
    ends = {(total.low, total.high) for total in sums}
    if len(model.shape) != 1 or len(ends) != 1 or any(each.array == array for each in variables(term)):
        return None
    ((low, high),) = ends
    places = dict.fromkeys(draw.indices[0] for total in sums for draw in members(total.at(index), array))
    starts = [place.subs({index: 0}) for place in places]
    strides = {
        small_integer(place.subs({index: 1}) - start) for place, start in zip(places, starts, strict=True)
    }
    stride = strides.pop() if strides else None
    if low != ONE or high.random or is_infinite(high) or strides or not stride or len(places) < 2:
        return None
    if any(
        place != start + stride * index or not start.leaves <= term.leaves
        for place, start in zip(places, starts, strict=True)
    ):
        return None
    for a, b in combinations(starts, 2):
        reach = abs(stride) * high
        if not (
            (small_integer(a - b) or 0) % stride or context.knows(any_of(a - b >= reach, b - a >= reach))
        ):
            return None
    if not context.case(high >= 1):
        return None
    strands = {
        array[place]: stand.sample(model.law_of(array[place]), (high,), (index,))[index] for place in places
    }
    return context.simplify(
        term.subs(
            {total: bind(total.kind, index, total.at(index).subs(strands), ONE, high) for total in sums}
        )
    )


def offset_in(total: Binder, array: Array) -> Term:
    """The c for which the sum holds X[i + c] and no other draw of the sample."""
    used = members(total.body, array)
    if not used or any(len(member.indices) != 1 for member in used):
        raise Stuck("the terms of {} are not independent", total)
    offsets = {member.indices[0] - total.variable for member in used}
    offset = offsets.pop()
    ends = total.low, total.high
    if offsets or not offset.leaves <= total.leaves or total.kind not in ("sum", "product"):
        raise Stuck("the terms of {} are not independent", total)
    if any(end.random or is_infinite(end) for end in ends):
        raise Stuck("the length of {} is not a fixed number", total)
    return offset


def _ordered(points: list[Term], context: Context) -> tuple[list[Term], dict[Term, int]]:
    """The distinct values from the least, and the place of each point among them."""
    edges: list[Term] = []
    equal: dict[Term, Term] = {}
    for point in dict.fromkeys(points):
        place = next((k for k, edge in enumerate(edges) if not context.case(point > edge)), len(edges))
        if place == len(edges) or context.case(point < edges[place]):
            edges.insert(place, point)
        equal[point] = edges[place]
    return edges, {point: edges.index(edge) for point, edge in equal.items()}


def separated(terms: list[Term], array: Array, stand: StandIns, *, named_apart: bool) -> list[Term]:
    """For a sample with one index. With `named_apart`, no sum holds a draw that is also named on its own."""
    context = stand.context
    model, expand = model_of(array, context), context.facts.expand
    terms = told_apart(terms, context)
    offsets = {total: offset_in(total, array) for total in totals(terms, array)}
    spans = {total: (expand(total.low + c - 1), expand(total.high + c)) for total, c in offsets.items()}
    named = [entry for entry in variables(*terms) if entry.array == array]
    whole = all(span == (ZERO, expand(model.size)) and offsets[total] == 0 for total, span in spans.items())
    if not spans or (whole and not (named and named_apart)):
        return terms
    # Draws that are alike and are treated alike can be taken out of a block wherever they stand in it.
    alike = not model.indices and not any(
        with_members(total.body, array, lambda _: fresh()).has(total.variable) for total in spans
    )
    points = [end for span in spans.values() for end in span]
    if named_apart and not alike:
        points += [expand(entry.indices[0] - step) for entry in named for step in (1, 0)]
    edges, places = _ordered(points, context)
    pieces: dict[Binder, list[Term]] = {total: [] for total in spans}
    moved: dict[Term, Term] = {}
    for place, (before, last) in enumerate(pairwise(edges)):
        over = [total for total, (start, end) in spans.items() if places[start] <= place < places[end]]
        if not over:
            continue
        inside = [
            each for each in named if context.case(all_of(each.indices[0] > before, each.indices[0] <= last))
        ]
        taken = inside if named_apart else []
        size = expand(last - before - len(taken))
        block = _block(array, before, size, stand, exact=not taken) if context.case(size >= 1) else None
        if block is not None and not named_apart:
            moved |= {entry: block[entry.indices[0] - before] for entry in inside}
        for total in over:
            pieces[total] += [total.at(entry.indices[0] - offsets[total]) for entry in taken]
            if block is not None:
                index = fresh("i", integer=True)
                body = total.at(index + before - offsets[total])
                body = body.subs(dict.fromkeys(members(body, array), block[index]))
                pieces[total].append(bind(total.kind, index, body, ONE, size))
    for total, parts in pieces.items():
        moved[total] = (add if total.kind == "sum" else mul)(*parts)
    return [context.facts.prepared(term.subs(moved)) for term in terms]


def _block(array: Array, before: Term, size: Term, stand: StandIns, *, exact: bool) -> Array:
    model = model_of(array, stand.context)
    index = fresh("i", integer=True)
    law = model.law_of(array[index + before])
    return stand.sample(law, (size,), (index,), (lambda place: array[place + before]) if exact else None)


def summand_of(part: Term, array: Array, context: Context) -> tuple[Entry, Term] | None:
    """A draw at fresh indices and its term, if `part` adds one function of a draw over the whole sample."""
    model = model_of(array, context)
    draw = model.any_entry()
    for index, size in zip(draw.indices, model.shape, strict=True):
        if not (
            isinstance(part, Binder)
            and is_finite_sum(part)
            and part.low == ONE
            and context.facts.is_zero(part.high - size)
        ):
            return None
        part = part.at(index)
    used = members(part, array)
    if len(used) != 1 or part.height:
        return None
    if used[0] == draw:
        return draw, part
    swapped = array[draw.indices[::-1]]
    return (swapped, part) if used[0] == swapped and not model.indices else None


def function_summed(part: Term, array: Array, x: Sym, context: Context) -> Term | None:
    """g(x), if `part` adds g over the whole sample, whatever the position of the draw."""
    found = summand_of(part, array, context)
    if found is None:
        return None
    draw, body = found[0], found[1].subs({found[0]: x})
    return None if body.has(*draw.symbols) else body

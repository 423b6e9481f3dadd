"""Other ways to write a statistic, which show more of what it determines."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from thetahat.algebra.facts import Facts
from thetahat.algebra.functions import absolute, maximum, minimum
from thetahat.algebra.indexed import is_total
from thetahat.algebra.logic import all_of, choice, eq, indicator, ne
from thetahat.algebra.terms import (
    NONNEGATIVE,
    POSITIVE,
    Binder,
    Entry,
    Sign,
    Term,
    add,
    as_term,
    is_call,
    leading_weight,
    mul,
    small_integer,
)
from thetahat.laws.model import Model
from thetahat.laws.written import Finite

MOST_UNROLLED = 60
MOST_CELLS = 12
_JOIN: dict[str, Callable[..., Term]] = {"sum": add, "product": mul, "all": all_of}


def draw_in(binder: Binder, models: Sequence[Model]) -> tuple[Model, Entry, Term] | None:
    """The model, a draw and the body, if it runs over a whole sample with one function of each draw."""
    index, body = binder.opened()
    for model in models:
        if binder.kind in _JOIN and (binder.low, (binder.high,)) == (1, model.shape):
            draw = model.array[index]
            if body.has(model.array) and not body.subs({draw: replace(model.array, name="")[()]}).has(index):
                return model, draw, body
    return None


def written_out(term: Term, models: Sequence[Model] = ()) -> Term:
    """With short sums unrolled. One over the whole of one of these samples runs over its order statistics."""
    if not term.height:
        return term
    if not isinstance(term, Binder):
        return term.map(lambda part: written_out(part, models))
    low, high = (small_integer(end, MOST_UNROLLED) for end in (term.low, term.high))
    if low is None or high is None or term.kind not in _JOIN:
        return term
    found = draw_in(term, models)
    bodies = [
        term.at(k) if found is None else found[2].subs({found[1]: found[0].array.ranked(k)})
        for k in range(low, high + 1)
    ]
    return _JOIN[term.kind](*(written_out(each, models) for each in bodies))


def by_indicators(term: Term, facts: Facts) -> Term:
    """With each kink in the data written with the indicator of a strict inequality."""
    if not term.random:
        return term
    term = term.map(lambda part: by_indicators(part, facts))
    if is_call(term, absolute):
        return term.children[0] * (2 * by_indicators(indicator(term.children[0] > 0), facts) - 1)
    if (is_call(term, maximum) or is_call(term, minimum)) and len(term.children) == 2:
        a, b = term.children
        return b + (a - b) * by_indicators(indicator(a > b if is_call(term, maximum) else a < b), facts)
    if is_call(term, choice) and all(map(is_total, term.children[1:])):
        holds, then, otherwise = term.children
        return otherwise + (then - otherwise) * by_indicators(indicator(holds), facts)
    event = term.children[0] if is_call(term, indicator) else None
    if isinstance(event, Sign) and event.signs in (POSITIVE, NONNEGATIVE) and facts.knows(ne(event.term, 0)):
        return indicator(event.term > 0) if leading_weight(event.term) > 0 else 1 - indicator(event.term < 0)
    return term


def values_of(model: Model) -> list[Term] | None:
    """All that a draw can be, if they are a few numbers."""
    if isinstance(model.law, Finite):
        values = list(dict.fromkeys(value for value, _ in model.law.table))
        return None if any(value.leaves or not value.plain for value in values) else values
    low, high = (small_integer(end) for end in model.law.support())
    if not model.law.discrete or low is None or high is None or high - low >= MOST_CELLS:
        return None
    return [as_term(k) for k in range(low, high + 1)]


def in_counts(term: Term, models: Sequence[Model]) -> Term:
    """A sum over draws that take a few values is linear in how often each is taken."""
    if not term.height:
        return term
    if not isinstance(term, Binder):
        return term.map(lambda part: in_counts(part, models))
    found = draw_in(term, models) if term.kind == "sum" else None
    values = found and values_of(found[0])
    if not (found and values):
        return term
    model, draw, body = found
    first, *others = (in_counts(body.subs({draw: value}), models) for value in values)
    counts = (model.sum(draw, indicator(eq(draw, value))) for value in values[1:])
    return add(
        model.size * first, *(count * (each - first) for count, each in zip(counts, others, strict=True))
    )

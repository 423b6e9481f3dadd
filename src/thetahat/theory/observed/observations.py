"""What a set of observations says: the sizes, the values, and where the parameters allow them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import permutations

from sympy import Basic

from thetahat.algebra.budget import remembered
from thetahat.algebra.context import Context
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Singular, Stuck
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.logic import eq
from thetahat.algebra.terms import FALSE, Array, Binder, Entry, Member, Num, Term, as_term, is_infinite
from thetahat.errors import InputError
from thetahat.laws.model import Model, model_of
from thetahat.laws.written import Finite, Mass
from thetahat.syntax.data import position_name
from thetahat.syntax.observed import Observed, Values
from thetahat.syntax.samples import Sample, samples_in
from thetahat.theory.observed.data_set import Column, DataSet
from thetahat.theory.observed.objectives import is_shown
from thetahat.theory.reader import Reader


def sizes_of(node: Observed, read: Reader, context: Context) -> list[Term]:
    """The equations that the data put on symbols. The context must not have fixed those already."""
    found = []
    for key, value in node.data:
        if isinstance(key, Sample):
            shape = read.model(key, context).shape
            for size, length in zip(shape, value.shape, strict=True):
                found.append(eq(size, length))
                if context.facts.plus(*found).contradictory:
                    declared = key.shape[0] if len(shape) == 1 else key.shape
                    raise InputError(f"{key} has size {declared}, but {len(value.numbers)} values are given")
        elif not isinstance(value, Values) and not samples_in(key):
            found.append(eq(read(key, context), read(value, context)))
            if context.facts.plus(*found).contradictory:
                raise InputError(
                    f"the data give {key} = {value}, which the assumptions, "
                    "the hypotheses or the other data rule out"
                )
    return found


def pointwise(facts: Facts, arrays: list[Array]) -> Facts:
    """Observed data may lie in a null set, or at an end of the support."""
    changed = {array: replace(facts.arrays[array], continuous=False, strict=False) for array in arrays}
    kept = (condition for condition in facts.conditions if not condition.random)
    return Facts({**facts.arrays, **changed}, varying=facts.varying).plus(*kept)


_column = remembered(Column)


def data_of(node: Observed, read: Reader, context: Context) -> DataSet:
    """The context has the sizes among its facts."""
    columns = {
        read.array(key) if isinstance(key, Sample) else read.names.design(key): _column(value)
        for key, value in node.data
        if isinstance(value, Values)
    }
    data = DataSet(columns, {})
    pending = [(key, value) for key, value in node.data if not isinstance(value, Values) and samples_in(key)]
    _refuse_disorder(
        [(key, read(key, context), read(value, context)) for key, value in pending], context.facts
    )
    for key, value in sorted(
        pending, key=lambda pair: len(context.simplify(read(pair[0], context)).children)
    ):
        statistic, number = data.put_into(read(key, context), context.facts), read(value, context)
        solution = _solved(statistic, number, context.facts)
        if solution is None and not context.facts.is_zero(statistic - number):
            raise InputError(
                f"the value given for {key} contradicts the other data, or fixes no one statistic"
            )
        for name in data.summaries:
            data.summaries[name] = context.simplify(data.summaries[name].subs(solution or {}))
        data.summaries |= solution or {}
    return data


def _refuse_disorder(summaries: list[tuple[Basic, Term, Term]], facts: Facts) -> None:
    """A statistic keeps its sign, and two statistics keep their order."""
    for key, statistic, value in summaries:
        if type(value) is Num and value.value < 0 and facts.knows(statistic >= 0):
            raise InputError(f"the data give {key} a negative value, which no sample has. Correct it")
    for (low, below, first), (high, above, second) in permutations(summaries, 2):
        if facts.knows(first > second) and is_shown(
            below <= above, facts, thorough=below.arrays == above.arrays
        ):
            raise InputError(f"the data put {low} above {high}, which no sample does. Correct one of them")


def _solved(statistic: Term, value: Term, facts: Facts) -> dict[Term, Term] | None:
    """For the most elaborate sum or draw in which the statistic, or the square of a root, is linear."""
    equations = [statistic - value] + [statistic**2 - value**2] * (
        facts.knows(statistic >= 0) and facts.knows(value >= 0)
    )
    for equation in map(facts.simplify, equations):
        parts = [
            part
            for part in equation.walk()
            if isinstance(part, Binder | Member) and part.random and part.leaves <= equation.leaves
        ]
        for part in sorted(parts, key=lambda part: -len(list(part.walk()))):
            line = facts.coefficients(equation, part)
            if line and len(line) == 2 and not line[1].random and not facts.is_zero(line[1]):
                return {part: facts.simplify(-line[0] / line[1])}
    return None


def support_of(data: DataSet, context: Context) -> Iterator[tuple[Term, str]]:
    """Conditions on the parameters under which the data are possible, each with the value that it is for."""
    for array, column in data.columns.items():
        if array.random:
            yield from _of_column(model_of(array, context), column, data, context)
        else:
            known, (least, greatest) = context.facts.arrays[array], column.ends
            for place in (least, greatest):
                cell = column.value(place)
                for gap in (cell - known.low, known.high - cell):
                    yield gap > 0 if known.strict else gap >= 0, _named(array, column, place)
    for name, value in data.summaries.items():
        draw, count = (
            (name.body, name.high - name.low + 1)
            if isinstance(name, Binder) and is_finite_sum(name)
            else (name, 1)
        )
        if isinstance(draw, Member) and not value.random:
            model = model_of(draw.array, context)
            if not model.indices:
                yield from (
                    (each, f"the value {value!r} of {name!r}")
                    for each in _possible(model, draw, value / count, whole=draw is name)
                )
                yield (
                    FALSE if name.integer and not value.integer else as_term(1) > 0,
                    f"the value {value!r}, which is no integer,",
                )


def require_a_likelihood(model: Model, data: DataSet, context: Context) -> None:
    """At an end of the support a density may be 0 or infinite for all parameters, so none is the best."""
    column = data.columns.get(model.array)
    if column is None or model.law.discrete:
        return
    entry = model.any_entry()
    law, inside = model.law_of(entry), model.inside(entry, context)
    for place, end in zip(column.ends, law.support(), strict=True):
        with suppress(Singular):
            density = law.density(end) if column.value(place) == end else None
            if density is None or inside.knows(density > 0):
                continue
        named = _named(model.array, column, place)
        raise Stuck(f"the density may be 0 or infinite at {named}, an end of the support")


def _named(array: Array, column: Column, place: int) -> str:
    return f"{position_name(array.name, place, column.shape)} = {column.numbers[place] / column.common:.12g}"


def _of_column(model: Model, column: Column, data: DataSet, context: Context) -> Iterator[tuple[Term, str]]:
    array, values = model.array, column.numbers
    if array.integer and column.common != 1:
        yield (
            FALSE,
            _named(array, column, next(place for place, value in enumerate(values) if value % column.common)),
        )
    firsts: dict[int, int] = {}
    if not model.replace or isinstance(model.law, Finite | Mass):
        for place, number in enumerate(values):
            if firsts.setdefault(number, place) != place and not model.replace:
                yield FALSE, f"{_named(array, column, place)}, drawn twice without replacement,"
    ends = model.law.support()
    if model.indices and any(end.has(*model.indices) for end in ends):
        places = list(zip(range(len(values)), column.positions(), strict=True))
    else:
        chosen = list(firsts.values()) if firsts and model.replace and not model.indices else column.ends
        places = [(place, (1,) * len(model.shape)) for place in chosen]
    for place, position in places:
        for condition in _possible(model, array[position], column.value(place), whole=not model.indices):
            yield data.put_into(condition, context.facts), _named(array, column, place)


def _possible(model: Model, draw: Member, value: Term, *, whole: bool) -> Iterator[Term]:
    law = model.law_of(draw) if isinstance(draw, Entry) else model.law
    low, high = law.support()
    yield from (gap >= 0 for end, gap in ((low, value - low), (high, high - value)) if not is_infinite(end))
    if whole and isinstance(law, Finite | Mass):
        try:
            yield law.density(value) > 0
        except Singular:
            yield FALSE

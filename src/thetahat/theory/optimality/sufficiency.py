"""The link `is_sufficient_for`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice, product
from math import prod
from typing import Any

from flint import fmpq
from sympy import Basic, Tuple

from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff
from thetahat.algebra.enclosures import evaluate
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import absolute
from thetahat.algebra.logic import eq, indicator, is_condition, ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import FALSE, ONE, TRUE, Array, Binder, Entry, Sym, Term, is_call, small_integer
from thetahat.laws.model import Model
from thetahat.syntax.links import Link, Relation
from thetahat.syntax.queries import unnamed
from thetahat.syntax.samples import Sample
from thetahat.theory.findings import Finding, examines
from thetahat.theory.inference.likelihood import LogLikelihood
from thetahat.theory.inference.parameters import Unknown, experiment, unknowns_of
from thetahat.theory.optimality.determination import Determined
from thetahat.theory.optimality.factorisation import Copy, copy_of, factorise, likelihoods
from thetahat.theory.optimality.lines import Naming, cite_likelihood, quietly
from thetahat.theory.optimality.spellings import (
    MOST_UNROLLED,
    by_indicators,
    in_counts,
    values_of,
    written_out,
)
from thetahat.theory.optimality.witnesses import witness_against
from thetahat.theory.reader import Reader

FACTORISATION = theorem(
    "sufficient_of_factorisation",
    "the parameters meet the data in the likelihood only through {}, which the statistic determines",
    """T is sufficient if the likelihood is a function of T and the parameters, times a function of the data
    (Fisher–Neyman). So the order statistics are sufficient for a sample whose draws share one law.""",
)
MOST_OUTCOMES = 1100


@examines(Relation.IS_SUFFICIENT_FOR)
def _is_sufficient_for(line: Basic, link: Link, read: Reader, context: Context) -> Finding:
    assert isinstance(link.right, Tuple)
    samples: tuple[Sample, ...] = link.right.args
    unknowns = unknowns_of(samples, link.known, read, context)
    while True:
        finding = _examine(line, samples, unknowns, read, context)
        if finding is not None:
            return finding
        if not _fix_sizes(samples, read, context):
            raise Stuck("the likelihood was not factorised through the statistic, nor shown not to factorise")


def _fix_sizes(samples: Sequence[Sample], read: Reader, context: Context) -> bool:
    """Take each of the least few sizes as a case. False if they were fixed already, or are large."""
    sizes = [size for sample in samples for size in read.model(sample, context).shape]
    names = list(dict.fromkeys(name for size in sizes for name in size.symbols))
    for name in names:
        allowed = context.facts.without(lambda fact: fact not in context.run.given)
        sizes_tried = (*range(MOST_UNROLLED), 100, 10**3, 10**6)
        values = (k for k in sizes_tried if not allowed.plus(eq(name, k)).contradictory)
        if not any(context.case(eq(name, k)) for k in islice(values, 5 if len(names) == 1 else 3)):
            return False
    return bool(names)


def _parts(line: Basic) -> Iterator[Basic]:
    line = unnamed(line)
    if isinstance(line, Tuple):
        for each in line:
            yield from _parts(each)
    else:
        yield line


def _examine(
    line: Basic, samples: Sequence[Sample], unknowns: list[Unknown], read: Reader, context: Context
) -> Finding | None:
    whole = [each for each in _parts(line) if isinstance(each, Sample)]
    with quietly(context):
        given = [context.simplify(read(each, context)) for each in _parts(line) if each not in whole]
    leaves = [each.array if isinstance(each, Entry) else each for each in unknowns]
    if any(each.has(*leaves) for each in context.run.path):
        raise Stuck("the statistic takes different forms at different values of the parameters")
    for leaf in (leaf for leaf in leaves if any(each.has(leaf) for each in given)):
        if isinstance(leaf, Sym) and not leaf.integer:
            slope = next(diff(each, leaf) for each in given if each.has(leaf))
            if context.case(ne(slope, 0)):
                return Finding(FALSE, note=f"it depends on the unknown {leaf.name}, so it is not a statistic")
        raise Stuck(
            f"{leaf.name} is unknown, so no statistic may depend on it: if it is known, list it in known="
        )
    if not unknowns:
        return Finding(TRUE)
    copy = copy_of(experiment(samples, unknowns, read, context), read, context)
    if not set(whole) <= set(samples) or any(
        array.random and array not in copy.arrays for each in given for array in each.arrays
    ):
        raise Stuck("the statistic uses a sample that is not among the data")
    given = [copy.of(each) for each in given]
    with quietly(context):
        every = dict(zip(samples, likelihoods(copy), strict=True))
    parts = [part for sample, part in every.items() if sample not in whole]
    needed = _needed(parts, copy)
    if _determine(given, needed, [part.model for part in parts], copy):
        cite_likelihood(samples, copy.at_truth(list(every.values())), read, context)
        shown = [each for each in needed if not copy.is_unknown(each)]
        reason: Any = (
            Naming(FACTORISATION.reason, shown, read)
            if shown and shown == needed and not any(map(is_condition, needed))
            else "the factorisation theorem"
        )
        context.cite(FACTORISATION, reason=reason)
        return Finding(TRUE)
    for part in (every[sample] for sample in whole):
        if any(each.has(part.model.array) for each in given) or any(map(copy.is_unknown, part.support)):
            return None
    note = witness_against(given, parts, copy, read, context)
    return None if note is None else Finding(FALSE, note=note)


def _needed(parts: Sequence[LogLikelihood], copy: Copy) -> list[Term]:
    """What the likelihood depends on. One that holds parameters is needed at every value of them."""
    found = factorise(parts, copy)
    return [*found.statistics, *(statistic for _, statistic in found.tangled), *found.conditions]


def _determine(given: list[Term], needed: list[Term], models: list[Model], copy: Copy) -> bool:
    """As they stand; in counts; or, for samples of fixed size, in their order statistics or their draws."""
    context = copy.context

    def attempt(spell: Callable[[Term], Term]) -> bool | None:
        def spelled(term: Term) -> Term:
            return spell(term if is_condition(term) else context.simplify(term))

        known = Determined([spelled(each) for each in given], context)
        return all(spelled(each) in known for each in needed) or None

    whole = {(ONE, size) for model in models for size in model.shape}
    spellings: list[Callable[[Term], Term]] = [lambda term: term]
    if any(is_call(part, indicator) or is_call(part, absolute) for each in needed for part in each.walk()):
        spellings.append(partial(by_indicators, facts=context.facts))
    if any(type(part) is Binder and part.children[1:] not in whole for each in given for part in each.walk()):
        spellings.append(context.facts.deep.simplify)
    if any(map(values_of, models)):
        spellings.append(partial(in_counts, models=models))
    if any(small_integer(size, MOST_UNROLLED) for model in models for size in (model.size, *model.shape)):
        spellings += [partial(written_out, models=models), written_out]
    methods = [partial(attempt, spell) for spell in spellings]
    return context.first(*methods, partial(_by_enumeration, given, needed, models), lambda: False)


def _by_enumeration(given: list[Term], needed: list[Term], models: list[Model]) -> bool | None:
    """Whether data sets that agree in what is given always agree in what is needed."""
    arrays = [model.array for model in models]
    if any(not each.leaves <= set(arrays) or is_condition(each) for each in (*given, *needed)):
        return None
    places: list[tuple[Array, tuple[int, ...], list[Term]]] = []
    for model in models:
        values, shape = values_of(model), [small_integer(size, 12) or 0 for size in model.shape]
        if values is None or 0 in shape:
            return None
        places += [(model.array, at, values) for at in product(*(range(1, size + 1) for size in shape))]
    if prod(len(values) for *_, values in places) > MOST_OUTCOMES:
        return None
    seen: dict[tuple[Any, ...], tuple[Any, ...]] = {}
    for outcome in product(*(values for *_, values in places)):
        point: dict[Any, Any] = {array: {} for array in arrays}
        for (array, at, _), value in zip(places, outcome, strict=True):
            point[array][at] = evaluate(value, {})
        key, rest = (tuple(evaluate(each, point) for each in terms) for terms in (given, needed))
        if any(type(each) is not fmpq for each in (*key, *rest)) or seen.setdefault(key, rest) != rest:
            return None
    return True

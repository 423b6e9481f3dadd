"""The link `is_sufficient_for`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sympy import Basic, Tuple

from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff
from thetahat.algebra.failures import Stuck, TooLarge
from thetahat.algebra.logic import all_of, eq, is_condition, ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import FALSE, TRUE, Binder, Entry, Sym, Term, add, mul, small_integer
from thetahat.laws.model import Model
from thetahat.syntax.links import Link, Relation
from thetahat.syntax.queries import unnamed
from thetahat.syntax.samples import Sample
from thetahat.theory.findings import Finding, examines
from thetahat.theory.inference.likelihood import LogLikelihood
from thetahat.theory.inference.parameters import Unknown, experiment, unknowns_of
from thetahat.theory.optimality.determination import Determined
from thetahat.theory.optimality.factorisation import Copy, copy_of, factorise, likelihoods
from thetahat.theory.optimality.lines import Naming, quietly
from thetahat.theory.optimality.witnesses import MOST_DRAWS, witness_against
from thetahat.theory.reader import Reader

FACTORISATION = theorem(
    "sufficient_of_factorisation",
    "the parameters meet the data in the likelihood only through {}, which the statistic determines",
    """T is sufficient if the likelihood is a function of T and the parameters, times a function of the data
    (Fisher–Neyman). So the order statistics are sufficient for a sample whose draws share one law.""",
)
MOST_UNROLLED = 30


@examines(Relation.IS_SUFFICIENT_FOR)
def _is_sufficient_for(line: Basic, link: Link, read: Reader, context: Context) -> Finding:
    samples = tuple(link.right)
    unknowns = unknowns_of(samples, link.known, read, context)
    while True:
        finding = _examine(line, samples, unknowns, read, context)
        if finding is not None:
            return finding
        if not _fix_sizes(samples, read, context):
            raise Stuck("the likelihood was not factorised through the statistic, nor shown not to factorise")


def _fix_sizes(samples: Sequence[Sample], read: Reader, context: Context) -> bool:
    """Take each of the least few sizes as a case of its own. False if they were fixed already, or are large."""
    sizes = [size for sample in samples for size in read.model(sample, context).shape]
    names = list(dict.fromkeys(name for size in sizes for name in size.symbols))
    for name in names:
        allowed = context.facts.without(lambda fact: fact not in context.run.given)
        values = [k for k in range(MOST_DRAWS + 1) if not allowed.plus(eq(name, k)).contradictory]
        if not any(context.case(eq(name, k)) for k in values[: 5 if len(names) == 1 else 3]):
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
        shown = [each for each in needed if not copy.is_unknown(each)]
        reason = (
            Naming(FACTORISATION.reason, shown, read)
            if shown and shown == needed and not any(map(is_condition, needed))
            else "the factorisation theorem"
        )
        context.cite(FACTORISATION, reason=reason)  # type: ignore[arg-type]
        return Finding(TRUE)
    for part in (every[sample] for sample in whole):
        if any(each.has(part.model.array) for each in given) or any(map(copy.is_unknown, part.support)):
            return None
    note = witness_against(given, parts, copy, read, context)
    return None if note is None else Finding(FALSE, note=note)


def _needed(parts: Sequence[LogLikelihood], copy: Copy) -> list[Term]:
    """What the likelihood depends on. Those that hold parameters must be determined at every value of them."""
    found = factorise(parts, copy)
    return [*found.statistics, *(statistic for _, statistic in found.tangled), *found.conditions]


def _determine(given: list[Term], needed: list[Term], models: list[Model], copy: Copy) -> bool:
    """As they stand; or, for a sample of fixed size, written out in its order statistics or in its draws."""
    context = copy.context

    def attempt(ranked: bool | None) -> bool | None:
        def spelled(term: Term) -> Term:
            return term if ranked is None else _written_out(term, models, ranked, context)

        known = Determined([spelled(each) for each in given], context)
        return all(spelled(each) in known for each in needed) or None

    sizes = [small_integer(model.size, MOST_UNROLLED) for model in models]
    for ranked in (None, True, False) if any(sizes) else (None,):
        try:
            if context.first(lambda ranked=ranked: attempt(ranked)):  # type: ignore[misc]
                return True
        except TooLarge:
            raise
        except Stuck:
            continue
    return False


def _written_out(term: Term, models: list[Model], ranked: bool, context: Context) -> Term:
    """A sum over a whole sample of one function of a draw is the same sum over the order statistics."""
    arrays = {model.array: model for model in models}

    def visit(part: Term) -> Term:
        if not part.random:
            return part
        if not isinstance(part, Binder) or part.kind == "integral":
            return part.map(visit)
        low, high = (small_integer(end, MOST_UNROLLED) for end in (part.low, part.high))
        if low is None or high is None:
            return part
        index, body = part.opened()
        for array in body.arrays if ranked and low == 1 else ():
            if array in arrays and arrays[array].shape == (part.high,):
                marked = body.subs({array[index]: replace(array, name="", random=False)[()]})
                if not marked.has(index):
                    body = body.subs({array[index]: array.ranked(index)})
        return {"sum": add, "product": mul, "all": all_of}[part.kind](
            *(visit(body.subs({index: k})) for k in range(low, high + 1))
        )

    return visit(term if is_condition(term) else context.simplify(term))

"""The unknown parameters of some samples, fresh candidates for them, and the space that these run over."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sympy import Basic

from thetahat.algebra.budget import next_name
from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck
from thetahat.algebra.logic import conjuncts
from thetahat.algebra.optimisation.profiling import ranging
from thetahat.algebra.terms import Array, Entry, Sym, Term, fresh
from thetahat.laws.any_law import FINITE_MOMENTS
from thetahat.laws.family import Family, is_whole
from thetahat.laws.model import Model
from thetahat.syntax.queries import Query
from thetahat.syntax.samples import Sample
from thetahat.theory.reader import Reader

Unknown = Sym | Array


@dataclass(frozen=True)
class Experiment:
    """Some samples as a statistician sees them, with a fresh candidate in place of each unknown parameter.

    `candidates` maps each true parameter, a symbol or an array, to its candidate. The laws of `models` and
    the conditions in `space` are in the candidates. The data's own facts still speak of the true parameters.
    """

    samples: tuple[Sample, ...]
    models: tuple[Model, ...]
    candidates: Mapping[Unknown, Unknown]
    space: tuple[Term, ...]

    @property
    def symbols(self) -> list[Sym]:
        return [each for each in self.candidates.values() if isinstance(each, Sym)]

    @property
    def arrays(self) -> list[Array]:
        return [each for each in self.candidates.values() if isinstance(each, Array)]

    def at_truth(self, term: Term) -> Term:
        return renamed(term, {candidate: true for true, candidate in self.candidates.items()})

    def inside(self, context: Context) -> Context:
        """Where the candidates run over the parameter space, so that no case can turn on them."""
        return ranging(self.candidates.values(), self.space, context)


def law_terms(law: Family) -> list[Term]:
    return [term for term in law.terms() if term is not law.arguments.get("identity")]


def unknowns_of(
    samples: Iterable[Sample], known: Iterable[Basic], read: Reader, context: Context
) -> list[Unknown]:
    """The symbols and arrays in the samples' laws, but for those listed as known and the observed sizes."""
    models = [context.run.models[read.names.samples[sample]] for sample in samples]
    found: set[Unknown] = set()
    for model in models:
        bound = {*model.indices, model.law.arguments.get("variable")}
        found.update(leaf for term in law_terms(model.law) for leaf in term.leaves if leaf not in bound)
    found -= {leaf for model in models for size in model.shape for leaf in size.leaves}
    found -= {read.names.symbols.get(each) for each in known} | {
        read.names.designs.get(each) for each in known
    }
    return sorted(found, key=lambda leaf: leaf.name)


def experiment_of(query: Query, read: Reader, context: Context) -> Experiment:
    """For a query with `data` and `known`, such as MLE."""
    samples, known = tuple(query.data), list(query.known)
    replaced = query.carried.changes()
    # `subs` has put a known parameter's new value in its place in the list.
    known += [old for old, new in replaced.items() if new in known]
    unknowns = unknowns_of(samples, known, read, context)
    for old in replaced:
        if read.names.symbols.get(old) in unknowns:
            raise Stuck(
                f"subs has replaced {old} in the target of {type(query).__name__} too: "
                "replace it in the closed form instead, or use Subs"
            )
    return experiment(samples, unknowns, read, context)


def experiment(
    samples: Iterable[Sample], unknowns: Iterable[Unknown], read: Reader, context: Context
) -> Experiment:
    samples = tuple(samples)
    candidates = {true: _candidate(true, context) for true in unknowns}
    models, moved = [], {}
    for sample in samples:
        array, own = read.stand_ins.get(sample, (read.names.samples[sample], {}))
        own = {old: new for old, new in own.items() if old not in candidates}
        model = context.run.models[read.names.samples[sample]]
        model = replace(model, array=array, law=model.law.map(lambda term: renamed(term, candidates)))
        models.append(model.subs(own).subs(context.facts.digest.values))
        moved.update(own)
    given = [renamed(each, candidates).subs(moved) for each in hypotheses_on(candidates, context)]
    implied = [part for model in models for each in model.space() for part in conjuncts(each)]
    space = [each for each in dict.fromkeys([*given, *implied]) if each.has(*candidates.values())]
    return _with_whole_numbers(Experiment(samples, tuple(models), candidates, tuple(space)))


def hypotheses_on(unknowns: Iterable[Unknown], context: Context) -> list[Term]:
    """What the assumptions, the laws and the hypotheses say of these, whatever this case took them to be."""
    while context.parent is not None:
        context = context.parent
    return [
        each
        for each in context.facts.conditions
        if each.has(*unknowns) and not each.random and each in context.run.given
        if not any(name.name.startswith(FINITE_MOMENTS) for name in each.symbols)
    ]


def _candidate(true: Unknown, context: Context) -> Unknown:
    if isinstance(true, Sym):
        return fresh(true.name.split("#")[0], integer=true.integer)
    array = Array(f"{true.name}#{next_name()}", integer=true.integer)
    context.facts = context.facts.plus(arrays={array: context.facts.arrays[true]})
    return array


def _with_whole_numbers(found: Experiment) -> Experiment:
    """A real symbol that a law needs to be whole gets an integer candidate."""
    whole: dict[Any, Any] = {
        each: fresh(each.name.split("#")[0], integer=True)
        for each in found.symbols
        if not each.integer and is_whole(each) in found.space
    }
    if not whole:
        return found
    return Experiment(
        found.samples,
        tuple(model.subs(whole) for model in found.models),
        {true: whole.get(each, each) for true, each in found.candidates.items()},
        tuple(part for each in found.space for part in conjuncts(each.subs(whole))),
    )


def renamed(term: Term, names: Mapping[Unknown, Unknown]) -> Term:
    """With symbols replaced by symbols, and arrays by arrays."""
    arrays = {old: new for old, new in names.items() if isinstance(new, Array) and old in term.leaves}

    def visit(part: Term) -> Term:
        if not part.has(*arrays):
            return part
        if type(part) is Entry and part.array in arrays:
            return Entry(arrays[part.array], tuple(map(visit, part.indices)))
        return part.map(visit)

    return visit(term).subs({old: new for old, new in names.items() if isinstance(new, Sym)})

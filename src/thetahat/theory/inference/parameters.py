"""The unknown parameters of some samples, fresh candidates for them, and the space that these run over."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sympy import Basic, Indexed

from thetahat.algebra.budget import next_name
from thetahat.algebra.context import Context
from thetahat.algebra.facts import occurs
from thetahat.algebra.failures import Stuck
from thetahat.algebra.linear import is_linear
from thetahat.algebra.logic import all_of, any_of, conjuncts, negate
from thetahat.algebra.optimisation.regions import ranging
from thetahat.algebra.prover import proves
from thetahat.algebra.terms import Array, Entry, Num, Sign, Sym, Term, fresh, is_call
from thetahat.laws.any_law import FINITE_MOMENTS
from thetahat.laws.family import Family, is_whole
from thetahat.laws.model import Model
from thetahat.laws.written import ByFormula
from thetahat.syntax.queries import Query
from thetahat.syntax.samples import Sample
from thetahat.theory.reader import Reader
from thetahat.theory.writer import Writer

Unknown = Sym | Entry | Array  # an entry with numbers for indices, such as beta[0], is a parameter of its own


@dataclass(frozen=True)
class Experiment:
    """Some samples as a statistician sees them, with a fresh candidate in place of each unknown parameter.

    `candidates` maps each true parameter, a symbol or an array, to its candidate. The laws of `models` and
    the conditions in `space` are in the candidates. The data's own facts still speak of the true parameters.
    """

    samples: tuple[Sample, ...]
    models: tuple[Model, ...]
    candidates: Mapping[Unknown, Sym | Array]
    space: tuple[Term, ...]

    @property
    def symbols(self) -> list[Sym]:
        return [each for each in self.candidates.values() if isinstance(each, Sym)]

    @property
    def scalars(self) -> list[tuple[Term, Sym]]:
        """Each true parameter that is no array, with its candidate."""
        return [(a, b) for a, b in self.candidates.items() if isinstance(a, Term) and isinstance(b, Sym)]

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
    found: set[Sym | Array] = set()
    for model in models:
        bound = {*model.indices, model.law.arguments.get("variable")}
        found.update(leaf for term in law_terms(model.law) for leaf in term.leaves if leaf not in bound)
    found -= {leaf for model in models for size in model.shape for leaf in size.leaves}
    found -= {read.names.symbols.get(each) for each in known} | {
        read.names.designs.get(each) for each in known
    }
    terms = [term for model in models for term in law_terms(model.law)]
    return [each for leaf in sorted(found, key=lambda leaf: leaf.name) for each in _parameters(leaf, terms)]


def _parameters(leaf: Sym | Array, terms: list[Term]) -> list[Unknown]:
    if isinstance(leaf, Sym):
        return [leaf]
    entries = {
        part for term in terms for part in term.walk() if isinstance(part, Entry) and part.array == leaf
    }
    if all(type(index) is Num for entry in entries for index in entry.indices):
        return sorted(entries, key=repr)
    return [leaf]


def parameter_of(node: Basic, samples: Iterable[Sample], read: Reader, context: Context) -> Sym | Entry:
    """The symbol, or the entry that the laws name singly or not at all."""
    if not isinstance(node, Indexed):
        return read.names.symbol(node)
    entry = entry_of(node, read, context)
    if any(index.leaves for index in entry.indices) or entry.array in unknowns_of(samples, (), read, context):
        raise Stuck(f"no rule varies {node} alone, unless each index of {node.base} is a number")
    return entry


def entry_of(node: Indexed, read: Reader, context: Context) -> Entry:
    return read.names.design(node.base)[tuple(read(index, context) for index in node.indices)]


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
    candidates = {true: candidate_for(true, read, context) for true in unknowns}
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
    if any(isinstance(model.law, ByFormula) or model.indices for model in models):
        space = _plainer(space, candidates.values(), context)
    return _with_whole_numbers(Experiment(samples, tuple(models), candidates, tuple(space)), read, context)


def _plainer(space: list[Term], unknowns: Collection[Sym | Array], context: Context) -> list[Term]:
    """The same set. Where a formula is a law, or every draw's law is one, is often a plain interval."""
    found: list[Term] = []
    for condition in space:
        if isinstance(condition, Sign) and (not condition.term.plain or is_linear(condition.term)):
            found.append(condition)
            continue
        inside = ranging(unknowns, found, context)
        if not condition.arrays and not condition.height:
            condition = _merged(inside.facts.rewrite(condition), inside)
        if condition.has(*unknowns) and not inside.knows(condition):
            found += conjuncts(condition)
    return found


def _merged(condition: Term, inside: Context) -> Term:
    """One inequality for several cases, as p <= 1 for p < 1 or p = 1."""
    parts = (part for part in condition.walk() if isinstance(part, Sign) and is_linear(part.term))
    for each in parts if is_call(condition, any_of) else ():
        weak = each.term >= 0
        if all(
            proves(a, inside.facts.plus(b)) for a, b in ((negate(condition), negate(weak)), (condition, weak))
        ):
            return weak
    return condition


def hypotheses_on(unknowns: Iterable[Unknown], context: Context) -> list[Term]:
    """What the assumptions, the laws and the hypotheses say of these, whatever this case took them to be."""
    entries = [each for each in unknowns if isinstance(each, Entry)]
    leaves = [each for each in unknowns if not isinstance(each, Entry)]
    found = [bound for entry in entries for bound in bounds_on(entry, context)]
    while context.parent is not None:
        context = context.parent
    for each in context.facts.conditions:
        if each.random or each not in context.run.given:
            continue
        if each.height and each.has(*(entry.array for entry in entries)):
            raise Stuck("no rule applies the hypothesis {} to single entries", each)
        if each.has(*leaves) or any(occurs(entry, each) for entry in entries):
            found += [each] * (not any(name.name.startswith(FINITE_MOMENTS) for name in each.symbols))
    return found


def bounds_on(entry: Entry, context: Context) -> list[Term]:
    """The assumptions of its array."""
    known = context.facts.arrays[entry.array]
    low, high = known.bounds(entry)
    return list(
        conjuncts(all_of(entry > low, entry < high) if known.strict else all_of(entry >= low, entry <= high))
    )


def candidate_for(true: Unknown, read: Reader, context: Context, *, whole: bool = False) -> Sym | Array:
    """A fresh unknown, which messages and steps show under the true one's name."""
    originals = read.names.originals
    if isinstance(true, Array):
        array = Array(f"{true.name}#{next_name()}", integer=true.integer)
        context.facts = context.facts.plus(arrays={array: context.facts.arrays[true]})
        originals[array] = originals[true]
        return array
    symbol = fresh(repr(true).split("#")[0], integer=whole or true.integer)
    originals[symbol] = written(true, read)
    return symbol


def written(true: Unknown, read: Reader) -> Any:
    """As the user wrote it."""
    return Writer(read.names)(true) if isinstance(true, Entry) else read.names.originals[true]


def _with_whole_numbers(found: Experiment, read: Reader, context: Context) -> Experiment:
    """A real symbol that a law needs to be whole gets an integer candidate."""
    whole: dict[Any, Any] = {
        each: candidate_for(true, read, context, whole=True)
        for true, each in found.candidates.items()
        if isinstance(each, Sym) and not each.integer and is_whole(each) in found.space
    }
    if not whole:
        return found
    return Experiment(
        found.samples,
        tuple(model.subs(whole) for model in found.models),
        {true: whole.get(each, each) for true, each in found.candidates.items()},
        tuple(part for each in found.space for part in conjuncts(each.subs(whole))),
    )


def renamed(term: Term, names: Mapping[Any, Any]) -> Term:
    """With symbols replaced by symbols, and arrays by arrays."""
    arrays = {old: new for old, new in names.items() if isinstance(new, Array) and old in term.leaves}

    def visit(part: Term) -> Term:
        if not part.has(*arrays):
            return part
        if type(part) is Entry and part.array in arrays:
            return Entry(arrays[part.array], tuple(map(visit, part.indices)))
        return part.map(visit)

    return visit(term).subs({old: new for old, new in names.items() if isinstance(new, Term)})

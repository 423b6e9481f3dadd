"""A function of the parameters, at their estimates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from sympy import Expr, Indexed, IndexedBase

from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.failures import Singular, Stuck
from thetahat.algebra.logic import all_of, eq
from thetahat.algebra.optimisation.regions import ranging
from thetahat.algebra.questions import continuity, holds
from thetahat.algebra.terms import ONE, Array, Entry, Function, Sym, Term
from thetahat.syntax.queries import Query
from thetahat.theory.inference.parameters import Experiment, Unknown, written
from thetahat.theory.reader import Reader, reads

# The estimate of each entry of an array: (index, size, value at that index).
BY_INDEX = Function("by_index")


def with_values(term: Term, values: Mapping[Any, Term]) -> Term:
    """With symbols replaced, and each entry of an array by what its `BY_INDEX` term has at that index."""
    if not term.has(*values):
        return term
    if isinstance(term, Entry) and term.array in values:
        index, _, value = values[term.array].children
        return value.subs({index: term.indices[0]})
    return values[term] if isinstance(term, Sym) else term.map(lambda part: with_values(part, values))


class _Fitted(Expr):
    """An entry of an array of parameters, to be read as its estimate."""

    is_real = is_commutative = True


@reads(_Fitted)
def _fitted(node: _Fitted, read: Reader, context: Context) -> Term:
    base, *indices = node.args
    found, places = read.bound[base], [read(index, context) for index in indices]
    index, size, value = found.children
    if len(places) != 1:
        raise Stuck(f"{base} has one index in the law")
    if not context.facts.is_integer(places[0]):
        raise Stuck(f"the index of {base} must be an integer")
    context.need(all_of(places[0] >= 1, places[0] <= size), f"no draw depends on this entry of {base}")
    return value.subs({index: places[0]})


class Target:
    """`unknowns` are the true parameters that the expression mentions."""

    def __init__(self, node: Expr, experiment: Experiment, read: Reader) -> None:
        self.experiment, self.read = experiment, read
        names = {true: written(true, read) for true in experiment.candidates}
        self.written = {
            true: each for true, each in names.items() if (each == node if node.is_Symbol else node.has(each))
        }
        bases = [each for true, each in self.written.items() if isinstance(true, Array)]
        if not all(isinstance(each, IndexedBase) for each in bases):
            raise Stuck("no rule estimates an undefined function")
        singly = [each.base for each in names.values() if isinstance(each, Indexed)]
        for entry in node.atoms(Indexed) if singly else ():
            if entry.base in singly and entry not in names.values():
                raise Stuck(f"{entry} is not one of the entries in the law")
        self.has_query = not node.is_Symbol and node.has(Query)
        if bases and self.has_query:
            raise Stuck("no rule for a target that has both a query and an array of parameters")
        self.node = (
            node.replace(lambda e: isinstance(e, Indexed) and e.base in bases, lambda e: _Fitted(*e.args))
            if bases
            else node
        )

    @property
    def unknowns(self) -> list[Unknown]:
        return list(self.written)

    def in_candidates(self, context: Context, entries: Mapping[Array, Term] | None = None) -> Term:
        """As a term in the candidates, for those inside the parameter space.

        `entries` has a `BY_INDEX` term for each array among them.
        """
        values: dict[Any, Term] = {}
        for true, each in self.written.items():
            candidate = self.experiment.candidates[true]
            if isinstance(candidate, Sym):
                values[each] = candidate
            elif entries is None:
                raise Stuck(f"no rule for a target with all of {each} here")
            else:
                values[each] = entries[candidate]
        return self.read.binding(values)(self.node, self.experiment.inside(context))

    def at(self, estimates: Mapping[Any, Term], context: Context) -> Term:
        """`estimates` are by true parameter. The target is `Missing` where it has no value there."""
        if not self.has_query:
            values = {each: estimates[true] for true, each in self.written.items()}
            return self.read.binding(values)(self.node, context)
        with sufficient("the target"):
            term = context.simplify(self.in_candidates(context))
        point: dict[Any, Term] = {self.experiment.candidates[true]: estimates[true] for true in self.written}
        try:
            if holds(continuity(term, *point).subs(point), context):
                return term.subs(point)
            # Inside the space the formula is the target, whether it is continuous or not.
            space = [each for each in self.experiment.space if each.has(*point)]
            others = [x for x in self.experiment.candidates.values() if x not in point]
            if not any(each.has(*others) for each in space) and all(
                holds(each.subs(point), context) for each in space
            ):
                return term.subs(point)
        except Singular:
            pass
        raise Stuck("the target {} may have no value at the estimate", self.experiment.at_truth(term))

    def is_free_of(self, estimates: Mapping[Any, Term], symbols: Sequence[Sym], context: Context) -> bool:
        """Whether the target is the same at these estimates whatever values some symbols in them have."""
        try:
            with context.tentatively(), sufficient("the target"):
                if any(isinstance(true, Array) for true in self.written):
                    term = self.at(estimates, ranging(symbols, (), context))
                elif len(self.written) == 1:
                    (term,) = estimates.values()
                else:
                    point = {self.experiment.candidates[true]: estimates[true] for true in self.written}
                    term = self.in_candidates(context).subs(point)
                if term in symbols:
                    return False
                parts = context.facts.collect(context.simplify(term), lambda part: part.has(*symbols))
                rates = [rate for monomial, rate in parts.items() if monomial != ONE]
                return not any(rate.random for rate in rates) and all(
                    holds(eq(rate, 0), context) for rate in rates
                )
        except Stuck:
            return False

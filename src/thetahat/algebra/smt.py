"""Polynomial arithmetic over the integers and reals, by z3. Generators are unknowns tied by their axioms."""

from __future__ import annotations

from typing import Any

from flint import fmpq

from thetahat.algebra.axioms import relevant_conditions
from thetahat.algebra.budget import spend
from thetahat.algebra.facts import Facts
from thetahat.algebra.functions import maximum, minimum
from thetahat.algebra.logic import all_of, any_of, choice, eq, fails, indicator, negate
from thetahat.algebra.ring import Poly
from thetahat.algebra.terms import (
    NONNEGATIVE,
    NULL,
    ONE,
    POSITIVE,
    TRUE,
    ZERO,
    App,
    Sign,
    Sym,
    Term,
    Truth,
    add,
    has_sign,
    is_call,
)

# z3's own count of work, which is the same on every machine. It amounts to about a second.
EFFORT = 300_000
# Some nonlinear integer problems escape that count.
BACKSTOP_MILLISECONDS = 2000


def is_unsatisfiable(facts: Facts) -> bool:
    return _Problem(facts).solve() == "unsat"


def propose_point(facts: Facts) -> dict[Sym, fmpq] | None:
    """Values of the symbols that may meet the conditions. The caller must check them."""
    problem = _Problem(facts)
    if problem.solve() != "sat":
        return None
    model, point = problem.solver.model(), {}
    for generator, unknown in zip(problem.ring.generators, problem.unknowns, strict=True):
        if type(generator) is Sym:
            value = model.eval(unknown, model_completion=True)
            text = value.approx(20).as_string() if problem.z3.is_algebraic_value(value) else value.as_string()
            point[generator] = fmpq(text)
    return point


class _Problem:
    def __init__(self, facts: Facts) -> None:
        import z3  # slow to load, and seldom needed

        spend(30_000)
        self.z3, self.context = z3, z3.Context()
        digest = facts.digest
        # The axioms must not lean on a contradiction that they are meant to reveal, but may use all facts.
        conditions = [has_sign(term, signs) for term, signs in digest.signs.items()] + list(digest.others)
        conditions = [_prepared(each, facts) for each in conditions]
        for _ in range(2):
            terms = [leaf.term for each in conditions for leaf in _comparisons(each)]
            conditions += [
                each
                for g in facts.ring(*terms).generators
                for each in _definition(g, facts)
                if each not in conditions
            ]
        terms = [leaf.term for each in conditions for leaf in _comparisons(each)]
        marker = add(*(Sym(f"#part{place}") * term for place, term in enumerate(terms)))
        conditions += relevant_conditions(marker, facts)
        self.ring = facts.ring(*(leaf.term for each in conditions for leaf in _comparisons(each)))
        self.unknowns = [
            (z3.Int if generator.integer else z3.Real)(f"g{place}", self.context)
            for place, generator in enumerate(self.ring.generators)
        ]
        self._reals = [z3.ToReal(each) if each.is_int() else each for each in self.unknowns]
        self._opaque: dict[Term, Any] = {}
        self.solver = z3.Solver(ctx=self.context)
        self.solver.set(rlimit=EFFORT, timeout=BACKSTOP_MILLISECONDS)
        self.solver.add(*map(self._formula, conditions))
        for generator, (degree, value) in self.ring.roots.items():
            top, bottom = self.ring.fraction(value)
            relation = self._polynomial(self.ring.variables[generator] ** degree * bottom - top) == 0
            if degree < 8:
                self.solver.add(
                    z3.Implies(self._polynomial(top * bottom) >= 0, relation)
                    if bottom.is_constant()
                    else True
                )

    def solve(self) -> str:
        return str(self.solver.check())

    def _polynomial(self, poly: Poly) -> Any:
        spend(40 * len(poly))
        terms = []
        for degrees, weight in poly.terms():
            factors = [
                real for real, degree in zip(self._reals, degrees, strict=False) for _ in range(degree)
            ]
            terms.append(self.z3.Product(self.z3.RealVal(str(weight), self.context), *factors))
        return self.z3.Sum(terms) if terms else self.z3.RealVal(0, self.context)

    def _formula(self, condition: Term) -> Any:
        z3 = self.z3
        if type(condition) is Truth:
            return z3.BoolVal(condition is TRUE, self.context)
        if type(condition) is Sign:
            top, bottom = self.ring.fraction(condition.term)
            if top.total_degree() + bottom.total_degree() <= 60:
                value, signs = self._polynomial(top * bottom), condition.signs
                return (
                    value > 0
                    if signs == POSITIVE
                    else value >= 0
                    if signs == NONNEGATIVE
                    else value == 0
                    if signs == NULL
                    else value != 0
                )
        elif is_call(condition, all_of) or is_call(condition, any_of):
            return (z3.And if is_call(condition, all_of) else z3.Or)(*map(self._formula, condition.children))
        elif is_call(condition, fails):
            return z3.Not(self._formula(condition.children[0]))
        return self._opaque.setdefault(condition, z3.Bool(f"b{len(self._opaque)}", self.context))


def _prepared(condition: Term, facts: Facts) -> Term:
    """With the terms rewritten, but no comparison decided, since that would erase the facts themselves."""
    if type(condition) is Sign:
        return has_sign(facts.prepared(condition.term), condition.signs)
    if is_call(condition, all_of) or is_call(condition, any_of):
        return condition.map(lambda part: _prepared(part, facts))
    return condition


def _comparisons(condition: Term) -> list[Sign]:
    if type(condition) is Sign:
        return [condition]
    return (
        [leaf for part in condition.children for leaf in _comparisons(part)] if type(condition) is App else []
    )


def _definition(generator: Term, facts: Facts) -> list[Term]:
    if is_call(generator, maximum) or is_call(generator, minimum):
        return [any_of(*(eq(generator, value) for value in generator.children))]
    if is_call(generator, choice) or is_call(generator, indicator):
        holds, then, otherwise = (*generator.children, ONE, ZERO)[:3]
        return [any_of(negate(holds), eq(generator, then)), any_of(holds, eq(generator, otherwise))]
    return []

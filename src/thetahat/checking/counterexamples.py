"""The search for a point where a finding fails, and its report."""

from __future__ import annotations

from typing import Any

import sympy
from flint import fmpq

from thetahat.algebra import smt
from thetahat.algebra.enclosures import Crowd, enclose, evaluate
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Stuck
from thetahat.algebra.logic import is_condition, negate
from thetahat.algebra.terms import Array, Num, Opaque, Sym, Term, is_infinite
from thetahat.checking.results import Counterexample
from thetahat.checking.witnesses import Witness, Witnesses
from thetahat.laws.any_law import FINITE_MEAN, FINITE_MOMENTS
from thetahat.laws.family import Family
from thetahat.laws.written import Finite
from thetahat.syntax.samples import Sample
from thetahat.theory.findings import Finding
from thetahat.theory.setting import Setting
from thetahat.theory.writer import Writer, is_slow_to_print, is_written

MOST_VALUES_SHOWN = 24


def can_evaluate(finding: Finding) -> bool:
    return not any(isinstance(part, Opaque) for part in finding.condition.walk())


def failing_point(
    setting: Setting, facts: Facts, finding: Finding, simple: int, varied: int, *, solver: bool
) -> Witness | None:
    """Try so many simple points, then so many scattered ones, and then perhaps one that z3 proposes."""
    sides = [term for side in (finding.left, finding.right) for term in _terms_of(side)]
    witnesses = Witnesses(setting, facts, [finding.condition, *sides], pointwise=finding.pointwise)
    condition = facts.substituted(finding.condition)

    def fails(witness: Witness) -> bool:
        return not witness.satisfies(condition, facts)

    found = witnesses.search(fails, simple, varied)
    proposal = smt.propose_point(facts.plus(negate(condition))) if found is None and solver else None
    return found if proposal is None else witnesses.at(proposal, fails)


def _terms_of(side: Any) -> list[Term]:
    return side.terms() if isinstance(side, Family) else [side] if isinstance(side, Term) else []


def real_laws(witness: Witness, setting: Setting) -> dict[Sample, Finite]:
    return {
        setting.names.originals[array]: Finite({Num(value): Num(chance) for value, chance in table.items()})
        for array, table in witness.laws.items()
    }


def report(witness: Witness, setting: Setting, finding: Finding, hidden: set[Sym]) -> Counterexample:
    """`hidden` symbols are bound in the claim, so their values mean nothing unless a side holds them."""
    write, point = Writer(setting.names), witness.point
    left, right = (_value(side, witness, setting, write) for side in (finding.left, finding.right))
    terms = [finding.condition, *_terms_of(finding.left), *_terms_of(finding.right)]
    used = frozenset().union(*(term.leaves for term in terms))
    shown: dict[Any, Any] = {}
    for name in sorted(
        (key for key in point if isinstance(key, Sym)), key=lambda name: (not name.integer, name.name)
    ):
        # An estimate is a number, whatever the parameters are.
        own = name in setting.names.originals and name not in hidden and not setting.names.observations
        if (own or name in used) and not name.name.startswith((FINITE_MOMENTS, FINITE_MEAN)):
            shown[write(name)] = _number(point[name])
    notes = [str(finding.note)]
    for array in sorted(key for key in point if isinstance(key, Array) and key in setting.names.originals):
        if isinstance(point[array], Crowd):
            notes.append(f"the later draws of {array.name} equal {write(array[len(point[array])])}")
        for position, value in sorted(point[array].items())[:MOST_VALUES_SHOWN]:
            shown[write(array[tuple(Num(fmpq(index)) for index in position)])] = _number(value)
    laws = {sample: write(law) for sample, law in real_laws(witness, setting).items()}
    return Counterexample(shown, left, right, laws, "; ".join(filter(None, notes)))


def _number(value: Any) -> sympy.Expr:
    if type(value) is fmpq:
        return sympy.Rational(int(value.p), int(value.q))
    return sympy.Float(value.str(12, radius=False), 12)


def _value(side: Any, witness: Witness, setting: Setting, write: Writer) -> Any:
    if isinstance(side, Family):
        return write(
            side.subs({name: Num(value) for name, value in witness.point.items() if isinstance(name, Sym)})
        )
    if not isinstance(side, Term) or is_infinite(side):
        return write(side)
    try:
        if is_condition(side):
            return sympy.true if witness.satisfies(side, setting.facts) else sympy.false
        value = evaluate(side, witness.point)
        if type(value) is fmpq and value.height_bits() < 130:
            return _number(value)
        if not side.arrays:
            exact = Facts().simplify(side.subs({name: Num(witness.point[name]) for name in side.symbols}))
            if (
                not exact.height
                and all(map(is_written, exact.walk()))
                and len(repr(exact)) < 120
                and not is_slow_to_print(write(exact))
            ):
                return write(exact)
        return _number(enclose(side, witness.point, bits=300))
    except Stuck:
        return write(side)

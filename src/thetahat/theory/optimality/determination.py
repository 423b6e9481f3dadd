"""Whether one statistic is a function of some others."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.elimination import combination
from thetahat.algebra.facts import occurs
from thetahat.algebra.failures import Singular
from thetahat.algebra.functions import absolute, atan, erf, floor, log, maximum, minimum
from thetahat.algebra.logic import all_of, eq, is_condition, ne
from thetahat.algebra.questions import continuity
from thetahat.algebra.terms import (
    E_BASE,
    NEGATIVE,
    NULL,
    ONE,
    POSITIVE,
    Add,
    App,
    Binder,
    Member,
    Mul,
    Num,
    Term,
    add,
    fresh,
    is_call,
    mul,
    power,
    powers_of,
    summands,
)


class Determined:
    """A growing list of statistics, each almost surely a function of those that were given.

    It takes one-to-one functions off them, and known parts out of their sums and products.
    """

    def __init__(self, given: Sequence[Term], context: Context) -> None:
        self.context = context
        self.known: list[Term] = []
        pending = [context.simplify(each) for each in given]
        for _ in range(len(pending) + 3):
            before = list(self.known)
            for each in [*pending, *before]:
                self._learn(each, 0)
            self._by_elimination()
            if self.known == before:
                break

    def __contains__(self, term: Term) -> bool:
        if is_condition(term):
            # The facts hold only inside the support, so they must not simplify what says where that is.
            return all(atom in self for atom in atoms_of(term) if not is_condition(atom)) and not any(
                map(is_condition, atoms_of(term))
            )
        if self._is_built(term) or self._is_built(term := self.context.simplify(term)):
            return True
        return self._is_combined(term) or self._is_respelled(term)

    def _is_respelled(self, term: Term) -> bool:
        """The normal form does not see that max(-a, b) is max(|a|, |b|) for a <= b."""
        if not any(
            type(part) is App and part.function in (absolute, maximum, minimum) for part in term.walk()
        ):
            return False
        alike = [each for each in self.known if set(atoms_of(each)) == set(atoms_of(term))]
        return any(self.context.proves(eq(term, way * each)) for each in alike for way in (1, -1))

    def _is_built(self, term: Term) -> bool:
        if not term.random or term in self.known:
            return True
        return not isinstance(term, Member | Binder) and all(map(self._is_built, term.children))

    def _is_combined(self, term: Term) -> bool:
        """Whether it is linear in the known statistics, with weights that are known too."""
        basis = [each for each in self.known if not self._is_atom(each)]
        if not basis:
            return False
        atoms = [atom for each in (term, *basis) for atom in atoms_of(each) if atom not in self.known]
        if any(
            not any(occurs(atom, each) for each in basis) for atom in atoms_of(term) if atom not in self.known
        ):
            return False
        found = combination(
            term, [ONE, *basis], lambda part: any(occurs(atom, part) for atom in atoms), self.context
        )
        return found is not None

    @staticmethod
    def _is_atom(term: Term) -> bool:
        return isinstance(term, Member | Binder)

    def _by_elimination(self) -> None:
        for atom in dict.fromkeys(atom for each in self.known for atom in atoms_of(each)):
            if atom not in self.known and self._is_combined(atom):
                self.known.append(atom)

    def _learn(self, term: Term, depth: int) -> None:
        if not term.random or depth > 12:
            return
        if term not in self.known:
            self.known.append(term)
        try:
            for inner in list(self._inner(term)):
                if (inner := self.context.simplify(inner)) != term and (
                    depth == 0 or inner not in self.known
                ):
                    self._learn(inner, depth + 1)
        except Singular:
            pass

    def _is_known_part(self, part: Term, whole: Term) -> bool:
        return part != whole and self._is_built(part)

    def _inner(self, term: Term) -> Iterator[Term]:
        """Simpler statistics that are functions of this one and the known ones."""
        facts = self.context.facts
        atoms = atoms_of(term)
        if len(atoms) == 1 and atoms[0] not in self.known and self._is_monotone(term, atoms[0]):
            yield atoms[0]
        elif is_call(term, absolute):
            yield term.children[0] ** 2
        elif type(term) is Add:
            rest = [each for each in summands(term) if not self._is_known_part(each, term)]
            if len(rest) < len(summands(term)):
                yield add(*rest)
            elif all(any(is_call(base, log) for base, _ in powers_of(each)[1]) for each in rest):
                yield power(E_BASE, term)
        elif type(term) is Mul:
            powers = [power(*pair) for pair in term.factors]
            rest = [
                each for each in powers if not (self._is_known_part(each, term) and self._is_nonzero(each))
            ]
            if len(rest) < len(powers) or term.coefficient != 1:
                yield mul(*rest)
            elif len(powers) == 1:
                yield from self._of_power(*term.factors[0])
            elif all(facts.sign(base) == POSITIVE for base, _ in term.factors) and any(
                type(count) is not Num or not count.integer for _, count in term.factors
            ):
                yield log(term)
        elif type(term) is App and term.function in (log, atan, erf):
            yield term.arguments[0]

    def _is_monotone(self, term: Term, atom: Term) -> bool:
        """Strictly, on an interval that holds every value of the atom."""
        z, facts = fresh("z"), self.context.facts
        function = term.subs({atom: z})
        if function.random or any(is_call(part, floor) for part in function.walk()):
            return False
        bounds = [each for each in (z > 0, z >= 0, z < 0) if facts.knows(each.subs({z: atom}))]
        line = facts.plus(*bounds, varying=[z])
        if not line.knows(all_of(continuity(function, z), smoothness(function, z))):
            return False
        return line.sign(diff(function, z)) in (POSITIVE, NEGATIVE)

    def _is_nonzero(self, term: Term) -> bool:
        if not term.random:
            return self.context.case(ne(term, 0))
        simple = len(atoms_of(term)) == 1
        return self.context.knows(ne(term, 0)) if simple else not self.context.facts.evident(term) & NULL

    def _of_power(self, base: Term, count: Term) -> Iterator[Term]:
        facts = self.context.facts
        if not base.random:
            if base is E_BASE or (facts.knows(base > 0) and facts.knows(ne(base, 1))):
                yield count
        elif not count.random and facts.knows(ne(count, 0)):
            # The base of a root that exists is not negative.
            by_form = type(count) is Num and (not count.integer or int(count) % 2 == 1)
            if by_form or not facts.sign(base) & NEGATIVE or not facts.sign(base) & POSITIVE:
                yield base
            elif type(count) is Num:
                yield absolute(base)


def atoms_of(term: Term) -> list[Term]:
    """The draws and the sums that it is made of."""
    if not term.random:
        return []
    if isinstance(term, Member | Binder):
        return [term]
    return list(dict.fromkeys(atom for child in term.children for atom in atoms_of(child)))

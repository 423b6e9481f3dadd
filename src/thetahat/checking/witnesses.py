"""Points that are really allowed: exact parameters, real laws, and data of positive probability.

`search` proposes values. This module checks them, so a refutation rests on nothing that it says.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any

import sympy
from flint import arb, fmpq

from thetahat.algebra.enclosures import PRECISIONS, Crowd, Imprecise, evaluate, holds, precision
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import OutOfSteps, Stuck
from thetahat.algebra.terms import Array, Entry, Num, Ranked, Sign, Sym, Term, as_term, has_sign, sign_of
from thetahat.checking.data_sets import CROWD_LEADERS, at_position, may_crowd, positions, propose_data
from thetahat.checking.real_laws import RealLaws
from thetahat.laws.any_law import AnyLaw
from thetahat.laws.model import Model
from thetahat.laws.written import ByFormula, Finite
from thetahat.search.values import INTEGERS, REALS, Chooser, Ranks, rank_vectors
from thetahat.theory.names import allowed_signs
from thetahat.theory.setting import Setting

Point = dict[Any, Any]
# The assumptions that the facts do not hold, and that a fraction or an integer may fail.
_FINER_ASSUMPTIONS = {
    *((word, truth) for word in ("even", "odd", "prime", "composite") for truth in (True, False)),
    *((word, False) for word in ("integer", "rational", "algebraic")),
}


@dataclass
class Witness:
    point: Point
    laws: dict[Array, dict[fmpq, fmpq]] = field(default_factory=dict)
    # Arrays whose values stand for small balls around them, which have positive probability.
    blurred: tuple[Array, ...] = ()

    def satisfies(self, condition: Term, facts: Facts) -> bool:
        """Whether the condition surely holds here. Raises `Stuck` if that cannot be told."""
        for bits in PRECISIONS:
            try:
                with precision(bits):
                    return holds(condition, self._balls(bits) if condition.has(*self.blurred) else self.point)
            except Imprecise:
                if bits == PRECISIONS[0]:
                    condition = self._exactly(condition, facts)
        raise Stuck("a comparison is too close to call")

    def _balls(self, bits: int) -> Point:
        radius = arb(2) ** (20 - bits)
        balls = {array: copy(self.point[array]) for array in self.blurred}
        for values in balls.values():
            values.update({at: arb(arb(x), radius) for at, x in values.items()})
        return self.point | balls

    def _exactly(self, condition: Term, facts: Facts) -> Term:
        """With the exact values put in and simplified, which shows ties that balls cannot."""
        blank = Facts(facts.arrays).deep
        if not isinstance(condition, Sign):
            return condition if condition.height else condition.map(lambda part: self._exactly(part, facts))
        term = condition.term.subs(
            {name: Num(self.point[name]) for name in condition.symbols if name in self.point}
        )
        for _ in range(2):
            term = blank.simplify(term.subs(self._members(term)))
        return has_sign(term, condition.signs)

    def _members(self, term: Term) -> dict[Term, Term]:
        found: dict[Term, Term] = {}
        for part in term.walk():
            if isinstance(part, Entry | Ranked) and not any(index.leaves for index in part.indices):
                if part.array not in self.blurred:
                    value = evaluate(part, self.point)
                    found.update({part: Num(value)} if type(value) is fmpq else {})
                elif isinstance(part, Ranked) and _are_distinct(self.point[part.array]):
                    places = sorted(self.point[part.array], key=self.point[part.array].get)
                    found[part] = part.array[places[int(evaluate(part.rank, {}).p) - 1]]
        return found


def _are_distinct(data: dict[Any, fmpq]) -> bool:
    return not isinstance(data, Crowd) and len(set(data.values())) == len(data)


class _Design(dict[Any, fmpq]):
    """An array that takes a value at each position when first asked."""

    def __init__(self, values: Sequence[fmpq], variety: int, name: str) -> None:
        super().__init__()
        self.choices, self.variety, self.name = values, variety, name

    def __missing__(self, position: tuple[Any, ...]) -> fmpq:
        plain = self.variety == 0 and all(type(index) is int for index in position)
        place = (
            sum(position) - 1 if plain else random.Random(f"{self.name}{self.variety}{position}").randrange(8)
        )
        self[position] = value = (
            min(self.choices, key=abs) if self.variety == 1 else self.choices[place % len(self.choices)]
        )
        return value


class Witnesses:
    """Allowed points of one case, with a value for everything in `terms`."""

    def __init__(
        self, setting: Setting, facts: Facts, terms: Sequence[Term] = (), *, pointwise: bool = False
    ) -> None:
        self.setting, self.facts, self.pointwise = setting, facts, pointwise
        self.conditions = list(dict.fromkeys(facts.conditions))
        self.solved = facts.digest.values
        leaves = frozenset().union(
            *(term.leaves for term in (*self.conditions, *terms, *self.solved.values()))
        )
        symbols = {leaf for leaf in leaves if isinstance(leaf, Sym)} | set(setting.names.symbols.values())
        self.symbols = sorted(symbols - set(self.solved), key=lambda name: (not name.integer, name.name))
        self.arrays = sorted(
            {leaf for leaf in leaves if isinstance(leaf, Array)} | set(setting.names.designs.values())
        )
        digest = facts.digest
        self.chooser = Chooser(
            self.symbols, [*(has_sign(*pair) for pair in digest.signs.items()), *digest.others]
        )

    def search(self, test: Callable[[Witness], bool], simple: int, varied: int = 0) -> Witness | None:
        """A witness that passes the test, made as simple as it will go."""
        for number, ranks in enumerate(rank_vectors(len(self.symbols) + 1, simple, varied)):
            found = self._passing(ranks, test)
            if found is not None:
                return found if number < simple else self._shrunk(ranks, found, test)
        return None

    def each(self, simple: int, varied: int) -> Iterator[Witness]:
        for ranks in rank_vectors(len(self.symbols) + 1, simple, varied):
            found = self._passing(ranks, lambda _: True)
            if found is not None:
                yield found

    def at(self, values: dict[Sym, fmpq], test: Callable[[Witness], bool]) -> Witness | None:
        """A witness with these values, and the simplest ones for the other symbols."""
        point = self.chooser.point((0,) * len(self.symbols)) or dict.fromkeys(self.symbols, fmpq(1))
        point |= {name: values[name] for name in self.symbols if name in values}
        return next(filter(None, (self._checked(dict(point), variety, test) for variety in range(4))), None)

    def _shrunk(self, ranks: Ranks, found: Witness, test: Callable[[Witness], bool]) -> Witness:
        for place in range(len(ranks)):
            for rank in range(min(ranks[place], 12)):
                trial = (*ranks[:place], rank, *ranks[place + 1 :])
                simpler = self._passing(trial, test)
                if simpler is not None:
                    ranks, found = trial, simpler
                    break
        return found

    def _passing(self, ranks: Ranks, test: Callable[[Witness], bool]) -> Witness | None:
        point = self.chooser.point(ranks)
        return None if point is None else self._checked(point, ranks[-1], test)

    def _checked(self, point: Point, variety: int, test: Callable[[Witness], bool]) -> Witness | None:
        try:
            witness = self._completed(point, variety)
            allowed = witness is not None and all(
                witness.satisfies(each, self.facts) for each in self.conditions
            )
            return witness if allowed and witness is not None and test(witness) else None
        except OutOfSteps:
            raise
        except Stuck:
            return None

    def _completed(self, point: Point, variety: int) -> Witness | None:
        for array in self.arrays:
            if not array.random:
                point[array] = _Design(self._design_values(array), variety, array.name)
        self._put_solved(point, random=False)
        laws = RealLaws(self.setting.models, point, variety)
        if not laws.found():
            return None
        witness = Witness(point, laws.shown)
        for array in self.arrays:
            if array.random:
                model = self.setting.models.get(array)
                if model is None:
                    return None
                point[array] = propose_data(model, point, variety, laws)
                if self.facts.arrays[array].continuous or not (
                    model.law.discrete or isinstance(model.law, AnyLaw)
                ):
                    witness.blurred += () if self.pointwise else (array,)
        self._put_solved(point, random=True)
        drawn = [self.setting.models[array] for array in self.arrays if array.random]
        possible = all(_is_possible(model, witness, laws, self.facts) for model in drawn)
        return witness if possible and self._meets_assumptions(point) else None

    def _design_values(self, array: Array) -> list[fmpq]:
        owner = self.setting.names.originals.get(array)
        signs = allowed_signs(owner) if owner is not None else 6
        pool = INTEGERS if array.integer else [*INTEGERS[:8], *REALS[2:]]
        values = [
            value for value in pool if sign_of(value) & signs and (owner is None or _suits(value, owner))
        ]
        if not values:
            raise Stuck(f"no value suits {array.name}")
        return values

    def _put_solved(self, point: Point, *, random: bool) -> None:
        for name, value in self.solved.items():
            if (name.random or value.random) == random:
                number = evaluate(value, point)
                if type(number) is not fmpq or (name.integer and number.q != 1):
                    raise Stuck("an equation has no rational solution here")
                if isinstance(name, Entry):
                    point[name.array][tuple(int(evaluate(index, point).p) for index in name.indices)] = number
                else:
                    point[name] = number

    def _meets_assumptions(self, point: Point) -> bool:
        """Those that the facts do not hold, such as odd, prime or irrational."""
        names = self.setting.names
        owners = [(symbol, [point[name]]) for symbol, name in names.symbols.items()]
        owners += [(base, point[array].values()) for base, array in names.designs.items()]
        return all(_suits(value, owner) for owner, values in owners for value in values)


def _suits(value: fmpq, owner: Any) -> bool:
    # An undefined function is a class, whose instances carry its assumptions.
    declared = owner._assumptions if isinstance(owner, sympy.Basic) else owner.default_assumptions
    if declared.get("integer") and value.q != 1:
        return False
    return all(
        getattr(sympy.Rational(int(value.p), int(value.q)), f"is_{word}") is truth
        for word, truth in _FINER_ASSUMPTIONS.intersection(declared.items())
    )


def _is_possible(model: Model, witness: Witness, laws: RealLaws, facts: Facts) -> bool:
    """Whether each value has positive mass, or lies in a ball on which the density is positive."""
    data, law = witness.point[model.array], model.law
    crowded = (
        isinstance(data, Crowd) and may_crowd(model) and data.size == evaluate(model.size, witness.point)
    )
    places = CROWD_LEADERS if crowded else positions(model, witness.point)
    if list(data) != places or not (model.replace or _are_distinct(data)):
        return False
    low, high = law.support()
    for position, value in (
        data.items() if model.indices else {v: (p, v) for p, v in data.items() if type(v) is fmpq}.values()
    ):
        if isinstance(law, AnyLaw):
            if value not in laws.table(model, position):
                return False
            continue
        x = Sym("#value", integer=law.discrete)
        here = at_position(model, position, witness.point) | {
            x: value if law.discrete else arb(arb(value), 2.0**-55)
        }
        checks = [x >= low, x <= high] if law.discrete else [x > low, x < high]
        if isinstance(law, ByFormula | Finite):
            checks.append(law.density(x) > as_term(0))
        if not all(holds(check, here) for check in checks) or (model.array.integer and value.q != 1):
            return False
    return True

"""The mean of any statistic of small discrete samples, by going through every outcome."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement, permutations, product
from math import comb, factorial, perm, prod

from thetahat.algebra.budget import spend
from thetahat.algebra.context import Context
from thetahat.algebra.failures import Singular, Stuck
from thetahat.algebra.logic import UNDEFINED, all_of, choice
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    ONE,
    ZERO,
    Add,
    Binder,
    Entry,
    Member,
    Ranked,
    Term,
    add,
    is_call,
    is_infinite,
    mul,
    small_integer,
)
from thetahat.laws.family import Family
from thetahat.laws.model import Model, model_of
from thetahat.laws.written import Finite
from thetahat.theory.moments.draws import is_symmetric
from thetahat.theory.order.ranks import listed_values, members_of, samples_in
from thetahat.theory.order.steps import cite_value

MOST_OUTCOMES = 50_000
MOST_VALUES = 1_000
MOST_DRAWS = 200
ENUMERATION = theorem(
    "mean_by_enumeration",
    "going through every outcome",
    """A statistic of finitely many draws, each with finitely many values, has as its mean the sum of its
    values times their chances. If it is symmetric in exchangeable draws, their order need not be gone
    through.""",
)
# Which value each draw takes, as a place in the increasing list of values.
Outcome = tuple[int, ...]


@dataclass
class _Space:
    """The outcomes of those draws of one sample that matter."""

    model: Model
    draws: list[Entry]
    values: list[Term]
    chances: list[list[Term]]  # for each draw, of each value
    symmetric: bool

    @property
    def count(self) -> int:
        values, draws = len(self.values), len(self.draws)
        if self.model.replace:
            return comb(values + draws - 1, draws) if self.symmetric else int(values**draws)
        return comb(values, draws) if self.symmetric else perm(values, draws)

    def outcomes(self) -> Iterator[tuple[Outcome, int]]:
        """Each with the number of orders that it stands for."""
        places, size = range(len(self.values)), len(self.draws)
        if not self.symmetric:
            every = product(places, repeat=size) if self.model.replace else permutations(places, size)
            return ((outcome, 1) for outcome in every)
        chosen = (combinations_with_replacement if self.model.replace else combinations)(places, size)
        return ((each, factorial(size) // prod(map(factorial, Counter(each).values()))) for each in chosen)

    def kind(self, outcome: Outcome) -> Outcome:
        """An outcome with the same chance, shared by as many as can be."""
        if self.model.indices:
            return outcome
        row = self.chances[0]
        return (0,) * len(outcome) if row.count(row[0]) == len(row) else tuple(sorted(outcome))

    def chance(self, outcome: Outcome) -> Term:
        if not self.model.replace:
            return ONE / perm(len(self.values), len(self.draws))
        return mul(*(row[place] for row, place in zip(self.chances, outcome, strict=True)))


def has_finitely_many_values(term: Term, context: Context) -> bool:
    laws = (model_of(array, context).law for array in samples_in(term))
    return all(law.discrete and not any(map(is_infinite, law.support())) for law in laws)


def enumerated(term: Term, context: Context) -> Term | None:
    """The mean, if every draw that matters has a fixed place and a fixed, finite number of values."""
    if not has_finitely_many_values(term, context):
        return None
    models = [model_of(array, context) for array in samples_in(term)]
    flat = _unrolled(term)
    spaces = [space for model in models if (space := _space(term, flat, model, context))]
    if len(spaces) < len(models):
        return None
    count = prod(space.count for space in spaces)
    if count > MOST_OUTCOMES:
        raise Stuck(
            f"no rule gives the mean of {{}}, and it has over {MOST_OUTCOMES:,} outcomes to go through", term
        )
    evaluate = _Evaluator(flat, spaces)
    tally: dict[tuple[Outcome, ...], Counter[Term]] = defaultdict(Counter)
    for chosen in product(*(space.outcomes() for space in spaces)):
        outcomes = [outcome for outcome, _ in chosen]
        kinds = tuple(space.kind(outcome) for space, outcome in zip(spaces, outcomes, strict=True))
        tally[kinds][evaluate(outcomes)] += prod(ways for _, ways in chosen)
    total = []
    for kinds, values in tally.items():
        chance = mul(*(space.chance(kind) for space, kind in zip(spaces, kinds, strict=True)))
        if chance != ZERO:
            if any(value is UNDEFINED for value in values):
                raise Stuck("{} has no value at some outcome", term)
            total.append(chance * add(*(ways * value for value, ways in values.items())))
    return cite_value(ENUMERATION, term, add(*total), context)


def _unrolled(term: Term) -> Term:
    """With the sums and products over draws written out, as far as their lengths are fixed."""
    if not term.random:
        return term
    if isinstance(term, Binder) and term.kind != "integral":
        finite = not (is_infinite(term.low) or is_infinite(term.high))
        count = small_integer(term.high - term.low + 1, MOST_DRAWS) if finite else None
        if count is not None and count >= 0:
            spend(10 * count)
            parts = [_unrolled(term.at(term.low + step)) for step in range(count)]
            return (
                add(*parts)
                if term.kind == "sum"
                else mul(*parts)
                if term.kind == "product"
                else all_of(*parts)
            )
    return term.map(_unrolled)


def _space(term: Term, flat: Term, model: Model, context: Context) -> _Space | None:
    members = members_of(flat, model.array)
    if any(small_integer(index) is None for member in members for index in member.indices):
        return None
    draws = [member for member in members if isinstance(member, Entry)]
    sorts = len(draws) < len(members)
    if sorts:
        if small_integer(model.size, MOST_DRAWS) is None:
            return None
        places = product(*(range(1, (small_integer(size) or 0) + 1) for size in model.shape))
        draws = [model.array[place] for place in places]
    laws = [model.law_of(draw) for draw in draws] if model.indices else [model.law]
    lists = [listed_values(law, context, MOST_VALUES) for law in laws]
    if not draws or any(each is None for each in lists):
        return None
    values = lists[0] or []
    if any(each != values for each in lists):
        joined = Finite({value: ONE for each in lists for value in each or []})
        values = listed_values(joined, context, MOST_VALUES) or []
    rows = [
        [_mass(law, value, own or [], context) for value in values]
        for law, own in zip(laws, lists, strict=True)
    ]
    symmetric = not model.indices and len(model.shape) == 1 and is_symmetric(term, model.array, model.size)
    return (
        _Space(model, draws, values, rows if model.indices else rows * len(draws), symmetric)
        if values
        else None
    )


def _mass(law: Family, value: Term, own: list[Term], context: Context) -> Term:
    if not isinstance(law, Finite) and value not in own:
        if any(not context.knows((value - each) ** 2 > 0) for each in own):
            raise Stuck("cannot tell whether two draws share a value")
        return ZERO
    mass = law.density(value)
    assert mass is not None
    return context.simplify(mass)


class _Evaluator:
    """The statistic at an outcome. Each part is built once for each set of values of its own parts."""

    def __init__(self, term: Term, spaces: list[_Space]) -> None:
        self.spaces = spaces
        self.slots: dict[Term, int] = {}
        self.leaves: list[tuple[int, bool, int]] = []  # the sample, whether it is sorted, and the place
        self.steps: list[tuple[Term, list[Term], list[int], bool, dict[tuple[int, ...], int]]] = []
        self.values: list[Term] = []
        self.numbers: dict[Term, int] = {}
        self.coded = [[self._number(value) for value in space.values] for space in spaces]
        for number, space in enumerate(spaces):
            for member in members_of(term, space.model.array):
                self.slots[member] = len(self.slots)
                if isinstance(member, Ranked):
                    self.leaves.append((number, True, (small_integer(member.rank) or 0) - 1))
                elif isinstance(member, Entry):
                    self.leaves.append((number, False, space.draws.index(member)))
        self.result = self._slot(term)

    def _number(self, value: Term) -> int:
        if value not in self.numbers:
            self.numbers[value] = len(self.values)
            self.values.append(value)
        return self.numbers[value]

    def _slot(self, term: Term) -> int:
        if term not in self.slots:
            parts = [part for part in term.children if part.random]
            if isinstance(term, Binder):
                parts = [part for part in term.walk() if isinstance(part, Member) and part.array.random]
            alike = type(term) is Add and len({weight for part, weight in term.terms if part.random}) == 1
            self.steps.append((term, parts, [self._slot(part) for part in parts], alike, {}))
            self.slots[term] = len(self.slots)
        return self.slots[term]

    def __call__(self, outcomes: list[Outcome]) -> Term:
        spend(2 + len(self.slots) // 4)
        orders = outcomes, [sorted(outcome) for outcome in outcomes]
        found = [self.coded[sample][orders[ranked][sample][place]] for sample, ranked, place in self.leaves]
        for term, parts, slots, alike, seen in self.steps:
            key = tuple([found[slot] for slot in slots])
            if alike:
                key = tuple(sorted(key))
            if key not in seen:
                seen[key] = self._number(
                    _built(term, dict(zip(parts, (self.values[k] for k in key), strict=True)))
                )
            found.append(seen[key])
        return self.values[found[self.result]]


def _built(term: Term, parts: dict[Term, Term]) -> Term:
    if not is_call(term, choice) and any(value is UNDEFINED for value in parts.values()):
        return UNDEFINED
    try:
        return term.subs(parts) if isinstance(term, Binder) else term.map(lambda part: parts.get(part, part))
    except Singular:
        return UNDEFINED

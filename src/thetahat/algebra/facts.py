"""What is known at a point, and the normal form that this knowledge allows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from thetahat.algebra import signs
from thetahat.algebra.budget import MOST_EXPANDED, remembered, spend
from thetahat.algebra.digest import Digest
from thetahat.algebra.enclosures import enclose
from thetahat.algebra.failures import Stuck
from thetahat.algebra.forms import SETTLED
from thetahat.algebra.functions import floor
from thetahat.algebra.logic import all_of, any_of, conjuncts, negate
from thetahat.algebra.null_sets import is_almost_never_zero
from thetahat.algebra.rewriting import rewrite_node
from thetahat.algebra.ring import Ring, is_positive_constant
from thetahat.algebra.terms import (
    ANY_SIGN,
    FALSE,
    INFINITY,
    NULL,
    POSITIVE,
    TRUE,
    ZERO,
    Add,
    Array,
    Binder,
    Entry,
    Member,
    Mul,
    Num,
    Sign,
    Sym,
    Term,
    combine,
    is_call,
    linear_parts,
    mul,
    power,
    powers_of,
    scale,
    sign_of,
    small_integer,
)


@dataclass(frozen=True)
class ArrayFacts:
    """What holds of every entry. The bounds may depend on `indices`."""

    shape: tuple[Term, ...] = ()
    low: Term = -INFINITY
    high: Term = INFINITY
    strict: bool = False  # the bounds are not attained
    continuous: bool = False  # the entries have a joint density
    distinct: bool = False  # no two entries are equal
    indices: tuple[Sym, ...] = ()
    values: tuple[Term, ...] = ()  # distinct numbers, if each entry is one of a few

    def bounds(self, member: Member) -> tuple[Term, Term]:
        if not self.indices:
            return self.low, self.high
        position = dict(zip(self.indices, member.indices, strict=False))
        if type(member) is Entry:
            return self.low.subs(position), self.high.subs(position)
        return (-INFINITY if self.low.has(*self.indices) else self.low), (
            INFINITY if self.high.has(*self.indices) else self.high
        )


class Nesting:
    """How many costly sign rules are at work. They ask about signs in turn, so their depth is limited."""

    def __init__(self) -> None:
        self.depth = 0
        self.refusals = 0

    def is_exhausted(self) -> bool:
        self.refusals += self.depth > 2
        return self.depth > 2

    def __enter__(self) -> None:
        self.depth += 1

    def __exit__(self, *_: object) -> None:
        self.depth -= 1


class Facts:
    """An immutable set of conditions. Statements about draws hold almost surely.

    A symbol in `varying` runs over a continuum with the data held fixed, so nothing that holds only
    almost surely for each of its values is concluded of it.
    """

    def __init__(
        self,
        arrays: Mapping[Array, ArrayFacts] | None = None,
        added: tuple[Term, ...] = (),
        parent: Facts | None = None,
        varying: frozenset[Sym] = frozenset(),
        thorough: bool = False,
    ) -> None:
        self.arrays = arrays or {}
        self.added, self.parent, self.varying, self.thorough = added, parent, varying, thorough
        self.introduced: Sym | None = None  # set if `added` says nothing new of anything else
        self.known_signs: dict[Term, int] = {}
        self.nesting: Nesting = parent.nesting if parent else Nesting()
        self._evident: dict[Term, int] = {}
        self._rewritten: dict[Term, Term] = {}
        self._simplified: dict[Term, Term] = {}
        self._expanded: dict[Term, Term] = {}

    def plus(
        self, *conditions: Term, varying: Iterable[Sym] = (), arrays: Mapping[Array, ArrayFacts] | None = None
    ) -> Facts:
        """These facts and more. Each condition must exist given those before it."""
        added = tuple(part for condition in conditions for part in conjuncts(condition))
        if not (added or varying or arrays):
            return self
        known = {**self.arrays, **arrays} if arrays else self.arrays
        return Facts(
            known, added, self, self.varying.union(varying) if varying else self.varying, self.thorough
        )

    def over(self, index: Sym, low: Term, high: Term) -> Facts:
        """With a fresh index in a closed range, or a fresh real variable in an open one."""
        if index.integer:
            inner = self.plus(index >= low, index <= high)
        else:
            inner = self.plus(index > low, index < high, varying=(index,))
        if inner is not self and self.knows(high >= low if index.integer else high > low):
            inner.introduced = index
        return inner.at(index) if index.integer else inner

    def at(self, *indices: Term) -> Facts:
        """With the facts that hold for every index in a range, spelled out at each of these."""
        facts = self
        for index in indices:
            for each in facts.universals:
                if facts.knows(all_of(index >= each.low, index <= each.high)):
                    facts = facts.plus(each.at(index))
        return facts

    def without(self, unwanted: Callable[[Term], bool]) -> Facts:
        kept = tuple(condition for condition in self.conditions if not unwanted(condition))
        return (
            self
            if len(kept) == len(self.conditions)
            else Facts(self.arrays, varying=self.varying).plus(*kept)
        )

    def pointwise(self) -> Facts:
        """With nothing concluded from a set's being null. An end that moves with a symbol may be reached."""
        arrays = {
            array: replace(
                known, continuous=False, strict=known.strict and not (known.low.leaves or known.high.leaves)
            )
            for array, known in self.arrays.items()
        }
        symbols = frozenset(name for each in self.conditions for name in each.symbols if not name.integer)
        return Facts(arrays, varying=symbols).plus(*self.conditions)

    def with_only(self, values: dict[Term, Term]) -> Facts:
        """The same arrays and these solved equations, and no other condition."""
        facts = Facts(self.arrays, varying=self.varying)
        facts.digest = Digest(values, {}, ())
        return facts

    @cached_property
    def deep(self) -> Facts:
        """The same facts, with a normal form that unrolls short sums and aligns limits. For zero tests."""
        return self if self.thorough else Facts(self.arrays, (), self, self.varying, thorough=True)

    @cached_property
    def conditions(self) -> tuple[Term, ...]:
        return (self.parent.conditions if self.parent else ()) + self.added

    @cached_property
    def universals(self) -> tuple[Binder, ...]:
        own = tuple(each for each in self.added if type(each) is Binder)
        return (self.parent.universals if self.parent else ()) + own

    @cached_property
    def digest(self) -> Digest:
        digest = self.parent.digest if self.parent else Digest({}, {}, ())
        if not self.added:
            return digest
        before = self.parent or Facts(self.arrays)
        for condition in self.added:
            digest = digest.plus(condition, before, self.introduced is not None)
            if condition is not self.added[-1]:
                before = Facts(self.arrays, (condition,), before, self.varying)
                before.digest = digest
        return digest

    @property
    def contradictory(self) -> bool:
        """Whether the conditions plainly allow no point. `prover.is_impossible` tries harder."""
        return FALSE in self.digest.others

    def substituted(self, term: Term) -> Term:
        """With each symbol that an equation fixes replaced by its value."""
        values = self.digest.values
        return term.subs(values) if values else term

    def _about(self, term: Term) -> Facts:
        """These facts less the ranges of variables that the term is free of, so that work is shared."""
        facts = self
        while facts.introduced is not None and facts.parent and facts.introduced not in term.leaves:
            facts = facts.parent
        return facts

    def rewrite(self, term: Term) -> Term:
        if term.plain:
            return term
        facts = self._about(term)
        found = facts._rewritten.get(term)
        if found is None:
            spend(5)
            found = facts._rewritten[term] = rewrite_node(term, facts)
        return found

    def ring(self, *terms: Term) -> Ring:
        """The ring of terms that are already rewritten."""
        return Ring(terms, lambda base: is_positive_constant(base) or self.sign(base) == POSITIVE)

    def prepared(self, term: Term) -> Term:
        return self.rewrite(self.substituted(term))

    def simplify(self, term: Term) -> Term:
        """The normal form, factored."""
        facts = self._about(term)
        found = facts._simplified.get(term)
        if found is None:
            found = facts.prepared(term)
            if not _is_monomial(found):
                found = _factored(found) if found.plain else facts.ring(found).simplified(found)
            facts._simplified[term] = found
        return found

    def expand(self, term: Term) -> Term:
        """The normal form, as a polynomial plus a proper fraction with its numerator expanded."""
        if type(term) is Num:
            return term
        facts = self._about(term)
        found = facts._expanded.get(term)
        if found is None:
            found = facts.prepared(term)
            if not _is_expanded(found):
                ring = facts.ring(found)
                top, bottom = ring.fraction(found)
                quotient, remainder = divmod(top, bottom)
                found = ring.term(quotient)
                if not remainder.is_zero():
                    under = ring.factored(ring.one, bottom)
                    found += combine(
                        [(ring.monomial(degrees) * under, weight) for degrees, weight in remainder.terms()]
                    )
            facts._expanded[term] = found
        return found

    def is_zero(self, term: Term) -> bool:
        """Whether the normal form is 0. `prover.proves` tries harder."""
        term = self.prepared(term)
        if type(term) not in (Add, Mul):
            return term == ZERO
        return bool(self.ring(term).fraction(term)[0].is_zero())

    def collect(self, term: Term, wanted: Callable[[Term], bool]) -> dict[Term, Term]:
        """The term as a sum of monomial * coefficient, where no generator of a coefficient is `wanted`.

        Factors of the denominator that are wanted go into every monomial.
        """
        term = self.prepared(term)
        ring = self.ring(term)
        top, bottom = ring.fraction(term)
        marks = [wanted(generator) for generator in ring.generators]
        inside = ring.one
        if any(mark and degree > 0 for mark, degree in zip(marks, bottom.degrees(), strict=False)):
            for part, count in bottom.factor()[1]:
                if any(mark and degree for mark, degree in zip(marks, part.degrees(), strict=False)):
                    inside *= part**count
        under, outside = ring.factored(ring.one, inside), bottom / inside
        groups: dict[tuple[int, ...], dict[tuple[int, ...], object]] = {}
        for degrees, weight in top.terms():
            own = tuple([degree if mark else 0 for mark, degree in zip(marks, degrees, strict=False)])
            groups.setdefault(own, {})[tuple([a - b for a, b in zip(degrees, own, strict=False)]) or (0,)] = (
                weight
            )
        found: dict[Term, Term] = {}
        for own, rest in groups.items():
            coefficient = ring.quotient(ring.context.from_dict(rest), outside)
            weight, factors = powers_of(ring.monomial(own) * under)
            monomial = mul(*(power(*pair) for pair in factors))
            found[monomial] = found.get(monomial, ZERO) + scale(coefficient, weight)
        return {monomial: coefficient for monomial, coefficient in found.items() if coefficient != ZERO}

    def coefficients(self, term: Term, x: Term) -> list[Term] | None:
        """Those of 1, x, x**2 and so on, if the term is a polynomial in x, a symbol or other generator."""
        found: dict[int, Term] = {}
        for monomial, coefficient in self.collect(term, lambda part: occurs(x, part)).items():
            factors = powers_of(monomial)[1]
            degree = 0 if not factors else small_integer(factors[0][1])
            if degree is None or degree < 0 or len(factors) > 1 or (factors and factors[0][0] != x):
                return None
            found[degree] = coefficient
        return [found.get(degree, ZERO) for degree in range(max(found, default=0) + 1)]

    def evident(self, term: Term) -> int:
        """Like `sign`, but from the recorded facts and the form alone, at next to no cost."""
        if type(term) is Num:
            return sign_of(term.value)
        found = self._evident.get(term)
        if found is None:
            if self.digest.values:
                # A bound of the draws may have been solved for in terms of them, so the question can recur.
                self._evident[term] = ANY_SIGN
            found = self._evident[term] = signs.evident(term, self)
        return found

    def sign(self, term: Term) -> int:
        """The signs that the term may have where it exists, as a mask of NEGATIVE, NULL and POSITIVE."""
        if type(term) is Num:
            return sign_of(term.value)
        found = self.known_signs.get(term)
        if found is None:
            found = self.evident(term)
            if found in SETTLED:
                return found
            if (outer := self._about(term)) is not self:
                return outer.sign(term)
            ancestor = self.parent
            while ancestor and (ancestor.varying is self.varying or not term.random):
                if ancestor.known_signs.get(term) in SETTLED:
                    return ancestor.known_signs[term]
                ancestor = ancestor.parent
            # A question that comes back while it is being answered gets the evident answer.
            self.known_signs[term] = found
            refusals = self.nesting.refusals
            found = self.known_signs[term] = signs.sign(term, self)
            if self.nesting.depth > 1 and self.nesting.refusals > refusals and found not in SETTLED:
                del self.known_signs[term]
        return found

    def knows(self, condition: Term) -> bool:
        """Whether the condition follows by the quick rules. `prover.proves` tries harder."""
        if type(condition) is Sign:
            if not self.evident(condition.term) & ~condition.signs:
                return True
            extra = self.sign(condition.term) & ~condition.signs
            if extra == NULL and condition.term.random:
                return is_almost_never_zero(condition.term, self)
            return not extra or (bool(self.digest.others) and condition in self.digest.others)
        if condition is TRUE or condition in self.digest.others or condition in self.conditions:
            return True
        if is_call(condition, all_of):
            return all(map(self.knows, condition.children))
        if is_call(condition, any_of):
            first, *rest = condition.children
            return any(map(self.knows, condition.children)) or self.plus(negate(first)).knows(any_of(*rest))
        if type(condition) is Binder:
            index, body = condition.opened()
            return self.over(index, condition.low, condition.high).knows(body)
        return self.contradictory

    def is_integer(self, term: Term) -> bool:
        if term.integer:
            return True
        term = self.substituted(term)
        if type(term) is Num:
            return term.integer
        if self.digest.linked and self.digest.recorded(floor(term) - term) == NULL:
            return True
        if type(term) is Mul and term.coefficient.q == 1:
            if all(self.is_integer(b) and self.is_integer(e) and self.knows(e >= 0) for b, e in term.factors):
                return True
        elif (
            type(term) is Add
            and term.constant.q == 1
            and all(weight.q == 1 and self.is_integer(piece) for piece, weight in term.terms)
        ):
            return True
        return _is_integer_polynomial(self.expand(term))

    def guess_floor(self, term: Term) -> int:
        try:
            return int(enclose(term).mid().floor().unique_fmpz()) if not term.leaves else 0
        except (Stuck, TypeError):
            return 0


def occurs(part: Term, whole: Term) -> bool:
    return part.leaves <= whole.leaves and (type(part) is Sym or any(each == part for each in whole.walk()))


@remembered
def _factored(plain: Term) -> Term:
    return Ring([plain]).simplified(plain)


def _is_monomial(term: Term) -> bool:
    """Whether there is nothing to cancel or factor: no sums, and no generators that are related."""
    if type(term) is not Mul:
        return type(term) is not Add
    return all(
        type(base) in (Sym, Entry, Binder) and small_integer(count, MOST_EXPANDED) is not None
        for base, count in term.factors
    )


def _is_expanded(term: Term) -> bool:
    return all(
        type(piece) is not Mul
        or all(type(base) is Sym and (small_integer(count) or 0) > 0 for base, count in piece.factors)
        for piece, _ in linear_parts(term)[1]
    ) and (
        term.plain or type(term) is not Add or all(p.plain or isinstance(p, Member) for p, _ in term.terms)
    )


def _is_integer_polynomial(term: Term) -> bool:
    """A polynomial of degree d in an integer is an integer everywhere if it is one at 0, ..., d."""
    if term.integer or not term.plain or type(term) is Num or not all(name.integer for name in term.symbols):
        return term.integer
    counts = [
        small_integer(count, 12) or -1
        for piece, _ in linear_parts(term)[1]
        for _, count in powers_of(piece)[1]
    ]
    if min(counts) < 0 or len(term.symbols) > 3:
        return False
    return all(
        _is_integer_polynomial(term.subs({term.symbols[0]: point})) for point in range(max(counts) + 1)
    )

"""The means of functions of single draws that a polynomial statistic needs, and no higher ones."""

from __future__ import annotations

from thetahat.algebra.context import Context
from thetahat.algebra.failures import Missing, Stuck, TooLarge
from thetahat.algebra.logic import eq, indicator, ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    ONE,
    ZERO,
    Array,
    Binder,
    Entry,
    Member,
    Ranked,
    Sym,
    Term,
    fresh,
    mul,
    powers_of,
    small_integer,
)
from thetahat.laws.any_law import AnyLaw
from thetahat.laws.model import Model, model_of
from thetahat.theory.moments.types import Expect
from thetahat.theory.one_variable import mean_under

DEGREE = theorem(
    "polynomial_mean_exists_iff_moment",
    "the highest power of a single draw decides",
    """A polynomial in independent draws has a mean if each draw's moment of its degree in that draw is
    finite. By Fubini's theorem it has none if such a moment is infinite and that power's coefficient is not
    almost surely 0.""",
)


def draws_in(term: Term) -> list[Member]:
    return [part for part in term.walk() if isinstance(part, Member) and part.array.random]


def only_draw(term: Term) -> Entry | None:
    """The one draw that the term is a function of."""
    members = draws_in(term)
    if len(members) != 1 or not isinstance(entry := members[0], Entry):
        return None
    return entry if entry.leaves <= term.leaves and not any(index.random for index in entry.indices) else None


def are_independent(first: Term, second: Term, context: Context) -> bool:
    """Whether the two use no draw in common."""
    for array in first.arrays:
        if array.random and second.has(array):
            used = [
                [p for p in each.walk() if isinstance(p, Member) and p.array == array]
                for each in (first, second)
            ]
            named = all(
                type(p) is Entry and p.leaves <= each.leaves
                for each, own in zip((first, second), used, strict=True)
                for p in own
            )
            if not (
                named
                and model_of(array, context).replace
                and all(_apart(a, b, context) for a in used[0] for b in used[1])
            ):
                return False
    return True


def _apart(first: Member, second: Member, context: Context) -> bool:
    pairs = list(zip(first.indices, second.indices, strict=True))
    return not any(a.random or b.random for a, b in pairs) and any(context.knows(ne(a, b)) for a, b in pairs)


class Draws:
    """For each array, a typical draw: `value(array)` is its value, and `place(array)` is where it stands."""

    def __init__(self, statistic: Term, context: Context, recurse: Expect) -> None:
        self.statistic, self.context, self.recurse = statistic, context, recurse
        self._typical: dict[Array, tuple[Model, Sym, Entry, Context]] = {}
        self._means: dict[Term, Term] = {}
        self._leading: dict[Array, tuple[int, Term] | None] = {}
        self._failed: tuple[Array, int | None] | None = None

    def _of(self, array: Array) -> tuple[Model, Sym, Entry, Context]:
        if array not in self._typical:
            model = model_of(array, self.context)
            entry = model.any_entry()
            inner = model.inside(entry, self.context) if model.indices else self.context
            self._typical[array] = model, fresh(integer=array.integer), entry, inner
        return self._typical[array]

    def model(self, array: Array) -> Model:
        return self._of(array)[0]

    def value(self, array: Array) -> Sym:
        return self._of(array)[1]

    def place(self, array: Array) -> Entry:
        return self._of(array)[2]

    def mean(self, array: Array, function: Term, *, centred: bool = False) -> Term:
        """E[function] of the typical draw. With `centred`, the function is a power of its deviation."""
        model, x, entry, inner = self._of(array)
        key = function * (2 if centred else 1)
        if key in self._means:
            return self._means[key]
        law, order = model.law_of(entry), _power_of(function, x)

        def compute() -> Term:
            found = law.central_moment(order, inner) if centred and order else None
            if found is not None:
                return found
            shift = mean_under(law, x, x, inner) if centred else ZERO
            return mean_under(law, x, function.subs({x: x - shift}), inner)

        # A power above the statistic's true degree cancels in the end, so any value will do for it.
        waiting = len(self.context.run.later)
        try:
            with inner.tentatively() as undo:
                found = compute()
                if len(self.context.run.later) > waiting and self._is_beyond_degree(array, order):
                    undo()
                    found = ZERO
        except Missing:
            if not self._is_beyond_degree(array, order):
                self._failed = array, order
                raise
            found = ZERO
        self._means[key] = found
        return found

    def _is_beyond_degree(self, array: Array, order: int | None) -> bool:
        leading = None if order is None else self._leading_term(array)
        return leading is not None and order is not None and order > leading[0]

    def _leading_term(self, array: Array) -> tuple[int, Term] | None:
        """The degree of the statistic in the typical draw, and the coefficient of that power."""
        if array not in self._leading:
            model, _, entry, _ = self._of(array)
            step = fresh()

            def moved(part: Term) -> Term:
                if not part.has(array):
                    return part
                if isinstance(part, Entry) and part.array == array:
                    here = (indicator(eq(a, b)) for a, b in zip(part.indices, entry.indices, strict=True))
                    return part + step * mul(*here)
                return part.map(moved)

            parts = model.inside(entry, self.context).facts.coefficients(moved(self.statistic), step)
            self._leading[array] = None if parts is None else (len(parts) - 1, parts[-1])
        return self._leading[array]

    def is_decisive(self) -> bool:
        """Whether the moment that was found to be infinite leaves the whole statistic with no mean."""
        if self._failed is None or self._failed[1] is None:
            return False
        array = self._failed[0]
        model, _, entry, _ = self._of(array)
        leading = self._leading_term(array)
        if leading is None or not (model.is_iid or isinstance(model.law, AnyLaw)):
            return False
        coefficient = leading[1]
        if coefficient.random:
            inner = model.inside(entry, self.context)
            if inner.knows(ne(coefficient, 0)):
                return True
            try:
                coefficient = self.recurse(coefficient, inner)
            except Missing:
                return True
            except TooLarge:
                raise
            except Stuck:
                return False
        self.context.cite(DEGREE)
        return self.context.case(self.context.simplify(model.sum(entry, coefficient**2)) > 0)


def _power_of(function: Term, x: Sym) -> int | None:
    coefficient, factors = powers_of(function)
    if coefficient != 1 or len(factors) != 1 or factors[0][0] != x:
        return None
    order = small_integer(factors[0][1])
    return order if order is not None and order > 0 else None


def is_symmetric(term: Term, array: Array, size: Term) -> bool:
    """Whether the draws occur only in order statistics, and in sums and products over the whole sample."""
    if not term.has(array) or type(term) is Ranked:
        return True
    if isinstance(term, Binder) and (term.low, term.high) == (ONE, size) and term.kind != "integral":
        index, body = term.opened()
        rest = body.subs({array[index]: fresh()})
        if not rest.has(index):
            return is_symmetric(rest, array, size)
    if isinstance(term, Entry) and term.array == array:
        return False
    return all(is_symmetric(part, array, size) for part in term.children)

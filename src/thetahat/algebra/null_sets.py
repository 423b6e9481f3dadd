"""A function of draws that have a joint density is almost never zero, unless it is zero on a whole region.

At almost every point of a level set every derivative vanishes. So it is enough that some combination of
derivatives is almost never zero, or that the function is analytic and is not zero somewhere.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.failures import Stuck, TooLarge
from thetahat.algebra.functions import maximum
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.logic import ne
from thetahat.algebra.terms import (
    ONE,
    ZERO,
    Array,
    Binder,
    Entry,
    Member,
    Num,
    Ranked,
    Term,
    fresh,
    is_call,
    is_infinite,
    mul,
    powers_of,
    sum_over,
)

if TYPE_CHECKING:
    from thetahat.algebra.facts import Facts


def is_almost_never_zero(term: Term, facts: Facts) -> bool:
    arrays = [array for array in term.arrays if array in facts.arrays and facts.arrays[array].continuous]
    clipped = is_call(term, maximum) and ZERO in term.children
    if not arrays or clipped or term.has(*facts.varying) or facts.nesting.is_exhausted():
        return False
    with facts.nesting:
        coefficient, factors = powers_of(facts.simplify(term))
        bases = [base for base, count in factors if type(count) is not Num or count.value > 0]
        if bases != [term]:
            return coefficient != 0 and all(facts.knows(ne(base, 0)) for base in bases)
        return any(_has_witness(term, array, facts) for array in arrays)


def _has_witness(term: Term, array: Array, facts: Facts) -> bool:
    try:
        return any(facts.knows(ne(witness, 0)) for witness in _witnesses(term, array, facts))
    except TooLarge:
        raise
    except Stuck:
        return False


def _witnesses(term: Term, array: Array, facts: Facts) -> Iterator[Term]:
    """Quantities that are zero almost everywhere on the set where the term is."""
    members = [part for part in term.walk() if isinstance(part, Member) and part.array == array]
    shape = facts.arrays[array].shape
    if any(type(member) is Ranked for member in members):
        yield from _slopes_in_ranks(term, array, members, facts)
        return
    named = [member for member in members if isinstance(member, Entry) and member.leaves <= term.leaves]
    if term.height and len(shape) == 1 and len(term.arrays) > 1:
        # A weighted sum of the draws, such as a regression slope, has the weights as its gradient.
        index = fresh("i", integer=True)
        slope = facts.over(index, ONE, shape[0]).simplify(diff(term, array[index]))
        if not slope.random:
            yield sum_over(index, slope**2, 1, shape[0])
    if term.height and shape:
        yield _laplacian(term, array, facts)
        if not named and len(shape) == 1:
            yield from _at_two_values(term, array, facts)
        named.append(array[(ONE,) * len(shape)])
    for entry in named[:3]:
        yield diff(term, entry)


def _laplacian(term: Term, array: Array, facts: Facts) -> Term:
    shape = facts.arrays[array].shape
    indices = tuple(fresh("i", integer=True) for _ in shape)
    inner = facts
    for index, size in zip(indices, shape, strict=True):
        inner = inner.over(index, ONE, size)
    total = diff(inner.simplify(diff(term, array[indices])), array[indices])
    for index, size in zip(indices, shape, strict=True):
        total = sum_over(index, total, 1, size)
    return total


def _whole_sums(term: Term, array: Array, facts: Facts) -> list[Binder] | None:
    """The sums in the term, if each adds one function of a draw over the whole sample."""
    sums = [part for part in term.walk() if isinstance(part, Binder) and part.has(array)]
    size = facts.expand(mul(*facts.arrays[array].shape))
    for total in sums:
        if not is_finite_sum(total) or (total.low, total.high) != (ONE, size) or total.body.height:
            return None
        if total.body.subs({array[total.variable]: fresh()}).has(total.variable, array):
            return None
    return sums


def _at(total: Binder, array: Array, value: Term) -> Term:
    return total.body.subs({array[total.variable]: value})


def _at_two_values(term: Term, array: Array, facts: Facts) -> Iterator[Term]:
    """The value where one draw differs from all the rest, if the term is analytic on the support."""
    known, sums = facts.arrays[array], _whole_sums(term, array, facts)
    if not sums or known.indices:
        return
    low, high, x = known.low, known.high, fresh()
    inside = facts.over(x, low, high)
    if not all(inside.knows(smoothness(_at(total, array, x), x)) for total in sums):
        return
    names = {total: fresh() for total in sums}
    outer = term.subs(names)
    if not all(smoothness(outer, name).children == () for name in names.values()):
        return
    if is_infinite(low):
        first = ONE if is_infinite(high) else high - 2
        second = first + 1
    else:
        step = ONE if is_infinite(high) else (high - low) / 3
        first, second = low + step, low + 2 * step
    yield term.subs(
        {total: _at(total, array, first) + (total.high - 1) * _at(total, array, second) for total in sums}
    )


def _slopes_in_ranks(term: Term, array: Array, members: list[Member], facts: Facts) -> Iterator[Term]:
    """The order statistics have a joint density too, and a sum over the sample is a sum over them."""
    sums = _whole_sums(term, array, facts)
    if sums is None or any(type(member) is Entry and member.leaves <= term.leaves for member in members):
        return
    ranks = [member.rank for member in members if isinstance(member, Ranked)]
    z = fresh()
    for rank in dict.fromkeys([*ranks, ONE, facts.expand(mul(*facts.arrays[array].shape))]):
        if all(other == rank or facts.knows(ne(other, rank)) for other in ranks):
            moved: dict[Term, Term] = {
                total: total + _at(total, array, z) - _at(total, array, array.ranked(rank)) for total in sums
            }
            yield diff(term.subs({array.ranked(rank): z, **moved}), z).subs({z: array.ranked(rank)})

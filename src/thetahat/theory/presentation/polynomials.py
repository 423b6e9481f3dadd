"""How much a term takes to print, and polynomials grouped so that it is little."""

from __future__ import annotations

from typing import Any

from thetahat.algebra.ring import Poly, Ring
from thetahat.algebra.terms import (
    Add,
    Mul,
    Num,
    Sym,
    Term,
    add,
    as_term,
    mul,
    power,
    powers_of,
    scale,
    summands,
)

MOST_TERMS = 24


def ink(term: Term) -> int:
    """Roughly the number of signs that it prints as."""
    if type(term) is Add:
        return sum(map(ink, summands(term))) + len(term.terms) + bool(term.constant)
    if type(term) is not Mul:
        return 1 + (term.value.q != 1 if type(term) is Num else sum(map(ink, term.children)))
    above, below = int(abs(term.coefficient.p) != 1), int(term.coefficient.q != 1)
    for base, count in term.factors:
        number = count.value if type(count) is Num else 0
        own = ink(base) + (type(base) is Add) + (0 if abs(number) == 1 else ink(count))
        above, below = (above, below + own) if number < 0 else (above + own, below)
    return max(above, 1) + below + bool(below)


def refactored(term: Term) -> Term:
    """Factored again after a substitution, with each root left as it stands."""
    if not term.children or (term.height and type(term) not in (Add, Mul)):
        return term
    inner = term.map(refactored)
    pairs = powers_of(inner)[1]
    if not (any(type(base) is Add for base, _ in pairs) and all(count.integer for _, count in pairs)):
        return inner
    ring = Ring([inner])
    return ring.factored(*ring.fraction(inner))


def grouped(total: Add) -> Term:
    """A polynomial as the sum of a few products, if that is shorter: (n - 1) a + (n - 3) b."""
    bases = [base for piece, _ in total.terms for base, _ in powers_of(piece)[1]]
    if not 2 < len(total.terms) + bool(total.constant) <= MOST_TERMS or not 1 < len(set(bases)) < len(bases):
        return total
    ring = Ring([total])
    top, bottom = ring.fraction(total)
    return _grouped(top, ring, 3) if bottom.is_one() else total


def _grouped(poly: Poly, ring: Ring, depth: int) -> Term:
    """By the powers of one generator or of all. Sizes and counts belong in the coefficients."""
    present = [place for place, degree in enumerate(poly.degrees()) if degree and depth]
    places = [place for place in present if not _is_count(ring.generators[place])] or present
    choices = [[place] for place in places] + [places] * (1 < len(places) < len(present))
    groups = [_by_degree(poly, choice, ring) for choice in choices]
    ways = [[piece.factor() for piece in group] for group in groups if 1 < len(group) < len(poly)]
    ways.sort(key=lambda way: sum(map(_ink_of_factors, way)))
    found = [add(*(_product(factors, ring, depth - 1) for factors in way)) for way in ways[: 1 + (depth > 2)]]
    return min([*found, ring.term(poly)], key=lambda form: ink(form) + 2 * len(summands(form)))


def _is_count(generator: Term) -> bool:
    return type(generator) is Sym and generator.integer


def _by_degree(poly: Poly, places: list[int], ring: Ring) -> list[Poly]:
    groups: dict[tuple[int, ...], dict[tuple[int, ...], Any]] = {}
    for degrees, weight in poly.terms():
        groups.setdefault(tuple(degrees[place] for place in places), {})[degrees] = weight
    return list(map(ring.context.from_dict, groups.values()))


def _ink_of_factors(factored: tuple[Any, list[tuple[Poly, int]]]) -> int:
    content, factors = factored
    own = (
        (count > 1) + sum((len(poly) > 1) + (abs(weight) != 1) + _signs(row) for row, weight in poly.terms())
        for poly, count in factors
    )
    return 3 + (abs(content) != 1) + sum(own)


def _signs(degrees: tuple[int, ...]) -> int:
    return sum(min(int(degree), 2) for degree in degrees) or 1


def _product(factored: tuple[Any, list[tuple[Poly, int]]], ring: Ring, depth: int) -> Term:
    content, factors = factored
    parts = (
        power(_grouped(poly, ring, depth) if len(poly) > 2 else ring.term(poly), as_term(int(count)))
        for poly, count in factors
    )
    return scale(mul(*parts), content)

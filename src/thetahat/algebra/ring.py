"""Terms as quotients of polynomials in generators, with FLINT doing the arithmetic.

Gammas that differ by an integer share a generator, and so do powers of one positive base. Generators
may still be related, so a zero numerator proves an identity, and any other numerator refutes nothing.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import reduce
from math import comb, lcm
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from thetahat.algebra.budget import MOST_EXPANDED, MOST_POLYNOMIAL_TERMS, spend
from thetahat.algebra.failures import Singular, TooLarge
from thetahat.algebra.functions import PI, absolute, cos, gamma, polygamma, polygamma_step, rising, sin
from thetahat.algebra.logic import indicator
from thetahat.algebra.terms import (
    E_BASE,
    HALF,
    MINUS_ONE,
    ONE,
    Q1,
    Add,
    App,
    Mul,
    Num,
    Term,
    add,
    as_term,
    combine,
    is_call,
    linear_parts,
    mul,
    power,
    scale,
    small_integer,
    sqrt,
)

Poly = Any  # flint.fmpq_mpoly
Fraction = tuple[Poly, Poly]


def _basis(count: int) -> tuple[Any, Poly, tuple[Poly, ...]]:
    context = fmpq_mpoly_ctx.get(("g", max(count, 1)), "lex")
    return context, context.constant(1), context.gens()


# Nearly every ring is this small, and a claim builds many.
_BASES = [_basis(count) for count in range(10)]


def is_positive_constant(base: Term) -> bool:
    return base is E_BASE or base is PI or (type(base) is Num and base.value > 0)


class Ring:
    """The generators of some terms. `is_positive` says which bases may have their exponents split."""

    def __init__(
        self, terms: Iterable[Term], is_positive: Callable[[Term], bool] = is_positive_constant
    ) -> None:
        self._is_positive = is_positive
        self._seen: set[Term] = set()
        self._atoms: set[Term] = set()
        self._exponents: dict[Term, set[Term]] = defaultdict(set)
        self._gammas: list[App] = []
        self._meanings: dict[Term, Term] = {}
        # (base, exponent) as a product of integer powers of terms.
        self._splits: dict[tuple[Term, Term], list[tuple[Term, int]]] = {}
        self.roots: dict[Term, tuple[int, Term]] = {}  # generator**degree = value
        for term in terms:
            self._scan(term)
        if self._gammas:
            self._share_gammas()
        for base in sorted(self._exponents, key=hash):
            self._share_powers(base, sorted(self._exponents[base], key=hash))
        # A root comes before what it is a root of, so that division reduces it.
        self.generators = sorted(self._atoms, key=lambda g: (-_size(g) if g in self.roots else 0, g.hash))
        count = len(self.generators)
        self.context, self.one, variables = _BASES[count] if count < len(_BASES) else _basis(count)
        self.variables = dict(zip(self.generators, variables, strict=False))
        self._memo: dict[Term, Fraction] = {}
        spend(10 + 3 * len(self._seen))

    def _scan(self, term: Term) -> None:
        if term in self._seen or type(term) is Num:
            return
        self._seen.add(term)
        if type(term) is Add:
            for piece, _ in term.terms:
                self._scan(piece)
        elif type(term) is Mul:
            for base, exponent in term.factors:
                if _is_expanded(base, exponent):
                    self._scan(base)
                else:
                    self._exponents[base].add(exponent)
                    self._scan(base)
        elif type(term) is App and term.function in (gamma, polygamma):
            self._gammas.append(term)
        else:
            self._atoms.add(term)
            if is_call(term, indicator):
                self.roots[term] = 2, term
            elif is_call(term, absolute):
                self._add_root(term, 2, term.children[0] ** 2)
            elif is_call(term, sin):
                self._add_root(term, 2, 1 - cos(term.children[0]) ** 2)

    def _add_root(self, generator: Term, degree: int, value: Term) -> None:
        self._atoms.add(generator)
        self.roots[generator] = degree, value
        self._scan(value)

    def _share_gammas(self) -> None:
        """Γ(z + k) = z (z + 1) ... (z + k - 1) Γ(z), from the least shift present, which exists."""
        rests = {_without_constant(call.arguments[-1]) for call in self._gammas if call.function is gamma}
        for call in list(self._gammas):
            z = call.arguments[-1]
            if call.function is gamma and z.leaves and _without_constant(z) / 2 in rests:
                self._gammas.remove(call)
                self._meanings[call] = (
                    gamma(z / 2) * gamma(z / 2 + HALF) * power(as_term(2), z - 1) / sqrt(PI)
                )
                self._scan(self._meanings[call])
        done = 0
        while done < len(self._gammas):
            calls, done = self._gammas[done:], len(self._gammas)
            classes: dict[Any, list[tuple[fmpq, App]]] = defaultdict(list)
            for call in calls:
                z = call.arguments[-1]
                constant = linear_parts(z)[0]
                classes[call.arguments[:-1], z - Num(constant.floor() + fmpq(0))].append((constant, call))
            for members in classes.values():
                self._shift_to_least(sorted(members, key=lambda member: member[0]))

    def _shift_to_least(self, members: list[tuple[fmpq, App]]) -> None:
        least, anchor = members[0]
        for constant, call in members:
            shift = int((constant - least).p)
            order = small_integer(call.arguments[0]) if call.function is polygamma else 0
            if shift == 0 or shift > MOST_EXPANDED or order is None:
                least, anchor = constant, call
                self._atoms.add(call)
                continue
            z = anchor.arguments[-1]
            if call.function is gamma:
                self._meanings[call] = anchor * rising(z, shift)
            else:
                self._meanings[call] = add(
                    anchor, *(polygamma_step(order, z + step) for step in range(shift))
                )
            self._scan(z)

    def _share_powers(self, base: Term, exponents: list[Term]) -> None:
        # A root of a base that may be zero is safe too: a negative power exists only where it is not.
        roots: list[Term] = [e for e in exponents if type(e) is Num and not e.integer]
        others = [e for e in exponents if e not in roots]
        whole = all(e.integer and all(piece.integer for piece, _ in linear_parts(e)[1]) for e in others)
        if others and not (self._is_positive(base) or (base == MINUS_ONE and whole)):
            self._share_shifted_powers(base, others)
            exponents = roots
        coordinates = _coordinates(exponents)
        denominators: dict[Term, int] = defaultdict(lambda: 1)
        for row in coordinates:
            for unit, weight in row.items():
                denominators[unit] = lcm(denominators[unit], int(weight.q))
        anchors: list[int] = []
        for exponent, row in zip(exponents, coordinates, strict=True):
            split = self._splits[base, exponent] = []
            for unit, weight in row.items():
                degree = denominators[unit]
                count = int((weight * degree).p)
                if unit == ONE:
                    whole_part, count = divmod(count, degree)
                    split += self._whole_power(base, whole_part, anchors)
                if abs(count) > 5 * MOST_EXPANDED:
                    generator = Mul(((base, unit * abs(count) / degree),))
                    split.append((generator, 1 if count > 0 else -1))
                    self._atoms.add(generator)
                elif count:
                    generator = Mul(((base, unit / degree),))
                    split.append((generator, count % 2 if base == MINUS_ONE else count))
                    self._atoms.add(generator)
                    if unit == ONE:
                        self.roots[generator] = degree, base
                    elif base == MINUS_ONE:
                        self.roots[generator] = 2, ONE

    def _share_shifted_powers(self, base: Term, exponents: list[Term]) -> None:
        """b**(x + k) = b**x b**k for k >= 0 and any base, since b**x is present and so exists."""
        least: dict[Term, Term] = {}
        for exponent in sorted(exponents, key=lambda e: linear_parts(e)[0]):
            rest = _without_constant(exponent)
            shift = small_integer(exponent - least.setdefault(rest, exponent), MOST_EXPANDED)
            generator = Mul(((base, exponent if shift is None else least[rest]),))
            self._atoms.add(generator)
            self._splits[base, exponent] = [(generator, 1), (base, shift or 0)]

    def _whole_power(self, base: Term, count: int, anchors: list[int]) -> list[tuple[Term, int]]:
        if _is_expanded(base, as_term(count)) or type(power(base, as_term(count))) is Num:
            return [(base, count)]
        near = next((anchor for anchor in anchors if abs(abs(count) - anchor) <= MOST_EXPANDED), None)
        if near is None:
            anchors.append(near := abs(count))
        generator = Mul(((base, as_term(near)),))
        self._atoms.add(generator)
        way = 1 if count > 0 else -1
        return [(generator, way), (base, count - way * near)]

    def fraction(self, term: Term) -> Fraction:
        """Numerator and denominator, in lowest terms, with roots reduced."""
        top, bottom = self._convert(term)
        if self.roots:
            for generator in self.generators:
                if generator in self.roots:
                    top, bottom = self._reduce(generator, top, bottom)
            if bottom.is_zero():
                raise Singular("a division by zero")
        return self._lowest(top, bottom)

    def _reduce(self, generator: Term, top: Poly, bottom: Poly) -> Fraction:
        degree, value = self.roots[generator]
        place = self.generators.index(generator)
        if max(top.degrees()[place], bottom.degrees()[place]) < degree:
            return top, bottom
        over, under = self._convert(value)
        if not under.is_constant():
            return top, bottom
        relation = self.variables[generator] ** degree * under - over
        return top % relation, bottom % relation

    def _lowest(self, top: Poly, bottom: Poly) -> Fraction:
        if not bottom.is_constant():
            common = top.gcd(bottom)
            if not common.is_one():
                top, bottom = top / common, bottom / common
        lead = bottom.leading_coefficient()
        return (top, bottom) if lead == 1 else (top / lead, bottom / lead)

    def _convert(self, term: Term) -> Fraction:
        found = self._memo.get(term)
        if found is None:
            if term in self.variables:
                found = self.variables[term], self.one
            elif type(term) is Num:
                found = self.context.constant(term.value), self.one
            elif type(term) is Add:
                found = self._sum(term)
            elif type(term) is Mul:
                found = self._product(term)
            else:
                found = self._convert(self._meanings[term])
            self._memo[term] = found
        return found

    def _sum(self, term: Add) -> Fraction:
        top, bottom = self.context.constant(term.constant), self.one
        for piece, weight in term.terms:
            over, under = self._convert(piece)
            if under == bottom:
                top = top + over * weight
            else:
                common = bottom.gcd(under)
                extra = under / common
                top, bottom = times(top, extra) + times(over, bottom / common) * weight, times(bottom, extra)
            spend(1 + len(top) // 50)
        return self._lowest(top, bottom)

    def _product(self, term: Mul) -> Fraction:
        top, bottom = self.context.constant(term.coefficient), self.one
        for pair in term.factors:
            base, exponent = pair
            if _is_expanded(base, exponent):
                parts = [(base, int(exponent.parts[0].p))]
            else:
                parts = self._splits.get(pair, [(Mul((pair,)), 1)])
            for part, count in parts:
                over, under = self._convert(part)
                if count < 0:
                    over, under, count = under, over, -count
                    if under.is_zero():
                        raise Singular("a division by zero")
                if over is not self.one:
                    top = times(top, raised(over, count))
                if under is not self.one:
                    bottom = times(bottom, raised(under, count))
        return top, bottom

    def monomial(self, degrees: Iterable[int]) -> Term:
        powers = [power(g, as_term(int(d))) for g, d in zip(self.generators, degrees, strict=False) if d]
        return mul(*powers) if powers else ONE

    def term(self, poly: Poly) -> Term:
        """The polynomial, expanded."""
        return combine([(self.monomial(degrees), weight) for degrees, weight in poly.terms()])

    def factors(self, poly: Poly) -> tuple[fmpq, list[tuple[Term, int]]]:
        if poly.is_constant():
            return (fmpq(0) if poly.is_zero() else poly.leading_coefficient()), []
        if len(poly) == 1:
            ((degrees, weight),) = poly.terms()
            return weight, [(g, int(d)) for g, d in zip(self.generators, degrees, strict=False) if d]
        spend(30 + len(poly))
        content, parts = _irreducible_factors(poly)
        found = []
        for part, count in parts:
            factor = self.term(part)
            if type(factor) is Add and self._exponents and -factor in self._exponents:
                factor, content = -factor, content * (-1) ** count
            found.append((factor, int(count)))
        return content, found

    def simplified(self, term: Term) -> Term:
        return self.factored(*self.fraction(term))

    def quotient(self, top: Poly, bottom: Poly) -> Term:
        return self.factored(*self._lowest(top, bottom))

    def factored(self, top: Poly, bottom: Poly) -> Term:
        (over, above), (under, below) = self.factors(top), self.factors(bottom)
        powers = [power(f, as_term(k)) for f, k in above] + [power(f, as_term(-k)) for f, k in below]
        return scale(mul(*powers), over / under)


def _irreducible_factors(poly: Poly) -> tuple[fmpq, list[tuple[Poly, int]]]:
    if poly.total_degree() == 1:
        weights = poly.coeffs()
        content = reduce(fmpq.gcd, weights) * (1 if weights[0] > 0 else -1)
        return content, [(poly / content, 1)]
    # Factoring takes too long at high degrees, and nothing but neatness rests on it.
    return (Q1, [(poly, 1)]) if max(poly.degrees()) > 120 or len(poly) > 3000 else poly.factor()


def times(first: Poly, second: Poly) -> Poly:
    work = len(first) * len(second)
    if work > 100:
        spend(work // 50)
        if len(first) + len(second) > MOST_POLYNOMIAL_TERMS:
            raise TooLarge(f"an expansion passed {MOST_POLYNOMIAL_TERMS:,} terms")
    return first * second


def raised(poly: Poly, count: int) -> Poly:
    if count == 1:
        return poly
    if len(poly) > 1:
        dense = 1
        for degree in poly.degrees():
            dense *= int(degree) * count + 1
        size = min(dense, comb(len(poly) + count - 1, count))
        if size > 20 * MOST_POLYNOMIAL_TERMS:
            raise TooLarge(f"an expansion passed {MOST_POLYNOMIAL_TERMS:,} terms")
        spend(size // 20)
    return poly**count


def _is_expanded(base: Term, exponent: Term) -> bool:
    return type(base) is not Num and (exponent is ONE or small_integer(exponent, MOST_EXPANDED) is not None)


def _size(term: Term) -> int:
    return sum(1 for _ in term.walk())


def _without_constant(term: Term) -> Term:
    return term - Num(linear_parts(term)[0])


def _coordinates(exponents: list[Term]) -> list[dict[Term, fmpq]]:
    """Each exponent as a rational combination of units that they all share. ONE is the constant unit."""
    if not any(_has_sum_inside(exponent) for exponent in exponents):
        return [
            dict([*pairs, *[(ONE, constant)] * (constant != 0)])
            for constant, pairs in map(linear_parts, exponents)
        ]
    ring = Ring(exponents)
    fractions = [ring.fraction(exponent) for exponent in exponents]
    common = ring.one
    for _, bottom in fractions:
        common = common * (bottom / common.gcd(bottom))
    under = ring.factored(ring.one, common)
    rows = []
    for top, bottom in fractions:
        quotient, remainder = divmod(top * (common / bottom), common)
        pieces = [(ring.monomial(degrees) * under, weight) for degrees, weight in remainder.terms()]
        constant, pairs = linear_parts(combine([(ring.term(quotient), Q1), *pieces]))
        rows.append(dict([*pairs, *[(ONE, constant)] * (constant != 0)]))
    return rows


def _has_sum_inside(exponent: Term) -> bool:
    return any(
        type(base) is Add
        for piece, _ in linear_parts(exponent)[1]
        if type(piece) is Mul
        for base, _ in piece.factors
    )

"""Terms: immutable real-valued expressions, the engine's own language.

Constructors and rewrites may widen the set where a term exists (x/x becomes 1), but never change its
value there. So existence is settled when the user's expression is read, and a rule that builds a term
promises that it exists. `==` compares forms. `<`, `<=`, `>` and `>=` build conditions.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NoReturn
from zlib import crc32

from flint import fmpq, fmpz

from thetahat.algebra.budget import MOST_BITS, next_name, spend
from thetahat.algebra.failures import Singular, Stuck

Q0, Q1, _MINUS_Q1 = fmpq(0), fmpq(1), fmpq(-1)
_NO_LEAVES: frozenset[Any] = frozenset()

# Sets of possible signs, as bit masks.
NEGATIVE, NULL, POSITIVE = 1, 2, 4
NONPOSITIVE, NONZERO, NONNEGATIVE, ANY_SIGN = 3, 5, 6, 7
_SYMBOLS = {POSITIVE: ">", NONNEGATIVE: ">=", NULL: "=", NONZERO: "!="}


class Term:
    """`leaves` are the free symbols and arrays. `plain` means a rational function of symbols."""

    __slots__ = ("hash", "height", "integer", "leaves", "parts", "plain", "random")
    hash: int
    height: int  # how deeply binders nest
    integer: bool  # integer-valued by its form alone
    leaves: frozenset[Sym | Array]
    parts: tuple[Any, ...]  # what equality compares
    plain: bool
    random: bool

    def _gather(self, children: Iterable[Term]) -> None:
        leaves, height, plain, random = _NO_LEAVES, 0, True, False
        for child in children:
            if child.leaves:
                leaves = leaves | child.leaves if leaves else child.leaves
            if not child.plain:
                plain, random = False, random or child.random
                if child.height > height:
                    height = child.height
        self.leaves, self.height, self.plain, self.random = leaves, height, plain, random

    @property
    def children(self) -> tuple[Term, ...]:
        return ()

    def map(self, function: Callable[[Term], Term]) -> Term:
        """The same node with `function` applied to each child. A bound variable is made fresh first."""
        return self

    def has(self, *leaves: Sym | Array) -> bool:
        return not self.leaves.isdisjoint(leaves)

    def subs(self, mapping: Mapping[Any, Term | int]) -> Term:
        """Replace symbols, entries or other whole subterms, all at once and without capture."""
        touched = _NO_LEAVES.union(*[key.leaves for key in mapping])
        if touched.isdisjoint(self.leaves):
            return self
        memo = {key: as_term(value) for key, value in mapping.items()}
        binds = self.height and any(value.height for value in memo.values())

        def visit(term: Term) -> Term:
            if touched.isdisjoint(term.leaves):
                return term
            found = memo.get(term)
            if found is None:
                if type(term) is Binder and not binds and term.variable not in touched:
                    found = bind(
                        term.kind, term.variable, visit(term.body), visit(term.low), visit(term.high)
                    )
                else:
                    found = term.map(visit)
                memo[term] = found
            return found

        return visit(self)

    def walk(self) -> Iterator[Term]:
        """Every subterm once, parents first. Those under a binder may hold its variable."""
        seen, pending = {self}, [self]
        while pending:
            term = pending.pop()
            yield term
            for child in term.children:
                if child not in seen:
                    seen.add(child)
                    pending.append(child)

    @property
    def symbols(self) -> list[Sym]:
        return sorted((leaf for leaf in self.leaves if type(leaf) is Sym), key=lambda leaf: leaf.name)

    @property
    def arrays(self) -> list[Array]:
        return sorted(leaf for leaf in self.leaves if isinstance(leaf, Array))

    def __hash__(self) -> int:
        return self.hash

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if isinstance(other, Term):
            return self.hash == other.hash and type(self) is type(other) and self.parts == other.parts
        return type(self) is Num and self.parts[0] == other

    def __bool__(self) -> NoReturn:
        raise TypeError("a term has no truth value: ask the facts")

    def __add__(self, other: Operand) -> Term:
        return _plus(self, as_term(other), Q1)

    __radd__ = __add__

    def __sub__(self, other: Operand) -> Term:
        return _plus(self, as_term(other), _MINUS_Q1)

    def __rsub__(self, other: Operand) -> Term:
        return _plus(as_term(other), self, _MINUS_Q1)

    def __neg__(self) -> Term:
        return scale(self, _MINUS_Q1)

    def __mul__(self, other: Operand) -> Term:
        return mul(self, as_term(other))

    __rmul__ = __mul__

    def __truediv__(self, other: Operand) -> Term:
        return mul(self, power(as_term(other), MINUS_ONE))

    def __rtruediv__(self, other: Operand) -> Term:
        return mul(as_term(other), power(self, MINUS_ONE))

    def __pow__(self, other: Operand) -> Term:
        return power(self, as_term(other))

    def __rpow__(self, other: Operand) -> Term:
        return power(as_term(other), self)

    def __gt__(self, other: Operand) -> Term:
        return has_sign(self - other, POSITIVE)

    def __ge__(self, other: Operand) -> Term:
        return has_sign(self - other, NONNEGATIVE)

    def __lt__(self, other: Operand) -> Term:
        return has_sign(other - self, POSITIVE)

    def __le__(self, other: Operand) -> Term:
        return has_sign(other - self, NONNEGATIVE)


Operand = Term | int


def _key(number: fmpq) -> float | int:
    """What is hashed for a number. Scaled, since Python gives -1 and -2 one hash, and hashes order parts."""
    try:
        return float(number) * 0.7390851332151607
    except OverflowError:
        return int(number.p)


def _first_hash(pair: tuple[Term, Any]) -> int:
    return pair[0].hash


class Num(Term):
    __slots__ = ("value",)

    def __init__(self, value: fmpq) -> None:
        self.value, self.parts, self.hash = value, (value,), hash((0, _key(value)))
        self.leaves, self.height, self.plain, self.random = _NO_LEAVES, 0, True, False
        self.integer = value.q == 1

    def __int__(self) -> int:
        return int(self.value.floor())

    def __repr__(self) -> str:
        return str(self.value)


class Sym(Term):
    """A real symbol. What else is known of it is in the facts."""

    __slots__ = ("name",)

    def __init__(self, name: str, integer: bool = False) -> None:
        self.name, self.integer, self.parts = name, integer, (name, integer)
        self.hash = hash((crc32(name.encode()), integer))
        self.leaves, self.height, self.plain, self.random = frozenset((self,)), 0, True, False

    def __repr__(self) -> str:
        return self.name


def fresh(hint: str = "x", *, integer: bool = False) -> Sym:
    """A symbol that occurs nowhere else. It prints as `hint`."""
    return Sym(f"{hint}#{next_name()}", integer)


class Add(Term):
    """constant + the sum of coefficient * term."""

    __slots__ = ("constant", "terms")

    def __init__(self, constant: fmpq, terms: tuple[tuple[Term, fmpq], ...]) -> None:
        self.constant, self.terms, self.parts = constant, terms, (constant, terms)
        keys, pieces, integer = [1, _key(constant)], [], True
        for term, weight in terms:
            keys += term.hash, _key(weight)
            pieces.append(term)
            integer = integer and term.integer and (weight is Q1 or weight is _MINUS_Q1 or weight.q == 1)
        self.hash, self.integer = hash(tuple(keys)), integer and (constant is Q0 or constant.q == 1)
        self._gather(pieces)

    @property
    def children(self) -> tuple[Term, ...]:
        return tuple([term for term, _ in self.terms])

    def map(self, function: Callable[[Term], Term]) -> Term:
        mapped = tuple([(function(term), weight) for term, weight in self.terms])
        return self if mapped == self.terms else combine(mapped, self.constant)

    def __repr__(self) -> str:
        return f"({' + '.join(map(repr, summands(self)))})"


class Mul(Term):
    """coefficient * the product of base**exponent.

    0**0 is 1, and a negative base needs an integer exponent. A coefficient of 1 is always the object Q1.
    """

    __slots__ = ("bare", "coefficient", "factors")

    def __init__(self, factors: tuple[tuple[Term, Term], ...]) -> None:
        self.coefficient, self.factors, self.parts = Q1, factors, (Q1, factors)
        self.bare: Term | None = None  # without its coefficient, if that is not 1
        keys, parts, plain, integer = [2], [], True, True
        for base, exponent in factors:
            keys += base.hash, exponent.hash
            parts.append(base)
            if type(exponent) is not Num or not exponent.integer or type(base) is Num:
                parts.append(exponent)
                plain, integer = False, integer and exponent.integer and base == MINUS_ONE
            elif integer:
                integer = base.integer and (exponent is ONE or exponent.value > Q0)
        self._gather(parts)
        self.hash, self.integer, self.plain = hash(tuple(keys)), integer, plain and self.plain

    @staticmethod
    def weighted(bare: Term, coefficient: fmpq) -> Mul:
        """The coefficient is neither 0 nor 1, and `bare` is no number, sum or weighted product."""
        new = Mul.__new__(Mul)
        new.bare, new.coefficient = bare, coefficient
        new.factors = bare.factors if type(bare) is Mul else ((bare, ONE),)
        new.parts, new.hash = (coefficient, new.factors), hash((6, bare.hash, _key(coefficient)))
        new.leaves, new.height, new.plain, new.random = bare.leaves, bare.height, bare.plain, bare.random
        new.integer = bare.integer and coefficient.q == 1
        return new

    @property
    def children(self) -> tuple[Term, ...]:
        return tuple([part for pair in self.factors for part in pair])

    def map(self, function: Callable[[Term], Term]) -> Term:
        mapped = tuple([(function(base), function(exponent)) for base, exponent in self.factors])
        if mapped == self.factors:
            return self
        return scale(mul(*[power(base, exponent) for base, exponent in mapped]), self.coefficient)

    def __repr__(self) -> str:
        powers = [
            repr(base) if exponent == ONE else f"{base!r}^({exponent!r})" for base, exponent in self.factors
        ]
        return "*".join([str(self.coefficient)] * (self.coefficient != 1) + powers)


@dataclass(frozen=True, eq=False)
class Function:
    """A named function. `fold` gives exact values, `slope(k, *args)` the derivative in argument k."""

    name: str
    fold: Callable[..., Term | None] = lambda *_: None
    slope: Callable[..., Term | None] = lambda *_: None
    ball: Callable[..., Any] | None = None  # on Arb balls
    integer: Callable[..., bool] = lambda *_: False
    lazy_map: Callable[..., Term] | None = None  # replaces `map` if some arguments need not exist

    def __call__(self, *operands: Operand) -> Term:
        arguments = tuple(map(as_term, operands))
        folded = self.fold(*arguments)
        return App(self, arguments) if folded is None else folded


class App(Term):
    __slots__ = ("arguments", "function")

    def __init__(self, function: Function, arguments: tuple[Term, ...]) -> None:
        self.function, self.arguments, self.parts = function, arguments, (function, arguments)
        self.hash = hash((crc32(function.name.encode()), *[argument.hash for argument in arguments]))
        self._gather(arguments)
        self.plain, self.integer = False, function.integer(*arguments)

    @property
    def children(self) -> tuple[Term, ...]:
        return self.arguments

    def map(self, function: Callable[[Term], Term]) -> Term:
        if not self.arguments:
            return self  # constants are told apart by identity
        if self.function.lazy_map:
            return self.function.lazy_map(function, *self.arguments)
        return self.function(*map(function, self.arguments))

    def __repr__(self) -> str:
        return self.function.name + (f"({', '.join(map(repr, self.arguments))})" if self.arguments else "")


@dataclass(frozen=True, order=True)
class Array:
    """An indexed family: a sample (`random`), a design such as x[i], or an arbitrary function."""

    name: str
    number: int = 0  # tells apart samples with one name
    integer: bool = False
    random: bool = False
    hash: int = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "hash", hash((crc32(self.name.encode()), self.number, self.random)))

    def __hash__(self) -> int:
        return self.hash

    def __getitem__(self, indices: Operand | tuple[Operand, ...]) -> Entry:
        return Entry(self, tuple(map(as_term, indices if isinstance(indices, tuple) else (indices,))))

    def ranked(self, rank: Operand) -> Ranked:
        return Ranked(self, (as_term(rank),))


class Member(Term):
    """A value out of an array: an `Entry` or a `Ranked`."""

    __slots__ = ("array", "indices")

    def __init__(self, array: Array, indices: tuple[Term, ...]) -> None:
        self.array, self.indices, self.parts = array, indices, (array, indices)
        self.hash = hash((array.hash, type(self) is Entry, *[index.hash for index in indices]))
        self._gather(indices)
        self.leaves |= {array}
        self.plain, self.integer, self.random = False, array.integer, self.random or array.random

    @property
    def children(self) -> tuple[Term, ...]:
        return self.indices

    def map(self, function: Callable[[Term], Term]) -> Term:
        return type(self)(self.array, tuple(map(function, self.indices)))


class Entry(Member):
    """X[i]. A variable is an entry with no index."""

    __slots__ = ()

    def __repr__(self) -> str:
        return self.array.name + (f"[{', '.join(map(repr, self.indices))}]" if self.indices else "")


class Ranked(Member):
    """The order statistic of rank `indices[0]`, counted from the least."""

    __slots__ = ()

    @property
    def rank(self) -> Term:
        return self.indices[0]

    def __repr__(self) -> str:
        return f"{self.array.name}.order({self.rank!r})"


class Binder(Term):
    """A "sum", "product", "integral" or "all" of `body` from `low` to `high`. Read it through `opened`.

    The variable is named by the height of the body, so terms that differ only in that name are equal.
    """

    __slots__ = ("body", "high", "kind", "low", "variable")

    def __init__(self, kind: str, variable: Sym, body: Term, low: Term, high: Term) -> None:
        self.kind, self.variable, self.body, self.low, self.high = kind, variable, body, low, high
        self.parts = (kind, body, low, high)
        self.hash = hash((crc32(kind.encode()), body.hash, low.hash, high.hash))
        self._gather((low, high))
        self.leaves |= body.leaves - {variable}
        self.height, self.random = max(self.height, body.height + 1), self.random or body.random
        self.plain, self.integer = False, body.integer and kind != "integral"

    @property
    def children(self) -> tuple[Term, ...]:
        return self.body, self.low, self.high

    def opened(self) -> tuple[Sym, Term]:
        """A fresh variable, and the body in terms of it."""
        variable = fresh("i" if self.variable.integer else "x", integer=self.variable.integer)
        return variable, self.at(variable)

    def at(self, point: Operand) -> Term:
        point = as_term(point)
        if point.height:
            variable, body = self.opened()
            return body.subs({variable: point})
        return self.body.subs({self.variable: point})

    def map(self, function: Callable[[Term], Term]) -> Term:
        variable, body = self.opened()
        return bind(self.kind, variable, function(body), function(self.low), function(self.high))

    def __repr__(self) -> str:
        return f"{self.kind}({self.body!r}, {self.variable!r}, {self.low!r}, {self.high!r})"


def bind(kind: str, variable: Sym, body: Term, low: Operand, high: Operand) -> Term:
    name = _bound_variable(body.height + 1, kind != "integral")
    renamed = body if variable == name else body.subs({variable: name})
    return Binder(kind, name, renamed, as_term(low), as_term(high))


@lru_cache(maxsize=64)
def _bound_variable(height: int, integer: bool) -> Sym:
    return Sym(f"#{height}", integer)


def sum_over(index: Sym, body: Term, low: Operand, high: Operand) -> Term:
    """The caller promises that high >= low - 1."""
    return ZERO if body == ZERO else bind("sum", index, body, low, high)


def product_over(index: Sym, body: Term, low: Operand, high: Operand) -> Term:
    """The caller promises that high >= low - 1."""
    return bind("product", index, body, low, high)


def integral_over(variable: Sym, body: Term, low: Operand, high: Operand) -> Term:
    """The caller promises that it converges absolutely."""
    return bind("integral", variable, body, low, high)


class Opaque(Term):
    """The mean of `statistic`, which has no closed form. It depends on `leaves` in an unknown way.

    For each (bound, signs) in `bounds`, the mean less the bound has one of those signs.
    """

    __slots__ = ("bounds",)

    def __init__(self, statistic: Term, leaves: frozenset[Any], bounds: tuple[tuple[Term, int], ...]) -> None:
        self.parts, self.hash, self.bounds = (statistic,), hash((5, statistic.hash)), bounds
        self.leaves = leaves | {Array("an unknown mean")}
        self.height, self.integer, self.plain, self.random = 0, False, False, False

    def map(self, function: Callable[[Term], Term]) -> Term:
        raise Stuck("no closed form was found for {}", self)

    def __repr__(self) -> str:
        return f"E({self.parts[0]!r})"


class Truth(Term):
    __slots__ = ()

    def __init__(self, value: bool) -> None:
        self.parts, self.hash, self.integer = (value,), hash((3, value)), False
        self._gather(())

    def __repr__(self) -> str:
        return str(self.parts[0])


class Sign(Term):
    """The condition that `term` has one of `signs`: POSITIVE, NONNEGATIVE, NULL or NONZERO."""

    __slots__ = ("signs", "term")

    def __init__(self, term: Term, signs: int) -> None:
        self.term, self.signs, self.parts = term, signs, (term, signs)
        self.hash, self.integer = hash((4, term.hash, signs)), False
        self._gather((term,))
        self.plain = False

    @property
    def children(self) -> tuple[Term, ...]:
        return (self.term,)

    def map(self, function: Callable[[Term], Term]) -> Term:
        return has_sign(function(self.term), self.signs)

    def __repr__(self) -> str:
        return f"{self.term!r} {_SYMBOLS[self.signs]} 0"


def flipped(signs: int) -> int:
    return (signs & NULL) | (signs & NEGATIVE) << 2 | (signs & POSITIVE) >> 2


def sign_of(number: fmpq) -> int:
    return NULL if not number else POSITIVE if number > Q0 else NEGATIVE


def has_sign(term: Term, signs: int) -> Term:
    if type(term) is Num:
        return TRUE if sign_of(term.value) & signs else FALSE
    if signs in (0, ANY_SIGN):
        return TRUE if signs else FALSE
    if not term.plain:
        for piece, weight in linear_parts(term)[1]:
            if piece is INFINITY:
                return TRUE if sign_of(weight) & signs else FALSE
    if signs in (NEGATIVE, NONPOSITIVE) or (signs in (NULL, NONZERO) and leading_weight(term) < Q0):
        return Sign(-term, flipped(signs))
    return Sign(term, signs)


def leading_weight(term: Term) -> fmpq:
    """The rational factor that `term / leading_weight(term)` is free of."""
    return term.terms[0][1] if type(term) is Add else term.coefficient if type(term) is Mul else Q1


@lru_cache(maxsize=4096)
def _integer(value: int) -> Num:
    return Num({0: Q0, 1: Q1, -1: _MINUS_Q1}.get(value) or fmpq(value))


def as_term(value: Any) -> Term:
    """A term from a term, an integer or a fraction."""
    if isinstance(value, Term):
        return value
    if type(value) is int:
        return _integer(value)
    return Num(value if type(value) is fmpq else fmpq(value.numerator, value.denominator))


def rational(numerator: int, denominator: int) -> Num:
    return Num(fmpq(numerator, denominator))


ZERO: Term = _integer(0)
ONE: Term = _integer(1)
MINUS_ONE: Term = _integer(-1)
HALF: Term = rational(1, 2)
TRUE: Term = Truth(True)
FALSE: Term = Truth(False)
E_BASE = Function("e")()
# Only ever a limit of a range or the value of a limit. It takes part in no arithmetic but negation.
INFINITY = Function("oo")()


def is_infinite(term: Term) -> bool:
    return not term.plain and any(piece is INFINITY for piece, _ in linear_parts(term)[1])


def small_integer(term: Term, most: int = 10**9) -> int | None:
    if type(term) is Num and term.integer and -most <= (value := int(term.value.p)) <= most:
        return value
    return None


def linear_parts(term: Term) -> tuple[fmpq, tuple[tuple[Term, fmpq], ...]]:
    """The constant, and the (term, coefficient) pairs."""
    if type(term) is Add:
        return term.constant, term.terms
    if type(term) is Num:
        return term.value, ()
    if type(term) is Mul and term.bare is not None:
        return Q0, ((term.bare, term.coefficient),)
    return Q0, ((term, Q1),)


def summands(term: Term) -> list[Term]:
    constant, pairs = linear_parts(term)
    return [scale(piece, weight) for piece, weight in pairs] + ([Num(constant)] if constant else [])


def powers_of(term: Term) -> tuple[fmpq, tuple[tuple[Term, Term], ...]]:
    """The coefficient, and the (base, exponent) pairs."""
    if type(term) is Mul:
        return term.coefficient, term.factors
    return (term.value, ()) if type(term) is Num else (Q1, ((term, ONE),))


def scale(term: Term, weight: fmpq) -> Term:
    if weight is Q1 or weight == Q1:
        return term
    if not weight:
        return ZERO
    if type(term) is Add:
        return Add(term.constant * weight, tuple([(piece, own * weight) for piece, own in term.terms]))
    if type(term) is Num:
        return Num(term.value * weight)
    if type(term) is Mul and term.bare is not None:
        return scale(term.bare, term.coefficient * weight)
    return Mul.weighted(term, weight if type(weight) is fmpq else fmpq(weight))


def add(*terms: Term) -> Term:
    return terms[0] if len(terms) == 1 else combine([(term, Q1) for term in terms])


def _plus(first: Term, second: Term, weight: fmpq) -> Term:
    """first + weight * second."""
    if type(second) is not Num:
        return combine(((first, Q1), (second, weight)))
    if not second.value:
        return first
    constant, pairs = linear_parts(first)
    spend(1)
    return _sum(constant + second.value * weight, pairs)


def combine(pairs: Iterable[tuple[Term, fmpq]], constant: fmpq = Q0) -> Term:
    """constant + the sum of weight * term."""
    weights: dict[Term, fmpq] = {}
    for term, weight in pairs:
        offset, pieces = linear_parts(term)
        if offset:
            constant = constant + offset * weight
        for piece, own in pieces:
            if weight is not Q1:
                own = weight if own is Q1 and type(weight) is fmpq else own * weight
            known = weights.get(piece)
            weights[piece] = own if known is None else known + own
    kept = [pair for pair in weights.items() if pair[1]]
    spend(3 + 2 * len(weights))
    kept.sort(key=_first_hash)
    return _sum(constant, tuple(kept))


def _sum(constant: fmpq, pairs: tuple[tuple[Term, fmpq], ...]) -> Term:
    if not pairs:
        return Num(constant) if constant else ZERO
    return scale(*pairs[0]) if len(pairs) == 1 and not constant else Add(constant, pairs)


def _product(coefficient: fmpq, factors: tuple[tuple[Term, Term], ...]) -> Term:
    if not factors:
        return ONE if coefficient is Q1 else Num(coefficient)
    lone = len(factors) == 1 and (factors[0][1] is ONE or factors[0][1] == ONE)
    return scale(factors[0][0] if lone else Mul(factors), coefficient)


def mul(*terms: Term) -> Term:
    if len(terms) == 1:
        return terms[0]
    if len(terms) == 2:
        first, second = terms
        if type(first) is Num:
            return scale(second, first.value)
        if type(second) is Num:
            return scale(first, second.value)
    coefficient = Q1
    exponents: dict[Term, Term] = {}
    merged = []
    for term in terms:
        own, factors = powers_of(term)
        if own is not Q1:
            coefficient = coefficient * own
        for base, exponent in factors:
            known = exponents.get(base)
            if known is not None:
                exponent = _plus(known, exponent, Q1)
                merged.append(base)
            exponents[base] = exponent
    spend(3 + 2 * len(exponents))
    if not coefficient:
        return ZERO
    for base in merged:
        found = exponents.get(base)
        if found is ZERO or found == ZERO:
            del exponents[base]
        elif type(found) is Num and type(base) in (Num, Mul):
            again = power(base, found)
            if powers_of(again) != (Q1, ((base, found),)):
                del exponents[base]
                rest = [_product(Q1, (pair,)) for pair in exponents.items() if pair[1] != ZERO]
                return scale(mul(again, *rest), coefficient)
    return _product(coefficient, tuple(sorted(exponents.items(), key=_first_hash)))


def power(base: Term, exponent: Term) -> Term:
    if type(exponent) is Num:
        if exponent is ONE or exponent.value == Q1:
            return base
        if not exponent.value:
            return ONE
        if type(base) is Num:
            return _power_of_number(base, exponent)
    elif base == ONE:
        return ONE
    if type(base) is Mul:
        lone, inner = base.factors[0]
        if type(exponent) is Num and exponent.integer:
            parts = [power(own, scale(old, exponent.value)) for own, old in base.factors]
            if base.bare is not None:
                parts.append(_power_of_number(Num(base.coefficient), exponent))
            return mul(*parts)
        if base.bare is None and len(base.factors) == 1 and lone is E_BASE:
            return power(lone, mul(inner, exponent))
    return Mul(((base, exponent),))


def _power_of_number(base: Num, exponent: Num) -> Term:
    value, whole = base.value, exponent.value.floor()
    if value == 0:
        if whole < 0:
            raise Singular("a division by zero")
        return ZERO
    if value == 1 or (value == -1 and exponent.integer):
        return base if whole % 2 else ONE
    if value < 0 and not exponent.integer:
        raise Singular("a root of a negative number")
    if value.height_bits() * abs(whole) > MOST_BITS:
        return Mul(((base, exponent),))
    rest = exponent.value - whole
    if rest == 0:
        return Num(value ** int(whole))
    if rest.q < 1000:
        degree = int(rest.q)
        root = fmpq(fmpz(value.p).root(degree), fmpz(value.q).root(degree))
        if root**degree == value:
            return Num(root ** int(exponent.value.p))
    return scale(Mul(((base, Num(rest)),)), value ** int(whole))


def exp(exponent: Operand) -> Term:
    return power(E_BASE, as_term(exponent))


def sqrt(term: Operand) -> Term:
    return power(as_term(term), HALF)


def is_call(term: Term, function: Function) -> bool:
    return type(term) is App and term.function is function

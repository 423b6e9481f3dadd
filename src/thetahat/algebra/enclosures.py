"""Values at a point: exact rationals where possible, and otherwise Arb balls that surely hold them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import flint
from flint import arb, fmpq

from thetahat.algebra.budget import MOST_BITS, MOST_TERMS_ADDED, spend
from thetahat.algebra.failures import Singular, Stuck, TooLarge
from thetahat.algebra.functions import binomial, floor, gamma, maximum, minimum, polygamma
from thetahat.algebra.logic import UNDEFINED, all_of, any_of, choice, fails, indicator
from thetahat.algebra.terms import (
    ANY_SIGN,
    E_BASE,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NULL,
    POSITIVE,
    Q0,
    Q1,
    TRUE,
    Add,
    App,
    Array,
    Binder,
    Entry,
    Mul,
    Num,
    Ranked,
    Sign,
    Sym,
    Term,
    Truth,
    is_call,
    is_infinite,
    sign_of,
)

Value = Any  # fmpq, which is exact, or arb
# Maps a symbol to its value, and an array to its values by position, such as {(1,): 3, (2,): 5}.
Point = Mapping[Any, Any]
PRECISIONS = (80, 400, 2400)

# Encloses an integral or an infinite sum or product. `algebra.quadrature` puts its function here.
improper: list[Callable[[Binder, Point], Value]] = []


class Imprecise(Stuck):
    """A ball was too wide to decide something. More precision may help."""


class Crowd(dict[tuple[int, ...], Value]):
    """A large sample: the first few values, of which the last is repeated up to `size`."""

    def __init__(self, first: Mapping[tuple[int, ...], Value], size: int) -> None:
        super().__init__(first)
        self.size = size

    def __missing__(self, position: tuple[int, ...]) -> Value:
        if type(position[0]) is not int or not 1 <= position[0] <= self.size:
            raise KeyError(position)
        return self[len(self),]


@contextmanager
def precision(bits: int) -> Iterator[None]:
    before, flint.ctx.prec = flint.ctx.prec, bits
    try:
        yield
    finally:
        flint.ctx.prec = before


def signs_of(value: Value) -> int:
    if type(value) is fmpq:
        return sign_of(value)
    if value > 0 or value < 0 or value == 0:
        return POSITIVE if value > 0 else NEGATIVE if value < 0 else NULL
    return NONNEGATIVE if value >= 0 else NONPOSITIVE if value <= 0 else ANY_SIGN


def sign_at(term: Term, point: Point | None = None) -> int:
    """The possible signs at a point, with the precision raised until one is left."""
    found = ANY_SIGN
    for bits in PRECISIONS:
        with precision(bits):
            try:
                found = signs_of(evaluate(term, point or {}))
            except Imprecise:
                continue
        if found in (NEGATIVE, NULL, POSITIVE):
            break
    return found


def enclose(term: Term, point: Point | None = None, bits: int = PRECISIONS[0]) -> arb:
    with precision(bits):
        return arb(evaluate(term, point or {}))


def holds(condition: Term, point: Point) -> bool:
    """Whether a condition holds, on the whole of any ball in the point. Raises `Imprecise` if unsure."""
    if type(condition) is Sign:
        found = signs_of(evaluate(condition.term, point))
        if found & condition.signs not in (0, found):
            raise Imprecise("a comparison is too close to call")
        return bool(found & condition.signs)
    if type(condition) is Truth:
        return condition is TRUE
    if type(condition) is Binder:
        return all(holds(condition.body, each) for each, _ in _points(condition, point))
    if is_call(condition, fails):
        return not holds(condition.children[0], point)
    decisive, trouble = is_call(condition, any_of), None
    assert decisive or is_call(condition, all_of)
    for part in condition.children:
        try:
            if holds(part, point) == decisive:
                return decisive
        except Stuck as error:
            trouble = error
    if trouble:
        raise trouble
    return not decisive


def evaluate(term: Term, point: Point) -> Value:
    """The value at the current precision. Raises `Singular` at a pole and `Stuck` if there is no way."""
    if type(term) is Num:
        return term.value
    if type(term) is Sym:
        if term not in point:
            raise Stuck(f"{term!r} has no value")
        return point[term]
    spend(2)
    if type(term) is Add:
        total = term.constant
        for piece, weight in term.terms:
            total = total + evaluate(piece, point) * weight
        return total
    if type(term) is Mul:
        return _product(term, point)
    if type(term) is App:
        return _call(term, point)
    if type(term) is Entry:
        return _entry(term.array, tuple(evaluate(index, point) for index in term.indices), point)
    if type(term) is Ranked:
        return _ranked(point[term.array], _as_int(evaluate(term.rank, point)))
    if type(term) is not Binder:
        raise Stuck("no closed form to evaluate")
    if term.kind == "integral" or is_infinite(term.low) or is_infinite(term.high):
        if not improper:
            raise Stuck(f"no enclosure for this {term.kind}")
        return improper[0](term, point)
    total = Q0 if term.kind == "sum" else Q1
    for each, count in _points(term, point):
        value = evaluate(term.body, each)
        if count > 1:
            value = value * count if term.kind == "sum" else _repeated_product(value, count)
        total = total + value if term.kind == "sum" else total * value
        if type(total) is fmpq and total.height_bits() > 20_000:
            spend(total.height_bits() // 1000)
    return total


def _as_int(value: Value) -> int:
    if type(value) is not fmpq or value.q != 1:
        raise Stuck("an index is not exactly an integer")
    return int(value.p)


def _points(binder: Binder, point: Point) -> Iterator[tuple[Point, int]]:
    """The point at each value of the index, with the number of values that it stands for."""
    low, high = _as_int(evaluate(binder.low, point)), _as_int(evaluate(binder.high, point))
    last = min(high, _last_that_differs(binder, low, high, point))
    if last - low > MOST_TERMS_ADDED:
        raise TooLarge(f"a {binder.kind} of more than {MOST_TERMS_ADDED:,} terms")
    inner = dict(point)
    for index in range(low, last + 1):
        inner[binder.variable] = fmpq(index)
        yield inner, high - last + 1 if index == last else 1


def _last_that_differs(binder: Binder, low: int, high: int, point: Point) -> int:
    """From here on the body has one value, since the index only picks entries of crowds."""
    crowds = {array: point[array] for array in binder.body.arrays if isinstance(point.get(array), Crowd)}
    if not crowds or any(crowd.size < high for crowd in crowds.values()):
        return high
    rest = binder.body.subs({array[binder.variable]: Sym(f"#of {array.hash}") for array in crowds})
    return high if rest.has(binder.variable) else max(low, *map(len, crowds.values()))


def _repeated_product(value: Value, count: int) -> Value:
    """The product of `count` numbers, each anywhere in the value's ball."""
    if type(value) is fmpq and (value in (-1, 0, 1) or value.height_bits() * count < MOST_BITS // 20):
        return value**count
    if signs_of(value) not in (NEGATIVE, POSITIVE):
        raise Imprecise("a factor may be zero")
    return _finite(arb(value) ** count)


def _entry(array: Array, indices: tuple[Value, ...], point: Point) -> Value:
    if any(type(index) is not fmpq for index in indices):
        raise Stuck(f"{array.name} has no value at an inexact point")
    try:
        return point[array][tuple(int(index.p) if index.q == 1 else index for index in indices)]
    except KeyError:
        raise Stuck(f"{array.name} has no value at {indices}") from None


def _ranked(entries: Mapping[Any, Value], rank: int) -> Value:
    repeats = entries.size - len(entries) if isinstance(entries, Crowd) else 0
    if not 1 <= rank <= len(entries) + repeats:
        raise Singular("an order statistic beyond the sample")

    def pick(values: list[Value]) -> Value:
        ordered = sorted(values)
        below = ordered.index(values[-1]) if repeats else rank
        return ordered[min(rank - 1, max(below, rank - 1 - repeats))]

    values = list(entries.values())
    spend(len(values))
    if all(type(value) is fmpq for value in values):
        return pick(values)
    # An order statistic rises with each entry.
    balls = [arb(value) for value in values]
    return pick([ball.lower() for ball in balls]).union(pick([ball.upper() for ball in balls]))


def _product(term: Mul, point: Point) -> Value:
    total, trouble = term.coefficient, None
    for base, exponent in term.factors:
        try:
            value = _power(base, evaluate(exponent, point), point)
        except Stuck as error:
            trouble = error
            continue
        if type(value) is fmpq and value == 0 and is_call(base, indicator):
            return value
        total = total * value
    if trouble:
        raise trouble
    return total if type(total) is fmpq or not total.is_zero() else Q0


def _power(base: Term, exponent: Value, point: Point) -> Value:
    exact = type(exponent) is fmpq
    if base is E_BASE:
        return Q1 if exact and exponent == 0 else _finite(arb(exponent).exp())
    value = evaluate(base, point)
    if exact and exponent in (0, 1):
        return value if exponent == 1 else Q1
    if type(value) is fmpq:
        if value == 0 and signs_of(exponent) in (POSITIVE, NEGATIVE):
            return Num(value).__pow__(1 if exponent > 0 else -1).parts[0]
        if value == 1:
            return value
        if exact and value.height_bits() * abs(exponent) < MOST_BITS // 20:
            found = Num(value) ** Num(exponent)
            if type(found) is Num:
                return found.value
    if exact and exponent.q == 1:
        ball = arb(value)
        # Arb's own power of a ball around 0 may be indeterminate.
        if ball.contains(0) and exponent > 0:
            reach = ball.abs_upper() ** exponent.p
            return reach.union(0 if exponent.p % 2 == 0 else -reach)
        return _finite(ball**exponent.p)
    if value < 0:
        raise Singular("a root of a negative number")
    return _finite(arb(value) ** arb(exponent))


def _finite(ball: arb) -> arb:
    if not ball.is_finite():
        raise Imprecise("a value is too near a pole, or too large, to enclose")
    return ball


def _call(call: App, point: Point) -> Value:
    function = call.function
    if function is indicator:
        return Q1 if holds(call.arguments[0], point) else Q0
    if function is choice:
        return evaluate(call.arguments[1 if holds(call.arguments[0], point) else 2], point)
    if call is E_BASE:
        return arb(1).exp()
    if call is UNDEFINED:
        raise Singular("a branch that does not exist")
    values = [evaluate(argument, point) for argument in call.arguments]
    if values and function is not polygamma and all(type(value) is fmpq for value in values):
        folded = function.fold(*map(Num, values)) if function is not gamma or values[0].q == 1 else None
        if type(folded) is Num:
            return folded.value
    if function is binomial:
        return _binomial(*values)
    if function in (maximum, minimum):
        for place, value in enumerate(values):
            others = values[:place] + values[place + 1 :]
            if all(value >= other if function is maximum else value <= other for other in others):
                return value
    if function.ball is None:
        raise Stuck(f"no enclosure for {function.name}")
    spend(10 + flint.ctx.prec // 10)
    ball = _finite(function.ball(*map(arb, values)))
    return fmpq(ball.unique_fmpz()) if function is floor and ball.is_exact() else ball


def _binomial(top: Value, bottom: Value) -> Value:
    if type(bottom) is fmpq and bottom.q == 1:
        if bottom < 0:
            return Q0
        if bottom < 1000:
            return _finite(arb(top).bin(int(bottom.p)))
    top, bottom = arb(top), arb(bottom)
    return _finite((top + 1).gamma() * (bottom + 1).rgamma() * (top - bottom + 1).rgamma())

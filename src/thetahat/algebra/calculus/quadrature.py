"""Rigorous enclosures of integrals and series that have no closed form, at given values of the parameters."""

from __future__ import annotations

from collections.abc import Callable
from math import prod
from typing import Any

import flint
from flint import acb, arb, fmpq

from thetahat.algebra import enclosures
from thetahat.algebra.budget import remembered, spend
from thetahat.algebra.calculus.tails import LEAST_START, Tail
from thetahat.algebra.enclosures import Imprecise, Point, evaluate, precision
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import (
    absolute,
    asin,
    atan,
    beta_cdf,
    cos,
    erf,
    gamma,
    gamma_cdf,
    log,
    polygamma,
    sin,
)
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    E_BASE,
    ZERO,
    Add,
    App,
    Binder,
    Function,
    Mul,
    Sym,
    Term,
    fresh,
    is_infinite,
    small_integer,
)

QUADRATURE = theorem(
    "enclosure_by_quadrature",
    "a rigorous enclosure",
    """An integral lies in the sum of Arb's enclosure over a compact part of its range and an enclosure of
    each tail, from an expansion whose remainders are bounded by the mean value theorem. A series is enclosed
    in the same way, from its first terms and the integral test.""",
)
# The accuracy aimed at, in bits: first what settles most questions, then the most that is worth its time.
QUICK_BITS, MOST_BITS = 32, 80
MOST_TERMS, MOST_EVALUATIONS = 4096, 6000
_DOUBLINGS = (4, 6, 9, 16, 32, 64, 128, 256)  # of the point at which an integral's tail starts
_SAMPLES = (1, 1.25, 1.75, 2.5, 3.5, 5, 9, 33)
Complex = Callable[
    [acb, bool], acb
]  # with True, it is not finite unless the function is analytic on the ball
# Each function on complex balls, and a test that a ball is clear of its branch cuts.
_FUNCTIONS: dict[Function, tuple[Callable[..., acb], Callable[[acb], bool]]] = {
    log: (acb.log, lambda z: z.real > 0 or not z.imag.contains(0)),
    absolute: (lambda z: z.real_abs(), lambda z: not z.real.contains(0)),
    atan: (acb.atan, lambda z: abs(z.imag) < 1 or not z.real.contains(0)),
    asin: (acb.asin, lambda z: abs(z.real) < 1),
    erf: (acb.erf, lambda _: True),
    sin: (acb.sin, lambda _: True),
    cos: (acb.cos, lambda _: True),
    gamma: (acb.gamma, lambda _: True),
    polygamma: (lambda order, z: z.polygamma(order), lambda z: z.real > 0),
    gamma_cdf: (lambda a, z: z.gamma_lower(a, regularized=1), lambda z: z.real > 0),
    beta_cdf: (lambda a, b, z: z.beta_lower(a, b, regularized=1), lambda z: 0 < z.real < 1),
}


def enclose_improper(binder: Binder, point: Point) -> arb:
    bits = QUICK_BITS if flint.ctx.prec <= enclosures.PRECISIONS[0] else MOST_BITS
    values = tuple(point.get(symbol) for symbol in binder.symbols)
    if binder.arrays or any(type(value) is not fmpq for value in values):
        found = _enclosure(binder, point, bits)
    else:
        found = _at_rationals((binder, values, bits))
    if not found.is_finite():
        raise Imprecise("no finite enclosure for {}", binder)
    return found


@remembered
def _at_rationals(key: tuple[Binder, tuple[Any, ...], int]) -> arb:
    binder, values, bits = key
    return _enclosure(binder, dict(zip(binder.symbols, values, strict=True)), bits)


def _enclosure(binder: Binder, point: Point, bits: int) -> arb:
    if binder.kind == "product" or (binder.kind == "sum" and is_infinite(binder.low)):
        raise Stuck("no enclosure for {}", binder)
    with precision(bits + 40):
        return _series(binder, point, bits) if binder.kind == "sum" else _integral(binder, point, bits)


def _tail(body: Term, w: Sym, start: int, point: Point) -> arb:
    try:
        return Tail(w, start, point).total(body)
    except Imprecise:
        return arb.nan()


def _is_sharp(tail: arb, head: arb, bits: int) -> bool:
    return tail.is_finite() and tail.rad() <= (head + tail).abs_upper() * arb(2) ** -bits


def _series(binder: Binder, point: Point, bits: int) -> arb:
    w = fresh("k", integer=True)
    first = small_integer(binder.low, LEAST_START)
    body, inner = binder.at(binder.low + w if first is None else w), dict(point)
    head, done, start = arb(0), first or 0, 2 * LEAST_START
    while True:
        for index in range(done, start):
            inner[w] = fmpq(index)
            head += arb(evaluate(body, inner))
        tail = _tail(body, w, start, point)
        if start >= (MOST_TERMS if bits == MOST_BITS else MOST_TERMS // 8) or _is_sharp(tail, head, bits):
            return head + tail
        done, start = start, min(4 * start, MOST_TERMS)


def _integral(binder: Binder, point: Point, bits: int) -> arb:
    """Each half of the range becomes w >= 1, with its end at infinity."""
    low, high, w = binder.low, binder.high, fresh("w")
    if is_infinite(low) or is_infinite(high):
        middle = high - 1 if not is_infinite(high) else ZERO if is_infinite(low) else low + 1
    else:
        middle = (low + high) / 2
    halves = [
        binder.at(middle + way * (w - 1))
        if is_infinite(end)
        else binder.at(end + (middle - end) / w) * way * (end - middle) / w**2
        for end, way in ((low, -1), (high, 1))
    ]
    # One tolerance serves both, since a half that is negligible may be hard to know well.
    functions = [_compiled(half, w, point) for half in halves]
    samples = [abs(function(acb(place), False)).lower() for function in functions for place in _SAMPLES]
    size = max((sample for sample in samples if sample > 0), default=arb(0)) / 256
    return sum((_from_one(half, w, point, bits, size) for half in halves), arb(0))


def _from_one(body: Term, w: Sym, point: Point, bits: int, size: arb) -> arb:
    head, done = arb(0), 0
    for doublings in _DOUBLINGS:
        with precision(bits + 40 + doublings):
            head += _panel(body, w, point, (done, doublings), size.max(head.abs_lower()), bits)
            tail, done = _tail(body, w, 2**doublings, point), doublings
        if not head.is_finite() or _is_sharp(tail, size.max(head.abs_upper()), bits):
            break
    return head + tail


def _panel(body: Term, w: Sym, point: Point, doublings: tuple[int, int], size: arb, bits: int) -> arb:
    """Between two powers of 2, in the variable log(w)."""
    function, accuracy, calls = _compiled(body, w, point), arb(2) ** -bits, 0

    def stretched(u: acb, analytic: bool) -> acb:
        nonlocal calls
        calls += 1
        return function(u.exp(), analytic) * u.exp()

    low, high = (acb(count * arb(2).log()) for count in doublings)
    found = acb.integral(
        stretched, low, high, rel_tol=accuracy, abs_tol=size * accuracy, eval_limit=MOST_EVALUATIONS
    )
    # Charged afterwards, since no exception may pass through Arb.
    spend(3 * calls * sum(1 for _ in body.walk()))
    return found.real


def _compiled(term: Term, w: Sym, point: Point) -> Complex:
    if not term.has(w):
        value = acb(evaluate(term, point))
        return lambda z, analytic: value
    if term == w:
        return lambda z, analytic: z
    if type(term) is Add:
        start, parts = acb(term.constant), [(_compiled(each, w, point), acb(c)) for each, c in term.terms]
        return lambda z, analytic: sum((part(z, analytic) * c for part, c in parts), start)
    if type(term) is Mul:
        start, factors = acb(term.coefficient), [_power(*pair, w, point) for pair in term.factors]
        return lambda z, analytic: prod((factor(z, analytic) for factor in factors), start=start)
    if type(term) is not App or term.function not in _FUNCTIONS or any(a.has(w) for a in term.arguments[:-1]):
        raise Stuck("no enclosure for an integral of {}", term)
    (function, is_clear), arguments = (
        _FUNCTIONS[term.function],
        [_compiled(a, w, point) for a in term.arguments],
    )

    def call(z: acb, analytic: bool) -> Any:
        values = [argument(z, analytic) for argument in arguments]
        return function(*values) if is_clear(values[-1]) or not analytic else acb("nan")

    return call


def _power(base: Term, exponent: Term, w: Sym, point: Point) -> Complex:
    inner, count = _compiled(exponent, w, point), small_integer(exponent)
    if base is E_BASE:
        return lambda z, analytic: inner(z, analytic).exp()
    own = _compiled(base, w, point)
    if count is not None:
        return lambda z, analytic: own(z, analytic) ** count
    return lambda z, analytic: own(z, analytic).pow(inner(z, analytic), analytic=analytic)


enclosures.improper[:] = [enclose_improper]

"""Logarithms, products, binomial coefficients and harmonic numbers, which the normal form takes apart."""

from __future__ import annotations

from itertools import product
from math import gcd, lcm
from typing import Any

from thetahat.algebra.facts import Facts
from thetahat.algebra.functions import binomial, gamma, log, polygamma, polygamma_step
from thetahat.algebra.terms import (
    ONE,
    Add,
    Binder,
    Mul,
    Num,
    Term,
    add,
    is_call,
    mul,
    power,
    powers_of,
    product_over,
    rational,
    small_integer,
    summands,
)
from thetahat.theory import shown
from thetahat.theory.presentation.polynomials import ink, refactored


def with_harmonic_numbers(value: Term, facts: Facts) -> Term:
    numbers: dict[Term, Term] = {}
    for part in value.walk():
        if (
            is_call(part, polygamma)
            and part.leaves <= value.leaves
            and facts.is_integer(2 * part.children[1])
        ):
            order, count = small_integer(part.children[0]) or 0, part.children[1] - 1
            numbers[part] = polygamma(order, 1) + polygamma_step(order, ONE) * shown.HARMONIC(
                count, order + 1
            )
    if not any(facts.is_integer(each.children[1]) for each in numbers):
        return value
    found = refactored(value.subs(numbers))
    return found if ink(found) <= ink(value) + 2 * (len(numbers) - 1) else value


def with_joined_logs(term: Term) -> Term:
    """log(2πv) for log 2 + log π + log v, wherever that is shorter."""
    if term.plain or type(term) not in (Add, Mul):
        return term
    term = term.map(with_joined_logs)
    return _joined(_joined(term, constants=True), constants=False) if type(term) is Add else term


def _joined(term: Term, *, constants: bool) -> Term:
    groups: dict[Term, list[tuple[Term, Any, Term]]] = {}
    for piece in summands(term):
        weight, pairs = powers_of(piece)
        logs = [base for base, count in pairs if is_call(base, log) and count == ONE]
        if len(logs) == 1 and not (logs[0].leaves and constants):
            groups.setdefault(piece / (Num(weight) * logs[0]), []).append(
                (piece, weight, logs[0].children[0])
            )
    for factor, group in (pair for pair in groups.items() if len(pair[1]) > 1):
        weights = [weight for _, weight, _ in group]
        unit = rational(gcd(*(int(each.p) for each in weights)), lcm(*(int(each.q) for each in weights)))
        unit = Num(-unit.value) if max(weights) < 0 else unit
        if max(abs(each / unit.value) for each in weights) <= (100 if constants else 2):
            joined = mul(*(power(argument, Num(weight / unit.value)) for _, weight, argument in group))
            term = min(
                term, term - add(*(piece for piece, _, _ in group)) + unit * factor * log(joined), key=ink
            )
    return term


def as_product(exponent: Term, facts: Facts) -> tuple[Term, Term] | None:
    """For c * (the sum of log f) + r: the product of f to the power c, and r."""
    logs = [
        part
        for part in (exponent.walk() if exponent.height else ())
        if type(part) is Binder and part.kind == "sum" and is_call(part.body, log)
        if part.leaves <= exponent.leaves
    ]
    parts = facts.coefficients(exponent, logs[0]) if logs else None
    if parts is None or len(parts) != 2 or parts[1].random:
        return None
    index, body = logs[0].opened()
    return product_over(index, body.children[0], logs[0].low, logs[0].high) ** parts[1], parts[0]


def with_binomials(term: Term, facts: Facts) -> Term:
    """a! / (b! (a - b)!) as a binomial coefficient, and two falling factorials as a quotient of two."""
    calls = {
        base.children[0] - 1: count
        for base, count in powers_of(term)[1]
        if is_call(base, gamma) and base.children[0].integer and count in (1, -1)
    }
    if len(calls) < 3:
        return term
    # Each is a!/(a - k)!, or its reciprocal, with the simplest k first.
    falling = sorted(
        ((top, top - bottom) for top, bottom in product(calls, calls) if calls[top] == -calls[bottom]),
        key=lambda pair: ink(pair[1]),
    )

    def as_binomial(top: Term, k: Term) -> Term:
        return (binomial(top, k) * gamma(k + 1) * gamma(top - k + 1) / gamma(top + 1)) ** calls[top]

    for top, k in falling:
        if k != top - k and calls.get(k) == -calls[top]:
            return with_binomials(term * as_binomial(top, k), facts)
    for (top, k), (other, count) in product(falling, falling):
        near = type(k - count) is Num and calls[top] == 1 == -calls[other] and len(calls) == 4
        if near and top - k != other and facts.knows(k >= 0) and facts.knows(count >= 0):
            ratio = facts.simplify(gamma(k + 1) / gamma(count + 1)) * gamma(count + 1) / gamma(k + 1)
            return term * as_binomial(top, k) * as_binomial(other, count) * ratio
    return term

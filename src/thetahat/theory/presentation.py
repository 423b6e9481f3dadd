"""A value in the form that a book would print. Nothing here bears on a verdict."""

from __future__ import annotations

from typing import Any

from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import binomial, gamma, log, polygamma, polygamma_step
from thetahat.algebra.terms import (
    E_BASE,
    NEGATIVE,
    NONPOSITIVE,
    ONE,
    Add,
    Binder,
    Mul,
    Num,
    Sym,
    Term,
    add,
    exp,
    fresh,
    is_call,
    mul,
    power,
    powers_of,
    product_over,
    scale,
    small_integer,
    sum_over,
    summands,
)
from thetahat.syntax.samples import Sample
from thetahat.theory import shown
from thetahat.theory.writer import Writer


def present(term: Term, facts: Facts, write: Writer) -> Any:
    value = facts.simplify(term)
    if not value.plain:
        try:
            value = _with_harmonic_numbers(_with_statistics(value, facts, write), facts)
        except Stuck:
            return write(term)
    return write(_tidied(value, facts))


def neat(term: Term, facts: Facts, write: Writer) -> Any:
    """A line of a solution: tidied like a value if it is in normal form, and otherwise left as its rule wrote it."""
    return present(term, facts, write) if not term.height and facts.simplify(term) == term else write(term)


def _size(term: Term) -> int:
    return 1 + sum(map(_size, term.children))


def _with_statistics(value: Term, facts: Facts, write: Writer) -> Term:
    """Means for sums, and the variance for the sum of squares, where that is shorter."""
    for array in value.arrays:
        sample = write.names.originals.get(array)
        if not isinstance(sample, Sample) or len(sample.shape) != 1 or not value.height:
            continue
        size, index = facts.expand(facts.arrays[array].shape[0]), fresh("i", integer=True)
        sums = [part for part in value.walk() if type(part) is Binder and part.leaves <= value.leaves]
        as_sums: dict[Term, Term] = {}
        as_means: dict[Term, Term] = {}
        for total in sums:
            written = write(total) if total.kind == "sum" and total.arrays == [array] else None
            if hasattr(written, "element") and not is_call(total.body, log):
                mean, plain = fresh("mean"), fresh("total")
                write.known[mean], write.known[plain] = sample.mean().func(*written.args), written  # type: ignore[union-attr]
                as_means[total], as_sums[total] = size * mean, plain
        options = [as_sums, as_means]
        first, second = (sum_over(index, array[index] ** k, ONE, size) for k in (1, 2))
        if first in as_means and second in as_means:
            for ddof in (0, 1) if facts.knows(size > 1) else (0,):
                spread = fresh("variance")
                write.known[spread] = sample.var(ddof=ddof)
                options.append(as_means | {second: (size - ddof) * spread + as_means[first] ** 2 / size})
        value = min((_refactored(value.subs(option)) for option in options), key=_size)
    return value


def _refactored(term: Term) -> Term:
    """Factored again, with each root left as it stands."""
    if term.plain:
        return Facts().simplify(term)
    if type(term) is Binder:
        return term
    inner = term.map(_refactored)
    if type(inner) not in (Add, Mul) or any(
        type(part) is Mul and not all(count.integer for _, count in part.factors) for part in summands(inner)
    ):
        return inner
    ring = Facts().ring(inner)
    return ring.factored(*ring.fraction(inner))


def _with_harmonic_numbers(value: Term, facts: Facts) -> Term:
    numbers: dict[Term, Term] = {}
    for part in value.walk():
        if is_call(part, polygamma) and part.children[1].integer and part.leaves <= value.leaves:
            order = small_integer(part.children[0]) or 0
            numbers[part] = polygamma(order, 1) + polygamma_step(order, ONE) * shown.HARMONIC(
                part.children[1] - 1, order + 1
            )
    return min(value, _refactored(value.subs(numbers)), key=_size) if numbers else value


def _tidied(term: Term, facts: Facts) -> Term:
    if type(term) is Binder or not term.children:
        return term
    if type(term) is not Mul:
        return term.map(lambda part: _tidied(part, facts))
    coefficient, factors = term.coefficient, []
    for base, exponent in term.factors:
        if (
            type(base) is Add
            and type(exponent) is Num
            and exponent.integer
            and _reads_better_negated(base, facts)
        ):
            base, coefficient = -base, coefficient * (-1) ** abs(int(exponent))
        if base is E_BASE:
            factors.append(_with_products(exponent, facts))
        else:
            factors.append(
                power(_tidied(base, facts), exponent if exponent.height else _shortest(exponent, facts))
            )
    mixed = [
        k for k, f in enumerate(factors) if type(f) is Add and facts.evident(f) & NEGATIVE and _is_mixed(f)
    ]
    if coefficient < 0 and mixed:
        factors[mixed[0]], coefficient = -factors[mixed[0]], -coefficient
    return scale(_with_binomials(mul(*factors), facts), coefficient)


def _shortest(term: Term, facts: Facts) -> Term:
    return term if type(term) in (Num, Sym) else min(term, _tidied(_refactored(term), facts), key=_size)


def _is_mixed(total: Term) -> bool:
    return len({powers_of(piece)[0] > 0 for piece in summands(total)}) == 2


def _reads_better_negated(total: Add, facts: Facts) -> bool:
    if len(total.terms) > 12:
        return False
    signs = facts.sign(total) if total.plain else facts.evident(total)
    if not signs & ~NONPOSITIVE or not signs & NEGATIVE:
        return not signs & ~NONPOSITIVE
    return sum(weight < 0 for _, weight in total.terms) > len(total.terms) / 2


def _with_products(exponent: Term, facts: Facts) -> Term:
    """exp(c * sum of log f) as (product of f)**c."""
    logs = [
        p
        for p in exponent.walk()
        if type(p) is Binder and p.kind == "sum" and is_call(p.body, log) and p.leaves <= exponent.leaves
    ]
    parts = facts.coefficients(exponent, logs[0]) if logs else None
    if parts is None or len(parts) != 2 or parts[1].random:
        return exp(_shortest(exponent, facts))
    index, body = logs[0].opened()
    return product_over(index, body.children[0], logs[0].low, logs[0].high) ** parts[1] * _with_products(
        add(parts[0]), facts
    )


def _with_binomials(term: Term, facts: Facts) -> Term:
    """a! / (b! (a - b)!) as a binomial coefficient."""
    calls = [
        (base, count)
        for base, count in powers_of(term)[1]
        if is_call(base, gamma) and base.children[0].integer
    ]
    for top, way in calls:
        below = [base for base, count in calls if count == -way]
        for first in sorted(below, key=_size):
            second = gamma(top.children[0] - first.children[0] + 1)
            if second in below and second != first and way in (1, -1):
                whole = binomial(top.children[0] - 1, first.children[0] - 1)
                return _with_binomials(term * (whole * first * second / top) ** way, facts)
    return term

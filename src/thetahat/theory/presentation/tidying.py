"""The signs, groups and fractions of a value, arranged as a book would."""

from __future__ import annotations

from itertools import combinations

from thetahat.algebra.facts import Facts
from thetahat.algebra.functions import log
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
    is_call,
    mul,
    power,
    powers_of,
    scale,
    small_integer,
    summands,
)
from thetahat.theory.presentation.polynomials import grouped, ink, refactored
from thetahat.theory.presentation.special import as_product, with_binomials


def tidied(term: Term, facts: Facts) -> Term:
    return _without_leading_minus(_arranged(term, facts), facts)


def _arranged(term: Term, facts: Facts) -> Term:
    if type(term) is Binder or not term.children:
        return term
    if type(term) is Mul:
        return _in_fractions(_product(term, facts), facts)
    if type(term) is not Add:
        return term.map(lambda part: tidied(part, facts))
    pieces = summands(term := grouped(term))
    pairs = (pair for piece in pieces for pair in powers_of(piece)[1])
    if all(type(base) is Sym and type(count) is Num for base, count in pairs):
        return term
    return add(*(_arranged(piece, facts) for piece in pieces))


def _without_leading_minus(term: Term, facts: Facts) -> Term:
    """x/(1 - x) for -x/(x - 1)."""
    pieces = summands(term)
    for piece in pieces if all(powers_of(piece)[0] < 0 for piece in pieces) else ():
        for base, count in powers_of(piece)[1]:
            if count in (1, -1) and _may_be_negative(base, facts):
                return term - piece - piece / power(base, count) * power(-base, count)
    return term


def _product(term: Mul, facts: Facts) -> Term:
    coefficient, factors = term.coefficient, []
    raised = [base for base, count in term.factors if type(count) is not Num]
    for base, count in term.factors:
        whole = small_integer(count) or 0
        if base is E_BASE:
            factors.append(_exponential(count, facts))
        elif whole and raised and -base in raised:
            coefficient *= (-1) ** abs(whole)
            factors.append(Mul(((_arranged(-base, facts), count),)))
        else:
            if whole and type(base) is Add and _reads_better_negated(base, facts):
                base, coefficient = -base, coefficient * (-1) ** abs(whole)
            factors.append(power(_arranged(base, facts), count if count.height else _shortest(count, facts)))
    found = mul(*factors)
    return scale(found if found.plain else _with_ratios(with_binomials(found, facts), facts), coefficient)


def _exponential(exponent: Term, facts: Facts) -> Term:
    found = as_product(exponent, facts)
    return exp(_shortest(exponent, facts)) if found is None else found[0] * _exponential(found[1], facts)


def _shortest(term: Term, facts: Facts) -> Term:
    if type(term) in (Num, Sym) or (type(term) is Add and all(type(each) is Sym for each in term.children)):
        return term
    return min(term, tidied(refactored(term), facts), key=ink)


def _may_be_negative(total: Term, facts: Facts) -> bool:
    mixed = type(total) is Add and len({powers_of(piece)[0] > 0 for piece in summands(total)}) == 2
    return mixed and bool(facts.evident(total) & NEGATIVE)


def _reads_better_negated(total: Add, facts: Facts) -> bool:
    if len(total.terms) > 12:
        return False
    signs = facts.sign(total) if total.plain else facts.evident(total)
    if not signs & ~NONPOSITIVE or not signs & NEGATIVE:
        return not signs & ~NONPOSITIVE
    return sum(weight < 0 for _, weight in total.terms) > len(total.terms) / 2


def _with_ratios(term: Term, facts: Facts) -> Term:
    """(a/b)**n for a**n / b**n."""
    pairs = [pair for pair in powers_of(term)[1] if type(pair[1]) is not Num and pair[0] is not E_BASE]
    for (top, count), (bottom, other) in combinations(pairs, 2):
        if count + other == 0:
            if not any(powers_of(each)[0] > 0 and each.leaves for each in summands(count)):
                top, bottom, count = bottom, top, other
            if facts.knows(top >= 0) and facts.knows(bottom > 0):
                return term * power(top, -count) * power(bottom, count) * power(top / bottom, count)
    return term


def _in_fractions(term: Term, facts: Facts) -> Term:
    """a/n + b/(n - 1) for ((n - 1) a + n b)/(n (n - 1)), if enough cancels."""
    weight, pairs = powers_of(term)
    totals = [base for base, count in pairs if type(base) is Add and count == ONE]
    below = [power(*pair) for pair in pairs if pair[0] is E_BASE or powers_of(pair[1])[0] < 0]
    if not (totals and below):
        return term
    total = max(totals, key=ink)
    pieces = summands(total)
    if not any(powers_of(piece)[1][1:] or not piece.plain for piece in pieces):
        return term
    if len(pieces) > 2 and weight.q != 1:
        return term
    divisor = mul(Num(weight), *below)
    ways = [
        rest * add(*(_with_short_exponents(piece * share, facts) for piece in pieces))
        for share, rest in ((divisor, term / (total * divisor)), (term / total, ONE))
    ]
    best = min(ways, key=ink)
    # A log-likelihood is read term by term.
    logs = not total.plain and any(is_call(base, log) for piece in pieces for base, _ in powers_of(piece)[1])
    return best if ink(best) + len(pieces) - 2 < ink(term) + 3 * logs else term


def _with_short_exponents(term: Term, facts: Facts) -> Term:
    return _product(term, facts) if type(term) is Mul and not term.plain else term

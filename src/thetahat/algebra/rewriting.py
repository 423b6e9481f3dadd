"""The first half of the normal form: put each power, function and condition into one spelling.

Every rewrite asks the facts for its guard. One whose guard is not known is left undone.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from flint import fmpq

from thetahat.algebra import indexed
from thetahat.algebra.budget import MOST_EXPANDED
from thetahat.algebra.functions import (
    absolute,
    binomial,
    factorial,
    falling,
    floor,
    gamma,
    log,
    maximum,
    minimum,
)
from thetahat.algebra.identities import by_identity
from thetahat.algebra.linear import is_linear
from thetahat.algebra.logic import all_of, any_of, choice, eq, indicator, negate
from thetahat.algebra.terms import (
    E_BASE,
    FALSE,
    MINUS_ONE,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    NULL,
    ONE,
    POSITIVE,
    Q1,
    TRUE,
    ZERO,
    Add,
    App,
    Binder,
    Entry,
    Member,
    Mul,
    Num,
    Ranked,
    Sign,
    Sym,
    Term,
    add,
    as_term,
    exp,
    flipped,
    has_sign,
    is_call,
    linear_parts,
    mul,
    power,
    powers_of,
    scale,
    small_integer,
    summands,
)

if TYPE_CHECKING:
    from thetahat.algebra.facts import Facts


def rewrite_node(term: Term, facts: Facts) -> Term:
    if type(term) is Add:
        return term.map(facts.rewrite)
    if type(term) is Mul:
        if all(type(exponent) is Num and exponent.integer for _, exponent in term.factors):
            return term.map(facts.rewrite)
        return scale(
            mul(*[_power(base, exponent, facts) for base, exponent in term.factors]), term.coefficient
        )
    if isinstance(term, Member):
        return _member(term, facts)
    if type(term) is Binder:
        return indexed.rewrite_binder(term, facts)
    if type(term) is Sign:
        return TRUE if facts.knows(term) else FALSE if facts.knows(negate(term)) else reduced(term, facts)
    return _call(term, facts) if type(term) is App else term


def reduced(condition: Sign, facts: Facts) -> Term:
    """The condition without the factors whose signs are known. On integers, `>` becomes `>=`."""
    if is_linear(condition.term) and not facts.digest.values:
        return _tightened(condition) if condition.term.integer else condition
    coefficient, factors = powers_of(facts.simplify(condition.term))
    if not factors:
        return has_sign(Num(coefficient), condition.signs)
    signs = condition.signs if coefficient > 0 else flipped(condition.signs)
    kept = []
    for base, exponent in factors:
        known, count = facts.sign(base), small_integer(exponent)
        if known == NEGATIVE and count is not None:
            signs = flipped(signs) if count % 2 else signs
        elif known != POSITIVE:
            if type(exponent) is not Num:
                kept.append(power(base, exponent))
            elif signs in (NULL, NONZERO):
                kept += [base] * (exponent.value > 0)
            elif count is None or count % 2:
                kept.append(base)
            elif count > 0:
                kept.append(base**2)
    term = mul(*kept)
    if len(kept) == 1 and type(term) is Mul and term.factors[0][1] == 2:
        # A square is only ever zero or not.
        return has_sign(term.factors[0][0], signs & NULL | NONZERO * bool(signs & POSITIVE))
    if signs in (NULL, NONZERO) and len(kept) > 1:
        return (any_of if signs == NULL else all_of)(*(has_sign(factor, signs) for factor in kept))
    found = has_sign(term, signs)
    return _tightened(found) if type(found) is Sign and found.term.integer else found


def _tightened(condition: Sign) -> Term:
    constant, pairs = linear_parts(condition.term)
    if abs(pairs[0][1]) == Q1:
        return condition.term >= 1 if condition.signs == POSITIVE else condition
    divisor = pairs[0][1].p
    for _, weight in pairs:
        divisor = divisor.gcd(weight.p)
    rest = scale(condition.term - Num(constant), Q1 / divisor)
    if condition.signs in (NULL, NONZERO):
        return condition if constant.p % divisor == 0 else FALSE if condition.signs == NULL else TRUE
    return rest + int(((constant - int(condition.signs == POSITIVE)) / divisor).floor()) >= 0


def _member(term: Member, facts: Facts) -> Term:
    known = facts.arrays.get(term.array)
    if type(term) is Entry and not facts.digest.values and all(type(at) in (Sym, Num) for at in term.indices):
        return term
    if type(term) is Ranked and known and len(known.shape) == 1:
        size = small_integer(facts.expand(known.shape[0]))
        rank = small_integer(facts.expand(term.rank))
        if size == 1:
            return facts.substituted(term.array[1])
        if facts.thorough and size and rank and 1 <= rank <= size <= 4:
            return facts.rewrite(_by_comparisons([term.array[place + 1] for place in range(size)], rank))
    return facts.substituted(term.map(facts.expand))


def _by_comparisons(values: list[Term], rank: int) -> Term:
    if rank == 1 or rank == len(values):
        return (minimum if rank == 1 else maximum)(*values)
    return maximum(
        minimum(values[0], _by_comparisons(values[1:], rank)), _by_comparisons(values[1:], rank - 1)
    )


def _primes(number: fmpq) -> list[tuple[Term, Term]]:
    found: list[tuple[Term, Term]] = []
    for part, way in ((number.p, 1), (number.q, -1)):
        pieces = abs(part).factor_smooth(16) if part.bit_length() < 2000 else [(abs(part), 1)]
        found += [(as_term(int(prime)), as_term(way * int(count))) for prime, count in pieces if prime != 1]
    return found


def _primitive_factors(term: Term, facts: Facts) -> tuple[fmpq, tuple[tuple[Term, Term], ...]]:
    """A lone sum absorbs its coefficient, so n/2 - 1/2 is taken apart again."""
    simple = facts.simplify(term)
    if type(simple) is not Add:
        return powers_of(simple)
    content = simple.constant
    for _, weight in simple.terms:
        content = content.gcd(weight)
    return content, ((scale(simple, 1 / content), ONE),)


def _power(base: Term, exponent: Term, facts: Facts) -> Term:
    if type(exponent) is not Num:
        exponent = facts.expand(exponent)
    if type(exponent) is Num and exponent.integer:
        return power(facts.rewrite(base), exponent)
    if base is E_BASE:
        return _exponential(exponent, facts)
    coefficient, factors = _primitive_factors(base, facts)
    if coefficient == 0:
        return facts.rewrite(indicator(eq(exponent, 0)))
    negative = coefficient < 0
    positive = _primes(coefficient)
    weak: list[tuple[Term, Term]] = []
    unknown: list[tuple[Term, Term]] = []
    for factor, count in factors:
        signs = facts.sign(factor)
        if type(count) is Num and not count.integer:
            signs &= NONNEGATIVE
        elif type(count) is Num and signs & NEGATIVE and not signs & POSITIVE:
            factor, signs, negative = -factor, flipped(signs), negative ^ (int(count) % 2 == 1)
        elif type(count) is Num and signs & NEGATIVE and int(count) % 2 == 0 and not exponent.integer:
            factor, signs = absolute(factor), signs & NULL | POSITIVE
        (positive if signs == POSITIVE else unknown if signs & NEGATIVE else weak).append((factor, count))
    whole = exponent.integer and not (negative and len(unknown) == 1)
    if whole or not (unknown or negative):
        # A power of 0 with a symbolic exponent of its own stays whole.
        apart = positive + [pair for pair in weak + unknown if whole or type(pair[1]) is Num]
        rest = mul(*(power(*pair) for pair in weak + unknown if pair not in apart))
    else:
        apart, rest = positive, mul(*(power(*pair) for pair in weak + unknown))
    powers = [
        _exponential(facts.expand(count * exponent), facts)
        if factor is E_BASE
        else power(factor, exponent if count == ONE else facts.expand(count * exponent))
        for factor, count in apart
    ]
    return mul(*powers, power(-rest if negative else rest, exponent))


def _exponential(exponent: Term, facts: Facts) -> Term:
    """exp(c log x) = x**c."""
    if exponent.plain:
        return exp(exponent)
    powers = []
    for piece in summands(exponent):
        inner = next(
            (base for base, count in powers_of(piece)[1] if is_call(base, log) and count == ONE), None
        )
        powers.append(exp(piece) if inner is None else power(inner.children[0], piece / inner))
    return mul(*powers)


def _magnitude(factor: Term, facts: Facts) -> Term:
    signs = facts.sign(factor)
    return factor if not signs & NEGATIVE else -factor if not signs & POSITIVE else absolute(factor)


def _logarithm(argument: Term, facts: Facts) -> Term:
    coefficient, factors = _primitive_factors(argument, facts)
    if coefficient == 0 or (coefficient < 0 and not factors):
        return log(Num(coefficient))
    pieces = [count * log(prime) for prime, count in _primes(coefficient)]
    for factor, count in factors:
        if type(count) is not Num and facts.sign(factor) & NULL:
            pieces.append(log(_magnitude(power(factor, count), facts)))
        elif is_call(factor, gamma):
            pieces.append(count * _log_gamma(factor.children[0], facts))
        else:
            pieces.append(count * log(_magnitude(factor, facts)))
    return add(*pieces)


def _log_gamma(z: Term, facts: Facts) -> Term:
    shift = int(linear_parts(z)[0].ceil()) - 1
    start = z - shift
    if abs(shift) > 8 or not (facts.knows(z > 0) and facts.knows(start > 0)):
        return log(_magnitude(gamma(z), facts))
    steps = [_logarithm((start if shift > 0 else z) + step, facts) for step in range(abs(shift))]
    return log(gamma(start)) + add(*steps) * (1 if shift > 0 else -1)


def _binomial(top: Term, bottom: Term, facts: Facts) -> Term:
    count, rest = small_integer(bottom, MOST_EXPANDED), facts.expand(top - bottom)
    if count is not None:
        return falling(top, count) / factorial(count) if count >= 0 else ZERO
    counting = facts.is_integer(bottom)
    natural = counting and facts.is_integer(top) and facts.knows(top >= 0)
    if counting and (facts.knows(bottom < 0) or (natural and facts.knows(rest < 0))):
        return ZERO
    if natural and small_integer(rest, MOST_EXPANDED) is not None:
        return _binomial(top, rest, facts)
    if facts.knows(bottom > -1) and facts.knows(rest > -1) and facts.knows(top > -1):
        return factorial(top) / (factorial(bottom) * factorial(rest))
    if counting and facts.knows(bottom >= 0) and facts.knows(top < 0):
        return power(MINUS_ONE, bottom) * gamma(-rest) / (gamma(-top) * factorial(bottom))
    return binomial(top, bottom)


def _extreme(call: App, facts: Facts) -> Term:
    kept = [facts.expand(argument) for argument in call.arguments]
    for value in list(kept):
        others = list(kept)
        others.remove(value)
        if any(
            facts.knows(other >= value if call.function is maximum else other <= value) for other in others
        ):
            kept = others
    return call.function(*kept)


def _indicator(condition: Term) -> Term:
    """A polynomial in indicators, with one of each pair of complementary events."""
    if is_call(condition, all_of):
        return mul(*map(_indicator, condition.children))
    if is_call(condition, any_of):
        return 1 - mul(*(1 - _indicator(part) for part in condition.children))
    if type(condition) is Sign:
        term, signs = condition.term, condition.signs
        if signs == NONZERO:
            return 1 - indicator(negate(condition))
        if signs != NULL and _is_reversed(term):
            return 1 - indicator(
                -term - 1 >= 0 if term.integer and signs == NONNEGATIVE else negate(condition)
            )
    return indicator(condition)


def _is_reversed(term: Term) -> bool:
    """Of a term and its negative, one is. The arrays decide if they can, since an index's name may change."""
    pairs = linear_parts(term)[1]
    keys = [(piece.random, piece.arrays, -piece.height) for piece, _ in pairs]
    top = max(keys)
    return bool((pairs[keys.index(top)][1]) < 0)


def _call(call: App, facts: Facts) -> Term:
    function, arguments = call.function, call.arguments
    if function is log:
        return _logarithm(arguments[0], facts)
    if function is absolute:
        coefficient, factors = powers_of(facts.simplify(arguments[0]))
        return scale(
            mul(*(power(_magnitude(base, facts), count) for base, count in factors)), abs(coefficient)
        )
    if function is binomial:
        return _binomial(facts.expand(arguments[0]), facts.expand(arguments[1]), facts)
    if function in (maximum, minimum):
        return _extreme(call, facts)
    if function is indicator:
        return _indicator(facts.rewrite(arguments[0]))
    if function is choice:
        holds = facts.rewrite(arguments[0])
        if holds is TRUE or holds is FALSE:
            return facts.rewrite(arguments[1 if holds is TRUE else 2])
        found = choice(
            holds, facts.plus(holds).simplify(arguments[1]), facts.plus(negate(holds)).simplify(arguments[2])
        )
        return _indicator(found.children[0]) if is_call(found, indicator) else found
    if function in (all_of, any_of) or function.name == "not":
        return TRUE if facts.knows(call) else FALSE if facts.knows(negate(call)) else call.map(facts.rewrite)
    if function is floor:
        return _floor(facts.expand(arguments[0]), facts)
    found = call.map(facts.expand)
    if facts.thorough and type(found) is App and (other := by_identity(found, facts)) is not None:
        return facts.rewrite(other)
    return found if type(found) is App and found.function is function else facts.rewrite(found)


def _floor(argument: Term, facts: Facts) -> Term:
    if facts.is_integer(argument):
        return argument
    found = floor(argument)
    for piece in summands(found):
        if is_call(piece, floor):
            inner = piece.children[0]
            guess = facts.guess_floor(inner)
            if facts.knows(inner >= guess) and facts.knows(inner < guess + 1):
                return found - piece + guess
    return found

"""Polynomial facts about the generators of a term: supports, orderings and the classical inequalities."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING

from thetahat.algebra.enclosures import enclose
from thetahat.algebra.failures import Stuck
from thetahat.algebra.forms import times
from thetahat.algebra.functions import (
    PI,
    absolute,
    atan,
    beta_cdf,
    cos,
    erf,
    floor,
    gamma,
    gamma_cdf,
    log,
    maximum,
    minimum,
    polygamma,
    sin,
)
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.logic import indicator
from thetahat.algebra.sample_axioms import above_zero, of_draws, of_sum
from thetahat.algebra.terms import (
    E_BASE,
    HALF,
    NEGATIVE,
    NONNEGATIVE,
    NULL,
    ONE,
    POSITIVE,
    App,
    Binder,
    Function,
    Member,
    Mul,
    Num,
    Opaque,
    Ranked,
    Sign,
    Sym,
    Term,
    has_sign,
    is_call,
    is_infinite,
    rational,
)

if TYPE_CHECKING:
    from thetahat.algebra.facts import Facts

MOST_GENERATORS = 24


def relevant_conditions(term: Term, facts: Facts) -> list[Sign]:
    """Recorded facts and axioms that bear on the term, in a fixed order."""
    found: dict[Term, Sign] = {}
    seen: list[Term] = []
    terms, leaves = [term], term.leaves
    # Data and sums seldom say anything of a term that has none, and asking about a sum asks about its index.
    pending = {
        key: signs
        for key, signs in facts.digest.signs.items()
        if (term.random or not key.random) and (not key.height or term.arrays or term.height)
        if key.plain or not term.plain or facts.nesting.depth < 2
    }
    for depth in range(4):
        keys = [key for key in pending if key.has(*leaves)]
        added = [has_sign(key, pending.pop(key)) for key in keys]
        if not all(each.plain for each in [*terms, *keys]):
            generators = facts.ring(*terms, *keys).generators
            new = [each for each in generators if type(each) is not Sym and each not in seen]
            del new[MOST_GENERATORS - len(seen) :]
            seen += new
            axioms = [axiom for each in new for axiom in _of_one(each, facts, far=depth > 1)]
            axioms += _of_several(seen, facts) if new and depth < 2 else []
            added += [
                has_sign(facts.prepared(each.term), each.signs) for each in axioms if type(each) is Sign
            ]
        terms = []
        for condition in added:
            if type(condition) is Sign and condition not in found:
                found[condition] = condition
                terms.append(condition.term)
                leaves |= condition.leaves
        if not terms:
            break
    return list(found.values())


def _of_one(generator: Term, facts: Facts, far: bool) -> Iterator[Term]:
    if not generator.leaves:
        yield from _of_constant(generator)
        return
    yield has_sign(generator, facts.sign(generator))
    if isinstance(generator, Member) and (known := facts.arrays.get(generator.array)):
        low, high = known.bounds(generator)
        gap = POSITIVE if known.strict else NONNEGATIVE
        if known.distinct and generator.integer and type(generator) is Ranked:
            low, high = low + generator.rank - 1, high - known.shape[0] + generator.rank
        yield from (has_sign(generator - end, gap) for end in each_bound(low, maximum))
        yield from (has_sign(end - generator, gap) for end in each_bound(high, minimum))
    elif type(generator) is Opaque:
        yield from (has_sign(generator - bound, signs) for bound, signs in generator.bounds)
    elif far:
        return
    elif type(generator) is Mul:
        yield from _of_power(generator, facts)
    elif type(generator) is App:
        yield from _of_call(generator, facts)
    elif isinstance(generator, Binder) and is_finite_sum(generator):
        yield from of_sum(generator, facts)


def each_bound(end: Term, function: Function) -> tuple[Term, ...]:
    """The finite bounds that an end of a range stands for. It may be the maximum or minimum of several."""
    return () if is_infinite(end) else end.children if is_call(end, function) else (end,)


def _of_constant(constant: Term) -> Iterator[Term]:
    try:
        scaled = enclose(constant) * 10**12
    except Stuck:
        return
    if abs(scaled) < 10**30:
        yield constant >= rational(int(scaled.lower().floor().unique_fmpz()), 10**12)
        yield constant <= rational(int(scaled.upper().ceil().unique_fmpz()), 10**12)


def _sign(term: Term, facts: Facts) -> int:
    """A side question. It gets no search of its own inside the search for another one."""
    return facts.sign(term) if facts.nesting.depth < 2 or not term.leaves else facts.evident(term)


def _of_power(generator: Mul, facts: Facts) -> Iterator[Term]:
    ((base, exponent),) = generator.factors
    if base is E_BASE:
        moves = above_zero(not facts.sign(exponent) & NULL)
        yield has_sign(generator - 1, facts.sign(exponent))
        yield has_sign(generator - 1 - exponent, moves)
        yield has_sign(1 - generator * (1 - exponent), moves)
        return
    if facts.sign(base) & NEGATIVE:
        if base == -1:
            yield from (generator >= -1, generator <= 1)
        return
    above, beyond = _sign(base - 1, facts), _sign(exponent - 1, facts)
    if facts.sign(base) == POSITIVE:
        yield has_sign(generator - 1, times(above, _sign(exponent, facts)))
    elif not (above & POSITIVE or _sign(exponent, facts) & NEGATIVE):
        yield generator <= 1
    if type(exponent) is not Num and not beyond & NEGATIVE:
        # Bernoulli's inequality, and a power against its base.
        yield has_sign(generator - 1 - exponent * (base - 1), above_zero(not (above | beyond) & NULL))
        yield has_sign(generator - base, times(facts.sign(base), times(above, beyond)))


def _of_call(call: App, facts: Facts) -> Iterator[Term]:
    function, x = call.function, call.arguments[-1]
    if function is log and facts.knows(x > 0):
        moves = above_zero(not _sign(x - 1, facts) & NULL)
        yield from (has_sign(x - 1 - call, moves), has_sign(x * call - x + 1, moves))
    elif function is absolute:
        yield from (call >= x, call >= -x)
    elif function in (maximum, minimum):
        yield from (call >= each if function is maximum else call <= each for each in call.arguments)
    elif function is floor:
        yield from (call <= x, call > x - 1)
    elif function in (indicator, beta_cdf, sin, cos):
        yield from (call <= 1, call >= -1)
    elif function in (erf, gamma_cdf):
        yield from (call < 1, call > -1)
    elif function is atan:
        yield from (2 * call < PI, 2 * call > -PI)
    elif function is polygamma and facts.knows(x > 0):
        if call.arguments[0] == ONE:
            yield from (2 * x**2 * call > 2 * x + 1, x**2 * call < x + 1)
        elif call.arguments[0] == 0:
            yield from (2 * x * (log(x) - call) > 1, x * (log(x) - call) < 1)


def _of_several(generators: list[Term], facts: Facts) -> Iterator[Term]:
    yield from of_draws(generators, facts)
    for pair in combinations([each for each in generators if type(each) is Mul], 2):
        yield from _same_exponent(*pair, facts)
    for first_call, second_call in combinations(
        [each for each in generators if type(each) is App and each.arguments], 2
    ):
        yield from (*_monotone(first_call, second_call, facts), *_monotone(second_call, first_call, facts))


def _same_exponent(first: Mul, second: Mul, facts: Facts) -> Iterator[Term]:
    """A positive power increases with its base."""
    (x, exponent), (y, other) = first.factors[0], second.factors[0]
    if (
        exponent == other
        and (type(exponent) is not Num or x.has(*y.leaves))
        and all(map(facts.knows, (exponent > 0, x >= 0, y >= 0)))
    ):
        yield has_sign(second - first, _sign(y - x, facts))


def _monotone(first: Term, second: Term, facts: Facts) -> Iterator[Term]:
    assert isinstance(first, App) and isinstance(second, App)
    x, y = first.arguments[-1], second.arguments[-1]
    if first.function is not second.function or first.arguments[:-1] != second.arguments[:-1]:
        return
    if first.function is gamma and y - x == HALF and facts.knows(x > 0):
        # Watson's bounds: gamma(x + 1)/gamma(x + 1/2) lies between the roots of x + 1/4 and x + 1/pi.
        yield from (
            (4 * x + 1) * second**2 < 4 * x**2 * first**2,
            (3 * x + 1) * second**2 > 3 * x**2 * first**2,
        )
        yield 4 * second**2 > (4 * x - 1) * first**2
        if facts.knows(2 * x >= 1):
            yield 6 * second**2 < (6 * x - 1) * first**2
    rising = first.function in (erf, atan, gamma_cdf, beta_cdf)
    if first.function is log or (first.function is polygamma and first.arguments[0] == 0):
        rising = facts.knows(x > 0) and facts.knows(y > 0)
    if rising and first.hash < second.hash:
        yield has_sign(second - first, _sign(y - x, facts))
    if rising and first.function is log:
        # Concavity: the tangent at x lies above.
        yield has_sign(y - x - x * (second - first), above_zero(not _sign(y - x, facts) & NULL))

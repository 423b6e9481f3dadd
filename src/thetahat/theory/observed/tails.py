"""The sign of a function of one variable all the way out to an end of its range."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import factorial

from flint import arb, fmpq

from thetahat.algebra.budget import capped
from thetahat.algebra.derivative import diff
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import OutOfSteps, Singular, Stuck
from thetahat.algebra.functions import log, polygamma
from thetahat.algebra.terms import (
    NEGATIVE,
    POSITIVE,
    ZERO,
    Num,
    Sym,
    Term,
    add,
    as_term,
    is_call,
    mul,
    power,
    powers_of,
    small_integer,
    summands,
)
from thetahat.theory.observed.objectives import Objective
from thetahat.theory.observed.spaces import Span
from thetahat.theory.observed.tables import roughly

MOST_ORDER, MOST_SERIES_STEPS = 7, 100_000
# The distance to the end, or its reciprocal if the end is infinite; and a stand-in for its logarithm.
_T, _LOG = Sym("#distance"), Sym("#log")


@dataclass(frozen=True)
class Tail:
    """From `cut` out to the end the function has this `sign`.

    `area` is infinite if its integral there diverges. If it is finite, it bounds the integral beyond `far`.
    """

    cut: fmpq
    sign: int
    far: fmpq | None = None
    area: arb | None = None


@roughly()
def tail(function: Objective, span: Span, way: int) -> Tail:
    """At the upper end if `way` is 1, or at the lower. The function is analytic inside the span."""
    end = span.end(way)
    if end is not None and abs(function(end)) > 0 and function.slopes[0](end).is_finite():
        return Tail(end, 1 if function(end) > 0 else -1, end, arb(0))
    found = (
        _by_series(function, span, way)
        or _by_proof(function, span, way, thorough=False)
        or _by_proof(function, span, way, thorough=True)
    )
    if found is None:
        side = "above" if way > 0 else "below"
        raise Stuck(f"there is no closed form, and no rule bounds the search from {side}")
    return found


def _by_proof(function: Objective, span: Span, way: int, *, thorough: bool) -> Tail | None:
    (x,) = function.variables
    for cut in _cuts(function, span, way):
        value, where = function(cut), [*span.inside(x), way * (x - Num(cut)) >= 0]
        signs = POSITIVE if value > 0 else NEGATIVE
        if abs(value) > 0 and function.has_sign(signs, where, thorough=thorough):
            return Tail(cut, 1 if value > 0 else -1)
    return None


def _cuts(function: Objective, span: Span, way: int) -> Iterator[fmpq]:
    end, other = span.end(way), span.end(-way)
    if end is not None:
        width = fmpq(1) if other is None else abs(end - other)
        yield from (end - way * width / 2**bits for bits in (7, 40))
        return
    values = [value for table in function.tables for ends in table.ends for value in ends]
    values = (values or [fmpq(0), fmpq(8)]) + [other] * (other is not None)
    reach = max(values) - min(values) or fmpq(1)
    yield max(values) + reach / 7 if way > 0 else min(values) - reach / 7
    yield from (way * (1 + max(map(abs, values))) * 2**bits for bits in (5, 12))


def _by_series(function: Objective, span: Span, way: int) -> Tail | None:
    """If it is (A + B log t)/D with each of these analytic at t = 0, their leading terms decide."""
    (x,), end, other = function.variables, span.end(way), span.end(-way)
    reach = fmpq(1, 3)
    if other is not None:
        reach = reach / (1 + abs(other)) if end is None else min(reach, abs(end - other) / 3)

    def point(t: fmpq) -> fmpq:
        return way / t if end is None else end - way * t

    try:
        with capped(MOST_SERIES_STEPS):
            moved = {x: way / _T if end is None else Num(end) - way * _T}
            parts = _regular(function.zeros_apart().at(moved, [_T]), reach)
        plain, logged, under = map(_Leading.of, parts)
    except OutOfSteps:
        raise
    except Stuck:
        return None
    present = [each for each in (plain, logged) if each is not None]
    if under is None or not present:
        return None
    order = min(each.order for each in present)
    for _ in range(50):
        near, divisor = arb(0).union(arb(reach)), under.factor(reach)
        first, second = (arb(0) if each is None else each.factor(reach) for each in (plain, logged))
        size = (abs(first) + abs(second)) / abs(divisor)
        if plain is not None and plain.order > order:
            first *= near
        if logged is not None and logged.order == order:
            # The logarithm only grows in size from here on, so it wins if it does here.
            total = first + second * arb(reach).log()
            total = total if total * second < 0 else arb.nan()
        else:
            total = first + second * arb(0).union(reach * arb(reach).log())
        if abs(total / divisor) > 0:
            # The integrand is a bounded factor times t**power, and perhaps log t, which 1/sqrt(t) bounds.
            far, power_of_t = reach / 2**80, order - under.order - 2 * (end is None)
            area = arb.pos_inf() if power_of_t < 0 else 2 * size * arb(far).sqrt()
            return Tail(point(reach), 1 if total / divisor > 0 else -1, point(far), area)
        reach /= 3
    return None


def _regular(function: Objective, reach: fmpq) -> tuple[Objective, Objective, Objective]:
    """A, B and D. Their variables after t are the factors of remainders, each between 0 and 1."""
    shares: dict[Term, Sym] = {}
    rows, poles = [], dict[Term, int]()
    for body, table in function.pieces:
        facts = Facts().plus(_T > 0, Num(reach) >= _T, *(table.hull if table else ()))
        hidden: dict[Term, Term] = {}
        body = _without_digamma_poles(facts.rewrite(body), shares, hidden, facts)
        terms = [facts.simplify(each).subs({log(_T): _LOG}).subs(hidden) for each in summands(body)]
        for base, exponent in (pair for each in terms for pair in powers_of(each)[1]):
            count = small_integer(exponent) or 0
            if count < 0 and base.leaves == {_T} and _is_zero_at_start(base):
                poles[base] = max(poles.get(base, 0), -count)
        rows.append((terms, table))
    under = mul(*(power(base, as_term(count)) for base, count in poles.items()))
    variables = (_T, *shares.values())
    whole = Objective(
        variables, tuple((add(*(each * under for each in terms)), table) for terms, table in rows)
    )
    logged = whole.map(lambda body: diff(body, _LOG))
    if any(body.has(_LOG) for body, _ in logged.pieces):
        raise Stuck("it is not linear in the logarithm")
    return whole.at({_LOG: ZERO}), logged, Objective((_T,), ((under, None),))


def _is_zero_at_start(term: Term) -> bool:
    with suppress(Singular):
        return term.subs({_T: 0}) == ZERO
    return False


def _without_digamma_poles(
    term: Term, shares: dict[Term, Sym], hidden: dict[Term, Term], facts: Facts
) -> Term:
    """Near 0 by the recurrence, under a name that the normal form leaves alone. Far out by Stirling's series.

    For z > 0 the remainder of that series is a share of the first term left out.
    """
    if not term.has(_T) or term.plain:
        return term
    if is_call(term, polygamma) and term.children[0] == ZERO:
        z = term.children[1]
        if _is_zero_at_start(z):
            hidden[name := Sym(f"#digamma{len(hidden)}")] = polygamma(0, z + 1)
            return name - 1 / z
        if facts.sign(facts.simplify(z * _T).subs({_T: 0})) == POSITIVE:
            share = shares.setdefault(term, Sym(f"#share{len(shares)}"))
            return log(z) - 1 / (2 * z) - z**-2 / 12 + z**-4 / 120 - share * z**-6 / 252
    return term.map(lambda part: _without_digamma_poles(part, shares, hidden, facts))


@dataclass(frozen=True)
class _Leading:
    """A function whose derivatives at 0 vanish, up to the last of those listed."""

    derivatives: list[Objective]

    @property
    def order(self) -> int:
        return len(self.derivatives) - 1

    @staticmethod
    def of(function: Objective) -> _Leading | None:
        """None if it is 0 by its form."""
        if all(body == ZERO for body, _ in function.pieces):
            return None
        found = _Leading([function])
        while not abs(found.factor(fmpq(0))) > 0:
            start = found.derivatives[-1].map(lambda body: Facts().simplify(body.subs({_T: 0})))
            # A share differs from row to row, so it cannot cancel between them.
            shared = any(body.has(*function.variables) for body, _ in start.pieces)
            if shared or found.order == MOST_ORDER or not start.is_zero():
                raise Stuck("no leading term was found")
            found.derivatives.append(found.derivatives[-1].slopes[0])
        return found

    def factor(self, reach: fmpq) -> arb:
        """By Taylor's theorem, a ball that holds the function over t**order for every t up to `reach`."""
        shares = [arb(0).union(arb(1))] * (len(self.derivatives[0].variables) - 1)
        values = [each(arb(0).union(arb(reach)), *shares) for each in self.derivatives]
        return values[-1] / factorial(self.order) if all(each.is_finite() for each in values) else arb.nan()

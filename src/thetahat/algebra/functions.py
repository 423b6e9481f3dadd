"""The special functions: exact values, derivatives and enclosures of each."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from math import comb
from math import factorial as integer_factorial

from flint import arb, fmpq

from thetahat.algebra.budget import MOST_EXPANDED
from thetahat.algebra.failures import Singular
from thetahat.algebra.terms import (
    E_BASE,
    HALF,
    ONE,
    ZERO,
    Add,
    App,
    Function,
    Num,
    Operand,
    Term,
    add,
    as_term,
    exp,
    is_call,
    leading_weight,
    mul,
    power,
    powers_of,
    rational,
    scale,
    small_integer,
    sqrt,
)

PI = Function("pi", ball=arb.pi)()
EULER_GAMMA = Function("euler_gamma", ball=arb.const_euler)()


def _fold_log(x: Term) -> Term | None:
    if type(x) is Num and x.value <= 0:
        raise Singular("the logarithm of a number that is not positive")
    coefficient, factors = powers_of(x)
    if coefficient == 1 and not factors:
        return ZERO
    return factors[0][1] if coefficient == 1 and len(factors) == 1 and factors[0][0] is E_BASE else None


log = Function("log", _fold_log, lambda _, x: 1 / x, arb.log)


def rising(x: Operand, count: int) -> Term:
    """x (x + 1) ... (x + count - 1)."""
    return mul(*(as_term(x) + step for step in range(count)))


def falling(x: Operand, count: int) -> Term:
    """x (x - 1) ... (x - count + 1)."""
    return mul(*(as_term(x) - step for step in range(count)))


def _refuse_pole(x: Term) -> None:
    if type(x) is Num and x.integer and x.value <= 0:
        raise Singular("a pole of the gamma function")


def _fold_gamma(x: Term) -> Term | None:
    _refuse_pole(x)
    if type(x) is not Num or abs(x.value) > 10 * MOST_EXPANDED:
        return None
    if x.integer:
        return as_term(integer_factorial(int(x) - 1))
    whole = int(x)
    start = x - whole
    anchor = sqrt(PI) if start == HALF else App(gamma, (start,))
    return anchor * rising(start, whole) if whole >= 0 else anchor / rising(x, -whole)


gamma: Function = Function("gamma", _fold_gamma, lambda _, x: gamma(x) * polygamma(0, x), arb.gamma)


def factorial(x: Operand) -> Term:
    return gamma(as_term(x) + 1)


def gamma_ratio(start: Term, step: Term) -> Term:
    """gamma(start + step) / gamma(start)."""
    count = small_integer(step, 50)
    if count is None:
        return gamma(start + step) / gamma(start)
    return rising(start, count) if count >= 0 else 1 / rising(start + count, -count)


def beta(a: Operand, b: Operand) -> Term:
    return gamma(a) * gamma(b) / gamma(as_term(a) + b)


def _fold_binomial(top: Term, bottom: Term) -> Term | None:
    count = small_integer(bottom)
    if count is None:
        return None
    if count < 0:
        return ZERO
    total = small_integer(top)
    if total is not None and total >= 0 and min(count, total - count) <= 10 * MOST_EXPANDED:
        return as_term(comb(total, count))
    if count < 2 or (type(top) is Num and count <= 10 * MOST_EXPANDED):
        return falling(top, count) / factorial(count)
    return None


# For an integer `bottom` it is the falling factorial over bottom!, and 0 if bottom < 0.
binomial = Function("binomial", _fold_binomial, integer=lambda top, bottom: top.integer and bottom.integer)


def _fold_zeta(s: Term) -> Term | None:
    order = small_integer(s, 60)
    if order is None or order < 2 or order % 2:
        return None
    return scale(power(2 * PI, s), abs(fmpq.bernoulli(order)) / (2 * integer_factorial(order)))


zeta = Function("zeta", _fold_zeta, ball=arb.zeta)


def polygamma_step(order: int, x: Term) -> Term:
    """polygamma(order, x + 1) - polygamma(order, x)."""
    return (-1) ** order * integer_factorial(order) * x ** (-order - 1)


def _fold_polygamma(m: Term, x: Term) -> Term | None:
    _refuse_pole(x)
    order = small_integer(m, 60)
    if order is None or type(x) is not Num or not 0 < x.value <= 5 * MOST_EXPANDED:
        return None
    count = int(x.value.ceil()) - 1
    start = x - count
    anchor = -EULER_GAMMA if order == 0 else -polygamma_step(order, ONE) * zeta(order + 1)
    if start == HALF:
        anchor = anchor - 2 * log(2) if order == 0 else anchor * (2 ** (order + 1) - 1)
    elif start != ONE:
        anchor = App(polygamma, (m, start))
    return add(anchor, *(polygamma_step(order, start + step) for step in range(count)))


def _polygamma_ball(m: arb, x: arb) -> arb:
    order = int(m.unique_fmpz())
    return x.digamma() if order == 0 else (-1) ** (order + 1) * integer_factorial(order) * (m + 1).zeta(x)


polygamma: Function = Function(
    "polygamma", _fold_polygamma, lambda k, m, x: polygamma(m + 1, x) if k else None, _polygamma_ball
)


def harmonic(count: Operand, order: int = 1) -> Term:
    """The sum of 1/j**order for j from 1 to count."""
    return (polygamma(order - 1, as_term(count) + 1) - polygamma(order - 1, 1)) / polygamma_step(
        order - 1, ONE
    )


def _fold_abs(x: Term) -> Term | None:
    if type(x) is Num:
        return Num(abs(x.value))
    return absolute(-x) if leading_weight(x) < 0 else x if is_call(x, absolute) else None


absolute: Function = Function("abs", _fold_abs, ball=abs, integer=lambda x: x.integer)


def _fold_floor(x: Term) -> Term | None:
    if x.integer:
        return x
    if type(x) is Num:
        return as_term(int(x))
    if type(x) is Add:
        whole = add(
            as_term(int(x.constant.floor())),
            *(scale(t, w.floor() + fmpq(0)) for t, w in x.terms if t.integer),
        )
        if whole != ZERO:
            return whole + floor(x - whole)
    return None


floor: Function = Function("floor", _fold_floor, ball=arb.floor, integer=lambda _: True)


def ceiling(x: Operand) -> Term:
    return -floor(-as_term(x))


def _extreme(name: str) -> Function:
    pick = max if name == "max" else min

    def fold(*values: Term) -> Term:
        parts = {part for each in values for part in (each.children if is_call(each, extreme) else (each,))}
        numbers = [part for part in parts if type(part) is Num]
        kept = [part for part in parts if type(part) is not Num]
        kept += [pick(numbers, key=lambda number: number.value)] if numbers else []
        return kept[0] if len(kept) == 1 else App(extreme, tuple(sorted(kept, key=hash)))

    extreme = Function(
        name,
        fold,
        ball=lambda *balls: reduce(getattr(arb, name), balls),
        integer=lambda *xs: all(x.integer for x in xs),
    )
    return extreme


maximum, minimum = _extreme("max"), _extreme("min")


def _odd(
    name: str, slope: Callable[..., Term], ball: Callable[..., arb], values: dict[Term, Term] | None = None
) -> Function:
    def fold(x: Term) -> Term | None:
        if (x.value if type(x) is Num else leading_weight(x)) < 0:
            return -odd(-x)
        if type(x) is App and {name, x.function.name} == {"erf", "erfinv"}:
            return x.arguments[0]
        return ZERO if x == ZERO else (values or {}).get(x)

    odd: Function = Function(name, fold, slope, ball)
    return odd


erf = _odd("erf", lambda _, x: 2 * exp(-(x**2)) / sqrt(PI), arb.erf)
erfinv: Function = _odd("erfinv", lambda _, x: sqrt(PI) * exp(erfinv(x) ** 2) / 2, arb.erfinv)
atan = _odd(
    "atan", lambda _, x: 1 / (1 + x**2), arb.atan, {ONE: PI / 4, sqrt(3): PI / 3, 1 / sqrt(3): PI / 6}
)
asin = _odd(
    "asin", lambda _, x: 1 / sqrt(1 - x**2), arb.asin, {ONE: PI / 2, HALF: PI / 6, 1 / sqrt(2): PI / 4}
)


def normal_cdf(x: Term) -> Term:
    return (1 + erf(x / sqrt(2))) / 2


_SINES = {
    ZERO: ZERO,
    rational(1, 6): HALF,
    rational(1, 4): sqrt(2) / 2,
    rational(1, 3): sqrt(3) / 2,
    HALF: ONE,
}


def _sine_of_turn(x: Term) -> Term | None:
    """The sine of a simple multiple of pi."""
    turns = x / PI
    if type(turns) is not Num:
        return ZERO if turns.integer else None
    part = turns.value - turns.value.floor()
    value = _SINES.get(Num(min(part, 1 - part)))
    return value if value is None or int(turns) % 2 == 0 else -value


def _quarter_turns(x: Term) -> int:
    """How many a sum holds beside its other terms."""
    turns = (2 * weight for piece, weight in (x.terms if type(x) is Add else ()) if piece is PI)
    return next((int(count.p) for count in turns if count.q == 1), 0)


def _turned(x: Term, count: int) -> Term:
    """sin(x + count pi/2)."""
    return (cos if count % 2 else sin)(x) * (1 if count % 4 < 2 else -1)


def _fold_sin(x: Term) -> Term | None:
    if count := _quarter_turns(x):
        return _turned(x - count * PI / 2, count)
    return -sin(-x) if (x.value if type(x) is Num else leading_weight(x)) < 0 else _sine_of_turn(x)


def _fold_cos(x: Term) -> Term | None:
    if count := _quarter_turns(x):
        return _turned(x - count * PI / 2, count + 1)
    return cos(-x) if (x.value if type(x) is Num else leading_weight(x)) < 0 else _sine_of_turn(x + PI / 2)


sin: Function = Function("sin", _fold_sin, lambda _, x: cos(x), arb.sin)
cos: Function = Function("cos", _fold_cos, lambda _, x: -sin(x), arb.cos)


def _fold_gamma_cdf(shape: Term, x: Term) -> Term | None:
    if x == ZERO:
        return ZERO
    twice = small_integer(2 * shape, MOST_EXPANDED)
    if twice is None or twice < 1:
        return None
    start, anchor = (HALF, erf(sqrt(x))) if twice % 2 else (ONE, 1 - exp(-x))
    steps = (start + step for step in range((twice - 1) // 2))
    return anchor - exp(-x) * add(*(x**step / factorial(step) for step in steps))


def _gamma_cdf_ball(shape: arb, x: arb) -> arb:
    """Near the middle of a law with a large shape, Arb's lower function loses all its digits."""
    if shape > 100 and 2 * x > shape and (rest := 1 - x.gamma_upper(shape, regularized=1)) > 2**-20:
        return rest
    return x.gamma_lower(shape, regularized=1)


# The regularised lower incomplete gamma function, for shape > 0 and x >= 0.
gamma_cdf = Function(
    "gamma_cdf",
    _fold_gamma_cdf,
    lambda k, shape, x: x ** (shape - 1) * exp(-x) / gamma(shape) if k else None,
    _gamma_cdf_ball,
)


def _fold_beta_cdf(a: Term, b: Term, x: Term) -> Term | None:
    if x in (ZERO, ONE) or (x == HALF and a == b):
        return x
    for first, second, point in ((a, b, x), (b, a, 1 - x)):
        count = small_integer(second, MOST_EXPANDED // 4)
        if count is not None and count > 0:
            tail = point**first * add(
                *(rising(first, j) * (1 - point) ** j / factorial(j) for j in range(count))
            )
            return tail if point is x else 1 - tail
    return None


# The regularised incomplete beta function, for a > 0, b > 0 and 0 <= x <= 1.
beta_cdf = Function(
    "beta_cdf",
    _fold_beta_cdf,
    lambda k, a, b, x: x ** (a - 1) * (1 - x) ** (b - 1) / beta(a, b) if k == 2 else None,
    lambda a, b, x: x.beta_lower(a, b, regularized=1),
)

"""Formal derivatives. They are true ones wherever `smoothness` holds."""

from __future__ import annotations

from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import (
    absolute,
    asin,
    beta_cdf,
    binomial,
    factorial,
    falling,
    gamma_cdf,
    log,
    maximum,
    minimum,
)
from thetahat.algebra.logic import all_of, any_of, choice, eq, for_all, indicator, ne, negate
from thetahat.algebra.terms import (
    E_BASE,
    ONE,
    TRUE,
    ZERO,
    Add,
    App,
    Binder,
    Entry,
    Mul,
    Num,
    Sign,
    Sym,
    Term,
    add,
    combine,
    is_infinite,
    mul,
    power,
    scale,
    small_integer,
    sum_over,
)


def diff(term: Term, x: Sym | Entry) -> Term:
    """The derivative in a symbol or in one entry of an array, with everything else held fixed."""
    leaf = x.array if isinstance(x, Entry) else x
    memo: dict[Term, Term] = {x: ONE}

    def slope(part: Term) -> Term:
        if leaf not in part.leaves:
            return ZERO
        if part not in memo:
            memo[part] = compute(part)
        return memo[part]

    def compute(part: Term) -> Term:
        if type(part) is Add:
            return combine([(slope(piece), weight) for piece, weight in part.terms])
        if type(part) is Mul:
            powers = [power(*pair) for pair in part.factors]
            changes = [
                mul(of_power(*pair), *powers[:place], *powers[place + 1 :])
                for place, pair in enumerate(part.factors)
                if leaf in powers[place].leaves
            ]
            return scale(add(*changes), part.coefficient)
        if type(part) is App:
            return of_call(part)
        if type(part) is Entry and isinstance(x, Entry) and not any(leaf in i.leaves for i in part.indices):
            return mul(
                *(indicator(eq(own, other)) for own, other in zip(part.indices, x.indices, strict=True))
            )
        if type(part) is Binder and not (part.low.has(leaf) or part.high.has(leaf)):
            finite = not (is_infinite(part.low) or is_infinite(part.high))
            index, body = part.opened()
            if part.kind == "sum" and finite:
                return sum_over(index, slope(body), part.low, part.high)
            if part.kind == "product" and finite:
                return part * sum_over(index, slope(body) / body, part.low, part.high)
        raise Stuck(f"no rule differentiates this {getattr(part, 'kind', 'quantity')} in {x!r}")

    def of_power(base: Term, exponent: Term) -> Term:
        change = exponent * power(base, exponent - 1) * slope(base) if leaf in base.leaves else ZERO
        if leaf in exponent.leaves:
            change += power(base, exponent) * slope(exponent) * (ONE if base is E_BASE else log(base))
        return change

    def of_call(call: App) -> Term:
        function, arguments = call.function, call.arguments
        if function is indicator:
            return ZERO
        if function is choice:
            return choice(arguments[0], slope(arguments[1]), slope(arguments[2]))
        if function is absolute:
            return slope(arguments[0]) * choice(arguments[0] > 0, 1, -1)
        if function in (maximum, minimum):
            first, rest = arguments[0], function(*arguments[1:])
            return choice(first > rest if function is maximum else first < rest, slope(first), slope(rest))
        if function is binomial and (count := small_integer(arguments[1], 50)) is not None:
            return slope(falling(arguments[0], count) / factorial(count))
        total: Term = ZERO
        for place, argument in enumerate(arguments):
            if leaf in argument.leaves:
                outer = function.slope(place, *arguments)
                if outer is None:
                    raise Stuck(f"no rule differentiates {function.name} in {x!r}")
                total += outer * slope(argument)
        return total

    return slope(term)


def smoothness(term: Term, x: Sym | Entry) -> Term:
    """A condition under which `term`, if it exists, is analytic near x and `diff` gives its derivative."""
    leaf = x.array if isinstance(x, Entry) else x

    def visit(part: Term) -> Term:
        if leaf not in part.leaves:
            return TRUE
        if type(part) is Binder:
            index, body = part.opened()
            own = all_of(visit(body), ne(body, 0)) if part.kind == "product" else visit(body)
            return for_all(index, own, part.low, part.high)
        if type(part) is App and part.function is choice:
            holds, then, otherwise = part.arguments
            return all_of(visit(holds), any_of(negate(holds), visit(then)), any_of(holds, visit(otherwise)))
        return all_of(*map(visit, part.children), *own_conditions(part))

    def own_conditions(part: Term) -> list[Term]:
        if type(part) is Sign:
            return [ne(part.term, 0)]
        if type(part) is Mul:
            return [
                any_of(ne(base, 0), exponent >= 1)
                if exponent.integer and leaf not in exponent.leaves
                else base > 0
                for base, exponent in part.factors
                if (leaf in base.leaves or leaf in exponent.leaves)
                and base is not E_BASE
                and not (type(exponent) is Num and exponent.integer)
            ]
        if type(part) is not App:
            return []
        last = part.arguments[-1]
        if part.function in (maximum, minimum):
            return [ne(a, b) for place, a in enumerate(part.arguments) for b in part.arguments[:place]]
        edges = {absolute: [0], gamma_cdf: [0], beta_cdf: [0, 1], asin: [-1, 1]}
        return [ne(last, edge) for edge in edges.get(part.function, [])]

    return visit(term)

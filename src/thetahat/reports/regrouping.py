"""Undoes what SymPy does to a formula as it is typed, such as spreading a number over a sum."""

from math import gcd

from sympy import Add, Expr, Indexed, Integer, Mul, Pow, Rational, S, log

from thetahat.reports.ordering import is_negative, is_operator
from thetahat.syntax.samples import Draw


def factors_of(node: Expr, *, among_others: bool = False) -> list[Expr]:
    if node.is_Mul:
        crowded = sum(not part.is_Number for part in node.args) > 1
        return [each for part in node.args for each in factors_of(part, among_others=crowded)]
    total, power = node.args if node.is_Pow and node.exp == -1 else (node, S.One)
    if not total.is_Add:
        return [node]
    common = common_number(total)
    numbers = [term.as_coeff_Mul()[0] for term in total.args]
    if common == 1 and among_others and all(number.is_Integer for number in numbers):
        common = Integer(gcd(*map(int, numbers)) or 1)
    if among_others and all(map(is_negative, total.args)):
        common = -common
    return [node] if common == 1 else [common**power, Add(*(term / common for term in total.args)) ** power]


def common_number(total: Add) -> Rational:
    """The 2 of 2(n - 1) or the 1/2 of (a + b)/2, which SymPy spreads over the terms."""
    numbers = {abs(term.as_coeff_Mul()[0]) for term in total.args}
    factors = [factor for term in total.args for factor in Mul.make_args(term)]
    if (
        not all(number.is_Rational for number in numbers)
        or sum(term.is_Number for term in total.args) > 1
        or any(is_operator(f) or f.has(log) or (f.is_Pow and is_negative(f.exp)) for f in factors)
    ):
        return S.One
    if len(numbers) == 1:
        return numbers.pop() or S.One
    divisors = {number.q for number in numbers}
    return Rational(1, divisors.pop()) if len(divisors) == 1 else S.One


def with_shares_gathered(terms: list[Expr]) -> list[Expr]:
    """SymPy spreads the 1/2 of x - (y + z)/2 over y and z. This gathers it again."""
    shares: dict[Expr, list[Expr]] = {}
    for term in terms:
        share, rest = term.as_coeff_Mul()
        if share.is_Rational and not share.is_Integer and isinstance(rest, Draw | Indexed):
            shares.setdefault(share, []).append(term)
    for share, group in shares.items():
        if 1 < len(group) < len(terms):
            whole = Mul(share, Add(*(term / share for term in group)), evaluate=False)
            terms = [whole if term is group[0] else term for term in terms if term not in group[1:]]
    return terms


def with_powers_gathered(factors: list[Expr]) -> list[Expr]:
    """SymPy turns (2πv)^(n/2) into three powers. This turns it back."""
    for first in factors:
        if first.is_Pow and first.base.is_number and not first.exp.is_Number:
            group = [
                each for each in factors if each.is_Pow and each.exp == first.exp and each.base.is_positive
            ]
            if len(group) > 1:
                whole = Pow(Mul(*(each.base for each in group), evaluate=False), first.exp, evaluate=False)
                return [whole, *(each for each in factors if each not in group)]
    return factors


def with_roots_gathered(above: list[Expr], below: list[Expr]) -> tuple[list[Expr], list[Expr]]:
    """SymPy turns 1/√(2πv) into √2/(2 √π √v). This turns it back."""
    for root in [each for each in above if _is_root(each) and each.base.is_Integer]:
        whole = next((each for each in below if each.is_Integer and each % root.base == 0), None)
        if whole is not None:
            above.remove(root)
            below.remove(whole)
            below += [root] + [whole / root.base] * (whole != root.base)
    for side in (above, below):
        roots = list(filter(_is_root, side))
        if len(roots) > 1 and sum(not root.base.is_nonnegative for root in roots) < 2:
            side[:] = [each for each in side if each not in roots]
            side.append(Pow(Mul(*(root.base for root in roots), evaluate=False), S.Half, evaluate=False))
    return above, below


def _is_root(node: Expr) -> bool:
    return bool(node.is_Pow and node.exp == S.Half)

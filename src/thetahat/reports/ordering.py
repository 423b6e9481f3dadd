"""The order in which a book writes terms and factors. SymPy keeps none."""

from collections.abc import Sequence
from typing import Any

from sympy import (
    Basic,
    Derivative,
    Expr,
    Indexed,
    Integral,
    Limit,
    Piecewise,
    Product,
    Sum,
    Symbol,
    binomial,
    denom,
    exp,
    log,
    preorder_traversal,
)

from thetahat.reports.symbols import is_greek
from thetahat.syntax.cases import Cases
from thetahat.syntax.names import Named
from thetahat.syntax.observed import Observed
from thetahat.syntax.queries import Bias, Cov, E, Query, Var
from thetahat.syntax.samples import Aggregate, Element, SampleMean, Statistic, samples_in

_VARIABLES = "tuwxyz"


def is_statistical(node: Basic) -> bool:
    return node.has(Statistic, Query, Observed, Element)


def is_operator(node: Basic) -> bool:
    """Whether the node reaches to its right, as a summation sign does."""
    if isinstance(node, Observed):
        return is_operator(node.expression)
    if isinstance(node, SampleMean):
        return node.body != node.element
    return isinstance(node, Sum | Product | Integral | Limit | Aggregate | Derivative | Piecewise | Cases)


def is_negative(term: Expr) -> bool:
    if term.is_Mul:
        return sum(map(is_negative, term.args)) % 2 == 1
    return bool(term.is_Number and term.is_extended_negative)


def ordered_terms(terms: Sequence[Expr]) -> list[Expr]:
    """Falling powers with the constant last, but never a minus sign first if that can be helped."""
    if sum(term.is_Number for term in terms) > 1:
        return list(terms)  # left unevaluated on purpose
    found = sorted(terms, key=_term_key)
    if len(found) == 2 and is_operator(found[0]) and found[1].is_Atom and not is_negative(found[1]):
        return found[::-1]  # b + Σ x, where Σ x + b could be misread
    if not any(map(is_statistical, found)):
        if len(found) == 2 and found[1] == 1 and not denom(found[0]).is_Number:
            return found[::-1]  # 1 + t/θ
        if len(set().union(*(term.free_symbols for term in found))) == 1:
            rising = is_negative(found[0]) and not is_negative(found[-1])
            if rising or len(found) > 2:
                return found[::-1] if rising else found  # a polynomial keeps its order
    first = next((term for term in found if not is_negative(term)), found[0])
    found.remove(first)
    return [first, *found]


def _term_key(term: Expr) -> tuple[Any, ...]:
    factors = term.args if term.is_Mul else (term,)
    kinds = [_kind(factor.base if factor.is_Pow else factor) for factor in factors]
    bare = term.as_coeff_Mul()[1]
    degree = max(map(_degree, filter(is_statistical, factors)), default=_degree(term))
    samples = [sample.serial for sample in samples_in(term)]
    # The least draw comes before the greatest.
    text = str(bare).replace(".min(", ".least(")
    return term.is_Number, min(kinds), term.has(Indexed), -degree, samples, _size(bare), text


def _kind(node: Basic) -> int:
    if isinstance(node, log):
        return -1 if node.is_number else 0
    if isinstance(node, Var):
        return 1
    if isinstance(node, Cov | Bias):
        return 4
    if is_statistical(node):
        return 2 if is_operator(node) else 3
    return 5


def _degree(node: Basic) -> float:
    if isinstance(node, E | Sum):
        return _degree(node.args[0])
    if node.is_Add:
        return max(map(_degree, node.args))
    if node.is_Mul:
        return sum(map(_degree, node.args))
    if node.is_Pow and node.exp.is_Rational:
        return max(float(node.exp), 0) * _degree(node.base)
    return 0 if node.is_number or isinstance(node, log) else 1


def _size(node: Basic) -> int:
    if isinstance(node, Named | Statistic):
        return 1
    return sum(1 for _ in preorder_traversal(node))


def ordered_factors(factors: Sequence[Expr]) -> list[Expr]:
    """Numbers, counts, constants, parameters, variables, functions, statistics, and then sums."""
    return sorted(factors, key=_factor_key)


def _factor_key(factor: Expr) -> tuple[Any, ...]:
    base = factor.base if factor.is_Pow else factor
    if factor.is_Number:
        return (0,)
    if base.is_Add:
        constant, rest = base.as_coeff_Add()
        place = (str(rest), abs(float(constant)))
    else:
        place = (f"{_size(base) * base.is_Function:04}{base}".lower(), 0)
    return _rank(factor, base), *place


def _rank(factor: Expr, base: Expr) -> int:
    if is_operator(factor):
        return 16
    if isinstance(base, log):
        return 15
    if isinstance(base, exp):
        return 14
    if is_statistical(base):
        return 13 if base.has(Query) and not isinstance(base, Named) else 12 if base.is_Add else 11
    if base.is_number and not base.is_Function:
        return 1 if base.is_Number else 2
    counts = all(symbol.is_integer for symbol in base.free_symbols)
    if isinstance(base, Symbol):
        if counts:
            return 3
        return (
            9 if base.name[0] in _VARIABLES and not is_greek(base.name) else 7 if is_greek(base.name) else 6
        )
    if base.is_Add and counts:
        return 4
    return 5 if isinstance(base, binomial) else 10

"""How numbers, arithmetic, functions and conditions are read, each with what it needs in order to exist."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import sympy
from flint import fmpq
from sympy.core.function import AppliedUndef
from sympy.core.numbers import ComplexInfinity, Exp1, ImaginaryUnit, Infinity, NaN, NegativeInfinity, Pi
from sympy.core.relational import Relational
from sympy.functions.special.beta_functions import betainc, betainc_regularized
from sympy.logic.boolalg import BooleanAtom

from thetahat.algebra import functions as f
from thetahat.algebra.context import Context
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.logic import UNDEFINED, all_of, any_of, choice, eq, indicator, ne, negate
from thetahat.algebra.terms import (
    E_BASE,
    FALSE,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    NULL,
    POSITIVE,
    TRUE,
    Num,
    Term,
    add,
    as_term,
    exp,
    has_sign,
    mul,
    power,
    small_integer,
    sqrt,
)
from thetahat.syntax.cases import Cases
from thetahat.syntax.names import Named
from thetahat.syntax.samples import Element
from thetahat.syntax.values import typed_decimal
from thetahat.theory.reader import Reader, reads

_CONSTANTS = {
    Exp1: E_BASE,
    Pi: f.PI,
    type(sympy.EulerGamma): f.EULER_GAMMA,
    type(sympy.GoldenRatio): (1 + sqrt(5)) / 2,
}
_SIGNS = {"==": NULL, "!=": NONZERO, ">": POSITIVE, ">=": NONNEGATIVE, "<": NEGATIVE, "<=": NONPOSITIVE}


class _Lazy:
    """A reason that is spelled out only if it is read, since printing SymPy is slow."""

    def __init__(self, text: str, node: sympy.Basic) -> None:
        self.text, self.node = text, node

    def __str__(self) -> str:
        return self.text.format(self.node)


def about(text: str, node: sympy.Basic) -> Any:
    return _Lazy(text, node)


@reads(sympy.Rational)
def _rational(node: sympy.Rational, read: Reader, context: Context) -> Term:
    return as_term(node.p) if node.q == 1 else Num(fmpq(node.p, node.q))


@reads(sympy.Float)
def _float(node: sympy.Float, read: Reader, context: Context) -> Term:
    return as_term(typed_decimal(node))


@reads(*_CONSTANTS)
def _constant(node: sympy.Expr, read: Reader, context: Context) -> Term:
    return _CONSTANTS[type(node)]


@reads(ComplexInfinity, NaN)
def _undefined(node: sympy.Expr, read: Reader, context: Context) -> Term:
    raise Missing("it holds a division by zero or another undefined value")


@reads(ImaginaryUnit, Infinity, NegativeInfinity)
def _not_real(node: sympy.Expr, read: Reader, context: Context) -> Term:
    raise Stuck(f"no rule does arithmetic with {node}")


@reads(sympy.Symbol, Element)
def _symbol(node: sympy.Symbol, read: Reader, context: Context) -> Term:
    found = read.bound.get(node)
    return context.facts.substituted(read.names.symbol(node) if found is None else found)


@reads(sympy.Indexed, AppliedUndef)
def _design_entry(node: sympy.Expr, read: Reader, context: Context) -> Term:
    if node in read.bound:
        return read.bound[node]
    base, indices = (node.base, node.indices) if isinstance(node, sympy.Indexed) else (node.func, node.args)
    entry = read.names.design(base)[tuple(read(index, context) for index in indices)]
    context.facts = context.facts.at(*entry.indices)
    return entry


@reads(Named, sympy.UnevaluatedExpr)
def _transparent(node: sympy.Expr, read: Reader, context: Context) -> Term:
    return read(node.args[-1], context)


@reads(sympy.Add)
def _add(node: sympy.Add, read: Reader, context: Context) -> Term:
    return add(*[read(part, context) for part in node.args])


@reads(sympy.Mul)
def _mul(node: sympy.Mul, read: Reader, context: Context) -> Term:
    return mul(*[read(part, context) for part in node.args])


@reads(sympy.Pow)
def _power(node: sympy.Pow, read: Reader, context: Context) -> Term:
    base, exponent = read(node.base, context), read(node.exp, context)
    if type(exponent) is Num and exponent.integer and exponent.value >= 0:
        return power(base, exponent)
    if not context.facts.is_integer(exponent):
        if type(exponent) is Num and exponent.value.q % 2 == 0:
            context.need(base >= 0, about("{} is under an even root, and is negative", node.base))
        else:
            context.require(
                base >= 0, about("{} is a power of a negative number, on which conventions differ", node)
            )
    context.need(any_of(ne(base, 0), exponent >= 0), about("it divides by {}, which is 0", node.base))
    return power(base, exponent)


def _off_poles(x: Term, context: Context) -> Term:
    return x > 0 if context.facts.is_integer(x) else any_of(x > 0, ne(f.floor(x), x))


def _counting(k: Term, context: Context) -> Term:
    return k >= 0 if context.facts.is_integer(k) else FALSE


def _binomial_is_defined(context: Context, top: Term, bottom: Term) -> Term:
    return TRUE if context.facts.is_integer(bottom) else all_of(top > -1, bottom > -1, top - bottom > -1)


def _double_factorial(n: Term) -> Term:
    even = eq(2 * f.floor(n / 2), n)
    return 2 ** (n / 2) * f.gamma(n / 2 + 1) * choice(even, 1, sqrt(2 / f.PI))


def _harmonic(n: Term, order: Term | None = None) -> Term:
    count = 1 if order is None else small_integer(order, 50)
    if count is None or count < 1:
        raise Stuck("no rule for a harmonic number of this order")
    return f.harmonic(n, count)


def _polygamma(order: Term, x: Term) -> Term:
    if (small_integer(order + 1, 50) or 0) < 1:
        raise Stuck("no rule for a polygamma function of this order")
    return f.polygamma(order, x)


def _incomplete_beta(a: Term, b: Term, low: Term, high: Term) -> Term:
    return f.beta_cdf(a, b, high) - f.beta_cdf(a, b, low)


def _in_beta_range(_: Context, a: Term, b: Term, low: Term, high: Term) -> Term:
    return all_of(a > 0, b > 0, low >= 0, high >= 0, low <= 1, high <= 1)


Domain = Callable[..., Term]
# For each function: its value, then where it exists, then where else these rules apply.
_FUNCTIONS: dict[type, tuple[Callable[..., Term], Domain | None, Domain | None]] = {
    sympy.exp: (exp, None, None),
    sympy.log: (
        lambda x, base=E_BASE: f.log(x) / f.log(base),
        lambda _, x, base=None: x > 0 if base is None else all_of(x > 0, base > 0, ne(base, 1)),
        None,
    ),
    sympy.Abs: (f.absolute, None, None),
    sympy.sign: (lambda x: indicator(x > 0) - indicator(x < 0), None, None),
    sympy.Heaviside: (lambda x, at_zero: indicator(x > 0) + at_zero * indicator(eq(x, 0)), None, None),
    sympy.KroneckerDelta: (lambda a, b: indicator(eq(a, b)), None, None),
    sympy.floor: (f.floor, None, None),
    sympy.ceiling: (f.ceiling, None, None),
    sympy.frac: (lambda x: x - f.floor(x), None, None),
    sympy.Mod: (lambda a, b: a - b * f.floor(a / b), lambda _, a, b: ne(b, 0), None),
    sympy.Max: (f.maximum, None, None),
    sympy.Min: (f.minimum, None, None),
    sympy.re: (lambda x: x, None, None),
    sympy.im: (lambda x: 0 * x, None, None),
    sympy.conjugate: (lambda x: x, None, None),
    sympy.gamma: (f.gamma, lambda c, x: _off_poles(x, c), None),
    sympy.factorial: (f.factorial, lambda c, x: _off_poles(x + 1, c), None),
    sympy.factorial2: (_double_factorial, None, lambda c, n: _counting(n + 1, c)),
    sympy.loggamma: (lambda x: f.log(f.gamma(x)), None, lambda _, x: x > 0),
    sympy.beta: (f.beta, None, lambda _, a, b: all_of(a > 0, b > 0)),
    sympy.binomial: (f.binomial, None, _binomial_is_defined),
    sympy.FallingFactorial: (
        lambda x, k: f.binomial(x, k) * f.factorial(k),
        None,
        lambda c, x, k: _counting(k, c),
    ),
    sympy.RisingFactorial: (
        lambda x, k: f.binomial(x + k - 1, k) * f.factorial(k),
        None,
        lambda c, x, k: _counting(k, c),
    ),
    sympy.harmonic: (_harmonic, lambda c, n, order=None: _off_poles(n + 1, c), None),
    sympy.polygamma: (_polygamma, lambda c, order, x: _off_poles(x, c), None),
    sympy.digamma: (lambda x: f.polygamma(0, x), lambda c, x: _off_poles(x, c), None),
    sympy.trigamma: (lambda x: f.polygamma(1, x), lambda c, x: _off_poles(x, c), None),
    sympy.zeta: (f.zeta, lambda _, s, *more: ne(s, 1), lambda _, s, *more: FALSE if more else TRUE),
    sympy.lowergamma: (
        lambda a, x: f.gamma(a) * f.gamma_cdf(a, x),
        None,
        lambda _, a, x: all_of(a > 0, x >= 0),
    ),
    sympy.uppergamma: (
        lambda a, x: f.gamma(a) * (1 - f.gamma_cdf(a, x)),
        None,
        lambda _, a, x: all_of(a > 0, x >= 0),
    ),
    betainc: (lambda a, b, *ends: f.beta(a, b) * _incomplete_beta(a, b, *ends), None, _in_beta_range),
    betainc_regularized: (_incomplete_beta, None, _in_beta_range),
    sympy.erf: (f.erf, None, None),
    sympy.erfc: (lambda x: 1 - f.erf(x), None, None),
    sympy.erfinv: (f.erfinv, lambda _, x: all_of(x > -1, x < 1), None),
    sympy.erfcinv: (lambda x: f.erfinv(1 - x), lambda _, x: all_of(x > 0, x < 2), None),
    sympy.sin: (f.sin, None, None),
    sympy.cos: (f.cos, None, None),
    sympy.tan: (lambda x: f.sin(x) / f.cos(x), lambda _, x: ne(f.cos(x), 0), None),
    sympy.cot: (lambda x: f.cos(x) / f.sin(x), lambda _, x: ne(f.sin(x), 0), None),
    sympy.atan: (f.atan, None, None),
    sympy.asin: (f.asin, lambda _, x: all_of(x >= -1, x <= 1), None),
    sympy.acos: (lambda x: f.PI / 2 - f.asin(x), lambda _, x: all_of(x >= -1, x <= 1), None),
    sympy.sinh: (lambda x: (exp(x) - exp(-x)) / 2, None, None),
    sympy.cosh: (lambda x: (exp(x) + exp(-x)) / 2, None, None),
    sympy.tanh: (lambda x: (exp(2 * x) - 1) / (exp(2 * x) + 1), None, None),
    sympy.asinh: (lambda x: f.log(x + sqrt(x**2 + 1)), None, None),
    sympy.atanh: (lambda x: f.log((1 + x) / (1 - x)) / 2, lambda _, x: all_of(x > -1, x < 1), None),
}


@reads(*_FUNCTIONS)
def _function(node: sympy.Expr, read: Reader, context: Context) -> Term:
    value, exists, applies = next(_FUNCTIONS[kind] for kind in type(node).__mro__ if kind in _FUNCTIONS)
    arguments = [read(part, context) for part in node.args]
    if applies:
        context.require(applies(context, *arguments), about("no rule for {} at these arguments", node))
    if exists:
        context.need(exists(context, *arguments), about("{} is outside its domain", node))
    return value(*arguments)


@reads(BooleanAtom)
def _truth(node: BooleanAtom, read: Reader, context: Context) -> Term:
    return TRUE if node else FALSE


@reads(Relational)
def _comparison(node: Relational, read: Reader, context: Context) -> Term:
    if node.lhs.is_infinite or node.rhs.is_infinite:
        # E(T) < oo says that it exists, which reading it records.
        return has_sign(read.limit(node.lhs, context) - read.limit(node.rhs, context), _SIGNS[node.rel_op])
    return has_sign(read(node.lhs, context) - read(node.rhs, context), _SIGNS[node.rel_op])


@reads(sympy.And, sympy.Or)
def _connective(node: sympy.And, read: Reader, context: Context) -> Term:
    return (all_of if isinstance(node, sympy.And) else any_of)(*[read(part, context) for part in node.args])


@reads(sympy.Not)
def _negation(node: sympy.Not, read: Reader, context: Context) -> Term:
    return negate(read(node.args[0], context))


@reads(sympy.Implies, sympy.Xor, sympy.Equivalent, sympy.ITE)
def _derived_connective(node: sympy.Basic, read: Reader, context: Context) -> Term:
    return read(node.to_nnf(simplify=False), context)


@reads(sympy.Piecewise, Cases)
def _piecewise(node: sympy.Piecewise, read: Reader, context: Context) -> Term:
    def where(guard: Term, outer: Context, compute: Callable[[Context], Term]) -> Term:
        if outer.knows(negate(guard)):
            return UNDEFINED
        try:
            return compute(outer if guard is TRUE else outer.given(guard))
        except Missing as error:
            outer.need(negate(guard), error.args[0])
            return UNDEFINED

    def pieces(start: int, outer: Context) -> Term:
        if start == len(node.args):
            raise Missing("no piece of a Piecewise applies")
        value, condition = node.args[start].args
        guard = read(condition, outer)
        then = where(guard, outer, lambda inner: read(value, inner))
        otherwise = where(negate(guard), outer, lambda inner: pieces(start + 1, inner))
        return (
            then
            if otherwise is UNDEFINED
            else otherwise
            if then is UNDEFINED
            else choice(guard, then, otherwise)
        )

    return pieces(0, context)

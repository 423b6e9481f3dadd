"""Conditions, and terms that depend on them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeGuard

from thetahat.algebra.failures import Singular
from thetahat.algebra.terms import (
    ANY_SIGN,
    FALSE,
    NONNEGATIVE,
    NONZERO,
    NULL,
    ONE,
    POSITIVE,
    TRUE,
    ZERO,
    App,
    Binder,
    Function,
    Operand,
    Sign,
    Sym,
    Term,
    Truth,
    as_term,
    bind,
    has_sign,
    is_call,
)


def eq(left: Operand, right: Operand) -> Term:
    return has_sign(as_term(left) - right, NULL)


def ne(left: Operand, right: Operand) -> Term:
    return has_sign(as_term(left) - right, NONZERO)


def _connective(name: str, neutral: Term, decisive: Term) -> Function:
    def fold(*conditions: Term) -> Term:
        parts = {
            part for each in conditions for part in (each.children if is_call(each, joined) else (each,))
        }
        parts.discard(neutral)
        if decisive in parts:
            return decisive
        if len(parts) < 2:
            return parts.pop() if parts else neutral
        return App(joined, tuple(sorted(parts, key=hash)))

    joined = Function(name, fold)
    return joined


all_of = _connective("and", TRUE, FALSE)
any_of = _connective("or", FALSE, TRUE)
# The negation of a `for_all`. Other conditions are negated in place.
fails: Function = Function("not", lambda inner: None if type(inner) is Binder else negate(inner))


def negate(condition: Term) -> Term:
    if type(condition) is Sign:
        return has_sign(condition.term, ANY_SIGN ^ condition.signs)
    if type(condition) is Binder:
        return fails(condition)
    if is_call(condition, fails):
        return condition.children[0]
    if type(condition) is App:
        return (any_of if condition.function is all_of else all_of)(*map(negate, condition.arguments))
    return FALSE if condition is TRUE else TRUE


def conjuncts(condition: Term) -> tuple[Term, ...]:
    return condition.children if is_call(condition, all_of) else () if condition is TRUE else (condition,)


def for_all(index: Sym, condition: Term, low: Operand, high: Operand) -> Term:
    return TRUE if condition is TRUE else bind("all", index, condition, low, high)


indicator = Function(
    "indicator",
    lambda holds: ONE if holds is TRUE else ZERO if holds is FALSE else None,
    integer=lambda _: True,
)
# Stands in a branch of a choice that is never taken.
UNDEFINED = Function("undefined")()


def _map_choice(function: Callable[[Term], Term], holds: Term, then: Term, otherwise: Term) -> Term:
    condition = function(holds)
    if condition is TRUE or condition is FALSE:
        return function(then if condition is TRUE else otherwise)

    def branch(term: Term) -> Term:
        try:
            return function(term)
        except Singular:
            return UNDEFINED

    return choice(condition, branch(then), branch(otherwise))


def _fold_choice(condition: Term, then: Term, otherwise: Term) -> Term:
    if condition is TRUE or then == otherwise:
        return then
    if condition is FALSE:
        return otherwise
    if {then, otherwise} == {ZERO, ONE}:
        return indicator(condition if then == ONE else negate(condition))
    return App(choice, (condition, then, otherwise))


# choice(condition, then, otherwise). A branch need exist only where it is taken.
choice: Function = Function(
    "if",
    _fold_choice,
    lazy_map=_map_choice,
    integer=lambda _, then, otherwise: then.integer and otherwise.integer,
)


def is_inequality(condition: Term) -> TypeGuard[Sign]:
    return type(condition) is Sign and condition.signs in (POSITIVE, NONNEGATIVE)


def is_condition(term: Term) -> bool:
    if type(term) is App:
        return term.function in (all_of, any_of, fails)
    return type(term) in (Sign, Truth) or (type(term) is Binder and term.kind == "all")

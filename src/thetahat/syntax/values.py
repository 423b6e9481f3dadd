"""The door through which Python values become SymPy expressions."""

from decimal import Decimal
from fractions import Fraction
from typing import Any

from sympy import Basic, Expr, Float, Rational, SympifyError, sympify
from sympy.logic.boolalg import Boolean

from thetahat.errors import InputError

# People type a few digits. Floating-point arithmetic leaves 15 to 17.
MOST_TYPED_DIGITS = 12
MOST_NESTING = 200


def as_basic(value: Any, role: str) -> Basic:
    if isinstance(value, Basic):
        _refuse_deep_nesting(value)
        return value
    if isinstance(value, bool):
        raise InputError(
            f"{role} is the Python value {value}: `==` and `!=` compare the written forms at once. "
            "Write Eq(a, b) or Ne(a, b)"
        )
    if isinstance(value, Decimal):
        return Rational(*value.as_integer_ratio())
    try:
        return sympify(value, strict=True)
    except SympifyError:
        remedy = ' Write a number or a SymPy expression, such as Rational("0.5")' * isinstance(value, str)
        shown = f"the function {value.__name__}" if hasattr(value, "__name__") else f"{value!r:.60}"
        raise InputError(f"{role} must be an expression, not {shown}.{remedy}") from None


def _refuse_deep_nesting(root: Basic) -> None:
    """Level by level, before anything that recurses meets the expression."""
    level = [root]
    for _ in range(MOST_NESTING + 1):
        level = list({id(part): part for node in level for part in getattr(node, "args", ())}.values())
        if not level:
            return
    raise InputError(f"an expression nests more than {MOST_NESTING} deep: split it into several claims")


def as_expr(value: Any, role: str) -> Expr:
    found = as_basic(value, role)
    if not isinstance(found, Expr):
        remedy = getattr(found, "remedy_as_number", "")
        raise InputError(f"{role} must be a number or an expression, not {found}{remedy}")
    return found


def as_condition(value: Any, role: str) -> Boolean:
    found = as_basic(value, role)
    if not is_condition(found):
        raise InputError(f"{role} must be a condition, such as n >= 2 or Eq(X, 0), not {found}")
    return found


def is_condition(node: Basic) -> bool:
    # SymPy counts a bare symbol as a Boolean too.
    return isinstance(node, Boolean) and not isinstance(node, Expr)


def typed_decimal(number: Float) -> Fraction:
    """The decimal that was typed for a float in a formula."""
    if number._prec > 53:
        return Fraction(str(number))
    text = repr(float(number))
    if len(Decimal(text).normalize().as_tuple().digits) > MOST_TYPED_DIGITS:
        near = Fraction(text).limit_denominator(1000)
        raise InputError(
            f"the float {text} looks computed, so its exact value is lost. Write "
            f'Rational({near.numerator}, {near.denominator}) for a fraction, or Rational("{text}"). '
            'If SymPy made it by dividing a decimal that you typed, write that one as in Rational("1.96")'
        )
    return Fraction(text)

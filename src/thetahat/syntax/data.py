"""Observed data, from Python's containers to exact values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from math import lcm
from numbers import Rational as AnyRational
from typing import Any

import sympy
from sympy import IndexedBase, Tuple

from thetahat.errors import InputError
from thetahat.syntax.observed import Values
from thetahat.syntax.samples import Sample
from thetahat.syntax.values import as_expr


def as_observations(data: Any) -> Tuple:
    if not isinstance(data, Mapping):
        raise InputError("the data map each sample to its values, as in estimate(X.mean(), {X: [1.2, 0.4]})")
    rows = []
    for key, given in data.items():
        if isinstance(key, Sample | IndexedBase):
            rows.append(Tuple(key, _values(key, given), sympify=False))
            continue
        name = as_expr(key, "a key of the data")
        if isinstance(given, Iterable) and not isinstance(given, str):
            raise InputError(f"{name} is one number, so give it one value and not a sequence")
        exact = isinstance(given, sympy.Expr) and not given.is_Number
        rows.append(Tuple(name, given if exact else sympy.Rational(_exact(given, str(name)))))
    return Tuple(*rows, sympify=False)


def _values(owner: Sample | IndexedBase, given: Any) -> Values:
    rows, shape = [_as_list(given, owner.name)], []
    rank = len(owner.shape) if isinstance(owner, Sample) else None
    while True:
        shape.append(len(rows[0]))
        if any(len(row) != shape[-1] for row in rows):
            raise InputError(f"the rows of the data for {owner.name} differ in length")
        cells = rows[0] if len(rows) == 1 else [cell for row in rows for cell in row]
        if not cells:
            raise InputError(f"the data for {owner.name} are empty: give at least one value")
        if not isinstance(cells[0], Iterable) or isinstance(cells[0], str):
            break
        rows = [_as_list(cell, owner.name) for cell in cells]
    if rank not in (None, len(shape)):
        raise InputError(
            f"{owner.name} has {rank} index(es), but its data have {len(shape)}: nest the lists to match"
        )
    try:
        ratios = _ratios(cells)
    except (InputError, ValueError, OverflowError):
        for place, cell in enumerate(cells):
            _exact(cell, position_name(owner.name, place, shape))
        raise
    bottoms = {bottom for _, bottom in ratios}
    common = lcm(*bottoms)
    factors = {bottom: common // bottom for bottom in bottoms}
    return Values(tuple([top * factors[bottom] for top, bottom in ratios]), common, tuple(shape))


def _ratios(cells: list[Any]) -> list[tuple[int, int]]:
    if set(map(type, cells)) <= {int, float}:
        return list(map(Decimal.as_integer_ratio, map(Decimal, map(repr, cells))))
    return [_exact(cell, "").as_integer_ratio() for cell in cells]


def _as_list(given: Any, name: str) -> list[Any]:
    if not isinstance(given, Iterable) or isinstance(given, str | bytes | Mapping | Set):
        raise InputError(
            f"the data for {name} must be a list, an array or a series of numbers, not {given!r:.40}"
        )
    if not hasattr(given, "__array__"):
        return list(given)
    import numpy

    array = numpy.asanyarray(given)
    # A narrow float keeps its type, whose shortest spelling is the decimal that was typed.
    return list(array) if array.dtype.kind == "f" and array.itemsize < 8 else array.tolist()


def position_name(name: str, place: int, shape: Iterable[int]) -> str:
    indices = []
    for size in reversed(list(shape)):
        place, index = divmod(place, size)
        indices.append(str(index + 1))
    return f"{name}[{', '.join(reversed(indices))}]"


def _exact(value: Any, name: str) -> int | Fraction:
    if isinstance(value, AnyRational):
        top, bottom = int(value.numerator), int(value.denominator)
    else:
        try:
            if isinstance(value, str):
                raise InvalidOperation
            top, bottom = Decimal(str(value)).as_integer_ratio()
        except (InvalidOperation, ValueError, OverflowError):
            raise InputError(
                f"{name} is {value!r:.40}, which is not a finite number. Correct it or remove it"
            ) from None
    return top if bottom == 1 else Fraction(top, bottom)

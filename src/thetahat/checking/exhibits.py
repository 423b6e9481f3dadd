"""Tables and plots, as the quantities that the engine must derive for them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from sympy import Basic, Derivative, Expr, Integral, Product, Rational, S, Sum, Symbol, floor

from thetahat.errors import InputError
from thetahat.syntax.observed import Observed
from thetahat.syntax.queries import MLE, UMVUE, Likelihood, LogLikelihood, MoM, PosteriorMean, Query
from thetahat.syntax.samples import Statistic
from thetahat.syntax.values import as_expr, is_condition, typed_decimal

MOST_DIGITS = 50
MARK_STEPS = 1000  # along the axis
_OF_THE_DATA = (MLE, MoM, UMVUE, PosteriorMean, Likelihood, LogLikelihood)
Setting = tuple[tuple[Symbol, Expr], ...]


@dataclass(frozen=True)
class Quantity:
    """`expression` is `written` with the values of `at=` put in, and so are the hypotheses."""

    written: Expr
    expression: Expr
    hypotheses: tuple[Basic, ...]
    rounded: bool = False


Cell: TypeAlias = str | Expr | Quantity


@dataclass(frozen=True)
class Table:
    header: tuple[str | Expr, ...]
    rows: tuple[tuple[Cell, ...], ...]
    at: Setting
    digits: int | None
    caption: str

    @property
    def quantities(self) -> tuple[Quantity, ...]:
        return tuple(cell for row in self.rows for cell in row if isinstance(cell, Quantity))


@dataclass(frozen=True)
class Plot:
    curves: tuple[tuple[str | Expr, Quantity], ...]  # each with its legend
    variable: Symbol
    low: Expr
    high: Expr
    at: Setting
    mark: Quantity | None
    log: bool
    label: str
    caption: str

    @property
    def quantities(self) -> tuple[Quantity, ...]:
        return (*(quantity for _, quantity in self.curves), *filter(None, [self.mark]))


def read_table(
    header: Any, rows: Any, at: Any, digits: Any, caption: str, hypotheses: tuple[Basic, ...]
) -> Table:
    setting = _read_setting(at)
    if digits is not None and (type(digits) is not int or not 0 <= digits <= MOST_DIGITS):
        raise InputError(f"digits= is the number of decimals, from 0 to {MOST_DIGITS}, not {digits!r:.40}")
    heads = tuple(_text_or_expr(head, "a heading") for head in _listed(header, "the header of d.table"))
    body = []
    for number, row in enumerate(_listed(rows, "the rows of d.table"), 1):
        cells = [_text_or_expr(cell, "a cell") for cell in _listed(row, f"row {number} of d.table")]
        if len(cells) != len(heads):
            raise InputError(f"row {number} of d.table has {len(cells)} cells, and the header {len(heads)}")
        body.append(tuple(_cell(cell, setting, digits, hypotheses) for cell in cells))
    return Table(heads, tuple(body), setting, digits, caption)


def read_plot(
    curves: Any,
    over: Any,
    at: Any,
    mark: Any,
    log: bool,
    label: str,
    caption: str,
    hypotheses: tuple[Basic, ...],
) -> Plot:
    setting = _read_setting(at)
    if not isinstance(over, tuple | list) or len(over) != 3 or not isinstance(over[0], Symbol):
        raise InputError("d.plot takes a range after its curves, as in d.plot(MSE(T, theta), (n, 1, 20))")
    variable = over[0]
    low, high = (_exact(end, "an end of the range").subs(setting) for end in over[1:])
    if not (low.is_number and high.is_number and low.is_real and high.is_real and low < high):
        raise InputError(f"the range of {variable} needs two finite numbers, the lower one first")
    if variable in dict(setting):
        raise InputError(f"{variable} runs along the axis of d.plot, so leave it out of at=")
    if not isinstance(curves, Mapping):
        curves = {each: each for each in _listed([curves] if isinstance(curves, Basic) else curves, "curves")}
    drawn = tuple(
        (_text_or_expr(legend, "a legend"), _quantity(as_expr(curve, "a curve"), setting, hypotheses))
        for legend, curve in _listed(curves.items(), "the curves of d.plot")
    )
    for _, curve in drawn:
        if is_random(curve.expression):
            raise InputError(f"{curve.written} is random: plot its mean, or estimate(...) of it at data")
    marked = None if mark is None else _quantity(as_expr(mark, "mark="), setting, hypotheses)
    if marked and marked.expression.has(Observed) and not variable.is_integer:
        marked = _rounded(marked, (high - low) / MARK_STEPS)
    return Plot(drawn, variable, low, high, setting, marked, log, label, caption)


def _cell(cell: str | Expr, setting: Setting, digits: int | None, hypotheses: tuple[Basic, ...]) -> Cell:
    if not _is_computed(cell):
        return cell
    found = _quantity(cell, setting, hypotheses)
    fits = found.expression.atoms(MLE, MoM) if isinstance(cell, Observed) else ()
    numeric = fits and not any(each.is_Symbol for fit in fits for each in fit.known)
    return _rounded(found, Rational(1, 10**digits)) if numeric and digits is not None else found


def _rounded(quantity: Quantity, unit: Expr) -> Quantity:
    """An estimate may have no closed form, but the nearest multiple of `unit` has."""
    nearest = floor(quantity.expression / unit + S.Half, evaluate=False) * unit
    return replace(quantity, expression=nearest, rounded=True)


def _listed(value: Any, role: str) -> list[Any]:
    found = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else []
    if not found:
        raise InputError(f"{role} must be a list that is not empty, not {value!r:.60}")
    return found


def _text_or_expr(value: Any, role: str) -> str | Expr:
    return value if isinstance(value, str) else as_expr(value, role)


def _is_computed(cell: str | Expr) -> bool:
    return isinstance(cell, Expr) and (
        cell.has(Query, Observed) or (cell.has(Sum, Product, Integral, Derivative) and not is_random(cell))
    )


def is_random(node: Basic) -> bool:
    if isinstance(node, Observed):
        return False
    if isinstance(node, Query):
        given = getattr(node, "given", ())
        return isinstance(node, _OF_THE_DATA) or not all(map(is_condition, given))
    return isinstance(node, Statistic) or any(map(is_random, node.args))


def _exact(value: Any, role: str) -> Expr:
    found = as_expr(value, role)
    return Rational(*typed_decimal(found).as_integer_ratio()) if found.is_Float else found


def _read_setting(at: Any) -> Setting:
    if at is None:
        return ()
    if not isinstance(at, Mapping) or not all(isinstance(key, Symbol) for key in at):
        raise InputError("at= maps symbols to their values, as in at={n: 10}")
    setting = tuple((symbol, _exact(value, f"the value of {symbol}")) for symbol, value in at.items())
    for symbol, value in setting:
        for fact in ("integer", "positive", "negative", "nonnegative", "nonpositive", "nonzero", "real"):
            if getattr(symbol, f"is_{fact}") and getattr(value, f"is_{fact}") is False:
                raise InputError(f"at= sets {symbol} to {value}, but {symbol} was declared {fact}")
    return setting


def _quantity(written: Expr, setting: Setting, hypotheses: tuple[Basic, ...]) -> Quantity:
    kept = []
    for hypothesis in hypotheses:
        there = hypothesis.subs(setting)
        if there is S.false:
            raise InputError(f"the values in at= break the hypothesis {hypothesis}")
        kept += [there] * (there is not S.true)
    return Quantity(written, written.subs(setting), tuple(kept))

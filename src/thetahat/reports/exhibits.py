"""Tables and plots, filled in from what the engine derived."""

import math
from collections.abc import Mapping

from sympy import Basic, Expr, Integer, Rational, S, ceiling, floor

from thetahat.checking.exhibits import Cell, Plot, Quantity, Setting, Table
from thetahat.checking.judge import check
from thetahat.checking.plotting import restrictions
from thetahat.checking.results import Derived
from thetahat.errors import InputError
from thetahat.reports.breaking import width_of
from thetahat.reports.chains import conditions_phrase
from thetahat.reports.notation import Notation
from thetahat.reports.prose import listing, literal
from thetahat.reports.sections import Block, Curve, Failure, Figure, Grid, Mark
from thetahat.syntax.links import rounds_to

# What the engine made of each quantity: a closed form, or the reason why there is none.
Outcomes = Mapping[Quantity, Derived | str]
POINTS = 200
# In ems. A wider number gives way to its decimal.
WIDEST_EXACT = 6
_SIGNS = ("is_positive", "is_negative", "is_nonnegative", "is_nonpositive", "is_nonzero")


def table_blocks(table: Table, outcomes: Outcomes, notation: Notation) -> list[Block]:
    def text_of(cell: Cell) -> str:
        if isinstance(cell, str):
            return cell
        if not isinstance(cell, Quantity):
            return notation.inline(cell)
        outcome = outcomes[cell]
        if isinstance(outcome, str):
            return "undecided"
        proviso = outcome.conditions and f" if {conditions_phrase(outcome.conditions, notation)}"
        exact, decimal = notation.inline(outcome.value)[1:-1], _decimal(outcome.value, table.digits)
        brief = decimal and (cell.rounded or width_of(exact) > WIDEST_EXACT)
        shown = decimal.strip(" =") if brief else exact + decimal
        return f"${shown}${proviso or ''}"

    rows = tuple(tuple(map(text_of, row)) for row in table.rows)
    grid = Grid(tuple(map(text_of, table.header)), rows, _caption(table.caption, table.at, notation))
    return [grid, *_failures(outcomes, notation)]


def _decimal(value: Basic, digits: int | None) -> str:
    if digits is None or not value.is_number or not value.is_real or value.is_Integer:
        return ""
    scaled = abs(value) * 10**digits
    figures = str(floor((scaled if scaled.is_Rational else scaled.evalf(digits + 30)) + S.Half)).zfill(
        digits + 1
    )
    cut = len(figures) - digits
    text = "-" * bool(value.evalf() < 0) + f"{figures[:cut]}.{figures[cut:]}".rstrip(".")
    if scaled.is_Integer:
        return f" = {text}"
    return rf" \approx {text}" if scaled.is_Rational or check(value, rounds_to(text)) else ""


def _caption(caption: str, at: Setting, notation: Notation) -> str:
    values = [f"${notation.latex(symbol)} = {notation.inline(value)[1:]}" for symbol, value in at]
    caption = caption.strip()
    if not values:
        return caption + "." * caption[-1:].isalnum()
    return f"{caption.rstrip('.')}, at {listing(values)}." if caption else f"At {listing(values)}."


def _failures(outcomes: Outcomes, notation: Notation) -> list[Block]:
    blocks: list[Block] = []
    for quantity, outcome in outcomes.items():
        name = notation.inline(quantity.written)
        if isinstance(outcome, str):
            blocks.append(Failure(Mark.UNDECIDED, f"No closed form for {name}: {literal(outcome)}"))
        elif outcome.conditions:
            needs = conditions_phrase(outcome.conditions, notation)
            blocks.append(Failure(Mark.CONDITIONAL, f"The value of {name} needs {needs}."))
    return blocks


def plot_blocks(plot: Plot, outcomes: Outcomes, notation: Notation) -> list[Block]:
    if any(isinstance(outcome, str) for outcome in outcomes.values()):
        return _failures(outcomes, notation)
    derived = {quantity: outcome for quantity, outcome in outcomes.items() if isinstance(outcome, Derived)}
    for quantity, outcome in derived.items():
        loose = sorted(
            outcome.value.free_symbols - ({plot.variable} if quantity is not plot.mark else set()), key=str
        )
        if loose:
            raise InputError(
                f"d.plot needs a value for {loose[0]} in {quantity.written}: add at={{{loose[0]}: 1}}"
            )
    places = _places(plot)
    curves = []
    for legend, quantity in plot.curves:
        heights = _heights(plot, quantity, derived[quantity], places)
        if all(map(math.isnan, heights)):
            raise InputError(f"{quantity.written} has no {'positive ' * plot.log}value to plot in that range")
        text = legend if isinstance(legend, str) else notation.inline(legend)
        curves.append(Curve(text, tuple(map(float, places)), heights))
    mark = None
    if plot.mark is not None:
        place = derived[plot.mark].value
        heights = tuple(_heights(plot, curve, derived[curve], [place])[0] for _, curve in plot.curves)
        mark = Curve(notation.inline(plot.mark.written), (float(place),) * len(heights), heights)
    y_label = plot.label or (curves[0].legend if len(curves) == 1 else "")
    caption, x_label = _caption(plot.caption, plot.at, notation), notation.inline(plot.variable)
    figure = Figure(tuple(curves), x_label, y_label, caption, bool(plot.variable.is_integer), plot.log, mark)
    return [figure, *_failures(outcomes, notation)]


def _places(plot: Plot) -> list[Expr]:
    if plot.variable.is_integer:
        low, high = int(ceiling(plot.low)), int(floor(plot.high))
        count = min(high - low, POINTS)
        return [Integer(low + (high - low) * step // max(count, 1)) for step in range(count + 1)]
    return [plot.low + (plot.high - plot.low) * Rational(step, POINTS) for step in range(POINTS + 1)]


def _heights(plot: Plot, quantity: Quantity, derived: Derived, places: list[Expr]) -> tuple[float, ...]:
    """NaN wherever the closed form was not shown to hold."""
    conditions = restrictions(quantity, derived, plot.variable)
    facts = [fact for fact in _SIGNS if getattr(plot.variable, fact)]

    def height(place: Expr) -> float:
        at = {plot.variable: place}
        try:
            if not all(getattr(place, fact) for fact in facts) or any(
                c.xreplace(at) is S.false for c in conditions
            ):
                return math.nan
            found = float(derived.value.xreplace(at).evalf(20))
        except TypeError:  # not a real number there
            return math.nan
        return found if math.isfinite(found) and (found > 0 or not plot.log) else math.nan

    return tuple(map(height, places))

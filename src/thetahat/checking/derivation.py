"""A derivation: a function that writes down a model, prose and chains. Recording it checks nothing."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from sympy import Basic, Expr

from thetahat.checking.claims import as_hypotheses, claims_of
from thetahat.checking.exhibits import Plot, Quantity, Table, read_plot, read_table
from thetahat.checking.results import Claim
from thetahat.errors import InputError
from thetahat.syntax.links import Link, Origin
from thetahat.syntax.names import Named
from thetahat.syntax.values import as_expr


@dataclass(frozen=True)
class Prose:
    text: str


@dataclass(frozen=True)
class Question:
    text: str


@dataclass(frozen=True)
class Definition:
    named: Named


@dataclass(frozen=True)
class Hypotheses:
    conditions: tuple[Basic, ...]


@dataclass(frozen=True)
class Chain:
    """From `d.show`, or from `d.reject`, whose one claim must come out refuted."""

    claims: tuple[Claim, ...]
    rejected: bool = False


@dataclass(frozen=True)
class Request:
    """From `d.derive`: the engine writes the chain.

    A table or a plot is recorded as a request for each of its `quantities`, not `shown`, and then itself.
    """

    expression: Expr
    hypotheses: tuple[Basic, ...]
    origin: Origin
    shown: bool = True


Entry = Prose | Question | Definition | Hypotheses | Chain | Request | Table | Plot


class Derivation:
    """The `d` that a derivation receives."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.hypotheses: tuple[Basic, ...] = ()

    def say(self, text: str) -> None:
        """Add prose. Only what stands between dollar signs is mathematics."""
        self.entries.append(Prose(_as_text(text, "d.say")))

    def ask(self, text: str) -> None:
        """Put a question. An exercise sheet keeps it, and leaves out what follows up to the next one."""
        self.entries.append(Question(_as_text(text, "d.ask")))

    def let(self, name: str, expression: Any) -> Named:
        """Name a quantity. The result means `expression`, and prints as `name`."""
        named = Named(_as_text(name, "d.let"), as_expr(expression, f"the value of {name}"))
        self.entries.append(Definition(named))
        return named

    def assume(self, *conditions: Any) -> None:
        """Add hypotheses, from here on."""
        added = as_hypotheses(conditions)
        self.hypotheses += added
        self.entries.append(Hypotheses(added))

    def show(self, subject: Any, *links: Link) -> None:
        """State a chain. Each link is checked against the line before it."""
        self.entries.append(Chain(tuple(claims_of(subject, links, self.hypotheses))))

    def reject(self, subject: Any, link: Link) -> None:
        """State a claim that must come out refuted: an erratum, or a common mistake."""
        self.entries.append(Chain(tuple(claims_of(subject, [link], self.hypotheses)), rejected=True))

    def derive(self, expression: Any) -> None:
        """Let the engine write the chain from `expression` to its closed form."""
        subject = as_expr(expression, "the argument of d.derive")
        self.entries.append(Request(subject, self.hypotheses, Origin.of_caller()))

    def table(
        self, header: Any, rows: Any, *, at: Any = None, digits: int | None = None, caption: str = ""
    ) -> None:
        """Add a table. The engine computes each cell that holds a query, with the values in `at` put in.

        Text and other expressions are printed as they are. `digits` adds decimals to computed numbers.
        """
        table = read_table(header, rows, at, digits, _as_text(caption, "caption="), self.hypotheses)
        self._exhibit(table, table.quantities)

    def plot(
        self,
        curves: Any,
        over: Any,
        *,
        at: Any = None,
        mark: Any = None,
        log: bool = False,
        label: str = "",
        caption: str = "",
    ) -> None:
        """Plot closed forms that the engine derives, `over=(symbol, low, high)`.

        `curves` is an expression, a list of them, or a dict from legend to expression. `at` gives the other
        symbols their values, `mark` is a place on the horizontal axis, and `label` names the vertical one.
        """
        words = _as_text(label, "label="), _as_text(caption, "caption=")
        plot = read_plot(curves, over, at, mark, bool(log), *words, self.hypotheses)
        self._exhibit(plot, plot.quantities)

    def _exhibit(self, exhibit: Table | Plot, quantities: tuple[Quantity, ...]) -> None:
        origin = Origin.of_caller(2)
        self.entries += [
            Request(each.expression, each.hypotheses, origin, shown=False) for each in quantities
        ]
        self.entries.append(exhibit)


@dataclass(frozen=True)
class Written:
    """What `@derivation` makes of a function."""

    title: str
    ref: str
    function: Callable[[Derivation], None]
    origin: Origin

    def record(self) -> Derivation:
        recorder = Derivation()
        self.function(recorder)
        return recorder


def derivation(title: str, *, ref: str = "") -> Callable[[Callable[[Derivation], None]], Written]:
    """Mark a function as a derivation. `ref` says where it stands in the book."""
    if callable(title):
        raise InputError('@derivation needs a title: write @derivation("The title")')
    origin, caller = Origin.of_caller(), sys._getframe(1).f_globals
    if caller.get("__name__") == "__main__" and "__file__" in caller:
        _say_how_to_check(origin.file)
    return lambda function: Written(_as_text(title, "@derivation"), _as_text(ref, "ref="), function, origin)


@cache
def _say_how_to_check(file: str) -> None:
    """Running the file with Python only defines its derivations, and silence would read as a pass."""
    print(
        f"thetahat: running this file checks no derivation. Run: thetahat check {file}",
        file=sys.stderr,
    )


def _as_text(text: Any, role: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"{role} takes text in quotes, not {text!r:.60}")
    return text

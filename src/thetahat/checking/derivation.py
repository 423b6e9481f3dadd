"""A derivation: a function that writes down a model, prose and chains. Recording it checks nothing."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sympy import Basic, Expr

from thetahat.checking.claims import as_hypotheses, claims_of
from thetahat.checking.results import Claim
from thetahat.errors import InputError
from thetahat.syntax.links import Link, Origin
from thetahat.syntax.names import Named
from thetahat.syntax.values import as_expr


@dataclass(frozen=True)
class Prose:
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
    """From `d.derive`: the engine writes the chain."""

    expression: Expr
    hypotheses: tuple[Basic, ...]
    origin: Origin


Entry = Prose | Definition | Hypotheses | Chain | Request


class Derivation:
    """The `d` that a derivation receives."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.hypotheses: tuple[Basic, ...] = ()

    def say(self, text: str) -> None:
        """Add prose. Only what stands between dollar signs is mathematics."""
        self.entries.append(Prose(_as_text(text, "d.say")))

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
    origin = Origin.of_caller()
    return lambda function: Written(_as_text(title, "@derivation"), _as_text(ref, "ref="), function, origin)


def _as_text(text: Any, role: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"{role} takes text in quotes, not {text!r:.60}")
    return text

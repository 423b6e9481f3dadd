"""The links of a chain: each says how a new line relates to the one before it."""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass, field
from enum import StrEnum
from types import CodeType
from typing import Any

from sympy import Basic, Symbol, Tuple

from thetahat.errors import InputError
from thetahat.syntax.law import Law
from thetahat.syntax.queries import as_data, as_known, as_symbol
from thetahat.syntax.values import as_condition, as_expr

_DECIMAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,4})?")


class Relation(StrEnum):
    EQUALS = "="
    DIFFERS_FROM = "!="
    AT_MOST = "<="
    AT_LEAST = ">="
    LESS_THAN = "<"
    GREATER_THAN = ">"
    ROUNDS_TO = "≈"
    IFF = "<=>"
    HAS_LAW = "~"
    TENDS_TO = "->"
    IS_SUFFICIENT_FOR = "is sufficient for"


@dataclass(frozen=True)
class Origin:
    """The call that wrote something. `code` and `instruction` give its columns through `co_positions`."""

    file: str
    line: int
    code: CodeType | None = field(default=None, compare=False, repr=False)
    instruction: int = 0

    @classmethod
    def of_caller(cls, levels: int = 1) -> Origin:
        frame = sys._getframe(levels + 1)
        return cls(frame.f_code.co_filename, frame.f_lineno, frame.f_code, frame.f_lasti)


@dataclass(frozen=True)
class Link:
    """`right` is an expression, a condition (iff), a law, a decimal's text or a Tuple of samples."""

    relation: Relation
    right: Basic | Law | str
    remark: str = ""
    # The size that grows in `tends_to`, or the symbol in `up_to_constant_in`.
    variable: Symbol | None = None
    known: Tuple = field(default_factory=Tuple)
    origin: Origin | None = None

    def __repr__(self) -> str:
        return f"{self.relation.name.lower()}({self.right!r})"

    def line_after(self, before: Basic) -> Basic:
        """The line that the next link is checked against."""
        stays = (Relation.ROUNDS_TO, Relation.HAS_LAW, Relation.IS_SUFFICIENT_FOR)
        return before if self.relation in stays else self.right

    def claim_about(self, left: Basic) -> str:
        right = self.right
        if self.relation is Relation.IS_SUFFICIENT_FOR:
            assert isinstance(self.right, Basic)
            known = f", with {', '.join(map(str, self.known))} known" if self.known else ""
            right = ", ".join(map(str, self.right.args)) + known
        tail = ""
        if self.variable is not None:
            grows = self.relation is Relation.TENDS_TO
            tail = f" as {self.variable} -> oo" if grows else f" + terms free of {self.variable}"
        return f"{left} {self.relation} {right}{tail}"


def _link(relation: Relation, right: Any, remark: Any, **extra: Any) -> Link:
    if not isinstance(remark, str):
        raise InputError(f"what follows a link's own arguments is a remark in quotes, not {remark}")
    return Link(relation, right, remark, origin=Origin.of_caller(2), **extra)


def equals(right: Any, remark: str = "", *, up_to_constant_in: Symbol | None = None) -> Link:
    """The line before equals `right` at every allowed point. `equals(oo)` claims divergence."""
    variable = None if up_to_constant_in is None else as_symbol(up_to_constant_in, "up_to_constant_in")
    return _link(Relation.EQUALS, as_expr(right, "the argument of equals"), remark, variable=variable)


def differs_from(right: Any, remark: str = "") -> Link:
    """The two sides differ at every allowed point."""
    return _link(Relation.DIFFERS_FROM, as_expr(right, "the argument of differs_from"), remark)


def at_most(right: Any, remark: str = "") -> Link:
    """The line before is at most `right` at every allowed point."""
    return _link(Relation.AT_MOST, as_expr(right, "the argument of at_most"), remark)


def at_least(right: Any, remark: str = "") -> Link:
    """The line before is at least `right` at every allowed point."""
    return _link(Relation.AT_LEAST, as_expr(right, "the argument of at_least"), remark)


def less_than(right: Any, remark: str = "") -> Link:
    """The line before is below `right` at every allowed point."""
    return _link(Relation.LESS_THAN, as_expr(right, "the argument of less_than"), remark)


def greater_than(right: Any, remark: str = "") -> Link:
    """The line before is above `right` at every allowed point."""
    return _link(Relation.GREATER_THAN, as_expr(right, "the argument of greater_than"), remark)


def rounds_to(decimal: str, remark: str = "") -> Link:
    """The line before is within half a unit of the last digit printed, ties included."""
    text = decimal.strip().replace("−", "-") if isinstance(decimal, str) else ""
    if not _DECIMAL.fullmatch(text) or len(text) > 1000:
        raise InputError(
            f'rounds_to takes the decimal in quotes, since its last digit matters: rounds_to("0.970"), '
            f"not rounds_to({decimal!r:.40})"
        )
    return _link(Relation.ROUNDS_TO, text, remark)


def iff(condition: Any, remark: str = "") -> Link:
    """The equation or inequality before has the same solutions as `condition`."""
    return _link(Relation.IFF, as_condition(condition, "the argument of iff"), remark)


def has_law(law: Law, remark: str = "") -> Link:
    """The statistic before follows `law` exactly."""
    if not isinstance(law, Law):
        raise InputError(f"has_law takes a law, such as Gamma(shape=n, rate=lam), not {law!r:.60}")
    return _link(Relation.HAS_LAW, law, remark)


def tends_to(value: Any, size: Symbol, remark: str = "") -> Link:
    """The line before tends to `value` as `size` grows: in probability, if it is random."""
    limit = as_expr(value, "the limit in tends_to")
    return _link(Relation.TENDS_TO, limit, remark, variable=as_symbol(size, "the size in tends_to"))


def is_sufficient_for(data: Any, remark: str = "", *, known: Any = None) -> Link:
    """The statistic before is sufficient for the unknown parameters of `data`."""
    return _link(Relation.IS_SUFFICIENT_FOR, as_data(data), remark, known=as_known(known))

"""Display in Jupyter and in `sympy.latex`. The printers load when something is first shown."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from sympy import Expr
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanFunction

from thetahat.checking.derivation import Written
from thetahat.checking.results import Counterexample, Derived, Result, Step, Verdict
from thetahat.syntax.law import Law
from thetahat.syntax.names import Named
from thetahat.syntax.observed import Observed
from thetahat.syntax.queries import Query
from thetahat.syntax.samples import Sample, Statistic

NODES = (Named, Observed, Query, Sample, Statistic)


def install() -> None:
    if "_latex" in vars(Named):
        return
    for node in (*NODES, Law):
        _attach(node, "_latex", "inside_sympy")
    for shown in (Result, Derived, Step, Verdict, Law, Sample):
        _attach(shown, "_repr_latex_", "as_latex")
    for told in (Result, Derived, Step, Counterexample, Written):
        _attach(told, "_repr_markdown_", "as_markdown")
    for holder in (Expr, Relational, BooleanFunction):
        holder._repr_latex_ = _ours_or(holder._repr_latex_)


def _late(name: str) -> Callable[..., str]:
    return lambda *arguments: getattr(import_module("thetahat.reports.notebook"), name)(*arguments)


def _attach(owner: type, method: str, function: str) -> None:
    setattr(owner, method, _late(function))


def _ours_or(sympys: Callable[[Any], str]) -> Callable[[Any], str]:
    """A product or a sum is SymPy's own class. One that holds none of our nodes shows as it always did."""
    return lambda node: _late("as_latex")(node) if node.has(*NODES) else sympys(node)

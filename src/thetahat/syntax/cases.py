"""A Piecewise that stays where it was written.

SymPy's Sum, Product and Integral lift every Piecewise to the top of their function. Lifting one out of an
expectation or a sum over the sample would change the claim, so in there it is held as `Cases`.
"""

from typing import Any

from sympy import Basic, Expr, Piecewise


class Cases(Expr):
    """Has the arguments and the meaning of a Piecewise."""

    is_extended_real = is_commutative = True
    is_number = False

    def _sympystr(self, printer: Any) -> str:
        return str(printer._print(Piecewise(*self.args, evaluate=False)))

    def _latex(self, printer: Any) -> str:
        return str(printer._print(Piecewise(*self.args, evaluate=False)))


def pinned(node: Basic) -> Basic:
    return node.replace(Piecewise, Cases) if node.args and node.has(Piecewise) else node

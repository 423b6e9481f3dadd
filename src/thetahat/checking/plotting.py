"""Where along its axis a plotted closed form is known to hold."""

from sympy import Basic, Symbol

from thetahat.algebra.budget import metered
from thetahat.checking.exhibits import Quantity
from thetahat.checking.results import Derived
from thetahat.theory.setting import Setting
from thetahat.theory.writer import Writer


def restrictions(quantity: Quantity, derived: Derived, variable: Symbol) -> list[Basic]:
    """What the laws, the hypotheses and the closed form itself ask of `variable`."""
    with metered():
        setting = Setting([quantity.expression], quantity.hypotheses)
        given = map(Writer(setting.names), setting.facts.conditions)
        return [each for each in (*given, *derived.conditions) if each.has(variable)]

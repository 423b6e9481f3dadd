"""One numerical evaluation of a claim: its random stream, its stated errors and its budget.

A claim is evaluated in several runs. Each shifts its grids and reseeds its simulations, and each method
moves its result by the error that it knows of. So the spread between runs is the error of the whole
expression, however its queries nest.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sympy import Basic

# A float, an mpmath number, or an array of either. NaN is a value that does not exist.
Value = Any

GOLDEN = (math.sqrt(5) - 1) / 2


class Unreliable(Exception):
    """No number to trust at this point. The message says why."""


class OutOfWork(Exception):
    """The audit's budget is spent."""


@dataclass
class Budget:
    """Work is counted in array elements, never in seconds, so every machine gives the same opinion."""

    left: float

    def spend(self, work: float) -> None:
        self.left -= work
        if self.left < 0:
            raise OutOfWork


@dataclass
class Run:
    budget: Budget
    point: int = 0
    number: int = 0
    hypotheses: tuple[Basic, ...] = ()
    # Shared by the runs at one point, for results that state their whole error.
    shared: dict[Hashable, Any] = field(default_factory=dict)
    cache: dict[Hashable, Any] = field(default_factory=dict)
    methods: dict[str, None] = field(default_factory=dict)
    # Whether floats took part, and whether high precision lost a whole term.
    rounded: bool = False
    absorbed: bool = False
    # Whether a limit or a kernel took part, which cannot be as sharp as the other methods.
    approximate: bool = False
    # Whether a limit may lie beyond the sizes tried, so that a gap proves nothing.
    tentative: bool = False
    _phases: dict[Hashable, int] = field(default_factory=dict)

    def uses(self, method: str) -> None:
        self.methods[method] = None

    def stream(self, *purpose: int) -> np.random.Generator:
        """The same stream whenever it is asked for, so that a query is a smooth function of its symbols."""
        return np.random.default_rng([self.point, self.number, *purpose])

    @property
    def shift(self) -> float:
        """A number in (0, 1) that is spread evenly over the runs."""
        return (0.17 + self.number * GOLDEN) % 1

    def blur(self, source: Hashable, value: Value, error: Value) -> Value:
        """`value`, moved by about `error`. The moves of three runs in a row cancel."""
        phase = self._phases.setdefault(source, len(self._phases))
        return value + error * math.cos(2 * math.pi * (self.number / 3 + phase * GOLDEN + 0.05))

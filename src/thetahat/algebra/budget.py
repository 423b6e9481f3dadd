"""Limits on work. They count steps rather than seconds, so a verdict is the same on every machine."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from time import thread_time
from typing import Any, TypeVar

from thetahat.algebra.failures import OutOfSteps, Stuck

K = TypeVar("K")
V = TypeVar("V")

MOST_STEPS = 1_500_000
# A backstop for work that the steps undercount.
MOST_SECONDS = 30
MOST_POLYNOMIAL_TERMS = 300_000
MOST_BITS = 4_000_000
# Powers and gamma shifts beyond this stay symbolic, so that n = 10**6 costs what a symbolic n does.
MOST_EXPANDED = 200
MOST_TERMS_ADDED = 20_000


@dataclass
class _Meter:
    left: float = float("inf")
    names: int = 0
    deadline: float = float("inf")
    checkpoint: float = float("inf")  # when to look at the clock next
    memo: dict[Any, Any] = field(default_factory=dict)


_meter: ContextVar[_Meter] = ContextVar("meter")


@contextmanager
def metered(steps: float = MOST_STEPS, first_name: int = 0) -> Iterator[None]:
    """One claim's allowance. Fresh names start again, so earlier claims leave no trace."""
    token = _meter.set(_Meter(steps, first_name, thread_time() + MOST_SECONDS))
    try:
        yield
    finally:
        _meter.reset(token)


@contextmanager
def allowance(steps: float) -> Iterator[None]:
    """Give a search its own steps, so that giving up on it does not end the claim."""
    meter = _current()
    before, meter.left, meter.checkpoint = meter.left, steps, float("inf")
    if steps > MOST_STEPS:
        meter.deadline += MOST_SECONDS * steps / MOST_STEPS
    try:
        yield
    finally:
        meter.left, meter.checkpoint = before, float("inf")


@contextmanager
def capped(steps: int) -> Iterator[None]:
    """Let a method use at most this many of the claim's steps. Past them it is only stuck."""
    meter = _current()
    before, start = meter.left, min(meter.left, steps)
    meter.left = start
    try:
        yield
    except OutOfSteps:
        if before <= steps:
            raise
        raise Stuck("the search for a closed form was given up") from None
    finally:
        meter.left = before - (start - meter.left)


def _current() -> _Meter:
    meter = _meter.get(None)
    if meter is None:
        _meter.set(meter := _Meter())
    return meter


def spend(steps: int = 1) -> None:
    """Charge for work. A step is about four microseconds."""
    meter = _meter.get(None) or _current()
    meter.left -= steps
    if meter.left < meter.checkpoint:
        if meter.left < 0 or thread_time() > meter.deadline:
            raise OutOfSteps("the work passed the limit for one link")
        meter.checkpoint = max(0, meter.left - 5000)


def remembered(function: Callable[[K], V]) -> Callable[[K], V]:
    """Keep a function's values for one claim only, so that no claim's steps depend on those before it."""

    @wraps(function)
    def lookup(key: K) -> V:
        memo = _current().memo
        if (function, key) not in memo:
            memo[function, key] = function(key)
        return memo[function, key]

    return lookup


def next_name() -> int:
    meter = _current()
    meter.names += 1
    return meter.names

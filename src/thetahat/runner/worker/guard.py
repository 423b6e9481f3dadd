"""The worker's side of budgets: it numbers and announces each step, so that the supervisor can time it."""

from __future__ import annotations

import faulthandler
import os
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from thetahat.errors import CannotDerive, InputError
from thetahat.runner.defaults import SECONDS

T = TypeVar("T")

# Reading comes before any link and grows with the document, so it gets this many budgets.
_READING_BUDGETS = 30
# A small budget is meant for links. A file still needs time to import its libraries.
_LEAST_FOR_IMPORT = 2
_NOWHERE = os.open(os.devnull, os.O_WRONLY)


class GivenUp(Exception):
    """A step passed its budget, crashed a worker or met a bug. The message says which."""


class Guard:
    def __init__(
        self, send: Callable[[str, Any], None], seconds: float, given_up: dict[int, str], *, document: bool
    ) -> None:
        self._send, self._seconds, self._given_up = send, seconds, given_up
        self._steps = 0
        self._running: list[tuple[int | None, float]] = [
            (None, max(seconds, SECONDS) * _READING_BUDGETS if document else max(seconds, _LEAST_FOR_IMPORT))
        ]

    def __enter__(self) -> Guard:
        self._announce()
        return self

    def __exit__(self, *_: object) -> None:
        faulthandler.cancel_dump_traceback_later()

    def run(self, work: Callable[[], T]) -> T:
        """Do `work` on a budget of its own."""
        step = self._steps
        self._steps += 1
        if step in self._given_up:
            raise GivenUp(self._given_up[step])
        self._running.append((step, self._seconds))
        self._announce()
        try:
            return work()
        except (InputError, CannotDerive, GivenUp):
            raise
        except Exception as error:
            raise GivenUp(describe_fault(error)) from error
        finally:
            self._running.pop()
            self._announce()

    def attempt(self, work: Callable[[], T], otherwise: T) -> T:
        """For what a verdict can do without, such as advice."""
        try:
            return self.run(work)
        except (InputError, CannotDerive, GivenUp):
            return otherwise

    def _announce(self) -> None:
        self._send("step", self._running[-1])
        # If the supervisor is killed while compiled code holds the interpreter, only this timer ends it.
        seconds = min(60 + 30 * self._running[-1][1], 1e6)
        faulthandler.dump_traceback_later(seconds, exit=True, file=_NOWHERE)


def describe_fault(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "stopped for lack of memory"
    frames = [(Path(frame.filename), frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    file, line = [(file, line) for file, line in frames if "thetahat" in file.parts][-1]
    return (
        f"a bug in thetahat: {type(error).__name__}: {error!s:.200} ({file.parent.name}/{file.name}:{line})"
    )

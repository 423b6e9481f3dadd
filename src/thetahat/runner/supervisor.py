"""Runs tasks in a persistent worker process, and kills it when a step passes its budget.

A worker numbers the steps of a task (judging a link, explaining it, auditing it) and announces each one.
If it is killed or crashes in a step, a fresh worker does the task again and is told to give that step up.
"""

from __future__ import annotations

import os
import pickle
import sys
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue
from subprocess import Popen
from typing import IO, Any

from thetahat.runner.launch import launch
from thetahat.runner.records import LinkReport, Place, Problem, Report, Settings, Task

_POLL_SECONDS = 0.1


class WorkerUnavailable(OSError):
    """No worker could be started, or the supervisor was closed."""


class _Lost(Exception):
    def __init__(self, step: int | None, reason: str, place: Place | None = None) -> None:
        self.step, self.reason, self.place = step, reason, place


class Supervisor:
    def __init__(self, settings: Settings, launched: Popen[bytes] | None = None, directory: str = "") -> None:
        self._settings = settings
        self._process = launched
        self._directory = directory or os.getcwd()
        self._search_path = [entry for entry in sys.path if entry]
        self._inbox: SimpleQueue[tuple[str, Any]] = SimpleQueue()
        # Known once the worker is ready. On Windows it is not the pid of the process that was launched.
        self._pid = 0
        self._closed = False
        self._lock = threading.Lock()

    def run(self, task: Task) -> Report:
        given_up: dict[int, str] = {}
        while True:
            self.start()
            self._send("task", (task, self._settings, given_up, self._directory, self._search_path))
            try:
                return self._await_report()
            except _Lost as lost:
                self._kill()
                if lost.step is None:
                    return _unfinished(task, lost)
                # Giving up one step can change which steps follow it.
                given_up = {step: why for step, why in given_up.items() if step < lost.step}
                given_up[lost.step] = lost.reason
            except BaseException:
                self._kill()
                raise

    def start(self) -> None:
        """Return when a worker is ready."""
        with self._lock:
            if self._closed:
                raise WorkerUnavailable("the run is over")
            if self._process is not None and self._process.poll() is not None:
                self._discard()
            if self._pid:
                return
            self._process = self._process or launch()
            self._inbox = SimpleQueue()
            threading.Thread(target=_relay, args=(self._process.stdout, self._inbox), daemon=True).start()
        try:
            while (message := self._receive(_POLL_SECONDS)) is None:
                pass
            if message[0] != "ready":
                raise WorkerUnavailable("the worker process did not start; try installing thetahat again")
        except BaseException:
            self._kill()
            raise
        self._pid = message[1]

    def close(self) -> None:
        """End the worker. Safe from any thread."""
        self._closed = True
        self._kill()

    def _kill(self) -> None:
        with self._lock:
            self._discard()

    def _discard(self) -> None:
        process, self._process, self._pid = self._process, None, 0
        if process is not None:
            process.kill()
            process.wait()
            if process.stdin is not None:
                with suppress(OSError):
                    process.stdin.close()

    def _send(self, kind: str, content: Any = None) -> None:
        # If the worker is gone, the end of its output says so.
        with self._lock, suppress(OSError):
            if self._process is not None and self._process.stdin is not None:
                self._process.stdin.write(pickle.dumps((kind, content)))
                self._process.stdin.flush()

    def _receive(self, seconds: float) -> tuple[str, Any] | None:
        try:
            return self._inbox.get(timeout=seconds)
        except Empty:
            return None

    def _await_report(self) -> Report:
        step = None
        meter = _Meter(self._pid, self._settings.seconds, self._settings.gigabytes)
        while True:
            match self._receive(_POLL_SECONDS):
                case ("report", report):
                    return report
                case ("step", (step, seconds)):
                    meter = _Meter(self._pid, seconds, self._settings.gigabytes)
                case None:
                    if reason := meter.overrun():
                        raise _Lost(step, reason, self._ask_place() if step is None else None)
                case _:
                    raise _Lost(step, "the worker process crashed")

    def _ask_place(self) -> Place | None:
        """The line of the user's code that is running, unless the worker is too busy to answer."""
        self._send("where")
        message = self._receive(1)
        return message[1] if message is not None and message[0] == "place" else None


class _Meter:
    """What one step has used. Asked once per poll."""

    def __init__(self, pid: int, seconds: float, gigabytes: float) -> None:
        self._pid, self._seconds, self._gigabytes = pid, seconds, gigabytes
        self._spent = 0.0
        self._clock: float | None = None

    def overrun(self) -> str:
        import psutil

        try:
            process = psutil.Process(self._pid)
            clock, memory = sum(process.cpu_times()[:2]), process.memory_info().rss
            # Other systems call every process running.
            is_queued = psutil.LINUX and process.status() == psutil.STATUS_RUNNING
        except psutil.Error:
            return ""  # It has just ended, and the end of its output follows.
        # Processor time, so that a busy machine changes no verdict. A worker that sleeps pays in full.
        used = 0.0 if self._clock is None else clock - self._clock
        self._spent += used if used or is_queued else _POLL_SECONDS
        self._clock = clock
        if memory > self._gigabytes * 2**30:
            return f"stopped at the memory budget of {self._gigabytes:g} GB"
        if self._spent >= self._seconds:
            return f"stopped at the time budget of {self._seconds:g} s"
        return ""


def _relay(stream: IO[bytes], inbox: SimpleQueue[tuple[str, Any]]) -> None:
    try:
        with stream, suppress(EOFError, pickle.UnpicklingError):
            while True:
                inbox.put(pickle.load(stream))
    finally:
        inbox.put(("ended", None))


def _unfinished(task: Task, lost: _Lost) -> Report:
    """The report of a task that was lost outside any link."""
    place = lost.place or Place(task.file, task.heading.line if task.heading else 1)
    if task.document:
        return Report(task, problems=(Problem(place, f"reading did not finish: {lost.reason}"),))
    claim = f"everything in {task.heading.name if task.heading else 'this file'}"
    reason = f"{'the function' if task.heading else 'its import'} did not finish: {lost.reason}"
    link = LinkReport(place, "undecided", True, claim, reason=reason)
    return Report(task, task.heading.title if task.heading else "", links=(link,))

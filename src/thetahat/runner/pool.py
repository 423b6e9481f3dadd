"""Shares files among workers, and hands their reports back in the order of the input."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from queue import Empty, PriorityQueue, SimpleQueue
from subprocess import Popen

from thetahat.runner.records import Report, Settings, Task
from thetahat.runner.supervisor import Supervisor

# A worker takes most of a second to start, which about this much input repays.
_BYTES_PER_WORKER = 12_000
# Any further worker joins only if tasks are still waiting this long after the first was ready.
_PATIENCE_SECONDS = 0.4

# The number of a file, and of a derivation in it; 0 stands for the file itself.
_Key = tuple[int, int]


class Pool:
    """Use in a `with` block, at whose end no worker is left. `jobs=None` uses the cores where that pays."""

    def __init__(self, settings: Settings, jobs: int | None, launched: Popen[bytes] | None = None) -> None:
        self._jobs = jobs
        self._supervisors = [Supervisor(settings, launched)]
        self._supervisors += [Supervisor(settings) for _ in range((jobs or _cores()) - 1)]
        self._waiting: PriorityQueue[tuple[_Key, Task]] = PriorityQueue()
        self._finished: SimpleQueue[tuple[_Key, Report] | Exception] = SimpleQueue()
        self._reports: dict[_Key, Report] = {}
        self._ready = threading.Event()
        self._over = threading.Event()

    def __enter__(self) -> Pool:
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._ready.set()
        for supervisor in self._supervisors:
            supervisor.close()

    def run(self, tasks: Sequence[Task]) -> Iterator[tuple[Report, float]]:
        """Each report, with the share of all files that is done once it is."""
        for number, task in enumerate(tasks):
            self._waiting.put(((number, 0), task))
        size = sum(os.path.getsize(task.file) for task in tasks)
        at_once = min(self._jobs or 1 + size // _BYTES_PER_WORKER, len(tasks))
        for rank, supervisor in enumerate(self._supervisors):
            delay = 0 if rank < at_once else _PATIENCE_SECONDS * (rank - at_once + 1) ** 0.5
            threading.Thread(target=self._serve, args=(supervisor, delay), daemon=True).start()
        for number in range(len(tasks)):
            report = self._await((number, 0))
            parts = len(report.headings) + 1
            yield report, (number + 1 / parts) / len(tasks)
            for part in range(1, parts):
                yield self._await((number, part)), (number + (part + 1) / parts) / len(tasks)

    def _await(self, key: _Key) -> Report:
        while key not in self._reports:
            try:
                # On Windows a wait without a timeout is deaf to Ctrl-C.
                finished = self._finished.get(timeout=0.2)
            except Empty:
                continue
            if isinstance(finished, Exception):
                raise finished
            self._reports[finished[0]] = finished[1]
        return self._reports.pop(key)

    def _serve(self, supervisor: Supervisor, delay: float) -> None:
        if delay:
            self._ready.wait()
            while not self._over.wait(delay) and self._waiting.empty():
                pass
        try:
            while not self._over.is_set():
                supervisor.start()
                self._ready.set()
                try:
                    key, task = self._waiting.get(timeout=0.2)
                except Empty:
                    continue
                report = supervisor.run(task)
                for part, heading in enumerate(report.headings, 1):
                    self._waiting.put(((key[0], part), replace(task, heading=heading)))
                self._finished.put((key, report))
        except Exception as error:
            self._finished.put(error)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

"""The pytest nodes: a file of derivations, and an item for each derivation or document."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from thetahat.runner import messages
from thetahat.runner.records import Report, Settings, Task
from thetahat.runner.supervisor import Supervisor

_SUPERVISOR = pytest.StashKey[Supervisor]()


class LinkFailed(Exception):
    """Its text is the whole message for the user."""


class SourceFile(pytest.File):
    def __init__(self, *, document: bool, **options: Any) -> None:
        super().__init__(**options)
        self._document = document

    def collect(self) -> Iterator[Check]:
        here = self.config.invocation_params.dir
        file = str(self.path.relative_to(here) if self.path.is_relative_to(here) else self.path)
        if self._document:
            yield Check.from_parent(self, name="document", task=Task(file, document=True))
            return
        report = _supervisor(self.config).run(Task(file))
        if report.failed:
            # An error in collection would stop the other files from running.
            yield Check.from_parent(self, name="import", task=report.task, report=report)
        for heading in report.headings:
            yield Check.from_parent(self, name=heading.name, task=Task(file, heading))


class Check(pytest.Item):
    def __init__(self, *, task: Task, report: Report | None = None, **options: Any) -> None:
        super().__init__(**options)
        self._task, self._report = task, report
        self.add_marker("thetahat")
        if task.heading:
            self.extra_keyword_matches.update(filter(None, (task.heading.title, task.heading.ref)))

    def runtest(self) -> None:
        report = self._report or _supervisor(self.config).run(self._task)
        text = "\n".join(map(messages.plain, messages.of_report(report))).rstrip()
        if report.failed:
            raise LinkFailed(text)
        if report.claims_nothing:
            pytest.skip("it states no claim")
        if text:
            self.add_report_section("call", "thetahat", text)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        # The user's mistake gets our message. Our own bug keeps its traceback.
        failure = excinfo.value
        return str(failure) if isinstance(failure, LinkFailed) else super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        heading = self._task.heading
        return (self.path, heading.line - 1, heading.name) if heading else (self.path, 0, self.path.name)


def _supervisor(config: pytest.Config) -> Supervisor:
    """One worker for each pytest process, so `-n auto` is what spreads the work."""
    if _SUPERVISOR not in config.stash:
        seconds, gigabytes, strict, audit = (
            config.getoption(f"thetahat_{name}") for name in ("timeout", "memory", "strict", "audit")
        )
        settings = Settings(seconds, gigabytes, strict, audit)
        supervisor = Supervisor(settings, directory=os.fspath(config.invocation_params.dir))
        config.stash[_SUPERVISOR] = supervisor
        config.add_cleanup(supervisor.close)
    return config.stash[_SUPERVISOR]

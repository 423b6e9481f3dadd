"""What `thetahat check` and `thetahat render` do. Each returns its exit status."""

from __future__ import annotations

import sys
import time
from argparse import Namespace
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import Popen
from typing import Any

from thetahat.runner import finding, formats, messages
from thetahat.runner.pool import Pool
from thetahat.runner.records import Place, Problem, Report, Settings, Task
from thetahat.runner.supervisor import WorkerUnavailable
from thetahat.runner.terminal import Terminal

PASSED, FAILED, UNUSABLE = 0, 1, 2


@dataclass
class Run:
    problems: list[Problem]
    reports: list[Report] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)

    @property
    def status(self) -> int:
        return UNUSABLE if self.problems else FAILED if any(each.failed for each in self.reports) else PASSED

    def summary(self) -> messages.Styled:
        return messages.summary(self.reports, self.problems, time.monotonic() - self.started)


def check(options: Namespace, launched: Popen[bytes]) -> int:
    settings = Settings(options.timeout, options.memory, options.strict, options.audit, options.verbose)
    as_text = options.format == "text"
    terminal = Terminal(sys.stdout if as_text else sys.stderr)
    tasks, problems = finding.find(options.paths)
    with Pool(settings, options.jobs, launched) as pool:
        run = _run(pool, tasks, problems, terminal, quiet=not as_text, verbose=options.verbose)
    if not run.problems and not any(report.links for report in run.reports):
        remedy = "state a claim with d.show(subject, equals(...)), or in a document between dollar signs"
        run.problems.append(Problem(Place(options.paths[0], 0), "found no claim to check", remedy))
        if as_text:
            terminal.show(messages.of_problem(run.problems[-1]))
    if options.format == "json":
        sys.stdout.write(formats.as_json(run.reports, run.problems))
        for problem in run.problems:
            terminal.show(messages.of_problem(problem))
    elif options.format == "github":
        sys.stdout.write(formats.as_annotations(run.reports, run.problems) + messages.plain(run.summary()))
    else:
        terminal.show(run.summary())
    return run.status


def render(options: Namespace, launched: Popen[bytes]) -> int:
    from thetahat import reports

    tasks, problems = finding.find(options.paths)
    inputs = [Path(task.file) for task in tasks]
    inputs += finding.included_files(inputs)
    reports.check_target(options.output, fragment=options.fragment, inputs=inputs)
    terminal = Terminal(sys.stdout)
    with Pool(Settings(options.timeout, options.memory, typeset=True), options.jobs, launched) as pool:
        run = _run(pool, tasks, problems, terminal)
    terminal.show(run.summary())
    if run.problems:
        # A document that lacks a part without saying so is worse than the one from before.
        terminal.show([(f"{options.output} was not written\n", "bold")])
        return UNUSABLE
    reports.write(
        [
            report.section or _unfinished_section(report)
            for report in run.reports
            if report.section or report.links
        ],
        options.output,
        fragment=options.fragment,
        solutions=options.solutions,
        inputs={*inputs, *(Path(link.place.file) for report in run.reports for link in report.links)},
        title=options.title,
    )
    terminal.show([(f"wrote {options.output}\n", "")])
    return run.status


def _run(
    pool: Pool,
    tasks: list[Task],
    problems: list[Problem],
    terminal: Terminal,
    *,
    quiet: bool = False,
    verbose: bool = False,
) -> Run:
    run = Run(problems)
    stated: set[str] = set()

    def show(found: list[messages.Styled]) -> None:
        for message in () if quiet else found:
            terminal.show(message if verbose else [*message, ("\n", "")])

    show(list(map(messages.of_problem, problems)))
    try:
        with terminal.progress() as advance:
            for report, share in pool.run(tasks):
                run.reports.append(report)
                run.problems += report.problems
                if verbose and report.links:
                    show([messages.of_title(report)])
                show(messages.of_report(report, verbose=verbose, stated=stated))
                advance(share)
        last = list(map(finding.nothing_in, _fruitless(run.reports)))
    except WorkerUnavailable as error:
        last = [Problem(Place("thetahat", 0), str(error))]
    run.problems += last
    show(list(map(messages.of_problem, last)))
    return run


def _fruitless(reports: list[Report]) -> list[str]:
    """The paths that were named, and turned out to hold nothing. Other files of a folder may be helpers."""
    fruitful = {each.task.under for each in reports if each.task.document or each.headings or each.failed}
    return list(dict.fromkeys(each.task.under for each in reports if each.task.under not in fruitful))


def _unfinished_section(report: Report) -> Any:
    from thetahat.reports.sections import Failure, Mark, Section, slug

    heading = report.task.heading
    title = report.title or Path(report.task.file).name
    blocks = (Failure(Mark.UNDECIDED, report.links[0].reason),)
    return Section(title, heading.ref if heading else "", slug(title), blocks, sheet=blocks, failed=True)

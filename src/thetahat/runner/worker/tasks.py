"""Carries out one task. Whatever goes wrong becomes part of its report."""

from dataclasses import replace
from linecache import getline

from thetahat import api, reports  # noqa: F401  # Users' files then find the public names loaded.
from thetahat.errors import InputError
from thetahat.reading import DocumentError
from thetahat.runner.records import Heading, Place, Problem, Report, Settings, Task
from thetahat.runner.worker import documents
from thetahat.runner.worker.derivations import Checker
from thetahat.runner.worker.engine import Engine
from thetahat.runner.worker.guard import Guard, describe_fault
from thetahat.runner.worker.loading import Loader
from thetahat.runner.worker.places import place_of_error


def perform(task: Task, settings: Settings, guard: Guard, loader: Loader) -> Report:
    try:
        if task.document:
            return _check_document(task, settings, Engine(guard))
        if task.heading is None:
            loaded = loader.load(task.file)
            return Report(task, headings=tuple(loaded.derivations), problems=loaded.problems)
        return _check_derivation(task, task.heading, settings, Engine(guard), loader)
    except BaseException as error:  # A user's file may call sys.exit.
        return Report(task, task.heading.title if task.heading else "", problems=(_problem(error, task),))


def _check_document(task: Task, settings: Settings, engine: Engine) -> Report:
    document, links = documents.check(task.file, engine, settings)
    section = reports.typeset_document(document) if settings.typeset else None
    return Report(task, document.title, links=links, section=section)


def _check_derivation(
    task: Task, heading: Heading, settings: Settings, engine: Engine, loader: Loader
) -> Report:
    written = loader.load(task.file).derivations.get(heading)
    if written is None:
        raise InputError(f"{heading.name} was not there when the file was run again; check it once more")
    checker = Checker(written, engine, settings)
    checked = checker.check()
    links = checker.links(checked)
    # Hypotheses that allow no point spoil every later link, and earn one complaint.
    refusals: dict[str, Problem] = {}
    for link in links:
        if link.meaningless:
            refusals.setdefault(link.reason, Problem(link.place, link.reason))
    report = Report(task, heading.title, links=links, problems=tuple(refusals.values()))
    return replace(report, section=reports.typeset(checked)) if settings.typeset and not refusals else report


def _problem(error: BaseException, task: Task) -> Problem:
    from thetahat.runner.worker.remedies import problem_of

    line = task.heading.line if task.heading else 1
    start = Place(task.file, line, getline(task.file, line).rstrip() if line > 1 else "")
    if isinstance(error, DocumentError):
        return Problem(Place(error.file, error.line), error.message)
    if place_of_error(error.__traceback__) is None:
        if isinstance(error, OSError):
            return Problem(Place(task.file, 0), error.strerror or str(error))
        # A TypeError from calling the user's function, or a SyntaxError, has no frame of the user's.
        if task.document or not isinstance(error, ValueError | TypeError | SyntaxError | RecursionError):
            return Problem(start, str(error) if isinstance(error, InputError) else describe_fault(error))
    return problem_of(error, start)

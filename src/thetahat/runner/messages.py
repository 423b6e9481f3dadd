"""The wording of links, problems and the summary, as pieces of text that each have a style."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from thetahat.opinions import OF_PROVED, OF_UNDECIDED
from thetahat.runner.records import LinkReport, Place, Problem, Report

Styled = list[tuple[str, str]]

VERDICTS = ("proved", "conditional", "refuted", "undecided", "declared", "unread")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LONGEST = 2000


def of_report(report: Report, *, verbose: bool = False, stated: set[str] | None = None) -> list[Styled]:
    """A message for each link that needs one, and for each problem.

    `stated` collects the theorems that were stated in full. Their later uses give only the name.
    """
    shown = [link for link in report.links if not link.meaningless and (verbose or is_notable(link))]
    if stated is not None:
        shown = [_without_repeats(link, stated) for link in shown]
    return [*map(of_link, shown), *map(of_problem, report.problems)]


def _without_repeats(link: LinkReport, stated: set[str]) -> LinkReport:
    theorems = tuple((name, "" if name in stated else statement) for name, statement in link.theorems)
    stated.update(name for name, _ in theorems)
    return replace(link, theorems=theorems)


def of_title(report: Report) -> Styled:
    heading = report.task.heading
    title = f"{heading.ref}. {report.title}" if heading and heading.ref else report.title or report.task.file
    return _safe([(f"== {title} ==\n", "bold")])


def is_notable(link: LinkReport) -> bool:
    return link.failed or link.audit == "not audited"


def of_link(link: LinkReport) -> Styled:
    good = link.rejected or link.verdict in ("proved", "declared")
    colour = "bold red" if link.failed else "green" if good else "yellow"
    head = [(f"{link.place}: ", "bold"), (label(link), colour), (f": {_clipped(link.claim)}\n", "")]
    return _safe(
        head + _excerpt(link.place if link.failed else None, colour) + _indented(details(link), link.place)
    )


def of_problem(problem: Problem) -> Styled:
    head = [(f"{problem.place}: ", "bold"), ("error", "bold red"), (f": {problem.message}\n", "")]
    notes = [f"help: {problem.help}"] if problem.help else []
    return _safe(head + _excerpt(problem.place, "bold red") + _indented(notes, problem.place))


def label(link: LinkReport) -> str:
    if link.verdict == "proved" and link.audit == "disagrees":
        return "audit failed"
    return "refuted as expected" if link.rejected and not link.failed else link.verdict


def details(link: LinkReport) -> list[str]:
    lines = [
        link.understood and f"read as: {link.understood}",
        "d.reject expects this claim to be refuted" * (link.rejected and link.failed),
        link.counterexample,
        link.reason if link.reason not in link.counterexample else "",
        f"needs {', '.join(link.conditions)}" * bool(link.conditions),
        _opinion(link),
        *(f"by {name}: {statement}".removesuffix(": ") for name, statement in link.theorems),
        link.help and f"help: {link.help}",
    ]
    return [_clipped(line) for line in lines if line]


def summary(reports: Sequence[Report], problems: Sequence[Problem], seconds: float) -> Styled:
    links = [link for report in reports for link in report.links]
    kinds = Counter(
        "refuted as expected" if link.rejected and not link.failed else link.verdict for link in links
    )
    audits = Counter(link.audit for link in links if link.audit and link.verdict == "proved")
    failed = sum(link.failed and not link.meaningless for link in links)
    derivations = sum(report.task.heading is not None for report in reports)
    idle = sum(report.claims_nothing for report in reports if report.task.heading)
    documents = sum(report.task.document for report in reports)

    faults = [f"{failed} failed" * bool(failed), _counted(len(problems), "error") * bool(problems)]
    sources = [
        _counted(derivations, "derivation") * bool(derivations),
        _counted(documents, "document") * bool(documents),
    ]
    text = _counted(len(links), "link") + f" in {_joined(sources, ' and ')}" * any(sources)
    if links:
        order = (*VERDICTS, "refuted as expected")
        text += ": " + _joined([f"{kinds[kind]} {kind}" for kind in order if kinds[kind]])
    text += f"; {idle} of the derivations {'states' if idle == 1 else 'state'} no claim" * bool(idle)
    if audits:
        words = {"agrees": "agree", "disagrees": "disagree", "not audited": "not audited"}
        text += "; audit: " + _joined(
            [f"{audits[kind]} {word}" for kind, word in words.items() if audits[kind]]
        )
    head = (_joined(faults), "bold red") if any(faults) else ("passed", "bold green")
    return [head, (f". {text}", ""), (f" ({seconds:.1f} s)\n", "dim")]


def plain(message: Styled) -> str:
    return "".join(text for text, _ in message)


def _opinion(link: LinkReport) -> str:
    if not link.audit:
        return ""
    words = OF_PROVED if link.verdict == "proved" else OF_UNDECIDED
    return f"{words[link.audit]}: {link.audit_detail}".removesuffix(": ")


def _excerpt(place: Place | None, colour: str) -> Styled:
    if place is None or not place.source or len(place.source) > _LONGEST:
        return []
    number = str(place.line)
    pieces = [(f"{number} | ", "blue"), (place.source.expandtabs(4) + "\n", "")]
    if place.end > place.start:
        start, end = _width(place.source[: place.start]), _width(place.source[: place.end])
        pieces += [
            (f"{' ' * len(number)} | ", "blue"),
            (" " * start + "^" * max(end - start, 1) + "\n", colour),
        ]
    return pieces


def _indented(lines: list[str], place: Place) -> Styled:
    margin = " " * max(len(str(place.line)) + 1, 3)
    return [
        (margin + line.replace("\n", "\n" + margin) + "\n", "cyan" if line.startswith("help: ") else "")
        for line in lines
    ]


def _width(text: str) -> int:
    """The columns that text takes on a terminal: none for the hat of θ̂, two for a CJK character."""
    visible = [letter for letter in text.expandtabs(4) if not unicodedata.combining(letter)]
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in visible)


def _safe(message: Styled) -> Styled:
    """A user's text must not drive the terminal."""
    return [(_CONTROL.sub("?", text), style) for text, style in message]


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]} ... {text[-_LONGEST // 2 :]}"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _joined(parts: list[str], between: str = ", ") -> str:
    return between.join(filter(None, parts))

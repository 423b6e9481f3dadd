"""Reports for other programs: JSON, and annotations for GitHub's workflows."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from thetahat.runner import messages
from thetahat.runner.records import LinkReport, Place, Problem, Report


def as_json(reports: Sequence[Report], problems: Sequence[Problem]) -> str:
    links = [_link(link, report) for report in reports for link in report.links]
    counts = Counter(link["verdict"] for link in links)
    errors = [{**_where(each.place), "message": each.message, "help": each.help or None} for each in problems]
    summary = {verdict: counts[verdict] for verdict in messages.VERDICTS}
    summary |= {"failed": sum(link["failed"] for link in links), "errors": len(errors)}
    return json.dumps({"links": links, "errors": errors, "summary": summary}, indent=2) + "\n"


def as_annotations(reports: Sequence[Report], problems: Sequence[Problem]) -> str:
    links = [link for report in reports for link in report.links if not link.meaningless]
    lines = [
        _annotation(
            "error" if link.failed else "notice",
            link.place,
            messages.label(link),
            link.claim,
            *messages.details(link),
        )
        for link in links
        if messages.is_notable(link)
    ]
    lines += [
        _annotation("error", each.place, "error", each.message, each.help and f"help: {each.help}")
        for each in problems
    ]
    return "".join(lines)


def _link(link: LinkReport, report: Report) -> dict[str, Any]:
    return {
        **_where(link.place),
        "derivation": report.title,
        "verdict": link.verdict,
        "failed": link.failed,
        "claim": link.claim,
        "conditions": link.conditions,
        "counterexample": link.counterexample or None,
        "reason": link.reason or None,
        "help": link.help or None,
        "rejected": link.rejected,
        "understood": link.understood or None,
        "theorems": [name for name, _ in link.theorems],
        "audit": {"outcome": link.audit, "detail": link.audit_detail} if link.audit else None,
    }


def _where(place: Place) -> dict[str, Any]:
    return {"file": place.file, "line": place.line or None}


def _annotation(level: str, place: Place, title: str, *lines: str) -> str:
    fields = {"file": PurePath(place.file).as_posix(), "line": str(place.line or 1)}
    if place.end > place.start:
        fields |= {"col": str(place.start + 1), "endColumn": str(place.end)}
    fields["title"] = f"thetahat: {title}"
    escaped = [
        f"{name}={_escaped(text).replace(':', '%3A').replace(',', '%2C')}" for name, text in fields.items()
    ]
    message = "\n".join(filter(None, lines))
    return f"::{level} {','.join(escaped)}::{_escaped(message)}\n"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

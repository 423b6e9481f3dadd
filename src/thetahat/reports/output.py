"""Writing a report: whole or not at all, and never over an input."""

import os
import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from thetahat.errors import InputError
from thetahat.reports import SUFFIXES
from thetahat.reports.figures import picture_of
from thetahat.reports.layout import Report
from thetahat.reports.markdown import markdown_of
from thetahat.reports.pdf import find_engine, pdf_of
from thetahat.reports.sections import Figure, Section, slug
from thetahat.reports.tex import tex_of
from thetahat.reports.webpage import html_of


def check_target(path: Path, fragment: bool, inputs: Sequence[Path]) -> None:
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path}: the ending chooses the format, and must be one of {', '.join(SUFFIXES)}")
    if fragment and suffix not in (".tex", ".md"):
        raise InputError(f"{path}: a fragment is part of another source file, so it must be .tex or .md")
    if path.is_dir():
        raise InputError(f"{path} is a folder: name a file to write")
    target = path.resolve()
    if target.exists() and any(each.exists() and target.samefile(each) for each in inputs):
        raise InputError(f"{path} is one of the files being read: write the report under another name")
    if suffix == ".pdf":
        find_engine()


def write(
    sections: Sequence[Section],
    path: Path,
    fragment: bool,
    solutions: bool,
    inputs: Sequence[Path],
    title: str,
) -> None:
    check_target(path, fragment, inputs)
    shown = tuple(_with_distinct_labels(sections if solutions else _as_exercises(sections)))
    report = Report(title or _title(shown, solutions), shown, solutions, fragment)
    content, pictures = _rendered(report, path)
    try:
        for name, picture in pictures.items():
            _replace(path.parent / name, picture)
        _replace(path, content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _as_exercises(sections: Sequence[Section]) -> list[Section]:
    """A document is all solution, so it stays off the sheet."""
    found = [replace(section, blocks=section.sheet) for section in sections if section.sheet is not None]
    if sections and not found:
        raise InputError(f"{sections[0].title} is a document: only derivations have solutions to leave out")
    return found


def _with_distinct_labels(sections: Sequence[Section]) -> Iterator[Section]:
    seen: Counter[str] = Counter()
    for section in sections:
        seen[section.label] += 1
        yield (
            section
            if seen[section.label] == 1
            else replace(section, label=f"{section.label}:{seen[section.label]}")
        )


def _title(sections: Sequence[Section], solutions: bool) -> str:
    if len(sections) == 1:
        return sections[0].heading
    parts = {section.part for section in sections}
    return (len(parts) == 1 and parts.pop()) or ("Worked solutions" if solutions else "Exercises")


def _rendered(report: Report, path: Path) -> tuple[bytes, dict[str, bytes]]:
    """The file, and the pictures that go beside it."""
    suffix = path.suffix.lower()
    if suffix == ".html":
        return html_of(report).encode(), {}
    kind = "svg" if suffix == ".md" else "pdf"
    folder = "figures" if suffix == ".pdf" else f"{slug(path.stem)}-figures"
    names, pictures = {}, {}
    for section in report.sections:
        figures = (block for block in section.blocks if isinstance(block, Figure))
        for number, figure in enumerate(figures, 1):
            names[id(figure)] = name = f"{folder}/{section.label.replace(':', '--')}-{number}.{kind}"
            pictures[name] = picture_of(figure, kind)
    source = (markdown_of if suffix == ".md" else tex_of)(report, lambda figure: names[id(figure)])
    return (pdf_of(source, pictures), {}) if suffix == ".pdf" else (source.encode(), pictures)


def _replace(path: Path, content: bytes) -> None:
    path = path.resolve()  # a link keeps pointing at its file
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".thetahat-{secrets.token_hex(4)}.tmp")
    try:
        draft.write_bytes(content)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)

"""Which files hold derivations or are documents. Nothing here runs a user's code."""

import ast
import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from glob import glob
from pathlib import Path
from typing import TypeGuard

from thetahat.reading import SUFFIXES
from thetahat.runner.defaults import FOLDER
from thetahat.runner.records import Place, Problem, Task

_NAMES = ("derivation", "Derivation")
_VERBS = ("show", "reject", "derive")
_INCLUSION = re.compile(r"\\(?:input|include)\s*\{([^{}\n\0]{1,200})\}")
_COMMENT = re.compile(r"(?<!\\)%.*")
_WRITTEN = re.compile(r"(%|<!--) Written by thetahat\b")
_SKIPPED_FOLDERS = ("__pycache__", "node_modules", "site-packages", "_site", "_build", "_book")


def find(paths: Sequence[str]) -> tuple[list[Task], list[Problem]]:
    """A task for each file that `paths` name or hold, once each, and what is wrong with the paths."""
    tasks: dict[Path, Task] = {}
    problems: list[Problem] = []

    def unlistable(error: OSError) -> None:
        problems.append(Problem(Place(error.filename, 0), error.strerror or "this folder cannot be read"))

    for name in (match for pattern in paths for match in _matches(pattern)):
        path = Path(name)
        if os.path.isdir(name):
            files = files_under(path, unlistable)
            found = [file for file in files if is_source_document(file) or holds_derivations(file)]
            parts = included_files(found)
            found = [file for file in found if file.resolve() not in parts]
            if not found:
                problems.append(nothing_in(str(path)))
            for file in found:
                tasks.setdefault(file.resolve(), Task(str(file), None, is_document(file), str(path)))
        elif not os.path.isfile(name):
            problems.append(Problem(Place(name or '""', 0), "no such file or folder", _for_missing(name)))
        elif is_document(path) or is_python(path):
            tasks.setdefault(path.resolve(), Task(str(path), None, is_document(path), str(path)))
        else:
            remedy = f"derivations end in .py, and documents in {', '.join(SUFFIXES)}"
            problems.append(Problem(Place(str(path), 0), "this kind of file cannot be checked", remedy))
    return list(tasks.values()), problems


def nothing_in(path: str) -> Problem:
    remedy = 'mark a function with @derivation("The title"); `thetahat new NAME` writes an example'
    return Problem(Place(path, 0), "found no derivation", remedy)


def files_under(folder: Path, unlistable: Callable[[OSError], None] | None = None) -> Iterator[Path]:
    """In the order that people number things: exercise_2 comes before exercise_10."""
    visited: set[Path] = set()

    def is_new(path: Path) -> bool:
        """A symbolic link may lead back to this folder, or to one above it."""
        real = path.resolve()
        return real not in visited and real not in folder.resolve().parents

    for parent, folders, names in os.walk(folder, onerror=unlistable, followlinks=True):
        visited.add(Path(parent).resolve())
        inner = (Path(parent, name) for name in _in_order(folders))
        folders[:] = [path.name for path in inner if is_new(path) and not _is_skipped(path)]
        yield from (Path(parent, name) for name in _in_order(names) if os.path.isfile(Path(parent, name)))


def is_document(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def is_source_document(path: Path) -> bool:
    """A document, but none that `render` wrote: that one would be checked, and rendered, a second time."""
    return is_document(path) and not _WRITTEN.match(skim(path, 100))


def is_python(path: Path) -> bool:
    return path.suffix.lower() == ".py"


def holds_derivations(path: Path) -> bool:
    """Whether a Python file uses the name `derivation`, states claims, or is too broken to tell."""
    if not is_python(path):
        return False
    text = skim(path)
    imports_thetahat = "thetahat" in text
    signs = (*_NAMES, *(f".{verb}(" for verb in _VERBS if imports_thetahat))
    if not any(sign in text for sign in signs):
        return not os.access(path, os.R_OK)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return imports_thetahat or "@derivation" in text
    return any(_is_use(node, imports_thetahat) for node in ast.walk(tree)) or (
        imports_thetahat and any(map(states_claims, tree.body))
    )


def states_claims(node: ast.AST) -> TypeGuard[ast.FunctionDef]:
    """Whether this is a function of one parameter, d, that calls `d.show(...)` or the like."""
    if not isinstance(node, ast.FunctionDef) or len(node.args.args) != 1:
        return False
    verbs = [f"{node.args.args[0].arg}.{verb}" for verb in _VERBS]
    calls = (part for part in ast.walk(node) if isinstance(part, ast.Call) and part.args)
    return any(ast.unparse(call.func) in verbs for call in calls)


def included_files(files: Iterable[Path]) -> set[Path]:
    """The LaTeX files that are checked as part of another, with its macros and models."""
    parts = {file.resolve(): _parts_of(file.resolve()) for file in files if file.suffix.lower() == ".tex"}
    included = set().union(*parts.values())
    # Files that only include each other stay, so that the loop is reported.
    return set().union(*(found for file, found in parts.items() if file not in included))


def skim(path: Path, most: int = 20_000_000) -> str:
    """Enough of a file's text to tell what it is for. Whoever reads it properly reports what is wrong."""
    try:
        with path.open(encoding="utf-8-sig", errors="ignore") as file:
            return file.read(most).replace("\0", "")
    except OSError:
        return ""


def _matches(pattern: str) -> list[str]:
    """The shells of Windows leave wildcards to the program."""
    return [pattern] if os.path.lexists(pattern) else sorted(glob(pattern), key=_naturally) or [pattern]


def _for_missing(name: str) -> str:
    if name == FOLDER:
        return "name the files to check, or start with `thetahat new NAME`"
    if "::" in name:
        return f"to check one derivation, run `pytest {name}`"
    guesses = (Path(folder, name + ending) for folder in ("", FOLDER) for ending in ("", ".py", *SUFFIXES))
    return next((f"did you mean {guess}?" for guess in guesses if name and os.path.exists(guess)), "")


def _is_use(node: ast.AST, imports_thetahat: bool) -> bool:
    if isinstance(node, ast.FunctionDef):
        return any(ast.unparse(mark).partition("(")[0] == "derivation" for mark in node.decorator_list)
    name = node.name if isinstance(node, ast.alias) else getattr(node, "attr", getattr(node, "id", ""))
    return imports_thetahat and name in _NAMES


def _parts_of(main: Path) -> set[Path]:
    parts: set[Path] = set()
    unread = [main]
    while unread:
        for name in _INCLUSION.findall(_COMMENT.sub("", skim(unread.pop()))):
            part = Path(os.path.realpath(main.parent / f"{name.strip().removesuffix('.tex')}.tex"))
            if part not in parts and os.path.isfile(part):
                parts.add(part)
                unread.append(part)
    return parts


def _in_order(names: Iterable[str]) -> list[str]:
    return sorted((name for name in names if not name.startswith(".")), key=_naturally)


def _naturally(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name), name


def _is_skipped(folder: Path) -> bool:
    is_environment = os.path.exists(folder / "pyvenv.cfg") or os.path.exists(folder / "conda-meta")
    return folder.name in _SKIPPED_FOLDERS or is_environment

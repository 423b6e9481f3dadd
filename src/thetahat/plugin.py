"""The pytest plugin. It loads in every pytest run, so it imports nothing until a file looks like ours."""

from __future__ import annotations

import re
from collections.abc import Generator
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

import pytest

from thetahat.runner.defaults import FOLDER, GIGABYTES, SECONDS, positive_number

_MATHEMATICS = re.compile(r"\$|\\[\[(]|\\begin\s*\{|\\in(put|clude)")
# Statisticians also call their variables thetahat.
_NAME = re.compile(rb"(from|import)\s+([\w.]+, *)*thetahat\b|(%|<!--)\s*thetahat:")
_INCLUDED = pytest.StashKey[dict[Path, set[Path]]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("thetahat").addoption
    budget = "a link that takes more is undecided (default: %(default)g)"
    add("--thetahat-timeout", type=positive_number, default=SECONDS, metavar="SECONDS", help=budget)
    add("--thetahat-memory", type=positive_number, default=GIGABYTES, metavar="GB", help=budget)
    add("--thetahat-strict", action="store_true", help="in documents, fail whatever is not proved")
    add("--thetahat-audit", action="store_true", help="also recompute each proved link by plain numerics")
    parser.addini("thetahat_paths", "collect derivations and documents from these folders only", "paths")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "thetahat: a derivation or document that thetahat checks")


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(
    file_path: Path, parent: pytest.Collector
) -> Generator[None, list[pytest.Collector], list[pytest.Collector]]:
    collectors = yield
    is_named = parent.session.isinitpath(file_path)
    if not (_is_ours(file_path, parent.config) or (is_named and _can_be_checked(file_path, collectors))):
        return collectors
    from thetahat.runner.collection import SourceFile
    from thetahat.runner.finding import is_document

    if not any(fnmatch(file_path.name, pattern) for pattern in parent.config.getini("python_files")):
        # pytest would import a file that is named on its command line, outside any budget.
        collectors = [each for each in collectors if type(each) is not pytest.Module]
    return [*collectors, SourceFile.from_parent(parent, path=file_path, document=is_document(file_path))]


def _can_be_checked(file: Path, collectors: list[pytest.Collector]) -> bool:
    """For a file that is named on the command line, wherever it is."""
    if not (_mentions_thetahat(file) if file.suffix == ".py" else not collectors):
        return False
    from thetahat.runner import finding

    return finding.is_document(file) or finding.holds_derivations(file)


def _is_ours(file: Path, config: pytest.Config) -> bool:
    if configured := config.getini("thetahat_paths"):
        home = next((folder for folder in configured if file.is_relative_to(folder)), None)
        if home is None:
            return False
    else:
        inside = (folder for folder in file.parents if folder not in config.rootpath.parents)
        home = next((folder for folder in inside if folder.name == FOLDER), None)
    if home is None and not (file.suffix == ".py" and _mentions_thetahat(file)):
        return False
    from thetahat.runner import finding

    if not finding.is_document(file):
        return finding.holds_derivations(file) and (
            home is None or bool(configured) or _mentions_thetahat(file) or _uses_thetahat(home) is True
        )
    assert home is not None
    if not finding.is_source_document(file):
        return False
    if not (configured or _mentions_thetahat(file) or _uses_thetahat(home) is not False):
        return False
    included = config.stash.setdefault(_INCLUDED, {})
    if home not in included:
        included[home] = finding.included_files(finding.files_under(home))
    return file.resolve() not in included[home] and bool(_MATHEMATICS.search(finding.skim(file)))


@cache
def _uses_thetahat(folder: Path) -> bool | None:
    """None if the folder holds no Python to tell by. Other projects have folders of this name too."""
    answer = None
    for file in folder.rglob("*.py"):
        if _mentions_thetahat(file):
            return True
        answer = False
    return answer


def _mentions_thetahat(file: Path) -> bool:
    try:
        # Without its null bytes, UTF-16 shows the name too, and then gets a message about its encoding.
        text = file.read_bytes().replace(b"\0", b"")
    except OSError:
        return False
    return b"thetahat" in text and _NAME.search(text) is not None

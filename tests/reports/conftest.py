import re
import shutil
import subprocess

import pytest

from thetahat import derivation, derive
from thetahat.checking.checked import check_written
from thetahat.checking.judge import judge
from thetahat.reports import typeset, write


@pytest.fixture
def section():
    """Check and typeset a function of `d`."""

    def typeset_function(function, title="Title", ref=""):
        return typeset(check_written(derivation(title, ref=ref)(function), judge, derive))

    return typeset_function


@pytest.fixture
def rendered(section, tmp_path):
    """The text of the report on a function of `d`."""

    def text_of(function, suffix, title="Title", **options):
        path = tmp_path / f"out{suffix}"
        write([section(function, title)], path, **options)
        return path.read_text(encoding="utf-8")

    return text_of


@pytest.fixture
def compiles():
    """Run pdflatex on a file, and fail on an error or a line more than 5 pt over the margin."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")

    def run(path):
        command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", path.name]
        done = subprocess.run(command, cwd=path.parent, capture_output=True, timeout=120)
        log = done.stdout.decode(errors="replace")
        assert done.returncode == 0, log[-1500:]
        assert [pt for pt in re.findall(r"Overfull \\hbox \(([\d.]+)pt", log) if float(pt) > 5] == []

    return run

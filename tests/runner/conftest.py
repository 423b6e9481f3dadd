from textwrap import dedent

import pytest

from thetahat.runner.records import Settings, Task
from thetahat.runner.supervisor import Supervisor

HEADER = 'from sympy import Symbol\nfrom thetahat import *\nn = Symbol("n", integer=True, positive=True)\n'


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file in a fresh working folder. A derivation's own text starts on line 4."""
    monkeypatch.chdir(tmp_path)

    def write_file(name, text, *, header=True):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        prefix = HEADER if header and name.endswith(".py") else ""
        path.write_text(prefix + dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write_file


@pytest.fixture(scope="session")
def supervisor():
    """One real worker for all tests that do not kill it."""
    shared = Supervisor(Settings())
    yield shared
    shared.close()


@pytest.fixture
def reports_of(supervisor):
    def check_file(path, by=supervisor):
        listing = by.run(Task(str(path)))
        return [listing, *(by.run(Task(str(path), heading)) for heading in listing.headings)]

    return check_file

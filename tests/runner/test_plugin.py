import os
import subprocess
import sys

TWO = """
@derivation("A product", ref="Exercise 3")
def product(d):
    d.show(n * (n + 1), equals(n**2 + n))

@derivation("A slip")
def slip(d):
    d.show(n, equals(n + 1))
"""
SPY = """
import sys
def pytest_terminal_summary(terminalreporter):
    loaded = [name for name in ("sympy", "thetahat.runner.collection") if name in sys.modules]
    terminalreporter.write_line(f"loaded: {loaded}")
"""


def pytest_output(*arguments):
    command = [sys.executable, "-m", "pytest", "-v", "-p", "no:hypothesispytest", *arguments]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    return subprocess.run(command, capture_output=True, text=True, env=environment).stdout


def test_each_derivation_and_document_is_an_item(write):
    write("derivations/two.py", TWO)
    write("derivations/broken.py", "@derivation(\n")
    write("derivations/notes.md", "$$(a + b)^2 = a^2 + 2ab + b^2$$")
    write("derivations/README.md", "No formula here.")
    write("elsewhere/more.py", TWO + '@derivation("Open")\ndef unanswered(d): d.ask("Why?")')
    output = pytest_output("-n", "1")
    assert "PASSED derivations/two.py::product" in output
    assert "PASSED derivations/notes.md::document" in output
    assert "FAILED derivations/broken.py::import" in output
    assert "two.py:10: refuted: n = n + 1\n10 |     d.show(n, equals(n + 1))\n" in output
    assert "3 failed, 3 passed, 1 skipped" in output
    assert "Traceback" not in output


def test_a_named_file_is_selected_by_its_reference_and_not_imported_by_pytest(write):
    write("two.py", TWO)
    write("conftest.py", SPY, header=False)
    write("notes.md", "$$(a + b)^2 = a^2 + 2ab + b^2$$")
    write("pytest.ini", "[pytest]\nthetahat_paths = elsewhere")
    output = pytest_output("two.py", "notes.md", "-k", "exercise or document")
    assert "2 passed, 1 deselected" in output
    assert "loaded: ['thetahat.runner.collection']" in output


def test_an_unrelated_project_is_left_alone(write):
    write("conftest.py", SPY, header=False)
    write("test_own.py", "def test_own(): assert 1 + 1 == 2", header=False)
    write("derivations/own.py", "thetahat = 1\n@derivation('x')\ndef own(d): pass", header=False)
    write("derivations/notes.md", "$$1 = 2$$")
    output = pytest_output()
    assert "collected 1 item\n" in output
    assert "loaded: []" in output

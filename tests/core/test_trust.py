"""What a verdict rests on is listed, and SymPy's guesses are no part of it."""

import ast
import os
import runpy
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import thetahat
from thetahat.theory.rules import RULES

PACKAGE = Path(thetahat.__file__).parent
PAGE = Path(__file__).parents[2] / "docs" / "trusted.md"
TRUSTED = sorted(
    path for layer in ("algebra", "laws", "theory", "checking") for path in (PACKAGE / layer).rglob("*.py")
)
GUESSES = {
    "simplify",
    "integrate",
    "summation",
    "limit",
    "solve",
    "solveset",
    "ask",
    "equals",
    "evalf",
    "doit",
    "nsimplify",
    "N",
    "series",
}
MARK = "<!-- Written by `python tests/core/test_trust.py` from here on. -->\n"


def listing():
    # Some modules load only on need, and a theorem is registered when its module does.
    for path in TRUSTED:
        import_module(
            ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
        )
    rows = (
        f"| `{name}` | {rule.statement.replace('|', '&#124;')} |\n" for name, rule in sorted(RULES.items())
    )
    return f"{MARK}\n| name | statement |\n| --- | --- |\n{''.join(rows)}"


def library_names(source):
    """What a module takes from each outside library, as in `sympy.Add`."""
    found, modules = set(), set()
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            found |= {(node.module.split(".")[0], alias.name) for alias in node.names}
        elif isinstance(node, ast.Import):
            modules |= {(alias.asname or alias.name, alias.name.split(".")[0]) for alias in node.names}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            found |= {(library, node.attr) for local, library in modules if local == node.value.id}
    return found | {(library, "") for _, library in modules}


def test_the_page_lists_every_theorem():
    assert PAGE.read_text(encoding="utf-8").endswith(listing()), "run: python tests/core/test_trust.py"


def test_the_page_lists_every_library():
    used = {library for path in TRUSTED for library, _ in library_names(path.read_text(encoding="utf-8"))}
    outside = used - set(sys.stdlib_module_names) - {"thetahat"}
    page = PAGE.read_text(encoding="utf-8")
    assert outside
    assert not {library for library in outside if f"| `{library}`" not in page}


def guesses_in(source):
    return {
        name for library, name in library_names(source) if library in ("sympy", "mpmath") and name in GUESSES
    }


def test_trusted_code_imports_no_guess():
    assert guesses_in("import sympy as s\nfrom sympy.solvers import solve\ns.limit(1)") == {"solve", "limit"}
    assert not {
        path.name: found for path in TRUSTED if (found := guesses_in(path.read_text(encoding="utf-8")))
    }


def test_no_guess_runs_while_the_chapter_is_judged():
    """Methods such as `.simplify()` escape the test above, so this watches who calls them."""
    from sympy import Basic, Expr

    from thetahat.checking.derivation import Chain, Written
    from thetahat.checking.judge import judge

    claims = []
    for path in sorted((PAGE.parents[1] / "derivations" / "chapter7").glob("*.py")):
        written = [each for each in runpy.run_path(str(path)).values() if isinstance(each, Written)]
        claims += [
            claim
            for each in written
            for entry in each.record().entries
            if isinstance(entry, Chain)
            for claim in entry.claims
        ]
    callers = []

    def watched(method):
        def call(*arguments, **keywords):
            callers.append((method.__name__, Path(sys._getframe(1).f_code.co_filename)))
            return method(*arguments, **keywords)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("simplify", "integrate", "limit", "equals", "evalf", "n", "doit", "series", "nsimplify"):
            owner = Expr if hasattr(Expr, name) else Basic
            patch.setattr(owner, name, watched(getattr(owner, name)))
        claims[0].left.evalf()
        assert callers[0] == ("evalf", Path(__file__))
        verdicts = {judge(claim).verdict for claim in claims}
    assert verdicts == {"proved", "refuted"}
    assert not [(name, path) for name, path in callers if path in TRUSTED]


SCRIPT = """
import sys
from sympy import *
from thetahat import *
n, k = symbols("n k", integer=True, positive=True)
a, v = symbols("a v", positive=True)
def results():
    X, A = Sample("X", Gamma(shape=a, rate=v), n), Sample("X", AnyLaw(mean=a, var=v), n)
    yield lambda: check(Var(A.var(ddof=0)), equals(2 * v**2 / n))
    yield lambda: check(X.max() + X[1], at_most(3 * X.mean()))
    yield lambda: check(binomial(n, k) / binomial(n, k + 1), equals((k + 1) / (n - k)))
    yield lambda: (derive(MoM(a, X)), derive(Var(1 / X.mean())).steps)
tasks = list(enumerate(results()))
print(sorted((place, repr(task())) for place, task in tasks[:: int(sys.argv[1])]))
"""


def test_results_depend_on_neither_hash_seed_nor_order():
    outputs = {
        subprocess.run(
            [sys.executable, "-c", SCRIPT, order],
            env=os.environ | {"PYTHONHASHSEED": seed},
            capture_output=True,
            check=True,
        ).stdout
        for seed, order in (("1", "1"), ("2", "-1"), ("3", "1"))
    }
    assert len(outputs) == 1
    assert b"refuted" in outputs.pop()


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text(encoding="utf-8").split(MARK)[0] + listing(), encoding="utf-8")

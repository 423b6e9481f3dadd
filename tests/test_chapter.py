"""The chapter's derivations can fail, and what the engine prints for them is true line by line.

That they pass is tested by pytest itself, which collects each one.
"""

import re
import runpy
import shutil
import subprocess
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest
from sympy import Eq, Float, Rational, S

from thetahat import Verdict, derive
from thetahat.checking.checked import check_written
from thetahat.checking.derivation import Chain, Request, Written
from thetahat.checking.judge import judge
from thetahat.checking.results import Claim
from thetahat.reports import typeset, write
from thetahat.syntax.links import Link, Relation
from thetahat.syntax.samples import samples_in

FILES = sorted((Path(__file__).parents[1] / "derivations" / "chapter7").glob("*.py"))
CHAPTER = [each for file in FILES for each in runpy.run_path(str(file)).values() if isinstance(each, Written)]
NUDGE = Rational(1, 1000)


def entries(written, kind):
    return [entry for entry in written.record().entries if isinstance(entry, kind)]


def name_of(written):
    return written.function.__name__


def false_right_side(claim):
    link = claim.link
    right = Rational(repr(float(link.right))) if isinstance(link.right, Float) else link.right
    match link.relation:
        case Relation.EQUALS if link.variable is not None:
            return right + NUDGE * link.variable
        case Relation.EQUALS | Relation.TENDS_TO:
            return S.One if right is S.Infinity else right + NUDGE
        case Relation.AT_MOST | Relation.LESS_THAN:
            return claim.left - NUDGE
        case Relation.AT_LEAST | Relation.GREATER_THAN:
            return claim.left + NUDGE
        case Relation.ROUNDS_TO:
            return str(Decimal(right) + Decimal(1).scaleb(Decimal(right).as_tuple().exponent))
        case Relation.IFF:
            return Eq(right.lhs, right.rhs + NUDGE)
        case Relation.HAS_LAW:
            return right.map(lambda argument: argument + 1)
    raise NotImplementedError(link.relation)


def test_the_whole_chapter_is_there():
    refs = [re.sub(r" \(.\)", "", written.ref) for written in CHAPTER]
    wanted = [f"Example 7.{number}" for number in range(1, 10)] + [
        f"Exercise {number}" for number in range(1, 13)
    ]
    assert [ref for ref in dict.fromkeys(refs) if ref.startswith("Ex")] == wanted
    assert refs.count("Theorem") == 4


@pytest.mark.parametrize("written", [each for each in CHAPTER if entries(each, Chain)], ids=name_of)
def test_altering_any_right_side_is_refuted(written):
    claims = [claim for chain in entries(written, Chain) if not chain.rejected for claim in chain.claims]
    altered = [replace(claim, link=replace(claim.link, right=false_right_side(claim))) for claim in claims]
    assert altered
    assert [result for result in map(judge, altered) if result.verdict is not Verdict.REFUTED] == []


# Results that the chapter proves by hand, and that the engine must be able to explain too.
ALSO_EXPLAINED = {
    "uniform_maximum": "MSE(M, theta)",
    "sample_variance_unbiased": "E(X.var(ddof=1))",
    "gamma_by_moments": "MoM(k, X)",
    "normal_likelihood": "MLE(sigma^2, X)",
    "exponential_rate_bias": "E(1/T)",
    "tank_unbiased": "E(M)",
}


def requests():
    for written in CHAPTER:
        yield from ((each.expression, each.hypotheses) for each in entries(written, Request) if each.shown)
        if wanted := ALSO_EXPLAINED.get(name_of(written)):
            subjects = (chain.claims[0] for chain in entries(written, Chain))
            (claim,) = (each for each in subjects if str(each.left) == wanted)
            yield claim.left, claim.hypotheses


@pytest.mark.parametrize(("expression", "hypotheses"), list(requests()), ids=str)
def test_each_printed_line_holds_against_the_one_before(expression, hypotheses):
    derived = derive(expression, assuming=hypotheses)
    assert 3 <= len(derived.steps) <= 10
    assert all(step.reason for step in derived.steps)
    line, samples = derived.expression, tuple(samples_in(derived.expression))
    for step in (step for step in derived.steps if step.right is not None):
        line = line if step.left is None else step.left
        link = Link(step.relation, step.right)
        result = judge(Claim(line, link, (*hypotheses, *step.where), samples))
        assert result, result
        line = link.line_after(line)
    assert line == derived.value


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_chapter_compiles_within_its_margins(tmp_path):
    write([typeset(check_written(written, judge, derive)) for written in CHAPTER], tmp_path / "chapter.tex")
    command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "chapter.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120).stdout.decode(
        errors="replace"
    )
    assert "Output written on chapter.pdf" in log, log[-1500:]
    assert [pt for pt in re.findall(r"Overfull \\hbox \(([\d.]+)pt", log) if float(pt) > 5] == []

"""Files as people save them, macros, includes, and what is refused."""

import pickle
import subprocess
import sys

import pytest

from thetahat.reading import DocumentError

CLEAN = "Let\\ $X \\sim U(0, \\theta)$.\n\n$$\nE[X] - \\theta = -\\theta/2\n\\le 0\n$$\n"


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace("\\theta", "θ").replace("\\le", "≤").replace("-", "−").replace("\\sim", "∼"),
    ],
)
@pytest.mark.parametrize("name", ["a.md", "a.tex"])
def test_same_result_however_it_is_saved(read, saved, name):
    found = [(link.line, link.verdict) for link in read(saved, name)]
    assert found == [(1, "declared"), (4, "proved"), (5, "proved")]


def test_macros(read):
    text = r"""\newcommand{\half}[1]{\frac{#1}{2}} \newcommand\tot[2][i]{\sum_{#1=1}^{#2} #1}
    \def\sq#1{(#1)^2} \DeclarePairedDelimiter\size{\lvert}{\rvert} \let\oldfrac\frac
    $\half{\sq{1+3}} = 8$, $\tot{3} = \tot[j]3$ and $\size*{-2} = \oldfrac42$. % $1 = 2$"""
    links = read(text, "a.tex")
    assert [(link.line, link.verdict) for link in links] == [(3, "proved")] * 3
    assert links[0].latex == r"\frac{(1+3)^2}{2} = 8"


def test_include_keeps_its_own_name_and_lines(read, tmp_path):
    (tmp_path / "part.tex").write_text("\n$\\two = 3$")
    first, missing = read("\\def\\two{1+1}\\input{part}\n\\include{nowhere}", "a.tex")
    assert (first.file, first.line, first.verdict) == (str(tmp_path / "part.tex"), 2, "refuted")
    assert (missing.line, missing.verdict, missing.reason) == (2, "unread", "there is no such file")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("```\n$1 = 2$\n```\n\n    $1 = 2$\n\n`$1 = 2$` <!-- $1 = 2$ --> costs $5 = five or $6", "a.md"),
        ("---\ntitle: $1 = 2$\n---\n```{r}\nx$a == y$b\n```", "a.Rmd"),
        (
            "\\begin{verbatim}\n$1 = 2$\n\\end{verbatim} \\verb|$1 = 2$| \\iffalse $1 = 2$ \\fi \\$1 = 2\\$",
            "a.tex",
        ),
        ("\\begin{document}\\end{document} $1 = 2$", "a.tex"),
    ],
)
def test_code_is_no_mathematics(read, text, name):
    assert read(text, name) == ()


@pytest.mark.parametrize(
    "formula",
    [
        "```math\n1+1=2\n```",
        "$`1+1=2`$",
        "\\\\(1+1=2\\\\)",
        "$ 1+1=2 $",
        "> $$\n> 1+1=2\n> $$",
        "- a\n\n  \\[1+1=2\\]",
    ],
)
def test_markdown_delimiters(verdicts, formula):
    assert verdicts(formula) == "proved"


@pytest.mark.parametrize("name", ["a.md", "a.tex"])
@pytest.mark.parametrize("broken", [r"$\frac{1}{2 = 3$", r"$1} = 2$", r"\[ 1 = 2", r"$\abs{1 = 2$"])
def test_an_unclosed_mark_costs_one_formula(verdicts, broken, name):
    assert verdicts(broken + "\n\nThen we have $1+1 = 2$.", name) == "unread proved"


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (b"ok\ncaf\xe9", 2, "not UTF-8"),
        ("$1$".encode("utf-16"), 1, "not UTF-8"),
        ("\\def\\a{\\a x}\n$\\a$", 2, "defined by itself"),
        ("\\def\\a#1{\\a{#1#1}}\n$\\a x$", 2, "loop"),
        ("\n\\input{a}", 2, "includes itself"),
        ("$" + "(" * 201 + "1" + ")" * 201 + " = 1$", 1, "more than 200 deep"),
        ("$" + "{" * 10_000 + "$", 1, "more than 200 deep"),
        (b" " * 20_000_001, 1, "20 MB"),
        ("\n% thetahat: asume n > 1", 2, "starts with one of"),
        ("% thetahat: model X \\sim Wald(1, 2)", 1, "not understood"),
    ],
    ids=range(10),
)
def test_refusal(read, text, line, message):
    with pytest.raises(DocumentError, match=rf"a\.tex:{line}: .*{message}") as refusal:
        read(text, "a.tex")
    assert str(pickle.loads(pickle.dumps(refusal.value))) == str(refusal.value)


def test_a_chain_past_the_limit_is_unread(read):
    (link,) = read("$1" + " = 1" * 201 + "$")
    assert (link.verdict, link.reason) == ("unread", "a chain has more than 200 links")


def test_outcomes_need_no_sympy():
    code = "import sys, thetahat.reading; sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

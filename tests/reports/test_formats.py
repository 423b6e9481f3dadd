import html
import os
import pickle
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from sympy import Function, Symbol, sqrt

from thetahat import MSE, AnyLaw, E, Exponential, InputError, Sample, Var, equals, rounds_to
from thetahat.reading.outcomes import CheckedDocument, CheckedLink, Outcome
from thetahat.reports import typeset_document, write
from thetahat.reports.prose import Kind, spans_of

n = Symbol("n", integer=True, positive=True)
mu, sigma = Symbol("mu", real=True), Symbol("sigma", positive=True)
X = Sample("X", AnyLaw(mean=mu, var=sigma**2), n)
TEXT_FORMATS = (".tex", ".html", ".md")
AWKWARD = r"R&D: 5% of a_b #1 \input{x} <script>alert(1)</script> *not bold* [é] θ ≤ X̄ ~^ costs $5 or $6"


def true_chain(d):
    d.show(MSE(X.mean(), mu), equals(Var(X.mean()), "no bias"), equals(sigma**2 / n))


def with_plot(d):
    true_chain(d)
    d.plot(MSE(X.mean(), mu), (n, 1, 9), at={sigma: 2}, label=AWKWARD)


def every_verdict(d):
    d.show(Var(X.mean()), equals(sigma**2 / n**2))
    d.show(E(X.var(ddof=1)), equals(sigma**2))
    d.show(E(sqrt(1 + X[1] ** 2) ** 3), equals(sigma))


def awkward(d):
    d.say(AWKWARD)
    d.say(
        r"1. Not a list, 中文, $\unknown{x}$, $x^2^3$, $\frac{1}$, $a & b$, $θ̂ ≤ σ²$ and $$\sum_i x_i$$ too."
    )
    d.show(E(d.let("a%b & c", X.mean())), equals(mu, AWKWARD))
    d.table([AWKWARD[:20], "[b]"], [["[x] | y", E(X[1])]], caption=AWKWARD)


def long_lines(d):
    terms = sum(Symbol(f"a{j}", positive=True) * mu**j for j in range(1, 25))
    d.show(E(X[1] * terms), equals(mu * terms, "a remark that goes on and on " * 8))
    d.show(terms / (n + 1) ** 2, equals(terms / (n**2 + 2 * n + 1), "short"))
    d.say(f"Let it be ${'+'.join('abcdefghijklmnopqrstuvwxyz' * 3)}$.")


@pytest.mark.parametrize("suffix", TEXT_FORMATS)
def test_a_link_that_is_not_proved_carries_its_verdict_and_no_tick(rendered, suffix):
    text = rendered(every_verdict, suffix)
    assert [
        word for word in ("refuted", "conditional", "the left side is", "This needs") if word not in text
    ] == []
    tick = {
        ".tex": r"{\hatProved}",
        ".html": 'class="why bare"><span class="mark proved"',
        ".md": r"\checkmark",
    }
    assert tick[suffix] not in text.split("Model.")[1]
    assert tick[suffix] in rendered(lambda d: d.show(E(X[1]), equals(mu)), suffix).split("Model.")[1]


@pytest.mark.parametrize("suffix", TEXT_FORMATS)
def test_only_a_refuted_rejection_reads_as_an_erratum(rendered, suffix):
    assert "Erratum" in rendered(lambda d: d.reject(Var(X.mean()), equals(sigma**2)), suffix)
    text = rendered(lambda d: d.reject(E(X.mean()), equals(mu)), suffix)
    assert "Erratum" not in text
    assert "in fact true" in text


@pytest.mark.parametrize("suffix", TEXT_FORMATS)
def test_a_request_without_closed_form_is_shown_as_undecided(rendered, suffix):
    assert "Undecided" in rendered(lambda d: d.derive(E(Function("g")(X[1]))), suffix)


def test_a_chain_restates_the_exact_value_after_a_decimal(section):
    chain = section(lambda d: d.show(1 / sqrt(3), rounds_to("0.58"), equals(sqrt(3) / 3))).blocks[-1]
    assert [row.left for row in chain.rows] == [r"\frac{1}{\sqrt{3}}"] * 2


def test_the_model_comes_first_and_again_when_a_name_changes_its_law(rendered):
    def two_models(d):
        d.say("Opening.")
        d.assume(n >= 2)
        d.show(E(X[1]), equals(mu))
        d.say("Next.")
        d.show(E(Sample("X", Exponential(mean=sigma), n)[1]), equals(sigma))

    text = rendered(two_models, ".md")
    places = [text.index(part) for part in ("any law", r"n \ge 2", "Opening.", "Exponential", "Next.")]
    assert places == sorted(places)


def test_prose_stays_text_in_html(rendered):
    text = rendered(awkward, ".html", title=AWKWARD)
    assert "<script" not in text
    assert html.unescape(re.sub("</?span.*?>", "", text)).count(AWKWARD) >= 5
    assert not re.search(r'(src|href)="(?!#|data:)', text)
    for formula in re.findall("<math.*?</math>", text):
        ElementTree.fromstring(formula)


def test_prose_stays_text_in_markdown(rendered):
    page = MarkdownIt().render(rendered(awkward, ".md", title=AWKWARD))
    assert "<script" not in page
    assert "<ol" not in page
    assert html.unescape(page).count(AWKWARD) >= 4


def test_only_safe_formulas_are_mathematics():
    kinds = [span.kind for span in spans_of(r"$a$,$\write18{x}$,$\href{x}{y}$,$^^5cinput$,$ \mu $")]
    assert kinds[::2] == [Kind.MATH, Kind.SOURCE, Kind.SOURCE, Kind.SOURCE, Kind.MATH]


def test_awkward_text_long_lines_and_failures_compile(section, compiles, tmp_path):
    sections = [
        section(each, AWKWARD, "$n$ & co") for each in (awkward, long_lines, every_verdict, with_plot)
    ]
    write(sections, tmp_path / "all.tex", title=AWKWARD)
    compiles(tmp_path / "all.tex")
    compiles(tmp_path / "all.tex")  # with its contents


def test_a_fragment_compiles_from_another_folder_and_can_be_referred_to(section, compiles, tmp_path):
    sections = [section(with_plot, ref="Example 1"), section(long_lines), section(every_verdict)]
    write(sections, tmp_path / "parts" / "my notes.tex", fragment=True)
    host = tmp_path / "host.tex"
    host.write_text(
        r"\documentclass{article}\usepackage{amsmath,amssymb,graphicx}"
        r"\begin{document}\input{parts/my notes}\end{document}"
    )
    compiles(host)
    assert r"\newlabel{thetahat:conftest:with-plot}{{Example 1}" in host.with_suffix(".aux").read_text()


@pytest.mark.parametrize("suffix", [*TEXT_FORMATS, ".pdf"])
def test_output_is_the_same_on_every_run(section, tmp_path, suffix):
    if suffix == ".pdf" and not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    runs = []
    for folder in (tmp_path / "a", tmp_path / "b"):
        write([pickle.loads(pickle.dumps(section(with_plot)))], folder / f"out{suffix}")
        runs.append({path.name: path.read_bytes() for path in folder.rglob("*.*")})
    assert runs[0] == runs[1]
    assert len(runs[0]) == (2 if suffix in (".tex", ".md") else 1)


def test_writing_needs_no_sympy(section, tmp_path):
    (tmp_path / "s").write_bytes(pickle.dumps([section(true_chain)]))
    code = (
        "import pickle, sys; from thetahat.reports import write;"
        "write(pickle.load(open('s', 'rb')), 'o.html'); assert 'sympy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_an_input_is_never_replaced_under_any_name(section, tmp_path):
    notes = tmp_path / "notes.tex"
    notes.write_text("mine")
    os.link(notes, tmp_path / "other.tex")
    for target in (notes, tmp_path / "other.tex", tmp_path / "new" / ".." / "notes.tex"):
        with pytest.raises(InputError, match="being read"):
            write([section(true_chain)], target, inputs=[notes])
    assert notes.read_text() == "mine"


def test_a_failed_write_leaves_the_old_file_and_no_litter(section, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    (tmp_path / "out.md").write_text("old")
    monkeypatch.setattr(os, "replace", refuse)
    with pytest.raises(InputError, match="No space"):
        write([section(true_chain)], tmp_path / "out.md")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.md", "old")]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [("a.docx", {}, "ending"), ("a.html", {"fragment": True}, "fragment"), ("a.pdf", {}, "needs TeX")],
)
def test_unusable_targets(section, tmp_path, monkeypatch, name, options, message):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=message):
        write([section(true_chain)], tmp_path / name, **options)


def document():
    links = [
        CheckedLink("n.tex", 3, Outcome.DECLARED, "X is normal", reason="a model", section="One & $x$"),
        CheckedLink("n.tex", 5, Outcome.PROVED, "a = a", r"\mathbb{E}[\bar X] = \mu"),
        CheckedLink("n.tex", 8, Outcome.REFUTED, "a < b", "a < b", counterexample="at a = 1 $ <b>"),
        CheckedLink("part.tex", 9, Outcome.UNREAD, r"\input{secret} = <i>" * 9, r"\input{secret} = 1"),
    ]
    return typeset_document(CheckedDocument("n.tex", "Notes", tuple(links)))


def test_the_report_on_a_document(tmp_path):
    write([document()], tmp_path / "r.html")
    text = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert document().failed
    assert "1 proved, 1 refuted, 1 declared and 1 unread" in text
    assert re.findall(r'class="finding (\w+)"><span class="place">(.*?)<', text) == [
        ("declared", "line 3"),
        ("proved", "line 5"),
        ("refuted", "line 8"),
        ("unread", "part.tex:9"),
    ]
    assert "at a = 1 $ &lt;b&gt;" in text
    with pytest.raises(InputError, match="is a document"):
        write([document()], tmp_path / "r.html", solutions=False)


def test_a_sheet_leaves_documents_out(section, tmp_path):
    write([section(true_chain), document()], tmp_path / "sheet.md", solutions=False)
    text = (tmp_path / "sheet.md").read_text(encoding="utf-8")
    assert "Find" in text
    assert "Notes" not in text


def test_a_document_is_not_executed_by_its_report(compiles, tmp_path):
    write([document()], tmp_path / "r.tex")
    assert r"\input" not in (tmp_path / "r.tex").read_text(encoding="utf-8")
    compiles(tmp_path / "r.tex")

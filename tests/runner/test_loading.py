import pytest

from thetahat.runner import messages

WRONG = """
@derivation("A square")
def square(d):
    d.show(
        (n + 1) ** 2,
        equals(n**2 + 2 * n + 1),
        equals(
            n**2 + 2 * n, "dropping the 1"
        ),
    )
"""


def text_of(reports, path):
    found = [messages.plain(message) for report in reports for message in messages.of_report(report)]
    return "".join(found).replace(str(path), path.name)


def test_a_refuted_link_is_shown_where_its_right_side_starts(write, reports_of):
    path = write("a.py", WRONG)
    assert text_of(reports_of(path), path).splitlines()[:4] == [
        "a.py:10: refuted: n**2 + 2*n + 1 = n**2 + 2*n",
        '10 |             n**2 + 2 * n, "dropping the 1"',
        "   |             ^^^^^^^^^^^^",
        "   at n = 1 the left side is 4 and the right side is 3",
    ]


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: text.replace(b"    ", b"\t"),
        lambda text: text.rstrip(),
    ],
    ids=["bom", "crlf", "cr", "tabs", "no-last-newline"],
)
def test_a_file_saved_another_way_gives_the_same_message(write, reports_of, resave):
    clean, other = write("clean/a.py", WRONG), write("other/a.py", WRONG)
    other.write_bytes(resave(clean.read_text().encode()))
    assert text_of(reports_of(other), other) == text_of(reports_of(clean), clean)


def test_carets_count_columns_and_not_bytes(write, reports_of):
    path = write("a.py", '@derivation("A")\ndef a(d):\n    d.show(d.let("θ̂", n), equals(2 * n))\n')
    assert text_of(reports_of(path), path).splitlines()[2] == "  | " + " " * 33 + "^^^^^"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_as_the_cause(write, reports_of, encoding):
    path = write("a.py", WRONG.replace("A square", "Cramér"))
    path.write_bytes(path.read_text(encoding="utf-8").encode(encoding))
    [problem] = reports_of(path)[0].problems
    assert problem.help == "save the file as UTF-8"


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("sqrt(n)", "from sympy import sqrt"),
        ("theta + 1", 'theta = Symbol("theta"'),
        ("equal(n)", "did you mean equals?"),
        ("from thetahat import Rational", "from sympy import Rational"),
        ("from thetahat import Variance", "Var?"),
        ("import simpy", "did you mean sympy?"),
        ("n ^ 2", "written **"),
        ("2n", "with *"),
        ("n(n + 1)", "with *"),
        ("n − 1", "plain ASCII"),
        ("n\u00a0+ 1", "non-breaking space"),
        ("2 < n < 5", "with &"),
        ("import math; math.sqrt(n)", "SymPy's sqrt"),
        ("from sympy import E; E(n)", "import E from thetahat"),
        ("Normal(0, 1)", "var="),
        ("Sample('X', Poisson(1), n).average()", "mean"),
        ("d.shwo(n)", "did you mean show?"),
        ("d.assume(n == 2)", "Eq(a, b)"),
        ("raise SystemExit", "__main__"),
        ("input()", "cannot ask for input"),
        ("from sympy import N; DiscreteUniform(1, N)", 'N = Symbol("N")'),
        ("from sympy import S; E(S**2)", 'S = Symbol("S")'),
        ("from sympy import beta; d.show(n, equals(beta / 2))", 'beta = Symbol("beta")'),
        ("from sympy import N; Sample('X', N(0, 1), n)", "the law is Normal"),
        ("from sympy import gamma; gamma(shape=2, rate=1)", "the law is Gamma"),
        ("Gamma(n + 1)", "SymPy's gamma"),
        ("d.show(n, equals(Binomial(n, 1)))", "SymPy's binomial"),
        ("P = Symbol('P'); P(n > 1)", "P is not thetahat's"),
        ("E[n]", "round brackets"),
        ("E**n", "exp("),
        ("e**n", "exp("),
        ("inf", "oo"),
        ("lambda = 2", 'Symbol("lambda"'),
        ("n!", "factorial"),
        ("(|n|)", "Abs"),
        ("n > 0 & n < 5", "in brackets"),
        ("X = Sample('X', Poisson(1), n); E(X[1] | X.sum())", "given="),
        ("X = Sample('X', Poisson(1), n); max(X)", "X.max()"),
        ("X = Sample('X', Poisson(1), n); 2 * X.mean", "X.mean()"),
        ("d.let('M', n); M", "M = d.let("),
        ("d.show(n == n)", "d.show(left, equals(right))"),
        ("assert n == 2", "d.show(left, equals(right))"),
        ("d.show(n, equals(n), 'why')", "inside its link"),
        ("d.show(n, [equals(n)])", "*links"),
        ("d.show(n, equals(2), assuming=[n < 3])", "d.assume"),
        ("d.assume(n=2)", "Eq(n, 2)"),
        ("2 * d.derive(n)", ".value"),
        ("a(d)", "plain function"),
    ],
)
def test_a_mistake_gets_its_line_and_a_remedy(write, reports_of, line, remedy):
    path = write("a.py", f'@derivation("A")\ndef a(d):\n    {line}\n')
    [problem] = [problem for report in reports_of(path) for problem in report.problems]
    assert (problem.place.file, problem.place.line) == (str(path), 6)
    assert remedy in f"{problem.message} {problem.help}"


def test_a_mistake_in_a_helper_module_is_shown_there(write, reports_of):
    helper = write("helper.py", "half = 1 / 0")
    [problem] = reports_of(write("a.py", "import helper"))[0].problems
    assert (problem.place.file, problem.place.line) == (str(helper), 4)


def test_a_helper_with_the_name_of_a_standard_module_is_explained(write, reports_of):
    write("statistics.py", "k = 1")
    [problem] = reports_of(write("a.py", "from statistics import k"))[0].problems
    assert "from .statistics import" in problem.help


def test_a_file_that_closes_its_output_harms_no_other(write, reports_of):
    closing = write("a.py", "import sys\nsys.stdout.close()")
    printing = write("b.py", 'print("θ")')
    assert [report.failed for path in (closing, printing) for report in reports_of(path)] == [False, False]


def test_no_derivation_is_lost_to_its_name_or_container(write, reports_of):
    text = """
    @derivation("First")
    def same(d): d.show(n, equals(n))
    @derivation("Second")
    def same(d): d.show(n, equals(n))
    alias = same
    made = []
    made.append(derivation("Third")(lambda d: d.show(n, equals(n))))
    class Group:
        @derivation("Fourth")
        def inside(d): d.show(n, equals(n))
    """
    headings = reports_of(write("a.py", text))[0].headings
    assert sorted(heading.title for heading in headings) == ["First", "Fourth", "Second", "Third"]
    assert [heading.name for heading in headings[:2]] == ["same", "same-2"]


def test_a_derivation_sees_names_as_they_are_where_it_stands(write, reports_of):
    text = """
    def square(): return k**2
    for k in (1, 2, 3):
        @derivation(f"k = {k}")
        def a(d): d.show(square(), equals(defined_below))
    k, defined_below = 0, 9
    """
    _, *reports = reports_of(write("a.py", text))
    assert [(link.claim, link.verdict) for report in reports for link in report.links] == [
        ("1 = 9", "refuted"),
        ("4 = 9", "refuted"),
        ("9 = 9", "proved"),
    ]


def test_a_file_that_moves_to_its_folder_finds_its_data_there(write, reports_of):
    write("week/data.txt", "3")
    text = """
    import os, pathlib
    os.chdir(os.path.dirname(__file__))
    @derivation("A")
    def a(d): d.show(int(pathlib.Path("data.txt").read_text()), equals(3))
    """
    _, report = reports_of(write("week/a.py", text))
    assert [link.verdict for link in report.links] == ["proved"]


@pytest.mark.parametrize("module", ["common", ".common"])
def test_each_folder_has_its_own_helpers(write, reports_of, module):
    for value in (1, 2):
        write(f"{value}/common.py", f'value = {value}\nshared = derivation("Shared")(print)')
        text = (
            f'from {module} import value, shared\n@derivation("A")\ndef a(d): d.show(value, equals({value}))'
        )
        _, report = reports_of(write(f"{value}/a.py", text))
        assert [link.verdict for link in report.links] == ["proved"]


def test_reject_passes_only_on_a_refuted_claim(write, reports_of):
    text = '@derivation("A")\ndef a(d):\n    d.reject(n, equals(2))\n    d.reject(n, equals(n))'
    _, report = reports_of(write("a.py", text))
    assert [(link.verdict, link.failed) for link in report.links] == [("refuted", False), ("proved", True)]


def test_a_missing_hypothesis_fails_a_link_and_a_derived_value(write, reports_of):
    text = """
    @derivation("A")
    def a(d):
        mean = E(1 / Sample("X", Exponential(rate=1), n).sum())
        d.show(mean, equals(1 / (n - 1)))
        d.derive(mean)
        d.assume(n >= 2)
        d.derive(mean)
    """
    _, report = reports_of(write("a.py", text))
    assert [link.verdict for link in report.links] == ["conditional", "conditional", "proved"]
    assert [link.failed for link in report.links] == [True, True, False]
    assert all("assume(n >= 2)" in link.help for link in report.links[:2])


def test_contradictory_hypotheses_earn_one_complaint_and_spare_earlier_links(write, reports_of):
    text = """
    @derivation("A")
    def a(d):
        d.show(n, equals(n))
        d.assume(n > 5, n < 3)
        d.show(n, equals(1), equals(2))
    """
    _, report = reports_of(write("a.py", text))
    assert [link.failed for link in report.links] == [False, True, True]
    assert [problem.place.line for problem in report.problems] == [8]
    assert len(messages.of_report(report)) == 1

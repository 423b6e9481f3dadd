"""Files that Python runs without complaint, and that must not pass."""

import pytest

from thetahat.runner import finding

MARK = '@derivation("A")\n'
TRUE = "def a(d):\n    d.show(n, equals(n))\n"


def problems_in(reports):
    return [problem for report in reports for problem in report.problems]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (TRUE, 4, "nothing checks them"),
        (MARK + "def a(d):\n    d.show(n, equals(n)), equals(2)", 6, "in no chain"),
        (MARK + TRUE + "    for k in (1, 2):\n        at_most(k)", 8, "in no chain"),
        (MARK + TRUE + "    check(n, equals(2))", 7, "thrown away"),
        (MARK + TRUE + "check(n, equals(2))", 7, "thrown away"),
        (MARK + TRUE + "d = Derivation()\nd.show(n, equals(2))", 7, "that you make yourself"),
        (MARK + TRUE + '    @derivation("B")\n    def b(d): d.show(n, equals(2))', 7, "top level"),
        ('if __name__ == "__main__":\n    @derivation("B")\n    def b(d): d.say("")', 5, "__main__"),
        ("import pytest\n@pytest.mark.skip\n" + MARK + TRUE, 6, "top decorator"),
        (MARK + "async " + TRUE, 4, "plain function"),
        (MARK + TRUE + "    yield", 4, "plain function"),
        (MARK + TRUE.replace("(d)", "(self, d)"), 4, "one parameter"),
        (MARK + TRUE.replace("(d)", "()"), 4, "one parameter"),
        (MARK + "def a(d): pass", 4, "states nothing"),
        (MARK + r'def a(d): d.say("Estimate $\theta$.")', 5, r'r"$\theta$"'),
        (MARK + r'def a(d): d.show(n, equals(n, f"by ${n} \beta$"))', 5, r"\b of \beta"),
        (MARK + r'def a(d): d.let("\tau", n)', 5, r"\t of \tau"),
    ],
)
def test_an_oversight_is_an_error_at_its_line(write, reports_of, text, line, words):
    [problem] = problems_in(reports_of(write("a.py", text)))
    assert problem.place.line == line
    assert words in f"{problem.message} {problem.help}"


def test_what_only_resembles_an_oversight_passes(write, reports_of):
    text = r'''
    import functools
    def helper(d): d.show(n, equals(n))
    def link(value): return equals(value)
    def made(k):
        @derivation("Made")
        def inner(d): d.show(k, link(k))
        return inner
    both = [made(1), made(2)]
    if len(both) > 2:
        @derivation("Switched off")
        def off(d): helper(d)
    @derivation("A")
    @functools.cache
    def a(d, k=1):
        helper(d)
        kept = equals(k)
        assert check(k, kept)
        d.say(r"Estimate $\theta$.")
        d.say(f"Take ${k}$\nand $x$.\tThen \\theta.")
        d.say("""A formula $a +
    b$ over two lines.""")
    '''
    reports = reports_of(write("a.py", text))
    assert problems_in(reports) == []
    assert [link.verdict for report in reports for link in report.links] == ["proved"] * 3


def test_the_expectation_of_sympy_stats_gives_no_verdict(write, reports_of):
    text = "from sympy.stats import E\n" + MARK + 'def a(d): d.show(E(Variable("Y", Poisson(1))), equals(1))'
    [listing] = reports_of(write("a.py", text))
    assert [(each.place.line, "sympy.stats" in each.message) for each in listing.problems] == [(6, True)]


def test_a_file_whose_only_decorator_is_forgotten_is_not_skipped(write):
    write("a.py", TRUE)
    assert [task.file for task in finding.find(["."])[0]] == ["a.py"]

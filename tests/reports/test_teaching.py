import math

import pytest
import sympy
from sympy import IndexedBase, Sum, Symbol

from thetahat import (
    MLE,
    MSE,
    AnyLaw,
    Bernoulli,
    Beta,
    Bias,
    Cauchy,
    Derivation,
    E,
    Gamma,
    InputError,
    LogLikelihood,
    Normal,
    P,
    PosteriorMean,
    Sample,
    Var,
    Variable,
    Verdict,
    at_most,
    check,
    derivation,
    derive,
    equals,
    estimate,
    less_than,
)
from thetahat.reports.sections import Failure, Figure, Grid

n = Symbol("n", integer=True, positive=True)
mu, sigma, lam = Symbol("mu", real=True), Symbol("sigma", positive=True), Symbol("lam", positive=True)
X = Sample("X", AnyLaw(mean=mu, var=sigma**2), n)


def only(kind, section):
    (block,) = (each for each in section.blocks if isinstance(each, kind))
    return block


def test_a_table_computes_its_queries_and_keeps_its_labels(section):
    rows = [[T, Bias(T, mu), Var(T) / sigma**2] for T in (X.mean(), X[1] / 2)]
    grid = only(Grid, section(lambda d: d.table(["T", "bias", "variance"], rows, at={n: 6}, digits=3)))
    assert grid.rows == (
        (r"$\bar{X}$", "$0$", r"$1/6 \approx 0.167$"),
        ("$X_{1}/2$", r"$-\mu/2$", "$1/4 = 0.250$"),
    )
    assert grid.caption == "At $n = 6$."


def test_a_cell_that_needs_a_hypothesis_says_so_and_fails(section):
    found = section(lambda d: d.table(["mean"], [[E(X.var(ddof=1))]]))
    assert found.failed
    assert r"if $n \ge 2$" in only(Grid, found).rows[0][0]
    assert only(Failure, found).mark == "conditional"


def test_a_plot_has_no_points_outside_its_hypotheses(section):
    def plot(d):
        d.assume(n >= 2)
        d.plot(MSE(X.mean(), mu), (n, 0, 4), at={sigma: 0.5})

    (curve,) = only(Figure, section(plot)).curves
    assert [(x, y) for x, y in zip(curve.xs, curve.ys, strict=True) if not math.isnan(y)] == [
        (size, pytest.approx(0.25 / size)) for size in (2, 3, 4)
    ]


def test_a_plot_has_no_points_outside_the_parameter_space(section):
    Y = Variable("Y", Bernoulli(mu))
    (curve,) = only(Figure, section(lambda d: d.plot(Var(Y), (mu, -1, 3)))).curves
    drawn = [x for x, y in zip(curve.xs, curve.ys, strict=True) if not math.isnan(y)]
    assert (min(drawn), max(drawn)) == (0.02, 0.98)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda d: d.table(["a", "b"], [[1]]), "row 1 of d.table has 1 cells"),
        (lambda d: d.table(["a"], []), "not empty"),
        (lambda d: d.table(["a"], [[E(X[1])]], at={n: 0.5}), "declared integer"),
        (lambda d: (d.assume(n >= 2), d.table(["a"], [[E(X[1])]], at={n: 1})), "break the hypothesis"),
        (lambda d: d.plot(E(X[1]), n), "takes a range"),
        (lambda d: d.plot(E(X[1]), (n, 5, 1)), "the lower one first"),
        (lambda d: d.plot(X.mean(), (n, 1, 5)), "is random"),
        (lambda d: d.plot(Var(X.mean()), (n, 1, 5)), "needs a value for sigma"),
    ],
)
def test_misused_tables_and_plots(section, use, message):
    with pytest.raises(InputError, match=message):
        section(use)


@pytest.mark.parametrize("suffix", [".tex", ".html", ".md"])
def test_a_sheet_keeps_the_questions_and_their_data_and_nothing_else(rendered, suffix):
    def exercise(d):
        d.say("Setting.")
        d.ask("First?")
        d.say("Secret prose.")
        T = d.let("hidden", 37 * X.mean())
        d.show(Var(T), equals(1369 * sigma**2 / n, "secret remark"))
        d.show(E(Variable("G", Gamma(shape=2, rate=lam))), equals(2 / lam))
        d.table(["secret table"], [[E(T)]])
        d.plot(Var(T), (n, 1, 3), at={sigma: 1})
        d.ask("Second?")
        d.show(estimate(X.mean(), {X: [4001, 4003]}), equals(4002))

    answers = ("ecret", "hidden", "1369", "Gamma", "4002")
    solutions, sheet = (
        rendered(exercise, suffix, solutions=each).split("Model.", 1)[1] for each in (True, False)
    )
    assert [word for word in answers if word not in solutions] == []
    assert [word for word in (*answers, "<img", "figures") if word in sheet] == []
    assert [word for word in ("Setting.", "First?", "Second?", "any law", "4001") if word not in sheet] == []


def test_a_sheet_without_questions_asks_for_each_subject_that_gives_nothing_away(rendered):
    def exercise(d):
        d.show(Var(3 * X.mean()), equals(9 * sigma**2 / n))
        d.say("Secret prose.")
        d.show(9 * sigma**2 / n, less_than(10 * sigma**2))
        d.reject(E(X[1]), equals(77))
        d.derive(E(X[1] ** 2))

    sheet = rendered(exercise, ".tex", solutions=False).split("Model.")[1]
    assert r"Find $\operatorname{Var}(3 \bar{X})$." in sheet
    assert "$E[X_{1}^{2}]$." in sheet
    assert [word for word in ("9", "ecret", "77", r"\mu^{2}") if word in sheet] == []


def test_sympy_latex_and_jupyter_know_our_nodes():
    assert sympy.latex(E(X.mean())) == r"E[\bar{X}]"
    assert sympy.latex(X.sum() ** 2) == r"\left(\sum_{i=1}^{n} X_{i}\right)^{2}"
    assert sympy.latex(X.var(ddof=1) ** 2) == "{S^{2}}^{2}"
    assert (lam * X.mean())._repr_latex_() == r"$\displaystyle \lambda \bar{X}$"
    assert (X.mean() > lam)._repr_latex_() == r"$\displaystyle \bar{X} > \lambda$"
    assert (lam + 1)._repr_latex_() == r"$\displaystyle lam + 1$"  # SymPy's own display is left alone


def test_results_and_derivations_display_as_mathematics():
    wrong = check(Var(X.mean()), equals(sigma**2))
    assert r"\overset{\times}{=} \sigma^{2} && \textbf{refuted}" in wrong._repr_latex_()
    assert "the left side is" in wrong._repr_markdown_()
    assert Verdict.PROVED._repr_latex_() == r"$\textbf{proved}$"
    needy = derive(E(X.var(ddof=1)))
    assert needy._repr_latex_() == r"$\displaystyle E[S^{2}] = \sigma^{2} \quad \text{for } n \ge 2$"
    assert "conditional" in needy._repr_markdown_()

    @derivation("Mean")
    def mean(d: Derivation) -> None:
        d.show(E(X.mean()), equals(mu))

    assert r"E[\bar{X}] &= \mu && \checkmark" in mean._repr_markdown_()


def test_an_estimate_with_no_closed_form_can_be_marked_and_tabulated(section):
    C = Sample("C", Cauchy(mu, 1), n)
    data = {C: [-6, 0, 5, 6]}

    def exhibits(d):
        d.table(["estimate"], [[estimate(MLE(mu, C), data)]], digits=3)
        d.plot(estimate(LogLikelihood(C), data), (mu, 4, 6), mark=estimate(MLE(mu, C), data))

    found = section(exhibits)
    assert not found.failed
    assert only(Grid, found).rows == (("$5.222$",),)
    assert only(Figure, found).mark.xs == pytest.approx((5.22194,), abs=1e-3)


def test_a_sheet_states_the_prior_and_letters_its_questions(rendered):
    p = Symbol("p", positive=True)
    B = Sample("B", Bernoulli(p), n)

    def exercise(d):
        d.ask("Find the posterior mean.")
        d.show(PosteriorMean(p, B, prior={p: Beta(3, 4)}), equals((B.sum() + 3) / (n + 7)))
        d.ask("Find the mean of one draw.")
        d.show(E(B[1]), equals(p))

    sheet = rendered(exercise, ".md", solutions=False)
    assert "Beta}(3, 4)" in sheet and "Question (b)" in sheet
    assert "n + 7" not in sheet


def test_derived_lines_use_the_authors_names_and_the_normal_distribution_function(rendered):
    x, j = IndexedBase("x", positive=True), Symbol("j", integer=True, positive=True)
    Y = Sample("Y", lambda i: Normal(mu * x[i], var=1), n)
    Z = Sample("Z", Normal(mu, var=1), n)

    def exercise(d):
        total = d.let("Q", Sum(x[j] ** 2, (j, 1, n)))
        d.derive(Var(Sum(x[j] * Y[j], (j, 1, n)) / total))
        d.derive(P(Z.mean() > 0))

    text = rendered(exercise, ".tex")
    assert r"= \frac{1}{Q} &&" in text
    assert r"\Phi(\sqrt{n}\,\mu)" in text and "erf" not in text


def test_a_link_after_a_failed_one_does_not_seem_to_start_from_the_subject(section):
    rows = section(lambda d: d.show(E(X[1] ** 2), equals(0), at_most(sigma))).blocks[-1].rows
    assert [(row.left, row.mark) for row in rows] == [("E[X_{1}^{2}]", "refuted"), ("0", "proved")]

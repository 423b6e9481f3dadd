"""Each notation is read with its true value, and a near miss is refuted."""

import pytest

NORMAL = r"Let $X_1,\dots,X_n$ be i.i.d. $N(\mu,\sigma^2)$, $n \ge 3$. Then "

NOTATIONS = [
    (r"\mathbb{E}\left[\bar X^2\right]", r"\mu^2+\sigma^2/n", r"\mu^2+\sigma^2/2n"),
    (r"E X_1^2", r"\mu^2+\sigma^2", r"\mu^2-\sigma^2"),
    (r"E(X_1-\mu)^2", r"\sigma^2", r"2\sigma^2"),
    (r"E[X_1]^2", r"\mu^2", r"\mu^2+\sigma^2"),
    (r"\left\langle X_1X_2\right\rangle", r"\mu^2", r"\mu^2+\sigma^2"),
    (r"Var(X_1+\cdots+X_n)", r"n\sigma^2", r"n^2\sigma^2"),
    (r"{\rm Var}\,\overline{X}_n", r"{\sigma^2 \over n}", r"{\sigma \over n}"),
    (r"\operatorname{Cov}(X_1,\bar X)", r"n^{-1}\sigma^2", r"n^{-2}\sigma^2"),
    (r"E\Big[\sum_{i\ne j}X_iX_j\Big]", r"n(n-1)\mu^2", r"n^2\mu^2"),
    (r"E\big[\sum_{i<j}X_iX_j\big]", r"{n \choose 2}\mu^2", r"\binom{n+1}{2}\mu^2"),
    (r"E[\overline{X^2}]", r"\mu^2+\sigma^2", r"\mu^2+\sigma^2/n"),
    (r"E_\mu[\underbrace{X_1-\mu}_{\text{centred}}+\mu]", r"\boxed{\mu}", r"\boxed{2\mu}"),
    (r"\frac{\partial}{\partial\sigma^2}\log\sigma^2", r"\frac1{\sigma^2}", r"\frac2\sigma"),
    (r"\frac{\mathrm d^2}{\mathrm d\mu^2}\mu^3", r"6\mu", r"3\mu"),
    (r"\int_0^\sigma \frac{x\,dx}{\sigma}", r"\tfrac12\sigma", r"\tfrac13\sigma"),
    (r"\int_0^\sigma 2x\,\mathrm{d}x", r"\left.x^2\right|_0^\sigma", r"\Big[x^3\Big]_0^\sigma"),
    (r"\sum (X_i-\bar X)^2", r"\sum X_i^2-n\bar X^2", r"\sum X_i^2-\bar X^2"),
    (r"E[X̄²]", r"μ² + σ²/n", r"μ² − σ²/n"),
]


@pytest.mark.parametrize(("left", "right", "wrong"), NOTATIONS)
def test_notation(verdicts, left, right, wrong):
    assert verdicts(f"{NORMAL}${left} = {right}$.") == "proved"
    assert verdicts(f"{NORMAL}${left} = {wrong}$.") == "refuted"


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (r"1/3 \approx 0.33", "proved"),
        (r"1/3 = 0.333", "proved"),
        (r"2/3 = 0.66", "undecided"),
        (r"1/3 \approx 0.43", "refuted"),
        (r"12/80 = 15\%", "proved"),
        (r"1{,}200/4 = 300", "proved"),
        (r"1/4 = 0{,}25", "proved"),
        (r"1/8000 \approx 1.25\times10^{-4}", "proved"),
        (r"5 \pm 2 \times 0.5 = (4, 6)", "proved"),
        (r"5 \pm 2 \times 0.5 = (4, 7)", "refuted"),
        (r"1+2+\dots+10 = 55", "proved"),
    ],
)
def test_numbers(verdicts, formula, expected):
    assert verdicts(f"We get ${formula}$.") == expected


def test_a_link_stands_where_its_right_side_starts(read):
    links = read(
        "\\begin{align}\n(1+2)^2\n &= 9 && \\text{so} \\\\\n &= 4 \\\\ &\\quad + 6 =\n 10\n\\end{align}",
        "a.tex",
    )
    assert [(link.line, link.verdict) for link in links] == [(3, "proved"), (4, "refuted"), (5, "proved")]


def test_columns_are_separate_chains(verdicts):
    assert verdicts(r"\begin{align} 1+1 &= 2 & 2+3 &= 5 \\ &= 4/2 & &= 10/2 \end{align}", "a.tex") == (
        "proved proved proved proved"
    )


def test_nothing_is_dropped_from_a_side_that_is_not_read(read):
    (link,) = read(r"$2 + 2 = 4 \oplus 1$")
    assert (link.verdict, link.reason) == ("unread", r"\oplus is not read")

import random
import re

import pytest
import sympy
from sympy import (
    Abs,
    And,
    Derivative,
    Dummy,
    Eq,
    IndexedBase,
    Integral,
    Piecewise,
    Rational,
    Sum,
    Symbol,
    binomial,
    exp,
    factorial,
    log,
    oo,
    pi,
    sqrt,
)
from sympy.parsing.sympy_parser import implicit_multiplication, parse_expr, standard_transformations

import thetahat as th
from thetahat import MLE, MSE, E, LogLikelihood, P, Sample, Var
from thetahat.reports.breaking import lines_of, width_of
from thetahat.reports.notation import Notation
from thetahat.reports.prose import safe_math
from thetahat.reports.symbols import name_to_latex
from thetahat.syntax.names import Named

n, k, i = sympy.symbols("n k i", integer=True, positive=True)
theta, lam, sigma, p, v = sympy.symbols("theta lam sigma p v", positive=True)
mu, x = sympy.symbols("mu x", real=True)
X = Sample("X", th.Exponential(rate=lam), n)
Y = Sample("Y", th.Normal(mu, sd=sigma), k)
M = Named("M", X.max())


def latex(node):
    return Notation([node]).latex(node)


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        (n - k + 1, "n - k + 1"),
        (x + (-n - 1) * log(theta), r"-(n + 1) \log \theta + x"),
        (1 + x / theta, r"1 + \frac{x}{\theta}"),
        (-(n + 1) * log(theta), r"-(n + 1) \log \theta"),
        (X[3] - (X[1] + X[2]) / 2, r"X_{3} - \frac{X_{1} + X_{2}}{2}"),
        ((2 * pi * v) ** (n / 2), r"(2 \pi v)^{n/2}"),
        (sympy.harmonic(n, 2), "H_{n}^{(2)}"),
        (Eq(sympy.floor(n / 2), n / 2), r"n \text{ even}"),
        (
            X.sum(lambda u: u * X.sum(log)),
            r"\sum_{i=1}^{n} X_{i} \sum_{j=1}^{n} \log X_{j}",
        ),
        (n - 1, "n - 1"),
        (1 - p, "1 - p"),
        (2 * (n - 1), "2 (n - 1)"),
        (2 * theta**2 / ((n + 1) * (n + 2)), r"\frac{2 \theta^{2}}{(n + 1) (n + 2)}"),
        (1 / (2 * (n + 1) * (n + 2)), r"\frac{1}{2 (n + 1) (n + 2)}"),
        (theta + X.sum(), r"\theta + \sum_{i=1}^{n} X_{i}"),
        ((n - 1) * sigma**2, r"(n - 1) \sigma^{2}"),
        (mu**2 / (mu**2 + sigma**2 / n), r"\frac{\mu^{2}}{\mu^{2} + \sigma^{2}/n}"),
        (1 / sqrt(2 * pi * v), r"\frac{1}{\sqrt{2 \pi v}}"),
        (lam * exp(-lam * x), r"\lambda e^{-\lambda x}"),
        (log(2) ** 2, r"(\log 2)^{2}"),
        (factorial(n - 1) * binomial(n, k), r"\binom{n}{k}\,(n - 1)!"),
        (sympy.Float(0.3) + mu, r"\mu + 0.3"),
        (Integral(x**2, (x, 0, oo)), r"\int_{0}^{\infty} x^{2}\,dx"),
        (And(x > 0, x <= theta), r"0 < x \le \theta"),
        (X.mean(), r"\bar{X}"),
        (X.var(ddof=1) ** 2, "(S^{2})^{2}"),
        (X.var(ddof=1) / Y.var(ddof=0), r"\frac{S_{X}^{2}}{\tilde{S}_{Y}^{2}}"),
        (X.order(k) - X.min(), "X_{(k)} - X_{(1)}"),
        ((X[1] - X[2]) / 2, r"\frac{X_{1} - X_{2}}{2}"),
        (X.sum() ** 2, r"\left(\sum_{i=1}^{n} X_{i}\right)^{2}"),
        (X.mean(log), r"\frac{1}{n} \sum_{i=1}^{n} \log X_{i}"),
        (X.sum(lambda a: X.sum(lambda b: a * b)), r"\sum_{i=1}^{n} \sum_{j=1}^{n} X_{i} X_{j}"),
        (X.sum(lambda a: a * X[i]), r"\sum_{j=1}^{n} X_{i} X_{j}"),
        (Sum((X[i] - mu) ** 2, (i, 1, n)) / n, r"\frac{1}{n} \sum_{i=1}^{n} (X_{i} - \mu)^{2}"),
        ((n + 1) / n * M, r"\frac{n + 1}{n} M"),
        (E(M**2) - E(M) ** 2, "E[M^{2}] - (E[M])^{2}"),
        (Var(X[1], given=M), r"\operatorname{Var}(X_{1} \mid M)"),
        (MSE(M, theta), r"\operatorname{MSE}(M; \theta)"),
        (P(Abs(M - theta) > x), r"P(\lvert M - \theta\rvert > x)"),
        (P(k >= M), r"P(M \le k)"),
        (E(M).subs(n, 10), r"E[M]\big|_{n = 10}"),
        (MLE(sigma**2, Y), r"\hat{\sigma}^{2}_{\mathrm{MLE}}"),
        (MLE(exp(-lam), X), r"\widehat{e^{-\lambda}}_{\mathrm{MLE}}"),
        (Derivative(LogLikelihood(X), lam).subs(lam, 2), r"\ell'(2)"),
        (MLE(sigma, Y, known=[mu]), r"\hat{\sigma}_{\mathrm{MLE} \mid \mu}"),
        (Derivative(LogLikelihood(X), lam, 2), r"\ell''(\lambda)"),
        (Derivative(LogLikelihood(Y), mu), r"\frac{\partial}{\partial \mu}\,\ell(\mu, \sigma)"),
        (Y.law, r"\mathcal{N}(\mu, \sigma^{2})"),
        (th.Gamma(shape=n, rate=lam), r"\operatorname{Gamma}(\text{shape } n,\ \text{rate } \lambda)"),
        (th.ChiSquared(n - 1), r"\chi^{2}_{n - 1}"),
    ],
    ids=str,
)
def test_book_notation(node, expected):
    assert latex(node) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("lam", r"\lambda"),
        ("theta_hat_1", r"\hat{\theta}_{1}"),
        ("Xbar", r"\bar{X}"),
        ("sigma^2", r"\sigma^{2}"),
        ("mu4", r"\mu_{4}"),
        ("θ̂", r"\hat{\theta}"),
        (r"\tilde\theta_n", r"\tilde\theta_n"),
        ("that", r"\hat{t}"),
        ("rate", r"\mathrm{rate}"),
        ("total cost", r"\text{total cost}"),
        (r"\input{x}", r"\text{input x}"),
    ],
)
def test_names(name, expected):
    assert name_to_latex(name).replace(" }", "}") == expected


def test_a_dummy_takes_a_letter_that_is_free():
    u, j = Dummy("x"), Dummy(integer=True)
    assert latex(Integral(u * x, (u, 0, 1))) == r"\int_{0}^{1} t x\,dt"
    assert latex(Sum(X[j] * i, (j, 1, n))) == r"\sum_{j=1}^{n} i X_{j}"


def test_every_query_and_law_prints_in_commands_that_all_formats_know():
    a = IndexedBase("a")
    nodes = [
        *(query(lam, X) for query in (th.MoM, th.UMVUE, th.CRLB, th.Fisher)),
        *(query(X.mean(), n) for query in (th.Plim, th.AsymptoticVar, th.PDF, th.CDF, th.Bias, th.Cov)),
        *(query(MSE(x * M, lam), x) for query in (th.ArgMin, th.ArgMax)),
        th.PosteriorMean(lam, X, prior={lam: th.Gamma(shape=2, rate=1)}),
        th.Likelihood([X, Y]),
        Sample("W", lambda i, j: th.Poisson(a[i]), (n, 2)).prod(),
        Piecewise((x, x > 0), (1, Eq(x, 0)), (0, True)),
        th.Density(2 * x, (x, 0, 1)),
        th.Mass(Rational(1, 2) ** k, (k, 1, oo)),
        th.Finite({0: 1 - p, 1: p}),
        th.AnyLaw(mean=mu, var=v, central={3: x}),
        th.Geometric(p, counts="failures"),
        th.Hypergeometric(population=9, successes=4, draws=n),
        th.DiscreteUniform(1, n),
        th.FisherF(n, k),
    ]
    assert [text for text in map(latex, nodes) if safe_math(text) != text] == []


def read_back(text):
    """The value of printed arithmetic, by textual rules that know nothing of the printer."""
    text = (
        re.sub(r"\\(left|right|[Bb]igg?[lr]?(?![a-z])|[,!])", " ", text).replace("[", "(").replace("]", ")")
    )
    text = text.replace(r"\cdot", "*").replace(r"\times{}", "*")
    while "{" in text:
        text = re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r" ((\1)/(\2)) ", text)
        text = re.sub(r"\\sqrt\{([^{}]*)\}", r" ((\1)**(1/2)) ", text)
        text = re.sub(r"\^\{([^{}]*)\}", r"**(\1) ", text)
    rules = (*standard_transformations, implicit_multiplication)
    return parse_expr(text, {"a": Rational(7, 3), "b": Rational(5, 11), "n": sympy.Integer(3)}, rules)


def random_arithmetic(chance, depth):
    a, b = sympy.symbols("a b", positive=True)
    if depth == 0:
        numbers = [sympy.Integer(2), Rational(-3, 2), sympy.Integer(-1), sqrt(2)]
        return chance.choice([a, b, n, *numbers, n + 1, -2 * n - b, 2 ** (1 - n), (3 * a) ** (n / 2)])
    u, w = (random_arithmetic(chance, depth - 1) for _ in "uw")
    return chance.choice([u + w, u - w, u * w, u * w, u / (w or 1), u**2, (u or 1) ** -n, sqrt(u**2 + a)])


def test_printed_and_broken_arithmetic_keeps_its_value():
    chance = random.Random(7)
    for _ in range(120):
        node = random_arithmetic(chance, 3)
        point = {s: {"a": Rational(7, 3), "b": Rational(5, 11), "n": 3}[s.name] for s in node.free_symbols}
        value = node.subs(point)
        if value.is_finite:
            for text in (latex(node), " ".join(lines_of(latex(node), 8))):
                assert complex(read_back(text)) == pytest.approx(complex(value), abs=1e-9), text


def test_long_formulas_break_into_lines_that_fit():
    terms = sum(Symbol(f"a{j}") * x**j for j in range(1, 30))
    for node in (terms, terms / (n + 1), 1 / terms, sqrt(terms), E(X[1] * terms), exp(terms / n)):
        lines = lines_of(latex(node), 30)
        assert len(lines) > 2
        assert max(map(width_of, lines)) <= 30
        assert all(map(safe_math, lines))

"""Random questions about named laws: the audit must not contradict an answer, and a changed one must fail."""

import sympy as sp
from hypothesis import given, note
from hypothesis import strategies as st
from sympy import Abs, Integral, Rational, Sum, exp, log, oo, sqrt

import thetahat as th
from thetahat.audit import audit

n, k = sp.symbols("n k", integer=True, positive=True)
theta, a = sp.symbols("theta a", positive=True)
t, x = sp.symbols("t x", real=True)
q = sp.Symbol("q", integer=True)

LAWS = [
    th.Uniform(0, theta),
    th.Uniform(-theta, 2 * theta),
    th.Uniform(theta, theta + 1),
    th.Exponential(rate=theta),
    th.Exponential(mean=theta),
    th.Normal(theta, var=2),
    th.Normal(0, sd=theta),
    th.Normal(t, var=theta),
    th.LogNormal(0, var=theta),
    th.Gamma(shape=3, scale=theta),
    th.Gamma(shape=theta, rate=2),
    th.InverseGamma(shape=3, scale=theta),
    th.Beta(theta, 1),
    th.Beta(2, theta),
    th.ChiSquared(theta),
    th.StudentT(theta),
    th.Laplace(0, theta),
    th.Laplace(t, theta),
    th.Cauchy(theta, 1),
    th.Rayleigh(theta),
    th.Pareto(shape=theta, minimum=1),
    th.Pareto(shape=3, minimum=theta),
    th.Weibull(shape=2, scale=theta),
    th.Density(2 * x / theta**2, (x, 0, theta)),
    th.Density(exp(theta - x), (x, theta, oo)),
    th.Density(theta * (1 + x) ** (-theta - 1), (x, 0, oo)),
    th.Poisson(theta),
    th.Bernoulli(theta),
    th.Binomial(3, theta),
    th.Geometric(theta, counts="trials"),
    th.NegativeBinomial(2, theta, counts="failures"),
]
STATISTICS = [
    lambda X: X.mean(),
    lambda X: X[1],
    lambda X: X.max(),
    lambda X: X.min(),
    lambda X: X.sum(),
    lambda X: X.median(),
    lambda X: X.order(2),
    lambda X: X.max() - X.min(),
    lambda X: X.var(ddof=1),
    lambda X: X.mean(lambda u: u**2),
    lambda X: X.mean(Abs),
    lambda X: X.mean(log),
    lambda X: X[1] - X.mean(),
    lambda X: X[1] / X.sum(),
    lambda X: th.MLE(theta, X),
    lambda X: th.MoM(theta, X),
]
MAPS = [
    *[lambda u: u] * 5,
    lambda u: 1 - 2 * u,
    lambda u: u**2,
    lambda u: 1 / u,
    lambda u: exp(-u),
    lambda u: exp(t * u),
    lambda u: Abs(u - 1),
    lambda u: sp.Max(u, a),
    sqrt,
    log,
]
QUESTIONS = [
    lambda T, X: th.E(T),
    lambda T, X: th.Plim(T, n),
    lambda T, X: th.AsymptoticVar(T, n),
    lambda T, X: th.Var(T),
    lambda T, X: th.MSE(T, theta),
    lambda T, X: th.Cov(T, X.max()),
    lambda T, X: th.P(t < T),
    lambda T, X: th.CDF(T, a),
    lambda T, X: th.PDF(T, a),
    lambda T, X: th.E(T, given=a < T),
    lambda T, X: th.E(T, given=X.sum()),
    lambda T, X: th.ArgMin(th.MSE(x * T, theta), x),
]
ESTIMATORS = [
    th.MLE,
    th.MoM,
    th.CRLB,
    th.UMVUE,
    lambda g, X: g * th.Fisher(theta, X),
    lambda g, X: th.PosteriorMean(g, X, prior={theta: th.Gamma(shape=a, rate=2)}),
    lambda g, X: th.PosteriorMean(g, X, prior={theta: th.Beta(a, 2)}),
]


@st.composite
def questions(draw):
    X = th.Sample("X", draw(st.sampled_from(LAWS)), draw(st.sampled_from([n, n, 2, 3])))
    note(f"X = Sample('X', {X.law}, {X.shape[0]})")
    transform = draw(st.sampled_from(MAPS))
    if draw(st.integers(0, 3)) == 3:
        return draw(st.sampled_from(ESTIMATORS))(transform(theta), X)
    # A transformed or rarer statistic gets a simple question: the others seldom have a closed form.
    if draw(st.booleans()):
        return draw(st.sampled_from(QUESTIONS))(draw(st.sampled_from(STATISTICS[:5]))(X), X)
    return draw(st.sampled_from(QUESTIONS[:3]))(transform(draw(st.sampled_from(STATISTICS))(X)), X)


@st.composite
def integrals_and_series(draw):
    def product(factors):
        return sp.Mul(*draw(st.lists(st.sampled_from(factors), min_size=1, max_size=3)))

    if draw(st.booleans()):
        factors = [x, x**t, x ** (a - 1), 1 / x, exp(-x), exp(t * x), exp(-a * x**2), log(x), Abs(x - a)]
        factors += [
            (1 - x) ** a,
            1 / (1 + x),
            1 / (x - a),
            1 / (1 + x**2),
            sqrt(x),
            (1 + x) ** -a,
            sp.Min(x, 1),
        ]
        ends = draw(st.sampled_from([(0, 1), (0, oo), (1, oo), (-oo, oo), (-1, 1), (0, a), (t, 1), (a, oo)]))
        return Integral(product(factors), (x, *ends))
    factors = [
        q,
        q**2,
        t**q,
        a**-q,
        1 / sp.factorial(q),
        sp.binomial(n, q),
        1 / (q + 1),
        1 / (q + a),
        (-1) ** q,
    ]
    factors += [sp.binomial(q + k, k), Rational(1, 2) ** q, 1 / q, sp.binomial(k, n - q)]
    return Sum(
        product(factors), (q, *draw(st.sampled_from([(0, oo), (1, oo), (0, n), (1, n), (k, n), (k, oo)])))
    )


def assert_upheld(kind, subject, engine):
    note(str(subject))
    derived = engine.derive(kind, subject)
    if derived is None or derived.value.has(oo, -oo):
        return
    result = engine.check(f"true {kind}", subject, th.equals(derived.value), derived.conditions)
    assert result.verdict != "refuted", repr(result)
    opinion = audit(result.claim)
    assert opinion.outcome != "disagrees", f"{derived!r}\n{opinion}"
    wrong = engine.check(
        f"false {kind}", subject, th.equals(derived.value + Rational(1, 10**9)), derived.conditions
    )
    assert wrong.verdict in ("refuted", "undecided"), repr(wrong)


@given(questions())
def test_an_answer_about_a_named_law_is_upheld(engine, subject):
    assert_upheld("answer", subject, engine)


@given(integrals_and_series())
def test_an_integral_or_a_series_is_upheld(engine, subject):
    assert_upheld("integral or series", subject, engine)

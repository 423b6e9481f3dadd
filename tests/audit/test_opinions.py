"""Each method agrees with a truth and catches its near miss. None doubts a truth that is out of reach."""

import pytest
import sympy
from sympy import IndexedBase, Symbol, symbols

import thetahat
from thetahat import (
    AnyLaw,
    Bernoulli,
    DiscreteUniform,
    Exponential,
    Normal,
    Poisson,
    Sample,
    Uniform,
    Variable,
)
from thetahat.audit import audit, auditing
from thetahat.checking.claims import as_hypotheses, claims_of

n, k, N, i, j = symbols("n k N i j", integer=True, positive=True)
theta, lam, v, p, a = symbols("theta lam v p a", positive=True)
mu, c, x, t, m3 = symbols("mu c x t m3", real=True)
m4, w, g = Symbol("m4", positive=True), IndexedBase("w", positive=True), IndexedBase("g", real=True)

U = Sample("U", Uniform(0, theta), n)
W = Sample("W", Exponential(rate=lam), n)
Z = Sample("Z", Normal(mu, var=v), n)
B = Sample("B", Bernoulli(p), n)
C = Sample("C", Poisson(lam), n)
A = Sample("A", AnyLaw(mean=mu, var=v, central={3: m3, 4: m4}), n)
T = Sample("T", DiscreteUniform(1, N), k, replace=False)
R = Sample("R", lambda i: Normal(c * w[i], var=v), n)
G = Sample("G", lambda i, j: Normal(g[i], var=v), (n, 2))
Y = Variable("Y", Normal(0, var=1))

NAMES = {name: getattr(module, name) for module in (sympy, thetahat) for name in module.__all__} | globals()


def opinion(subject, link, assuming=""):
    subject, link, assuming = (eval(text, dict(NAMES)) for text in (subject, link, f"[{assuming}]"))
    return audit(claims_of(subject, [link], as_hypotheses(assuming))[0])


def table(text):
    rows = [[cell.strip() for cell in line.split(" | ")] for line in text.strip().splitlines()]
    return [pytest.param(row, id=row[0][:50]) for row in rows]


# subject | link with a gap | true filling | false filling | hypotheses
PAIRS = table("""
sqrt(a + 10**60) - 10**30 | equals({}) | a / (sqrt(a + 10**60) + 10**30) | a / (2 * 10**30)
Sum((-1)**i * i * binomial(n, i), (i, 1, n)) | equals({}) | -KroneckerDelta(n, 1) | 0
exp(x) | at_least({}) | 1 + x | 1 + x + x**2 / 2
n**2 | at_most({}) | n**3 | 10**9 * n
Z.mean() | differs_from({}) | mu | Z.median()
Sum((Z[i] - mu)**2, (i, 1, n)) | equals(n * Z.var(ddof=0) + {}) | n * (Z.mean() - mu)**2 | (Z.mean() - mu)**2
Integral(x**(a - 1) * (1 - x)**v, (x, 0, 1)) | equals({}) | beta(a, v + 1) | beta(a, v + 1) * 1.0001
Integral(1 / sqrt(Abs(x)), (x, -1, 1)) | equals({}) | 4 | 4.01
Sum(1 / k**2, (k, 1, oo)) | equals({}) | pi**2 / 6 | 1.644
Derivative(gamma(a), a) | equals({}) | gamma(a) * digamma(a) | gamma(a) * log(a)
Var(A.var(ddof=1)) | equals({}) | (m4 - (n - 3) * v**2 / (n - 1)) / n | 2 * v**2 / (n - 1) | n >= 2
Cov(U.min(), U.max()) | equals(theta**2 / {}) | ((n + 1)**2 * (n + 2)) | ((n + 1) * (n + 2)**2)
E(U.max()).subs(n, 100) | equals({}) | 100 * theta / 101 | 99 * theta / 100
E(1 / W.sum()) | equals({}) | lam / (n - 1) | lam / n | n >= 2
E(exp(-C.mean())) | greater_than({}) | exp(-lam) | exp(-lam / 2)
E(Z.sd(ddof=1)).subs({n: 3, v: 1}) | rounds_to({}) | "0.886" | "0.895"
P((Y - 1)**2 > Rational(1, 10**8)) | rounds_to({}) | "0.999952" | "1.000000"
PDF(U.max(), t) | equals({} * t**(n - 1) / theta**n) | n | (n + 1) | t > 0, t < theta
CDF(W.min(), a) | equals(1 - exp({})) | -n * lam * a | -lam * a
E(W[1], given=W[1] > a) | equals({}) | a + 1 / lam | 1 / lam
P(Eq(C[1], 0), given=C.sum()) | equals({}) | (1 - 1 / n)**C.sum() | exp(-C.mean()) | n >= 2
E(Z[1], given=Z.mean()) | equals({}) | Z.mean() | mu
Var(T.mean()) | equals({} / (12 * k)) | (N + 1) * (N - k) | (N**2 - 1)
E(T.max()).subs({N: 200, k: 4}) | equals({}) | 160.8 | 160
Var(Sum(w[i] * R[i], (i, 1, n))) | equals(v * {}) | Sum(w[i]**2, (i, 1, n)) | Sum(w[i], (i, 1, n))**2
E(Sum(w[i] * A[i], (i, 1, n))) | equals({}) | mu | n * mu | Eq(Sum(w[i], (i, 1, n)), 1)
W.sum() | has_law(Gamma(shape={}, rate=lam)) | n | n + Rational(1, 10)
C.sum() | has_law(Poisson({})) | n * lam | n * lam * 1.001
LogLikelihood(C) | equals(C.sum() * log(lam) - {}, up_to_constant_in=lam) | n * lam | lam
Eq(Derivative(LogLikelihood(W), lam), 0) | iff(Eq(lam, {})) | 1 / W.mean() | W.mean()
x**2 < a | iff({}) | Abs(x) < sqrt(a) | x**2 <= a
MLE(theta, U) | equals({}) | U.max() | U.max() * 1.001
MLE(p, B) | equals({}) | Min(B.mean(), Rational(1, 2)) | B.mean() | p <= Rational(1, 2)
MLE(v, G) | equals(Sum((G[i, 1] - G[i, 2])**2, (i, 1, n)) / {}) | (4 * n) | (2 * n)
MLE(N, T) | equals({}) | T.max() | T.max() + 1
Bias(MLE(lam, W), lam) | equals({}) | lam / (n - 1) | lam / n | n >= 2
MoM(v, Z) | equals(Z.var(ddof={})) | 0 | 1 | n >= 2
ArgMin(MSE(c * W.sum(), 1 / lam), c) | equals({}) | 1 / (n + 1) | 1 / n
ArgMin(3 * c**4 - 4 * c**3 - 12 * c**2, c) | equals({}) | 2 | -1
Fisher(v, Z) | equals({}) | n / (2 * v**2) | n / v**2
CRLB(mu + v, Z) | equals({}) | (v + 2 * v**2) / n | v / n
UMVUE(theta, U) | equals({}) | (n + 1) * U.max() / n | 2 * U.mean()
UMVUE(lam**2, C) | equals({}) | C.mean()**2 - C.mean() / n | C.mean()**2
PosteriorMean(p, B, prior={p: Beta(a, 2)}) | equals((a + B.sum()) / {}) | (a + n + 2) | (a + n + 1)
Z.mean() | is_sufficient_for(Z, known=[{}]) | v | mu
U.max() | is_sufficient_for({}) | U | [U, W]
(1 + x / n)**n | tends_to({}, n) | exp(x) | 1 + x
n**2 * MSE(U.max(), theta) | tends_to({}, n) | 2 * theta**2 | theta**2
W.median() | tends_to({}, n) | log(2) / lam | 1 / lam
AsymptoticVar(Z.median(), n) | equals({}) | pi * v / 2 | 3 * v / 2
estimate(MLE(lam, W), {W: [1.2, 0.4, 3.1]}) | rounds_to({}) | "0.638" | "0.639"
estimate(MLE(p, B), {B.sum(): 7, n: 20}) | equals({}) | 0.35 | 0.36
""")


@pytest.mark.parametrize("row", PAIRS)
def test_it_agrees_with_the_truth_and_catches_the_near_miss(row):
    subject, link, right, wrong, *assuming = row
    true, false = (opinion(subject, link.replace("{}", each), *assuming) for each in (right, wrong))
    assert (true.outcome, false.outcome) == ("agrees", "disagrees"), f"{true}\n{false}"


HARD_TRUTHS = table("""
E(Variable("Y", Pareto(shape=1.01, minimum=1))) | equals(101)
E(Variable("Y", Beta(2, 0.2))) | equals(Rational(10, 11))
E(exp(0.99 * Variable("Y", Exponential(rate=1)))) | equals(100)
E(exp(Variable("Y", LogNormal(0, var=0.01)))) | equals(oo)
Sample("X", Pareto(shape=1.01, minimum=1), n).mean() | tends_to(101, n)
Sample("X", Normal(0, var=1), n).max() / sqrt(2 * log(n)) | tends_to(1, n)
1 / (1 + Sample("X", Poisson(1), n).max()) | tends_to(0, n)
P(Eq(Sample("X", Binomial(30, 0.4), n).max(), 30)) | tends_to(1, n)
P(Abs(Z.mean() - mu) > a / 10**6) | tends_to(0, n)
n / (n + 10**40) | tends_to(1, n)
1 / log(log(n + 5)) | tends_to(0, n)
Sum(1 / (k * log(k)**2), (k, 2, oo)) | rounds_to("2.11")
Integral(exp(-(x - 800)**2 / 2), (x, -oo, oo)) | equals(sqrt(2 * pi))
Integral(sin(x) / x, (x, 0, oo)) | equals(pi / 2)
P(Y > 20) | greater_than(0)
1 + exp(-1000 * n) | greater_than(1)
erf(30 * n) | less_than(1)
floor(log(2**31 - n, 2)) | at_most(30)
""")


@pytest.mark.parametrize("row", HARD_TRUTHS)
def test_it_does_not_disagree_with_a_truth_that_is_out_of_reach(row):
    found = opinion(*row)
    assert found.outcome != "disagrees", found


@pytest.mark.parametrize(
    "row",
    table("""
E(Variable("Y", Cauchy(0, 1))) | equals(0) | tail is too heavy
CRLB(theta, U) | equals(theta**2 / n) | not regular
Var(UMVUE(lam, C)) | equals(lam / n) | no numerics for UMVUE
Function("f")(x) | equals(x) | no numerics for f
Var(Z.mean()).subs(n, 10**9) | equals(v / 10**9) | too large
Sum(1 / i, (i, 1, 10**9)) | at_least(1) | too many terms
"""),
)
def test_it_says_why_it_has_no_opinion(row):
    found = opinion(*row[:2])
    assert found.outcome == "not audited"
    assert row[2] in found.detail


def test_a_disagreement_gives_the_point_and_both_values():
    found = opinion("E(U.max() / theta)", "equals(n / (n + 2))", "Eq(n, 3)")
    assert "n = 3" in found.detail
    assert "the left side is 0.75 and the right side is 0.6" in found.detail


def test_a_simulation_gives_the_same_opinion_every_time():
    claim = "Var(Z.sd(ddof=1)).subs({n: 40, v: 1})", 'rounds_to("0.013")'
    first = opinion(*claim)
    assert first.outcome == "agrees"
    assert "simulation" in first.detail
    assert opinion(*claim) == first


def test_it_stops_when_its_budget_is_spent(monkeypatch):
    monkeypatch.setattr(auditing, "WORK", 1e6)
    assert str(opinion("Bias(MLE(lam, W), lam)", "equals(0)")) == "not audited: it takes too much work"

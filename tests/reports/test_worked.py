"""What `derive` prints: values in a book's form, and solutions that are true line by line."""

import pytest
from sympy import IndexedBase, Sum, Symbol, binomial, exp, harmonic, log, pi, sqrt

import thetahat as th
from thetahat import MLE, MSE, ArgMin, AsymptoticVar, Bias, Cov, E, P, Sample, Var, derive
from thetahat.checking.judge import judge
from thetahat.checking.results import Claim
from thetahat.checking.worked import moments
from thetahat.syntax.links import Link
from thetahat.syntax.samples import samples_in

n, m, N, i, j = (Symbol(name, integer=True, positive=True) for name in "nmNij")
theta, sigma, lam, a, b, v, mu4 = (
    Symbol(name, positive=True) for name in ["theta", "sigma", "lam", "a", "b", "v", "mu4"]
)
mu, mu3, c, t = (Symbol(name, real=True) for name in ("mu", "mu3", "c", "t"))
x = IndexedBase("x", real=True)
A = Sample("A", th.AnyLaw(mean=mu, var=sigma**2, central={3: mu3, 4: mu4}), n)
Z, V = Sample("Z", th.Normal(mu, sd=sigma), n), Sample("V", th.Normal(mu, var=v), n)
U, W = Sample("U", th.Uniform(0, theta), n), Sample("W", th.Exponential(rate=lam), n)
K, B = Sample("K", th.Poisson(lam), n), Sample("B", th.Uniform(mu, c), n)
R = Sample("R", lambda i: th.Normal(mu + c * x[i], var=v), n)
T = Sample("T", th.DiscreteUniform(1, N), m, replace=False)
ODD = Sample("O", th.Laplace(mu, b), 2 * m + 1)
DEVIATION = x[i] - Sum(x[j], (j, 1, n)) / n
SXX = Sum(DEVIATION**2, (i, 1, n))
SLOPE = Sum(DEVIATION * R[i], (i, 1, n)) / SXX

# A subject, its hypotheses, and words from the reason that a textbook would give.
SOLUTIONS = [
    (MSE(2 * U.mean(), theta), [], "there is no bias"),
    (MSE(U.max(), theta), [], "the density of the maximum"),
    (ArgMin(MSE(c * U.max(), theta), c), [], "expanding the square"),
    (Var(U[1]), [], "integrating"),
    (Var(U.max() - U.min()), [n >= 2], "the variance of a sum"),
    (E(U.max()).subs(n, 10), [], "putting in the values"),
    (th.PDF(U.max(), t), [t > 0, t < theta], "every draw must be that low"),
    (Var(A.var(ddof=1)), [n >= 2], "measuring from the true mean"),
    (E(A.mean(lambda u: (u - A.mean()) ** 3)), [], "measuring from the true mean"),
    (ArgMin(MSE(c * A.var(ddof=1), sigma**2), c), [n >= 2], "the minimum is global"),
    (Cov(A.mean(), A.var(ddof=1)), [n >= 2], "the covariance from the moments"),
    (E(Z.sd(ddof=1)), [n >= 2], "the chi-squared density"),
    (ArgMin(MSE(c * Z.var(ddof=1), sigma**2), c), [n >= 2], "Cochran"),
    (Var(sqrt(n) * (Z.mean() - mu) / Z.sd(ddof=1)), [n >= 4], "the variance of that law"),
    (E(exp(-K.mean())), [], "a product of independent factors"),
    (E(W[1], given=W[1] < a), [], "the definition of conditioning"),
    (Var(SLOPE), [SXX > 0], "the variance of each term"),
    (MLE(v, V), [n >= 2], "the profile"),
    (MLE(mu + c, B), [n >= 2], "the score keeps one sign"),
    (Bias(MLE(lam, W), lam), [n >= 2], "the root of the score"),
    (th.estimate(MLE(lam, W), {W: [1.2, 0.4]}), [], "putting in the data"),
    (th.MoM(lam, W), [], "matching it with the sample's"),
    (th.CRLB(exp(-lam), K), [], "differentiating again"),
    (th.UMVUE(lam**2, K), [], "complete and sufficient"),
    (th.PosteriorMean(lam, W, prior={lam: th.Gamma(shape=a, rate=b)}), [], "the likelihood times the prior"),
    (th.Plim(W.sd(ddof=0) / W.mean(), n), [], "continuous mapping"),
    (AsymptoticVar(1 / W.mean(), n), [], "the delta method"),
    (AsymptoticVar(Z.median(), n), [], "a sample median"),
]


def lines_of(derived, hypotheses):
    """Each line as a claim about the one before."""
    line, samples = derived.expression, tuple(samples_in(derived.expression))
    for step in (step for step in derived.steps if step.right is not None):
        line = line if step.left is None else step.left
        link = Link(step.relation, step.right)
        yield Claim(line, link, (*hypotheses, *step.where), samples)
        line = link.line_after(line)


@pytest.mark.parametrize(("subject", "hypotheses", "words"), SOLUTIONS, ids=[row[2] for row in SOLUTIONS])
def test_a_solution_is_short_and_true_line_by_line(subject, hypotheses, words):
    derived = derive(subject, assuming=hypotheses)
    assert 3 <= len(derived.steps) <= 10
    assert all(step.reason for step in derived.steps)
    assert any(words in step.reason for step in derived.steps)
    claims = list(lines_of(derived, hypotheses))
    assert [str(claim) for claim in claims if not judge(claim)] == []
    assert len(set(map(str, claims))) == len(claims)
    assert [step.left for step in derived.steps if step.left is not None][-1].args == subject.args
    assert derived.steps[-1].right == derived.value


def test_a_false_line_from_a_tactic_is_not_shown(monkeypatch):
    monkeypatch.setattr(
        moments, "variance_of_parts", lambda weights: (sum(map(Var, weights)), [*map(Var, weights)])
    )
    derived = derive(Var(U.max() - U.min()), assuming=[n >= 2])
    assert all(map(judge, lines_of(derived, [n >= 2])))
    assert not any("independent terms" in step.reason for step in derived.steps)


def test_dependent_draws_are_not_called_independent():
    assert not any("independent" in step.reason for step in derive(Var(T.mean()), assuming=[m >= 2]).steps)


@pytest.mark.parametrize(
    ("subject", "hypotheses", "printed"),
    [
        (Var(A.var(ddof=1)), [n >= 2], mu4 / n - sigma**4 * (n - 3) / (n * (n - 1))),
        (MSE(c * A.mean(), mu), [], c**2 * sigma**2 / n + mu**2 * (c - 1) ** 2),
        (th.LogLikelihood(V), [], -n * log(2 * pi * v) / 2 - V.sum(lambda u: (u - mu) ** 2) / (2 * v)),
        (th.MoM(c, B), [n >= 2], B.mean() + sqrt(3) * B.sd(ddof=0)),
        (MLE(lam, W), [], 1 / W.mean()),
        (MLE(mu, ODD), [], ODD.median()),
        (th.UMVUE(mu**2, V), [n >= 2], V.mean() ** 2 - V.var(ddof=1) / n),
        (th.UMVUE(exp(-lam), K), [n >= 2], ((n - 1) / n) ** K.sum()),
        (Var(SLOPE), [SXX > 0], v / SXX),
        (P(T.max() <= j), [m <= j, j < N], binomial(j, m) / binomial(N, m)),
        (P(W[1] < a), [], 1 - exp(-a * lam)),
        (E(W.max()), [], harmonic(n) / lam),
        (MSE(U.max(), theta), [], 2 * theta**2 / ((n + 1) * (n + 2))),
    ],
    ids=str,
)
def test_a_value_has_the_form_that_a_book_gives(subject, hypotheses, printed):
    assert str(derive(subject, assuming=hypotheses).value) == str(printed)

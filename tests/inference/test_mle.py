"""Closed forms against a brute-force search over scipy's likelihoods, and the verdicts around them."""

import numpy as np
import pytest
from scipy import optimize, stats
from sympy import (
    Abs,
    Eq,
    IndexedBase,
    Max,
    Min,
    Or,
    Piecewise,
    Rational,
    Subs,
    Sum,
    Symbol,
    ceiling,
    exp,
    floor,
    log,
    oo,
    sqrt,
    symbols,
)

from thetahat import (
    MLE,
    Bernoulli,
    Binomial,
    CannotDerive,
    Cauchy,
    Density,
    DiscreteUniform,
    E,
    Exponential,
    Finite,
    Gamma,
    Geometric,
    Hypergeometric,
    Laplace,
    Normal,
    P,
    Pareto,
    Poisson,
    Sample,
    Uniform,
    Variable,
    check,
    derive,
    equals,
)

n, m, k, N, i, j = symbols("n m k N i j", integer=True, positive=True)
theta, lam, sigma, v, a, b, p, q = symbols("theta lam sigma v a b p q", positive=True)
mu, c, d, x = symbols("mu c d x", real=True)
u, z, w = IndexedBase("u", real=True), IndexedBase("z", real=True), IndexedBase("w", positive=True)
HALF = Rational(1, 2)


def sample(law, size=n):
    return Sample("X", law, size)


def verdict(subject, right, *assuming):
    return check(subject, equals(right), assuming=list(assuming)).verdict


def mean_square(X):
    return X.mean(lambda t: t**2)


def count(X, value):
    return X.sum(lambda t: Piecewise((1, Eq(t, value)), (0, True)))


def one_parameter_cases():
    """Law, parameter, hypotheses, answer, the same answer in NumPy, scipy's log-density, data, range."""
    counts, waits, reals = [0, 2, 1, 2], [0.4, 2.5, 1.1], [-1.5, 0.2, -0.3]
    hardy_weinberg = Finite({0: (1 - p) ** 2, 1: 2 * p * (1 - p), 2: p**2})
    return [
        (Poisson(lam), lam, [], lambda X: X.mean(), np.mean, stats.poisson.logpmf, counts, (0.01, 5)),
        (
            Poisson(lam),
            lam,
            [lam >= 2],
            lambda X: Max(2, X.mean()),
            lambda y: max(2, np.mean(y)),
            stats.poisson.logpmf,
            counts,
            (2, 5),
        ),
        (
            Geometric(p, counts="failures"),
            p,
            [],
            lambda X: 1 / (1 + X.mean()),
            lambda y: 1 / (1 + np.mean(y)),
            lambda y, t: stats.geom.logpmf(y + 1, t),
            counts,
            (0.01, 0.99),
        ),
        (
            hardy_weinberg,
            p,
            [],
            lambda X: X.mean() / 2,
            lambda y: np.mean(y) / 2,
            lambda y, t: stats.binom.logpmf(y, 2, t),
            counts,
            (0.01, 0.99),
        ),
        (
            Uniform(0, theta),
            theta,
            [],
            lambda X: X.max(),
            np.max,
            lambda y, t: stats.uniform.logpdf(y, 0, t),
            waits,
            (0.01, 5),
        ),
        (
            Uniform(0, 1 / theta),
            theta,
            [],
            lambda X: 1 / X.max(),
            lambda y: 1 / np.max(y),
            lambda y, t: stats.uniform.logpdf(y, 0, 1 / t),
            waits,
            (0.01, 5),
        ),
        (
            Normal(mu, var=1),
            mu,
            [mu**2 <= Rational(1, 4)],
            lambda X: Min(Max(X.mean(), -HALF), HALF),
            lambda y: np.clip(np.mean(y), -0.5, 0.5),
            stats.norm.logpdf,
            reals,
            (-0.5, 0.5),
        ),
        (
            Normal(theta, var=theta),
            theta,
            [],
            lambda X: (sqrt(1 + 4 * mean_square(X)) - 1) / 2,
            lambda y: (np.sqrt(1 + 4 * np.mean(y**2)) - 1) / 2,
            lambda y, t: stats.norm.logpdf(y, t, np.sqrt(t)),
            reals,
            (0.01, 5),
        ),
        (
            Density(exp(mu - x - exp(mu - x)), (x, -oo, oo)),
            mu,
            [],
            lambda X: -log(X.mean(lambda t: exp(-t))),
            lambda y: -np.log(np.mean(np.exp(-y))),
            stats.gumbel_r.logpdf,
            reals,
            (-5, 5),
        ),
    ]


@pytest.mark.parametrize("case", one_parameter_cases(), ids=lambda case: str(case[0]))
def test_one_parameter_against_a_grid(case):
    law, parameter, assuming, answer, numeric, log_density, data, ends = case
    X, data, grid = sample(law), np.array(data), np.linspace(*ends, 5001)
    assert verdict(MLE(parameter, X), answer(X), *assuming) == "proved"
    best = grid[np.argmax(log_density(data[:, None], grid[None, :]).sum(axis=0))]
    assert best == pytest.approx(numeric(data), abs=3e-3)


def test_normal_needs_two_draws(audited):
    X = sample(Normal(mu, var=v))
    audited(MLE(v, X), equals(X.var(ddof=0)), [n >= 2])
    for target, right in ((v, X.var(ddof=0)), (mu, X.mean())):
        result = check(MLE(target, X), equals(right))
        assert (result.verdict, result.conditions) == ("conditional", (n >= 2,))
    assert verdict(MLE(v, X), X.var(ddof=1), n >= 2) == "refuted"
    assert verdict(MLE(v, X, known=[mu]), X.mean(lambda t: (t - mu) ** 2)) == "proved"
    assert verdict(MLE(v, X), mean_square(X), Eq(mu, 0)) == "proved"


def test_a_restricted_mean_changes_the_variance():
    X = sample(Normal(theta, var=v))
    assert verdict(MLE(v, X), X.mean(lambda t: (t - Max(0, X.mean())) ** 2), n >= 2) == "proved"
    assert verdict(MLE(v, X), X.var(ddof=0), n >= 2) == "refuted"


def test_the_closure_is_searched_but_a_target_may_not_exist_there():
    X = sample(Bernoulli(p))
    assert verdict(MLE(p, X), X.mean()) == "proved"
    assert verdict(E(MLE(p * (1 - p), X)), (n - 1) * p * (1 - p) / n) == "proved"
    assert verdict(MLE(1 / p, X), 1 / X.mean()) == "conditional"
    Y = sample(Poisson(exp(c)))
    assert verdict(MLE(c, Y), log(Y.mean()), Y.sum() > 0) == "proved"


@pytest.mark.parametrize(
    ("target", "data", "reason"),
    [
        (v, sample(Normal(mu, var=v), 1), "unbounded"),
        (v, sample(lambda i: Normal(u[i], var=v)), "unbounded"),
        (mu, sample(Uniform(mu, mu + 1)), "flat"),
        (mu, sample(Laplace(mu, 1), 4), "flat"),
        (c, sample(Normal(mu + c, var=1)), "flat"),
    ],
)
def test_a_missing_estimate_gives_its_reason(target, data, reason):
    with pytest.raises(CannotDerive, match=f"no allowed point.*{reason}"):
        derive(MLE(target, data))


def test_a_target_may_be_unique_where_the_maximiser_is_not():
    X = sample(Normal(c**2, var=1))
    assert verdict(MLE(c**2, X), Max(X.mean(), 0)) == "proved"
    assert verdict(MLE(c, X), sqrt(Max(X.mean(), 0))) == "conditional"
    Y = sample(Normal(mu + c, var=1))
    assert verdict(MLE(mu + c, Y), Y.mean()) == "proved"
    Z = sample(Laplace(mu, sigma))
    assert verdict(MLE(sigma, Z), Z.mean(lambda t: Abs(t - Z.median())), n >= 2) == "proved"
    assert verdict(MLE(mu, Z), Z.median(), n >= 2) == "conditional"


def test_supports_that_move_with_two_parameters():
    X = sample(Uniform(c, d))
    assert verdict(MLE(d - c, X), X.max() - X.min(), n >= 2) == "proved"
    assert verdict(MLE(d - c, X), X.max() - X.min()) == "conditional"
    Y = sample(Pareto(shape=a, minimum=b))
    assert verdict(MLE(a, Y), n / Y.sum(lambda t: log(t / Y.min())), n >= 2) == "proved"


def test_integer_parameters():
    X = Sample("X", DiscreteUniform(1, N), k, replace=False)
    assert verdict(MLE(N, X), X.max()) == "proved"
    Y = sample(Uniform(0, N))
    assert verdict(MLE(N, Y), ceiling(Y.max())) == "proved"
    assert verdict(MLE(N, Y), Y.max()) == "refuted"
    K = Symbol("K", integer=True)
    Z = sample(Normal(K, var=1))
    assert verdict(MLE(K, Z), floor(Z.mean() + HALF)) == "proved"


def test_binomial_trials_tie_where_the_ratio_is_one():
    X = Variable("X", Binomial(N, Rational(2, 5)))
    masses = stats.binom.pmf(3, np.arange(1, 30), 0.4), stats.binom.pmf(2, np.arange(1, 30), 0.4)
    assert np.argmax(masses[0]) + 1 == 7 and masses[1][3] == pytest.approx(masses[1][4])
    assert verdict(MLE(N, X), 7, Eq(X, 3)) == "proved"
    with pytest.raises(CannotDerive, match="tie"):
        derive(MLE(N, X), assuming=[Eq(X, 2)])


def test_a_space_of_two_points():
    X = sample(Normal(mu, var=1))
    nearest = Piecewise((1, X.mean() > HALF), (0, True))
    assert verdict(MLE(mu, X), nearest, Or(Eq(mu, 0), Eq(mu, 1))) == "proved"


def test_ordered_means_are_pooled():
    X, Y = sample(Normal(c, var=1)), Sample("Y", Normal(d, var=1), n)
    assert verdict(MLE(c, [X, Y]), Min(X.mean(), (X.mean() + Y.mean()) / 2), c <= d) == "proved"
    found = optimize.minimize(
        lambda t: (3 - t[0]) ** 2 + (1 - t[1]) ** 2,
        [0, 1],
        constraints={"type": "ineq", "fun": lambda t: t[1] - t[0]},
    )
    assert found.x[0] == pytest.approx(min(3, (3 + 1) / 2), abs=1e-4)


def test_regression():
    centred = z[i] - Sum(z[j], (j, 1, n)) / n
    spread = Sum(centred**2, (i, 1, n))
    Y = sample(lambda i: Normal(u[0] + u[1] * z[i], var=v))
    slope = Sum(centred * Y[i], (i, 1, n)) / spread
    assert verdict(MLE(u[1], Y, known=[z]), slope, n >= 3, spread > 0) == "proved"
    counts = sample(lambda i: Poisson(lam * w[i]))
    rate = counts.sum() / Sum(w[i], (i, 1, n))
    assert verdict(MLE(lam, counts, known=[w]), rate) == "proved"
    assert verdict(MLE(lam, counts), rate) != "proved"


def test_one_parameter_for_each_row():
    X = sample(lambda i, j: Normal(u[i], var=v), (k, m))
    assert verdict(E(MLE(v, X)), (m - 1) * v / m, m >= 2) == "proved"
    assert verdict(E(MLE(v, X)), v, m >= 2) == "refuted"
    assert verdict(MLE(u[2], X), Sum(X[2, j], (j, 1, m)) / m, m >= 2) == "conditional"


def test_multinomial():
    X = sample(Finite({1: p, 2: q, 5: 1 - p - q}))
    assert verdict(MLE(p, X), count(X, 1) / n) == "proved"
    assert verdict(MLE(p, X), count(X, 2) / n) == "refuted"


def test_a_query_as_the_target():
    X = sample(Exponential(rate=lam))
    assert verdict(MLE(P(X[1] > a), X), exp(-a / X.mean())) == "proved"


def test_replacing_a_parameter_does_not_replace_the_target():
    X = sample(Normal(mu, var=v), 5)
    assert verdict(Subs(E(MLE(v, X)), v, 2), Rational(8, 5)) == "proved"
    assert verdict(E(MLE(v, X)).subs(v, 2), 2) == "undecided"


def test_the_mean_of_a_gamma_law_needs_no_closed_form_for_the_shape():
    X = sample(Gamma(shape=a, scale=b))
    assert derive(MLE(a * b, X), assuming=[n >= 2]).value == X.mean()
    data = [0.4, 2.5, 1.1]
    shape, _, scale = stats.gamma.fit(data, floc=0)
    assert shape * scale == pytest.approx(np.mean(data))
    with pytest.raises(CannotDerive, match="no rule"):
        derive(MLE(b, X), assuming=[n >= 2])


def test_no_closed_form_is_said_so():
    with pytest.raises(CannotDerive, match="no rule"):
        derive(MLE(a, sample(Gamma(shape=a, rate=1))))


@pytest.mark.parametrize(
    "query",
    [
        MLE(v, sample(Normal(mu, var=v))),
        MLE(1 / lam, sample(Exponential(rate=lam))),
        MLE(theta, sample(Uniform(0, theta))),
    ],
)
def test_each_line_of_the_solution_is_proved(query):
    lines = [step for step in derive(query, assuming=[n >= 2]).steps if step.right is not None]
    assert 3 <= len(lines) <= 10
    left = None
    for step in lines:
        left = left if step.left is None else step.left
        assert verdict(left, step.right, n >= 2) == "proved", step


def test_capture_and_recapture():
    X = Variable("X", Hypergeometric(population=N, successes=m, draws=k))
    result = check(MLE(N, X, known=[m, k]), equals(floor(m * k / X)), assuming=[X > 0])
    assert result.verdict == "conditional"  # two sizes tie where the ratio is whole
    sizes = np.arange(27, 200)
    assert sizes[np.argmax(stats.hypergeom.pmf(3, sizes, 20, 10))] == 20 * 10 // 3


def test_shape_beside_an_end_of_the_support(audited):
    X = sample(Density(a * x ** (a - 1) / b**a, (x, 0, b)))
    right = 1 / (log(X.max()) - X.mean(log))
    audited(MLE(a, X), equals(right), [n >= 2])
    assert verdict(MLE(a, X), right) == "conditional"
    assert verdict(MLE(a, X), -1 / X.mean(log), n >= 2) == "refuted"


def test_supports_that_differ_from_draw_to_draw(audited):
    X = Sample("X", lambda i: Uniform(0, i * theta), 3)
    audited(MLE(theta, X), equals(Max(X[1], X[2] / 2, X[3] / 3)))
    assert verdict(MLE(theta, X), X.max() / 3) == "refuted"


def test_two_cauchy_draws_have_one_peak_only_if_they_are_close(audited):
    X = sample(Cauchy(mu, 1), 2)
    audited(MLE(mu, X), equals(X.mean()), [Abs(X[1] - X[2]) <= 2])
    assert verdict(MLE(mu, X), X.mean()) == "conditional"


def test_ratio_of_two_rates_may_be_estimated_as_zero():
    X, Y = sample(Poisson(lam)), Sample("Y", Poisson(lam * theta), m)
    assert verdict(MLE(theta, [X, Y]), Y.mean() / X.mean(), X.sum() > 0) == "proved"


def test_a_design_that_is_all_zero_leaves_the_slope_free():
    Y = Sample("Y", lambda i: Normal(d * z[i], var=v), n)
    mean = E(MLE(d, Y, known=[z, v]))
    assert verdict(mean, d) == "conditional"
    assert verdict(mean, d, Sum(z[i] ** 2, (i, 1, n)) > 0) == "proved"


def test_two_chances_that_are_known_to_be_in_order(audited):
    X, Y = sample(Bernoulli(p)), Sample("Y", Bernoulli(q), m)
    pooled = (X.sum() + Y.sum()) / (n + m)
    audited(MLE(p, [X, Y]), equals(Min(X.mean(), pooled)), [p <= q])
    assert verdict(MLE(p, [X, Y]), Min(X.mean(), pooled)) == "refuted"
    assert verdict(MLE(p, [X, Y]), Min(X.mean(), Y.mean()), p <= q) == "refuted"


def test_a_signal_above_a_background(audited):
    X, Y = sample(Poisson(a)), Sample("Y", Poisson(a + b), m)
    audited(MLE(b, [X, Y]), equals(Max(0, Y.mean() - X.mean())))
    assert verdict(MLE(a, [X, Y]), X.mean()) == "refuted"

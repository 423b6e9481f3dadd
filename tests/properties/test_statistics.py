"""Answers at symbolic n for random statistics of finite laws, against enumeration in fractions."""

import itertools
import math
from fractions import Fraction as F

import sympy as sp
from hypothesis import given, note
from hypothesis import strategies as st
from sympy import Rational, Sum

import thetahat as th

n, i, j = sp.symbols("n i j", integer=True, positive=True)
p = sp.Symbol("p", positive=True)
AT_P = F(2, 7)
SKEWED = {F(-1): F(1, 2), F(0): F(1, 6), F(3): F(1, 3)}


def moment(table, order, about=0):
    return sum(mass * (value - about) ** order for value, mass in table.items())


def independent(law, table):
    """A model: the sample, and its outcomes with their probabilities at a size."""

    def outcomes(size):
        tables = [table(k) if callable(table) else table for k in range(1, size + 1)]
        for data in itertools.product(*tables):
            yield [F(value) for value in data], math.prod(map(dict.get, tables, data))

    return lambda: th.Sample("X", law, n), outcomes, []


def without_replacement(units):
    def outcomes(size):
        for data in itertools.permutations(range(1, units + 1), size):
            yield [F(value) for value in data], F(1, math.perm(units, size))

    return lambda: th.Sample("X", th.DiscreteUniform(1, units), n, replace=False), outcomes, [n <= units]


MEAN = moment(SKEWED, 1)
MODELS = {
    "Bernoulli": independent(th.Bernoulli(p), {0: 1 - AT_P, 1: AT_P}),
    "Binomial": independent(th.Binomial(2, p), {0: (1 - AT_P) ** 2, 1: 2 * AT_P * (1 - AT_P), 2: AT_P**2}),
    "DiscreteUniform": independent(th.DiscreteUniform(-1, 2), dict.fromkeys(range(-1, 3), F(1, 4))),
    "Hypergeometric": independent(
        th.Hypergeometric(population=5, successes=3, draws=3), {1: F(3, 10), 2: F(6, 10), 3: F(1, 10)}
    ),
    "Finite": independent(th.Finite({Rational(v): Rational(m) for v, m in SKEWED.items()}), SKEWED),
    "Mass": independent(th.Mass(j / sp.Integer(6), (j, 1, 3)), {k: F(k, 6) for k in (1, 2, 3)}),
    "AnyLaw": independent(
        th.AnyLaw(
            mean=Rational(MEAN),
            var=Rational(moment(SKEWED, 2, MEAN)),
            central={order: Rational(moment(SKEWED, order, MEAN)) for order in range(3, 9)},
        ),
        SKEWED,
    ),
    "indexed": independent(lambda k: th.DiscreteUniform(k, k + 1), lambda k: {k: F(1, 2), k + 1: F(1, 2)}),
    "without replacement": without_replacement(5),
}


def mean(values):
    return sum(values) / len(values)


# Each statistic is written twice: for the package, and on a list of fractions.
STATISTICS = [
    (lambda X: X.mean(), mean),
    (lambda X: X.sum(), sum),
    (lambda X: X[1], lambda d: d[0]),
    (lambda X: X[2], lambda d: d[1]),
    (lambda X: X[n], lambda d: d[-1]),
    (lambda X: X.sum(lambda u: u**2), lambda d: sum(u**2 for u in d)),
    (lambda X: X.var(ddof=0), lambda d: mean([(u - mean(d)) ** 2 for u in d])),
    (lambda X: X.var(ddof=1), lambda d: sum((u - mean(d)) ** 2 for u in d) / (len(d) - 1)),
    (lambda X: X.mean(lambda u: (u - X.mean()) ** 3), lambda d: mean([(u - mean(d)) ** 3 for u in d])),
    (lambda X: Sum(i * X[i], (i, 1, n)), lambda d: sum(k * u for k, u in enumerate(d, 1))),
    (lambda X: Sum(X[i], (i, 2, n)), lambda d: sum(d[1:])),
    (lambda X: Sum(X[i] * X[i + 1], (i, 1, n - 1)), lambda d: sum(u * v for u, v in itertools.pairwise(d))),
    (
        lambda X: Sum(X[i] * X[n + 1 - i], (i, 1, n)),
        lambda d: sum(u * v for u, v in zip(d, d[::-1], strict=True)),
    ),
    (
        lambda X: Sum(Sum(X[i] * X[j], (j, 1, i - 1)), (i, 1, n)),
        lambda d: sum(u * v for u, v in itertools.combinations(d, 2)),
    ),
    (lambda X: X.prod(), math.prod),
    (lambda X: X.max(), max),
    (lambda X: X.min(), min),
    (lambda X: X.order(2), lambda d: sorted(d)[1]),
    (lambda X: X.mean(sp.Abs), lambda d: mean([abs(u) for u in d])),
    (lambda X: 2 ** X.sum(), lambda d: F(2) ** sum(d)),
    (lambda X: 1 / (1 + X.sum()), lambda d: 1 / (1 + sum(d))),
]
# Each works on expressions and on fractions alike.
LINEAR = [
    lambda s, t, size: s,
    lambda s, t, size: s,
    lambda s, t, size: s - t,
    lambda s, t, size: size * s + 2 * t - 1,
]
PRODUCTS = [lambda s, t, size: s * t, lambda s, t, size: (s - 1) ** 2]


def expected(rows, function):
    return sum(mass * function(s, t) for s, t, mass in rows) / sum(mass for _, _, mass in rows)


def covariance(rows):
    return expected(rows, lambda s, t: s * t) - expected(rows, lambda s, t: s) * expected(
        rows, lambda s, t: t
    )


QUERIES = [
    (lambda s, t: th.E(s), lambda rows: expected(rows, lambda s, t: s)),
    (lambda s, t: th.Var(s), lambda rows: covariance([(s, s, mass) for s, _, mass in rows])),
    (th.Cov, covariance),
    (lambda s, t: th.MSE(s, 1), lambda rows: expected(rows, lambda s, t: (s - 1) ** 2)),
    (lambda s, t: th.P(s <= 1), lambda rows: expected(rows, lambda s, t: s <= 1)),
    (lambda s, t: th.P(sp.Eq(s, t)), lambda rows: expected(rows, lambda s, t: s == t)),
    (
        lambda s, t: th.E(s, given=t > 1),
        lambda rows: expected([row for row in rows if row[1] > 1], lambda s, t: s),
    ),
]
PERTURBATIONS = [
    lambda value: value + Rational(1, 10**30),
    lambda value: value + (n - 1) * (n - 2) * (n - 3) * (n - 4),
    lambda value: value + sp.KroneckerDelta(n, 4),
    lambda value: value + sp.floor(n / 5),
    lambda value: value * (n + 1) / (n + 2),
    lambda value: value.subs(n, n + 1),
    lambda value: value.subs(p, 1 - p),
]


@st.composite
def problems(draw):
    """A query at symbolic n, its hypotheses, and its value by enumeration at a size."""
    sample, outcomes, assuming = MODELS[draw(st.sampled_from(list(MODELS)))]
    first, second = draw(st.lists(st.sampled_from(STATISTICS), min_size=2, max_size=2, unique=True))
    query = draw(st.sampled_from(QUERIES))
    # Only a mean is asked of a product, which keeps the degree, and so the time, low.
    combine = draw(st.sampled_from(LINEAR + PRODUCTS * (query is QUERIES[0])))
    X = sample()
    subject = query[0](combine(first[0](X), second[0](X), n), second[0](X))
    uses_second = subject.has(second[0](X))

    def enumerated(size):
        try:
            pairs = [
                (first[1](data), second[1](data) if uses_second else 0, mass) for data, mass in outcomes(size)
            ]
            return query[1]([(combine(s, t, size), t, mass) for s, t, mass in pairs])
        except (ZeroDivisionError, IndexError):
            return "missing"

    note(f"X = Sample('X', {X.law}, n, replace={X.replace}); {subject}")
    return subject, [*assuming, *draw(st.sampled_from([[], [n >= 2]]))], enumerated


def sizes(conditions, exactly):
    points = ({n: F(size), p: AT_P} for size in (1, 2, 3, 4))
    return [point for point in points if all(exactly(each, point) is True for each in conditions)]


@given(problems(), st.sampled_from(PERTURBATIONS))
def test_the_answer_at_symbolic_n_is_that_of_enumeration(engine, exactly, problem, perturb):
    subject, assuming, enumerated = problem
    derived = engine.derive("statistic", subject, assuming)
    if derived is None:
        return
    assuming = [*assuming, *derived.conditions]
    for point in sizes(assuming, exactly):
        found, truth = exactly(derived.value, point), enumerated(int(point[n]))
        assert truth != "missing", f"{derived!r}, but it does not exist at {point}"
        assert found in ("unknown", truth), f"{derived!r}, but at {point} it is {truth}"
    result = engine.check("true moment", subject, th.equals(derived.value), assuming)
    assert result.verdict != "refuted", repr(result)

    wrong = perturb(derived.value)
    same = sp.Eq(wrong, derived.value, evaluate=False)
    if any(exactly(same, point) is False for point in sizes(assuming, exactly)):
        result = engine.check("false moment", subject, th.equals(wrong), assuming)
        assert result.verdict in ("refuted", "undecided"), repr(result)


@given(problems(), st.integers(1, 4))
def test_the_enumerated_value_at_a_fixed_size_is_never_refuted(engine, problem, size):
    subject, _, enumerated = problem
    note(f"at n = {size}")
    truth = enumerated(size)
    claimed = 0 if truth == "missing" else Rational(truth)
    result = engine.check(
        "fixed size", subject, th.equals(claimed), [sp.Eq(n, size), sp.Eq(p, Rational(AT_P))]
    )
    assert result.verdict not in (("proved", "conditional") if truth == "missing" else ("refuted",)), repr(
        result
    )

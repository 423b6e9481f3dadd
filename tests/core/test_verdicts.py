"""The rulings: what is proved, conditional, refuted, undecided, or no claim at all."""

import pytest
from sympy import (
    Abs,
    Add,
    Derivative,
    Eq,
    Function,
    IndexedBase,
    Integral,
    Ne,
    Piecewise,
    Rational,
    Sum,
    Symbol,
    binomial,
    exp,
    factorial,
    floor,
    log,
    oo,
    pi,
    sign,
    sin,
    sqrt,
    symbols,
)

from thetahat import (
    MSE,
    AnyLaw,
    Bernoulli,
    CannotDerive,
    Cauchy,
    Cov,
    Density,
    E,
    Exponential,
    Gamma,
    Geometric,
    InputError,
    Normal,
    P,
    Pareto,
    Poisson,
    Sample,
    Uniform,
    Var,
    Variable,
    at_least,
    at_most,
    check,
    derive,
    differs_from,
    equals,
    greater_than,
    iff,
    less_than,
    rounds_to,
)

n, k, i = symbols("n k i", integer=True, positive=True)
theta, lam, v, a, p = symbols("theta lam v a p", positive=True)
mu, x, y, c = symbols("mu x y c", real=True)
NORMAL = Sample("X", Normal(mu, var=v), n)
UNIFORM = Sample("U", Uniform(0, theta), n)
COINS = Sample("B", Bernoulli(p), n)
WAITS = Sample("W", Exponential(rate=lam), n)
ANY = Sample("A", AnyLaw(mean=mu, var=v), n)


@pytest.mark.parametrize(
    ("left", "right", "conditions"),
    [
        ((x**2 - 1) / (x - 1), x + 1, [Ne(x, 1)]),
        (log(x**2), 2 * log(x), [x > 0]),
        (sqrt(x**3), x * sqrt(x), [x >= 0]),
        (NORMAL[3] + 1, 1 + NORMAL[3], [n >= 3]),
        (E(ANY.var(ddof=1)), v, [n >= 2]),
        (E(1 / WAITS.sum()), lam / (n - 1), [n >= 2]),
        (E(Variable("Y", Pareto(shape=a, minimum=1))), a / (a - 1), [a > 1]),
        (Sum(1, (i, k, n)), n - k + 1, [n + 1 >= k]),
        (binomial(n + 1, k + 1) / binomial(n, k), (n + 1) / (k + 1), [n >= k]),
        (1 / COINS.mean(), n / COINS.sum(), [COINS.sum() >= 1]),
        (1 / NORMAL.var(ddof=0), NORMAL.sd(ddof=0) ** -2, [n >= 2]),
        (Derivative(sqrt(x), x), 1 / (2 * sqrt(x)), [x > 0]),
    ],
)
def test_existence_comes_before_cancelling_and_the_named_hypothesis_is_enough(left, right, conditions):
    result = check(left, equals(right))
    assert result.verdict == "conditional"
    assert list(result.conditions) == conditions
    assert not result
    assert check(left, equals(right), assuming=conditions)


def test_a_factor_that_vanishes_can_make_a_divergent_mean_exist():
    result = check(E((n - 1) / WAITS.sum()), equals(lam))
    assert result.verdict == "refuted"
    assert (result.counterexample.point[n], result.counterexample.left) == (1, 0)


@pytest.mark.parametrize(
    "subject",
    [
        E(Variable("Y", Cauchy(0, 1)) + 1),
        E(1 / Variable("Y", Poisson(lam))),
        log(-a, evaluate=False),
        Sum(i, (i, 5, 2)),
        Sample("X", Normal(0, var=1), 2).order(3),
    ],
)
def test_a_side_that_never_exists_refutes(subject):
    assert check(subject, equals(1)).verdict == "refuted"


def test_divergence_to_infinity_is_a_claim():
    assert check(E(Variable("Y", Pareto(shape=1, minimum=1))), equals(oo))
    assert check(E(1 / WAITS.sum()).subs(n, 1), equals(oo))
    assert check(Integral(1 / x, (x, 0, 1)), equals(oo))
    assert check(E(Variable("Y", Pareto(shape=a, minimum=1))), equals(oo)).verdict == "refuted"
    assert not check(Integral(-1 / x, (x, 0, 1)), equals(oo))
    assert not check(E(Variable("Y", Cauchy(0, 1))), equals(oo))


def test_the_counterexample_is_the_simplest_and_the_help_is_the_derived_value():
    result = check(E(UNIFORM.max()), equals(n * theta / (n - 1)))
    found = result.counterexample
    assert (found.point, found.left, found.right) == ({n: 2, theta: 1}, Rational(2, 3), 2)
    assert result.help == "E(U.max()) = n*theta/(n + 1)"


def test_a_comparison_that_fails_only_for_small_sizes_names_the_first_good_one():
    result = check(MSE(UNIFORM.max() * (n + 1) / n, theta), less_than(theta**2 / (30 * n)))
    assert (result.verdict, result.help) == ("refuted", "it holds for n >= 29")


def test_a_counterexample_for_any_law_is_a_law_with_those_moments():
    mu3, mu4 = symbols("mu3 mu4", real=True)
    X = Sample("X", AnyLaw(mean=mu, var=v, central={3: mu3, 4: mu4}), n)
    found = check(Var(X.var(ddof=1)), equals(2 * v**2 / (n - 1)), assuming=[n >= 2]).counterexample
    table, at = found.laws[X].table, found.point
    assert all(chance > 0 for _, chance in table)
    moments = [sum(chance * (value - at[mu]) ** order for value, chance in table) for order in range(5)]
    assert moments == [1, 0, at[v], at[mu3], at[mu4]]


def test_moments_that_are_not_named_are_unknown_and_may_be_infinite():
    assert check(E(ANY[1] ** 3), equals(mu**3 + 3 * mu * v)).verdict == "refuted"
    assert check(E(2 * ANY[1] ** 4), equals(2 * E(ANY[1] ** 4))).verdict == "conditional"
    assert check(E(2 * ANY[1] ** 4), equals(2 * E(ANY[1] ** 4)), assuming=[E(ANY[1] ** 4) < oo])


def test_a_random_claim_is_judged_almost_surely():
    assert check(NORMAL.mean(), differs_from(mu))
    assert check(COINS.mean(), differs_from(p)).verdict == "refuted"
    assert check(UNIFORM.max(), less_than(theta))
    assert check(UNIFORM.max(), greater_than(UNIFORM.min()), assuming=[n >= 2])
    assert check(UNIFORM.max(), greater_than(UNIFORM[1]), assuming=[n >= 2]).verdict == "refuted"


def test_a_hypothesis_about_the_data_never_conditions_a_mean():
    assert check(E(COINS.sum()), equals(n * p), assuming=[COINS.sum() > 0])
    assert check(COINS.sum(), at_least(1), assuming=[COINS.sum() > 0])


def test_iff_compares_solutions_even_on_null_sets():
    equation = Eq(NORMAL.sum() - n * mu, 0)
    assert check(equation, iff(Eq(mu, NORMAL.mean())))
    assert check(equation, iff(Eq(mu, NORMAL.sum()))).verdict == "refuted"
    assert check(Eq(a**2, 4), iff(Eq(a, 2)))
    assert check(Eq(x**2, 4), iff(Eq(x, 2))).counterexample.point == {x: -2}
    assert check(Abs(x) < a, iff(x**2 < a**2))


def test_terms_free_of_a_symbol_may_be_ignored():
    assert check(n * log(p) + log(n), equals(n * log(p), up_to_constant_in=p))
    assert check(n * log(p) + p, equals(n * log(p), up_to_constant_in=p)).verdict == "refuted"
    assert not check(Piecewise((1, x > 0), (0, True)), equals(0, up_to_constant_in=x))


def test_rounding_includes_ties_and_the_chain_goes_on_from_the_exact_value():
    assert check(Rational(1, 8), rounds_to("0.12"), rounds_to("0.13"), equals(0.125))
    assert check(exp(1), rounds_to("2.719")).verdict == "refuted"


def test_each_link_of_a_chain_has_its_own_verdict():
    result = check(E(UNIFORM[1]), equals(theta / 3), equals(2 * theta / 6))
    assert [link.verdict for link in result.links] == ["refuted", "proved"]
    assert result.verdict == "refuted"


def test_a_kink_is_not_differentiated():
    assert check(Derivative(Abs(x), x), equals(sign(x))).verdict == "undecided"
    assert check(Derivative(Abs(x), x), equals(sign(x)), assuming=[Ne(x, 0)])
    assert check(Derivative(x**2, x), equals(4), assuming=[Eq(x, 2)])


def test_a_bound_variable_takes_its_range_from_its_limits():
    assert check(Sum(Abs(k, evaluate=False), (k, -2, 1)), equals(4))
    assert check(Sum(E(Sample("X", Poisson(k), n).mean()), (k, 1, 3)), equals(6))


def test_subs_reaches_into_a_query():
    assert derive(E(UNIFORM.max()).subs({n: 10, theta: 11})).value == 10


def test_identities_that_need_cases():
    assert check(floor(n / 2) + floor((n + 1) / 2), equals(n))
    assert check(k * binomial(n, k), equals(n * binomial(n - 1, k - 1)))
    assert check((n - 1) * (n - 2), at_least(0))
    assert check((a - 1) * (a - 2), at_least(0)).verdict == "refuted"


def test_assumptions_beyond_sign_restrict_counterexamples():
    odd = Symbol("odd", odd=True, positive=True)
    assert check(odd, differs_from(2)).verdict != "refuted"
    assert check(odd, at_most(1)).counterexample.point == {odd: 3}


def test_arbitrary_variables_obey_linearity_and_nothing_more():
    f, g, w = Function("f"), Function("g"), Variable("W", AnyLaw())
    assert check(Cov(f(w), g(w)), equals(E(f(w) * g(w)) - E(f(w)) * E(g(w)))).verdict == "conditional"
    assert check(Var(f(w) + g(w)), equals(Var(f(w)) + Var(g(w)))).verdict == "refuted"


def test_derive_gives_conditions_or_the_reason_it_cannot():
    found = derive(Var(1 / WAITS.mean()))
    assert (found.value, found.conditions) == (n**2 * lam**2 / ((n - 1) ** 2 * (n - 2)), (n >= 3,))
    assert derive(P(WAITS[1] > x)).value.subs(x, -1) == 1
    with pytest.raises(CannotDerive, match="exists at no allowed point"):
        derive(E(Variable("Y", Cauchy(0, 1))))
    with pytest.raises(CannotDerive, match="no closed form"):
        derive(E(ANY.sd(ddof=0)), assuming=[n >= 2])


@pytest.mark.parametrize(
    ("attempt", "remedy"),
    [
        (lambda: check(n, equals(n), assuming=[n > 3, n < 4]), "allows no point"),
        (lambda: check(x, equals(x), assuming=[x**2 + y**2 < 1, x + y > 2]), "allow no point"),
        (lambda: check(E(COINS[1]), equals(p), assuming=[p > 1]), "allows no point"),
        (lambda: check(n, equals(Symbol("n"))), "Declare it once"),
        (lambda: P(COINS[1] == 1), r"Eq\(a, b\)"),
        (lambda: check(n, equals(2), assuming=[n == 2]), r"Eq\(a, b\)"),
        (lambda: check(x, equals(1 / 3)), r"Rational\(1, 3\)"),
        (lambda: check(E(Variable("Y", Density(x, (x, 0, 1)))), equals(1)), "total must be 1"),
        (lambda: check(E(Variable("Y", Uniform(a, 0))), equals(1)), "parameter space"),
        (lambda: Gamma(shape=a, rate=lam, scale=theta), "exactly one of rate= and scale="),
        (lambda: Geometric(p), 'counts="trials"'),
        (lambda: NORMAL.var(), "ddof=1"),
        (lambda: NORMAL[0], "positions in X are 1, 2, 3"),
        (lambda: E(NORMAL), r"X\[1\], X.mean\(\)"),
        (lambda: Sample("X", Normal(0, var=1), Symbol("size")), "integer=True"),
        (lambda: rounds_to(0.97), "in quotes"),
        (lambda: check(x, x), "not a link"),
    ],
)
def test_input_errors_name_the_remedy(attempt, remedy):
    with pytest.raises(InputError, match=remedy):
        attempt()


def test_a_float_means_the_decimal_typed():
    assert check(0.1 * x + Rational(1, 5) * y, equals((x + 2 * y) / 10))


def test_work_past_the_limits_is_refused():
    assert "more than" in check(E(ANY.mean() ** 10**6), equals(1)).reason
    assert check(factorial(n), equals(n), assuming=[Eq(n, 10**9)]).verdict == "refuted"
    deep = x
    for _ in range(10_000):
        deep = Add(deep, 1, evaluate=False)
    with pytest.raises(InputError, match="nests more than"):
        check(deep, equals(1))


def test_a_million_draws_are_handled_like_a_symbol():
    X = Sample("X", Bernoulli(p), 10**6)
    assert check(E(exp(x * X.sum())), equals((1 - p + p * exp(x)) ** 10**6))
    assert check(Var(X.mean()), equals(p * (1 - p) / (10**6 + 1))).verdict == "refuted"


def test_samples_with_one_name_are_still_apart():
    first, second = Sample("X", Poisson(1), n), Sample("X", Poisson(2), n)
    assert (derive(E(first.mean())).value, derive(E(second.mean())).value) == (1, 2)
    assert check(Cov(first[1], second[1]), equals(0))


def test_a_design_may_make_a_denominator_vanish():
    z = IndexedBase("z", real=True)
    squares = Sum(z[i] ** 2, (i, 1, n))
    assert check(Sum(2 * z[i] ** 2, (i, 1, n)) / squares, equals(2)).verdict == "conditional"


def test_an_undecided_link_says_whether_numbers_agree():
    series = Sum(sin(i * x) / i**3, (i, 1, oo))
    between = [x > 0, x < 3]
    result = check(series, equals(x * (pi - x) * (2 * pi - x) / 12), assuming=between)
    assert result.verdict == "undecided"
    assert "numbers agree, which proves nothing" in repr(result)
    assert check(x, equals(x)).numbers == ""


def test_an_equation_in_a_bound_of_the_draws_is_solved():
    X = Sample("X", Uniform(0, theta), n)
    assert check(Eq(theta / 2, X.mean()), iff(Eq(theta, 2 * X.mean())))
    assert check(Eq(theta / 2, X.mean()), iff(Eq(theta, 3 * X.mean()))).verdict == "refuted"


def indicator(condition):
    return Piecewise((1, condition), (0, True))


def test_a_sum_does_not_lift_a_piecewise_out_of_a_query_or_a_statistic(audited):
    X = Sample("X", Normal(0, var=1), n)
    positive = indicator(X[i] > 0)
    audited(Sum(Var(positive), (i, 1, n)), equals(n / 4))
    audited(Sum((positive - E(positive)) ** 2, (i, 1, n)), equals(n / 4))
    B = Sample("B", Bernoulli(Rational(1, 3)), n)
    audited(Sum(B.sum(lambda u: indicator(Eq(u, i - 1))), (i, 1, 2)), equals(n))


def test_a_piecewise_that_sympy_lifts_out_of_an_inner_sum_is_refused():
    k = Symbol("k", integer=True, positive=True)
    counts = Sum(Sum(indicator(k <= i), (k, 1, n)) ** 2, (i, 1, n))
    with pytest.raises(InputError, match="KroneckerDelta or Heaviside"):
        check(counts, equals(n * (n + 1) * (2 * n + 1) / 6))


def test_a_hypothesis_with_a_loose_index_refutes_nothing():
    z = IndexedBase("z", real=True)
    result = check(Sum(z[i], (i, 1, n)), at_least(0), assuming=[z[i] > 0])
    assert result.verdict == "undecided" and "speaks of one i only" in result.reason
    assert check(z[i] - 1, at_least(0), assuming=[z[i] > 0]).verdict == "refuted"


@pytest.mark.parametrize(
    "entry",
    [Symbol("r", real=True, integer=False), IndexedBase("z", even=True)[1], Function("f", even=True)(1)],
    ids=str,
)
def test_a_counterexample_meets_the_finer_assumptions(entry):
    assert check(entry, differs_from(1)).verdict != "refuted"
    assert check(entry, at_most(0)).verdict == "refuted"


def test_a_statistic_is_not_read_at_a_size_that_a_sum_binds():
    X = Sample("X", Normal(0, var=1), n)
    assert check(Sum(X.mean(), (n, 1, 1)), equals(X[1])).verdict == "undecided"
    assert check(Sum(Var(X.mean()), (n, 1, 2)), equals(Rational(3, 2)))


def test_a_tail_at_a_huge_parameter_is_reported_as_a_decimal():
    result = check(P(Variable("K", Poisson(10**5)) > 10**5), equals(Rational(1, 2)))
    assert "the left side is 0.499158" in repr(result)


def test_a_constant_is_one_constant_over_all_cases_and_entries():
    z = IndexedBase("z", real=True)
    assert check(x / Abs(x), equals(0, up_to_constant_in=x)).verdict in ("refuted", "undecided")
    assert check(Sum(z[i] ** 2, (i, 1, n)), equals(0, up_to_constant_in=z[1])).verdict == "refuted"
    assert check(z[1] ** 2 + z[2], equals(z[1] ** 2, up_to_constant_in=z[1]))
    assert check(x * theta, equals(0, up_to_constant_in=x), assuming=[Eq(theta, x)]).verdict == "undecided"


def test_the_score_equation_does_not_give_the_uniform_maximum():
    X = Sample("X", Uniform(0, theta), n)
    assert check(Eq(-n / theta, 0), iff(Eq(theta, X.max()))).verdict in ("refuted", "undecided")
    assert check(Eq(theta, X.min()), iff(Eq(theta, X.max()))).verdict in ("refuted", "undecided")


def test_a_size_that_is_declared_odd_has_a_middle_draw():
    odd = Symbol("odd", odd=True, positive=True)
    median = Sample("X", Uniform(0, 1), odd).median()
    assert check(Var(median), equals(1 / (4 * (odd + 2))))
    assert check(Var(median), equals(1 / (4 * (odd + 1)))).verdict == "refuted"

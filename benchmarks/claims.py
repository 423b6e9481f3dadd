"""The time of one claim through the library."""

import runpy
from dataclasses import replace
from functools import partial
from statistics import median

from sympy import Float, Rational, S, Symbol, symbols

from benchmarks.clocks import ROOT, Table, call_seconds, shown
from thetahat import AnyLaw, E, Sample, Var, Verdict, derive
from thetahat.checking.derivation import Chain, Written
from thetahat.checking.judge import judge
from thetahat.checking.results import Claim
from thetahat.syntax.links import Relation


def true_claims() -> list[Claim]:
    modules = (runpy.run_path(str(file)) for file in sorted((ROOT / "derivations").glob("*/*.py")))
    derivations = [each for module in modules for each in module.values() if isinstance(each, Written)]
    chains = [entry for each in derivations for entry in each.record().entries if isinstance(entry, Chain)]
    return [claim for chain in chains if not chain.rejected for claim in chain.claims]


def seconds_to(verdict: Verdict, claim: Claim) -> float:
    result = judge(claim)
    assert result.verdict is verdict, repr(result)
    return call_seconds(partial(judge, claim), repeats=1)


def table() -> Table:
    claims = true_claims()
    proving = [seconds_to(Verdict.PROVED, claim) for claim in claims]
    equations = [
        (claim, seconds)
        for claim, seconds in zip(claims, proving, strict=True)
        if claim.link.relation is Relation.EQUALS
        and claim.link.variable is None
        and not claim.link.right.has(S.Infinity, Float)
    ]
    altered = [replace(c, link=replace(c.link, right=c.link.right + Rational(1, 7))) for c, _ in equations]
    groups = {
        "every link in `derivations/`, proved": proving,
        "its equations, proved": [seconds for _, seconds in equations],
        "the same with 1/7 added, refuted": [seconds_to(Verdict.REFUTED, claim) for claim in altered],
    }
    return [["claims", "count", "median", "slowest", "total"]] + [
        [name, str(len(times)), *(shown(summary(times)) for summary in (median, max, sum))]
        for name, times in groups.items()
    ]


def table_of_moments() -> Table:
    n = Symbol("n", integer=True, positive=True)

    def sample(order: int) -> Sample:
        higher = symbols(f"k3:{order + 1}", real=True)
        return Sample(
            "X", AnyLaw(cumulants=[Symbol("k1", real=True), Symbol("k2", positive=True), *higher]), n
        )

    def k4(X: Sample):
        m2, m4 = (X.mean(lambda x, power=power: (x - X.mean()) ** power) for power in (2, 4))
        return n**2 * ((n + 1) * m4 - 3 * (n - 1) * m2**2) / ((n - 1) * (n - 2) * (n - 3))

    T = k4(sample(16))
    subjects = {
        "Var(k₄)": Var(k4(sample(8))),
        "E[(S²)¹⁰]": E(sample(20).var(ddof=1) ** 10),
        "the fourth cumulant of k₄": E((T - E(T)) ** 4) - 3 * Var(T) ** 2,
    }
    return [["`derive`, for any law", "time"]] + [
        [name, shown(call_seconds(partial(derive, subject, assuming=[n >= 4])))]
        for name, subject in subjects.items()
    ]

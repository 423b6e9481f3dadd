"""Each kind of link as a test at one point."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import cache

import numpy as np
import sympy as sp

from thetahat.audit.arithmetic import FLOATS, Numbers, precise
from thetahat.audit.calculus import moved
from thetahat.audit.comparing import DIGITS, Finding, Sides, State, compared
from thetahat.audit.equivalence import equivalence
from thetahat.audit.estimators import key_of, unknowns_of
from thetahat.audit.expectations import over_rows
from thetahat.audit.marginals import Discrete, kind_of, marginal_of
from thetahat.audit.points import Point, Space
from thetahat.audit.rules import average
from thetahat.audit.run import Budget, Run, Unreliable, Value
from thetahat.audit.scope import Scope, is_random, needs
from thetahat.audit.sufficiency import sufficiency, use_of_sufficient_statistic
from thetahat.checking.results import Claim
from thetahat.syntax import queries as q
from thetahat.syntax.law import Law
from thetahat.syntax.links import Relation

LEVELS = np.array([0.03, 0.2, 0.45, 0.7, 0.93])


def best_unbiased(claim: Claim) -> tuple[q.UMVUE, sp.Expr] | None:
    """The two sides of a claim that names the best unbiased estimator."""
    if claim.link.relation is Relation.EQUALS:
        sides: list[sp.Expr] = [claim.left, claim.link.right]
        for best, other in (sides, sides[::-1]):
            best = q.unnamed(best)
            if isinstance(best, q.UMVUE) and not other.has(q.UMVUE) and not best.carried.changes():
                return best, other
    return None


def restated(claim: Claim) -> Claim:
    """A limit or a best estimator as a comparison of two expressions."""
    left, link = claim.left, claim.link
    if link.relation is Relation.TENDS_TO:
        limit = link.right
        left, limit = (left - limit, sp.S.Zero) if is_random(limit) else (left, limit)
        plain = replace(link, relation=Relation.EQUALS, right=limit, variable=None)
        return replace(claim, left=q.Plim(left, link.variable), link=plain)
    limit = q.unnamed(left)
    if link.relation is Relation.EQUALS and isinstance(limit, q.Plim) and is_random(link.right):
        return replace(
            claim, left=q.Plim(limit.statistic - link.right, limit.size), link=replace(link, right=sp.S.Zero)
        )
    if found := best_unbiased(claim):
        best, other = found
        if needs(other) & set(map(key_of, unknowns_of(best.data, best.known))) and not other.has(q.Query):
            raise Unreliable("the estimator mentions an unknown parameter")
        return replace(
            claim,
            left=q.E(other),
            link=replace(link, right=best.target),
            samples=(*claim.samples, *best.data),
        )
    return claim


class Tester:
    """Tests one claim at points, and keeps the names of the methods that it used."""

    def __init__(self, claim: Claim, budget: Budget) -> None:
        self.best_unbiased = best_unbiased(claim)
        self.claim = restated(claim)
        self.link = self.claim.link
        self.space = space = Space(self.claim, budget)
        self.methods: dict[str, None] = {}
        laws = (value for sample in space.samples for value in sample.law.arguments.values())
        largest = max(
            (abs(float(each)) for value in laws for each in value.atoms(sp.Rational, sp.Float)), default=0
        )
        self.floor = 1e-10 + 1e-15 * largest**2

    def at(self, point: Point) -> Finding:
        base = replace(self.space.run(point.number), methods={})

        def runs(number: int) -> Run:
            return replace(base, number=number, cache={})

        finding = self._finding(point, runs)
        if self.best_unbiased and finding.state is State.HOLDS:
            base.uses("unbiasedness and likelihood ratios, which do not show least variance")
            best, estimator = self.best_unbiased
            found = use_of_sufficient_statistic(estimator, best, point.scope(runs(0)))
            finding = found if found.state is State.FAILS else finding
        self.methods |= base.methods
        return finding

    def _finding(self, point: Point, runs: Callable[[int], Run]) -> Finding:
        left, link, relation = self.claim.left, self.link, self.link.relation
        if relation is Relation.IS_SUFFICIENT_FOR:
            return sufficiency(left, link, point.scope(runs(0)))
        if relation is Relation.IFF:
            return equivalence(left, link.right, self.space, point.scope(runs(0)))
        if relation is Relation.HAS_LAW:
            return compared(self._distribution_functions(point), Relation.EQUALS, runs, FLOATS, self.floor)
        large = any(data.size > 2000 for data in point.data.values())
        numbers = FLOATS if large else precise(DIGITS)
        if relation is Relation.ROUNDS_TO:
            return self._rounding(point, runs, numbers)

        def sides(run: Run, numbers: Numbers) -> tuple[Value, Value]:
            scope = point.scope(run, numbers)
            values = scope(left), scope(link.right)
            if link.variable is None:
                return values
            other = self._beside(link.variable, scope)
            return np.subtract(values[0], other(left)), np.subtract(values[1], other(link.right))

        return compared(sides, relation, runs, numbers, self.floor)

    def _beside(self, variable: sp.Expr, scope: Scope) -> Scope:
        """Another allowed value of the variable, with the same data."""
        here = scope(variable)
        for value in (here + 2, here - 2) if variable.is_integer else (here * 9 / 8, here * 7 / 8):
            other = moved(variable, value, scope)
            about_data = (each for each in self.space.random_conditions if needs(each) <= other.values.keys())
            signed = value > 0 or not variable.is_nonnegative
            with suppress(Unreliable):
                if (
                    signed
                    and self.space.allows(other.floats)
                    and all(np.all(other(c) == 1) for c in about_data)
                ):
                    return other
        raise Unreliable(f"no second value of {variable} is allowed")

    def _rounding(self, point: Point, runs: Callable[[int], Run], numbers: Numbers) -> Finding:
        decimal = Decimal(str(self.link.right))
        half = Fraction(10) ** int(decimal.as_tuple().exponent) / 2

        @cache
        def value(number: int, numbers: Numbers) -> tuple[Value, bool, bool]:
            run = runs(number)
            return point.scope(run, numbers)(self.claim.left), run.rounded, run.absorbed

        for end, relation in ((-half, Relation.AT_LEAST), (half, Relation.AT_MOST)):

            def sides(run: Run, numbers: Numbers, end: Fraction = end) -> tuple[Value, Value]:
                found, run.rounded, run.absorbed = value(run.number, numbers)
                return found, numbers.of(Fraction(decimal) + end)

            finding = compared(sides, relation, runs, numbers, self.floor)
            if finding.state is not State.HOLDS:
                return replace(
                    finding,
                    text=finding.text.replace("the right side is", f"what rounds to {decimal} ends at"),
                )
        return finding

    def _distribution_functions(self, point: Point) -> Sides:
        statistic, law = self.claim.left, self.link.right
        if not isinstance(law, Law) or kind_of(law) == "AnyLaw":
            raise Unreliable("AnyLaw has no distribution function")
        query, at = q.E(statistic), sp.Dummy("t", real=True)
        below = sp.Le(statistic, at, evaluate=False)

        def sides(run: Run, numbers: Numbers) -> tuple[Value, Value]:
            run.uses("the two distribution functions")
            scope = point.scope(run)
            claimed = marginal_of(law, scope)
            places, levels = claimed.quantile(np.log(LEVELS / (1 - LEVELS))), LEVELS
            if isinstance(claimed, Discrete):
                places = np.concatenate([places - 1e-7, places + 1e-7])
                levels = claimed.cdf(places)
            rows, rule = over_rows(query, [below], scope.bind({at: places[0]}))
            found = []
            for place in places:
                if not (rule.scattered or rule.atomic):
                    rows, rule = over_rows(query, [below], scope.bind({at: place}))
                found.append(run.blur(query, *average(rule, rows.bind({at: place})(below))))
            return np.array(found), run.blur(at, levels, 1e-8 + claimed.error)

        return sides

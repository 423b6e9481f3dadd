"""The named laws on the integers."""

from __future__ import annotations

from typing import Any

from thetahat.algebra.context import Context
from thetahat.algebra.functions import (
    beta_cdf,
    binomial,
    factorial,
    falling,
    gamma,
    gamma_cdf,
    maximum,
    minimum,
    rising,
)
from thetahat.algebra.indexed import power_sum
from thetahat.algebra.logic import choice
from thetahat.algebra.terms import INFINITY, ONE, ZERO, Term, exp
from thetahat.errors import InputError
from thetahat.laws.family import Family, is_whole, shifted_moment


class Bernoulli(Family):
    discrete = True

    def __init__(self, p: Any) -> None:
        super().__init__(p=p)

    def space(self) -> list[Term]:
        return [self["p"] > 0, self["p"] < 1]

    def support(self) -> tuple[Term, Term]:
        return ZERO, ONE

    def density(self, x: Term) -> Term:
        return self["p"] ** x * (1 - self["p"]) ** (1 - x)

    def cdf(self, x: Term) -> Term:
        return 1 - self["p"] * (1 - x)

    def moment(self, order: int, context: Context) -> Term:
        return self["p"]


class Binomial(Family):
    discrete = True

    def __init__(self, trials: Any, p: Any) -> None:
        super().__init__(trials=trials, p=p)

    def space(self) -> list[Term]:
        return [is_whole(self["trials"]), self["trials"] >= 0, self["p"] > 0, self["p"] < 1]

    def support(self) -> tuple[Term, Term]:
        return ZERO, self["trials"]

    def density(self, x: Term) -> Term:
        return binomial(self["trials"], x) * self["p"] ** x * (1 - self["p"]) ** (self["trials"] - x)

    def cdf(self, x: Term) -> Term:
        if x == self["trials"]:
            return ONE
        return choice(x < self["trials"], beta_cdf(self["trials"] - x, x + 1, 1 - self["p"]), ONE)

    def factorial_moment(self, order: int, context: Context) -> Term:
        return falling(self["trials"], order) * self["p"] ** order


class Poisson(Family):
    discrete = True

    def __init__(self, mean: Any) -> None:
        super().__init__(mean=mean)

    def support(self) -> tuple[Term, Term]:
        return ZERO, INFINITY

    def density(self, x: Term) -> Term:
        return self["mean"] ** x * exp(-self["mean"]) / factorial(x)

    def cdf(self, x: Term) -> Term:
        return 1 - gamma_cdf(x + 1, self["mean"])

    def factorial_moment(self, order: int, context: Context) -> Term:
        return self["mean"] ** order


class NegativeBinomial(Family):
    """The number of trials, or of failures, up to the r-th success."""

    discrete = True

    def __init__(self, r: Any, p: Any, *, counts: str | None = None) -> None:
        super().__init__(r=r, p=p)
        self._count(counts)

    def _count(self, counts: str | None) -> None:
        if counts not in ("trials", "failures"):
            raise InputError(
                f'{type(self).__name__} needs counts="trials" or counts="failures", since textbooks disagree'
            )
        self.options = {"counts": counts}

    @property
    def r(self) -> Term:
        return self.arguments.get("r", ONE)

    @property
    def least(self) -> Term:
        return self.r if self.options["counts"] == "trials" else ZERO

    def space(self) -> list[Term]:
        return [is_whole(self.least), self.r > 0, self["p"] > 0, self["p"] < 1]

    def support(self) -> tuple[Term, Term]:
        return self.least, INFINITY

    def density(self, x: Term) -> Term:
        failures = x - self.least
        ways = gamma(failures + self.r) / (gamma(self.r) * factorial(failures))
        return ways * self["p"] ** self.r * (1 - self["p"]) ** failures

    def cdf(self, x: Term) -> Term:
        return beta_cdf(self.r, x - self.least + 1, self["p"])

    def factorial_moment(self, order: int, context: Context) -> Term:
        """Of the failures."""
        return rising(self.r, order) * ((1 - self["p"]) / self["p"]) ** order

    def moment(self, order: int, context: Context) -> Term:
        return shifted_moment(order, self.least, lambda k: Family.moment(self, k, context))


class Geometric(NegativeBinomial):
    """The number of trials, or of failures, up to the first success."""

    def __init__(self, p: Any, *, counts: str | None = None) -> None:
        Family.__init__(self, p=p)
        self._count(counts)

    def cdf(self, x: Term) -> Term:
        return 1 - (1 - self["p"]) ** (x - self.least + 1)


class DiscreteUniform(Family):
    discrete = True

    def __init__(self, a: Any, b: Any) -> None:
        super().__init__(a=a, b=b)

    @property
    def count(self) -> Term:
        return self["b"] - self["a"] + 1

    def space(self) -> list[Term]:
        return [is_whole(self["a"]), is_whole(self["b"]), self["a"] <= self["b"]]

    def support(self) -> tuple[Term, Term]:
        return self["a"], self["b"]

    def density(self, x: Term) -> Term:
        return 1 / self.count

    def cdf(self, x: Term) -> Term:
        return (x - self["a"] + 1) / self.count

    def moment(self, order: int, context: Context) -> Term:
        return power_sum(order, self["a"], self["b"]) / self.count


class Hypergeometric(Family):
    discrete = True
    keyword_only = frozenset({"population", "successes", "draws"})

    def __init__(self, *, population: Any, successes: Any, draws: Any) -> None:
        super().__init__(population=population, successes=successes, draws=draws)

    def space(self) -> list[Term]:
        counts = self["successes"], self["draws"]
        within = [bound for count in counts for bound in (count >= 0, count <= self["population"])]
        return [*map(is_whole, self.arguments.values()), self["population"] >= 1, *within]

    def support(self) -> tuple[Term, Term]:
        population, successes, draws = self.arguments.values()
        return maximum(0, draws + successes - population), minimum(draws, successes)

    def density(self, x: Term) -> Term:
        population, successes, draws = self.arguments.values()
        return (
            binomial(successes, x) * binomial(population - successes, draws - x) / binomial(population, draws)
        )

    def factorial_moment(self, order: int, context: Context) -> Term:
        population, successes, draws = self.arguments.values()
        if not context.case(population >= order):
            return ZERO
        return falling(successes, order) * falling(draws, order) / falling(population, order)

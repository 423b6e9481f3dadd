"""The likelihood of a sample: where it is positive, and its logarithm there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from thetahat.algebra.axioms import each_bound
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import binomial, factorial, gamma, log, maximum, minimum
from thetahat.algebra.logic import all_of, choice, conjuncts, eq, for_all, indicator, ne, negate
from thetahat.algebra.questions import continuity
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    E_BASE,
    NEGATIVE,
    NONNEGATIVE,
    ONE,
    POSITIVE,
    ZERO,
    App,
    Entry,
    Num,
    Sign,
    Sym,
    Term,
    add,
    fresh,
    is_call,
    is_infinite,
    mul,
    power,
    powers_of,
    small_integer,
    summands,
)
from thetahat.laws.model import Model
from thetahat.laws.written import ByFormula, Finite, Mass
from thetahat.syntax.samples import Sample

MOST_LISTED = 12  # draws whose supports differ, and are then taken one by one

LIKELIHOOD = theorem(
    "likelihood_of_independent_draws",
    "the draws are independent, so their log-densities add",
    """The likelihood of independent draws is the product of their densities or masses, and is 0 if a draw is
    outside the support. That of k ordered draws without replacement from N units is (N − k)!/N!.""",
)


@dataclass(frozen=True)
class LogLikelihood:
    """The likelihood of one sample is positive where `support` holds, and its logarithm there is `total`.

    `total` is the sum of `body` over every `entry`, plus `joint`, a part that belongs to no one draw.
    """

    model: Model
    entry: Entry
    body: Term
    joint: Term
    support: tuple[Term, ...]

    @property
    def total(self) -> Term:
        return self.model.sum(self.entry, self.body) + self.joint

    def pieces(self) -> Iterator[tuple[Term, Term]]:
        """Each summand of `body`, as a factor that is the same for all draws and one that is not."""
        for piece in summands(self.body):
            pairs = [
                pair for pair in powers_of(piece)[1] if any(each.has(*self.entry.leaves) for each in pair)
            ]
            inside = mul(*(power(*pair) for pair in pairs))
            outside = (power(*pair) for pair in powers_of(piece)[1] if pair not in pairs)
            yield mul(Num(powers_of(piece)[0]), *outside), inside

    @property
    def factored(self) -> Term:
        """The sum of `body`, with constant factors in front of the sums."""
        return add(
            *(a * (self.model.sum(self.entry, b) if b.leaves else self.model.size) for a, b in self.pieces())
        )


def may_vanish(part: LogLikelihood) -> bool:
    """Whether it is that of a written mass which is not shown to be positive all along its range."""
    law = part.model.law
    return isinstance(law, Mass) and len(part.support) > sum(not is_infinite(end) for end in law.support())


def reason_for(samples: Iterable[Sample]) -> str:
    """What a worked solution says of the likelihood of these."""
    return (
        LIKELIHOOD.reason if all(each.replace for each in samples) else "all ordered draws are equally likely"
    )


def log_likelihood(model: Model, facts: Facts) -> LogLikelihood:
    """For parameters that the facts put inside the law's space. They need not be those behind the data."""
    entry = model.any_entry()
    law, x = model.law_of(entry), fresh(integer=entry.integer)
    for index, size in zip(entry.indices, model.shape, strict=True):
        assert isinstance(index, Sym)
        facts = facts.over(index, ONE, size)
    if isinstance(law, Finite):
        return LogLikelihood(model, entry, _of_table(law, entry, facts), ZERO, ())
    low, high = law.support()
    within = [x >= end for end in each_bound(low, maximum)] + [x <= end for end in each_bound(high, minimum)]
    body, joint = ZERO, ZERO
    if model.replace:
        density = law.density(x)
        if density is None:
            raise Stuck("only the moments of this law are known, so it has no likelihood")
        inside = facts.plus(*within) if law.discrete else facts.over(x, low, high)
        body = _logarithm(density, inside, within, named=not isinstance(law, ByFormula))
    else:
        joint = log(factorial(high - low + 1 - model.size)) - log(factorial(high - low + 1))
    support = tuple(
        part for each in within for part in conjuncts(_for_each_draw(each, x, entry, model, facts))
    )
    return LogLikelihood(model, entry, body.subs({x: entry}), joint, support)


def _logarithm(density: Term, facts: Facts, positive_where: list[Term], *, named: bool) -> Term:
    """Factor by factor. What the density needs in order to be positive is added to the list."""
    coefficient, factors = powers_of(density)
    pieces, rest = [log(Num(abs(coefficient)))], [ONE if coefficient > 0 else -ONE]
    for base, exponent in factors:
        if base is E_BASE:
            pieces.append(exponent)
        elif is_call(base, indicator):
            positive_where += conjuncts(base.children[0])
        elif is_call(base, choice) and exponent == ONE:
            pieces.append(_of_branches(base, facts, positive_where))
        elif (named and type(base) is App and base.function in (binomial, gamma)) or facts.knows(base > 0):
            pieces.append(exponent * log(base))
        elif exponent.integer and type(exponent) is Num and facts.evident(base) == NEGATIVE:
            pieces.append(exponent * log(-base))
            rest[0] *= (-ONE) ** exponent
        else:
            rest.append(power(base, exponent))
    if len(rest) > 1 and not named:
        positive_where.append(mul(*rest) > 0)
    return add(*pieces, log(mul(*rest)))


def _of_branches(density: Term, facts: Facts, positive_where: list[Term]) -> Term:
    holds, then, otherwise = density.children
    branches = ((holds, then), (negate(holds), otherwise))
    for (guard, value), (_, other) in (branches, branches[::-1]):
        if other == ZERO:
            positive_where += conjuncts(guard)
            return _logarithm(value, facts.plus(guard), positive_where, named=False)
    logs = []
    for guard, value in branches:
        own: list[Term] = []
        logs.append(_logarithm(value, facts.plus(guard), own, named=False))
        positive_where += [negate(all_of(guard, negate(each))) for each in own]
    if all(facts.knows(continuity(each, *each.symbols)) for each in logs):
        return logs[1] + indicator(holds) * facts.plus(holds).substituted(logs[0] - logs[1])
    return choice(holds, *logs)


def cells(law: Finite, facts: Facts) -> list[tuple[Term, Term]]:
    """The values that are possible, with their probabilities."""
    table = [(value, chance) for value, chance in law.table if not facts.is_zero(chance)]
    if not all(facts.knows(ne(a, b)) for place, (a, _) in enumerate(table) for b, _ in table[:place]):
        raise Stuck("no rule for the likelihood of a Finite law whose values may coincide")
    return table


def _of_table(law: Finite, entry: Entry, facts: Facts) -> Term:
    """The caller deals with probabilities that may be 0, and with values that move."""
    (_, first), *others = cells(law, facts)
    return add(
        log(first), *(indicator(eq(entry, value)) * (log(chance) - log(first)) for value, chance in others)
    )


def _for_each_draw(condition: Term, x: Sym, entry: Entry, model: Model, facts: Facts) -> Term:
    """An inequality that is linear in a draw holds of them all if it does of the least or the greatest."""
    indices = [index for index in entry.indices if isinstance(index, Sym)]
    if indices and not condition.has(*indices):
        if not condition.has(x):
            return condition
        if isinstance(condition, Sign) and condition.signs in (POSITIVE, NONNEGATIVE):
            parts = facts.coefficients(condition.term, x) or ()
            if len(parts) == 2 and (signs := facts.sign(parts[1])) in (POSITIVE, NEGATIVE):
                return condition.subs({x: model.array.ranked(1 if signs == POSITIVE else model.size)})
    condition = condition.subs({x: entry})
    for index, size in reversed(list(zip(indices, model.shape, strict=True))):
        count = small_integer(size, MOST_LISTED) if len(indices) == 1 else None
        if count is not None:
            return all_of(*(condition.subs({index: place + 1}) for place in range(count)))
        condition = for_all(index, condition, ONE, size)
    return condition

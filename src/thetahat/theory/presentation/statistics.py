"""Means, variances and sums of squared deviations, in the place of the normal form's power sums."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations_with_replacement
from typing import Any

from sympy import Pow

from thetahat.algebra.facts import Facts
from thetahat.algebra.functions import gamma, log
from thetahat.algebra.terms import (
    ONE,
    Add,
    Binder,
    Entry,
    Mul,
    Num,
    Ranked,
    Sym,
    Term,
    fresh,
    is_call,
    mul,
    power,
    powers_of,
    sum_over,
)
from thetahat.syntax.samples import Sample, SampleMean, SampleSum, SampleVariance
from thetahat.theory.presentation.polynomials import ink, refactored
from thetahat.theory.writer import Writer

MOST_SUMS = 6
# What to put for the stand-ins of some totals.
Spelling = dict[Term, Term]


def with_statistics(value: Term, facts: Facts, write: Writer) -> Term:
    """The shortest of a few spellings. `write` learns what the stand-ins in it mean."""
    sums = list(dict.fromkeys(_totals_in(value)))
    if not sums or len(sums) > MOST_SUMS or type(value) is Binder:
        return value
    speller = _Speller(sums, facts, write)
    form = value.subs(speller.totals)
    forms = [form, *(_rooted(refactored(form.subs(each)), facts) for each in speller.spellings(form))]
    # Where they are as short, a mean reads better than a total.
    plain = [speller.totals[each] for each in sums if each.random and type(each.body) is Entry]
    found = min(forms, key=lambda each: ink(each) + each.has(*plain) / 2)
    # A sum of logarithms stays in view, since its exponential is a product.
    found = found.subs({speller.totals[each]: each for each in sums if is_call(each.body, log)})
    for stand_in, meaning in speller.meanings.items():
        if found.has(stand_in):
            write.known[stand_in] = meaning()
    return found


def note_medians(value: Term, write: Writer) -> None:
    """Have the middle one of 2m + 1 draws written as the median."""
    for part in value.walk():
        sample = write.names.originals.get(part.array) if type(part) is Ranked and part.rank.leaves else None
        if isinstance(sample, Sample) and (write(2 * part.children[0] - 1),) == sample.shape:
            write.known[part] = sample.median()


def with_deviations(written: Any) -> Any:
    """The standard deviation for the root of a variance."""
    roots = (
        each for each in written.atoms(Pow) if isinstance(each.base, SampleVariance) and each.exp.is_Rational
    )
    return written.xreplace(
        {each: each.base.sample.sd(ddof=each.base.ddof) ** each.exp.p for each in roots if each.exp.q == 2}
    )


def _totals_in(term: Term) -> Iterator[Binder]:
    if type(term) is not Binder:
        for child in term.children if term.height else ():
            yield from _totals_in(child)
    elif term.kind == "sum" and term.low == ONE:
        yield term


class _Speller:
    def __init__(self, sums: list[Binder], facts: Facts, write: Writer) -> None:
        self.sums, self.facts, self.write = sums, facts, write
        self.meanings: dict[Sym, Callable[[], Any]] = {}
        self.totals = {each: self._stand_in(partial(write, each)) for each in sums}
        simple = (each for each in sums if each.height == 1)
        self.means = {
            each: self._stand_in(partial(self._mean, each))
            for each in simple
            if not any(is_call(part, gamma) for part in each.body.walk())
        }

    def _stand_in(self, meaning: Callable[[], Any]) -> Sym:
        stand_in = fresh("statistic")
        self.meanings[stand_in] = meaning
        return stand_in

    def _mean(self, total: Binder) -> Any:
        written = self.write(total)
        return (
            SampleMean(*written.args) if isinstance(written, SampleSum) else written / self.write(total.high)
        )

    def _as_means(self, sums: list[Binder]) -> Spelling:
        return {self.totals[each]: each.high * self.means[each] for each in sums}

    def spellings(self, form: Term) -> Iterator[Spelling]:
        of_draws = self._as_means([each for each in self.means if each.random and len(each.arrays) == 1])
        # Sums of one height share their bound variable, so their bodies can be compared as they are.
        by_body = {(each.body, each.high): each for each in self.means}
        products = (
            {
                (first, second): self.totals[found]
                for first, second in combinations_with_replacement(self.means, 2)
                if first.high == second.high
                and (found := by_body.get((first.body * second.body, first.high))) is not None
            }
            if len(by_body) > 1
            else {}
        )
        if of_draws:
            yield of_draws
        if products:
            centred = {total: self._centred(pair, form) for pair, total in products.items()}
            yield of_draws | self._as_means([each for pair in products for each in pair]) | centred
        for (first, second), squares in products.items():
            for centre in form.symbols if first is second else ():
                if not centre.integer and centre not in self.meanings:
                    about = self._stand_in(partial(self._deviations, (first, first), centre))
                    yield {squares: about + 2 * centre * self.totals[first] - first.high * centre**2}
        if len(self.means) < len(self.sums):
            yield from self._within_rows()

    def _centred(self, pair: tuple[Binder, Binder], form: Term) -> Term:
        """The sum of the products of two sums' terms, from that of their deviations."""
        (first, second), size = pair, pair[0].high
        rest = size * self.means[first] * self.means[second]
        owner = self.write.names.originals.get(first.body.array) if type(first.body) is Entry else None
        whole = first is second and first.body.children == (first.variable,)
        if not (whole and isinstance(owner, Sample) and (self.write(size),) == owner.shape):
            return self._stand_in(partial(self._deviations, pair)) + rest
        ddof = int(type(size) is not Num and size - 1 in form.walk())
        return (size - ddof) * self._stand_in(partial(owner.var, ddof=ddof)) + rest

    def _deviations(self, pair: tuple[Binder, Binder], centre: Term | None = None) -> Any:
        index = fresh("i", integer=True)
        for each in pair:
            self.write.known.pop(each, None)  # it needs an index of its own in here
        body = mul(*(each.at(index) - (each / each.high if centre is None else centre) for each in pair))
        return self.write(sum_over(index, body, ONE, pair[0].high))

    def _within_rows(self) -> Iterator[Spelling]:
        """For two indices: the squares of all entries, from those about each row's mean."""
        for outer in self.sums:
            index, body = outer.opened()
            pairs = powers_of(body)[1]
            if len(pairs) != 1 or pairs[0][1] != 2 or not isinstance(row := pairs[0][0], Binder):
                continue
            column, entry = row.opened()
            squares, within = (
                sum_over(index, sum_over(column, each**2, row.low, row.high), ONE, outer.high)
                for each in (entry, entry - row / row.high)
            )
            squares = self.facts.prepared(squares)
            if (
                row.kind == "sum"
                and row.low == ONE
                and isinstance(squares, Binder)
                and squares in self.totals
            ):
                stand_in = self._stand_in(partial(self.write, within))
                yield {self.totals[squares]: stand_in + self.totals[outer] / row.high}


def _rooted(term: Term, facts: Facts) -> Term:
    """With the sample size taken out from under each root."""

    def split(part: Term) -> Term:
        if part.plain or type(part) not in (Add, Mul):
            return part
        weight, pairs = powers_of(part.map(split))
        found = []
        for base, count in pairs:
            for inner, own in base.factors if type(base) is Mul and type(count) is Num else ():
                if inner.plain and inner.integer and facts.knows(inner > 0):
                    found.append(power(inner, own * count))
                    base = base / power(inner, own)
            found.append(power(base, count))
        return mul(Num(weight), *found)

    opened = split(term)
    return term if opened == term else refactored(opened)

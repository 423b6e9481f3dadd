"""When a counterexample is no ground for an alarm. Each function gives the reason, or nothing."""

import math
from dataclasses import dataclass
from fractions import Fraction

from sympy import (
    Abs,
    Basic,
    Derivative,
    Indexed,
    Integral,
    Limit,
    Max,
    Min,
    Piecewise,
    Pow,
    Product,
    Rational,
    Subs,
    Sum,
    Symbol,
    Tuple,
    erf,
    floor,
)

from thetahat.checking.results import Result
from thetahat.reading.findings.vague_laws import may_break_the_words
from thetahat.reading.formulas.nodes import INDEX_LETTERS, ZERO
from thetahat.reading.formulas.spelling import shown_name
from thetahat.reading.meaning.posing import Posed, Question, printed_decimal
from thetahat.reading.meaning.scope import SIZE
from thetahat.syntax.cases import Cases
from thetahat.syntax.law import Law
from thetahat.syntax.queries import CDF, PDF, E, Likelihood, LogLikelihood, P, PosteriorMean, Query, Var
from thetahat.syntax.samples import Draw, Sample, Statistic, samples_in
from thetahat.syntax.values import is_condition

EQUATION = "an equation, not a claim"


@dataclass(frozen=True)
class Stance:
    """How the prose and the layout present a link."""

    continues: bool = False  # the left side is the right side of the link before
    solving: bool = False
    supposed: bool = False
    identity: bool = False  # presented as a value or an identity
    hedge: str = ""  # why it may not be asserted as it stands
    law_hedge: str = ""  # the same, if it depends on a law
    insisted: bool = False  # by a directive
    arguments: frozenset[str] = frozenset()  # of the function that the chain is about
    about_moment: bool = False  # the chain starts from an expectation or the like
    stands_alone: bool = False  # no equation comes just before it, and no solution just after
    in_units: bool = False  # a unit, or some other word, follows it


def letters_of(value: Basic | Law) -> set[str]:
    free = (each.base.label if isinstance(each, Indexed) else each for each in value.free_symbols)
    return {str(each) for each in free if not each.is_Dummy}


def data_of(value: Basic | Law) -> set[object]:
    """The samples and entries whose values it depends on, as opposed to their laws."""
    if isinstance(value, Law):
        return set()
    if isinstance(value, PDF | CDF):
        return data_of(value.args[1])
    if isinstance(value, Query) and not (
        type(value).__name__ in ("MLE", "MoM", "PosteriorMean")
        or not all(map(is_condition, getattr(value, "given", ())))
    ):
        return set(samples_in(value)) if isinstance(value, Likelihood | LogLikelihood) else set()
    if isinstance(value, Sample):
        return {value}
    return set().union(*map(data_of, value.args))


def _data_on_one_side(posed: Posed) -> bool:
    """A posterior variance may well be free of the data."""
    spread = posed.trees[0].text == "Var" and posed.left.has(PosteriorMean)
    return data_of(posed.left) != data_of(posed.right) and not spread


def is_equation(posed: Posed, stance: Stance) -> bool:
    """Whether an equality that is no identity reads as a condition on its letters."""
    left, right = posed.left, posed.right
    if stance.insisted:
        return False
    if not (letters_of(left) | letters_of(right) or samples_in(left, right)):
        return not stance.continues and all(tree.kind == "num" for tree in posed.trees)  # in other units
    if posed.trees[0].kind == "num" and not stance.continues:
        return True
    computed = left.has(Query, Derivative, Integral, Limit)
    if stance.supposed or (ZERO in posed.trees and (stance.solving or not stance.about_moment)):
        return True
    slope = isinstance(left, Derivative) and not stance.solving  # differentiating may remove the data
    if (
        _data_on_one_side(posed)
        and not slope
        and (stance.solving or not stance.continues or not data_of(left))
    ):
        return True
    if stance.continues or computed:
        return False
    if not letters_of(right) and not samples_in(right):
        return True
    anchored = (
        left.has(Sum, Product)
        or posed.trees[0].has("call")
        or posed.trees[0].root
        or right.has(Query, Derivative, Integral)
    )
    return stance.solving or not (anchored or stance.identity or _is_simplified(posed, stance))


def _is_simplified(posed: Posed, stance: Stance) -> bool:
    """A formula followed by a shorter one in the same letters, with nothing solved for afterwards."""
    before, after = (sum(1 for _ in tree.walk()) for tree in posed.trees)
    same_letters = letters_of(posed.left) == letters_of(posed.right)
    return (
        stance.stands_alone
        and same_letters
        and before > max(after, 8)
        and not (posed.trees[1].root or posed.trees[1].kind == "add")
    )


def unmatched(posed: Posed, question: Question, stance: Stance) -> tuple[str, bool]:
    """Letters on one side only may have values that the prose gave.

    The flag says that the alarm stands all the same if the two sides differ for all values.
    """
    builder, left, right = posed.builder, posed.left, posed.right
    scope = builder.scope
    before, after = letters_of(left), letters_of(right)
    sizes = {
        str(size) for sample in samples_in(left, *[right] * isinstance(right, Basic)) for size in sample.shape
    }
    known = {shown_name(label) for label in scope.parameters() | stance.arguments} | sizes | INDEX_LETTERS
    known |= {each[:-1] for each in known if each.endswith("_i")}
    # A statistic's law or limit is in the letters of its model.
    of_its_law = question.relation in ("\\sim", "\\dto", "\\to")
    lawful = {name for sample in samples_in(left) for name in letters_of(sample.law)} if of_its_law else set()
    new, gone = after - before - sizes - lawful, before - after - INDEX_LETTERS
    if question.relation in ("=c", "\\propto"):
        new, gone = new - known, gone - known
    if new:
        return (
            f"{', '.join(sorted(new)).rstrip('_')} stands on the right only, and may have a value that "
            f"was not read",
            False,
        )
    if question.relation not in ("=", "\\approx", "root", "\\iff", "\\sim"):
        return "", False
    if _data_on_one_side(posed) and question.relation != "\\sim":
        return "the data stand on one side only, and may have values that were not read", True
    gone -= sizes if data_of(right) or not _is_sized(posed) else set()
    numerals = {each.text for each in posed.trees[1].walk() if each.kind == "num"} - {"0", "1", "2", "3", "4"}
    numerals -= {each.text for each in posed.trees[0].walk()}
    numeric = ("numbers" in scope.topics and (numerals or not left.has(Query))) or any(
        "." in each for each in numerals
    )
    numeric = numeric or scope.counted == scope.paragraph or "small numbers" in scope.topics
    if gone and (gone - known or numeric or not after or stance.solving or question.relation == "root"):
        return (
            f"{', '.join(sorted(gone)).rstrip('_')} stands on the left only, and may have a value that "
            f"was not read",
            True,
        )
    return "", False


def _is_sized(posed: Posed) -> bool:
    """Whether the left side is more than a moment of single draws."""
    parts = posed.left.atoms(Query, Statistic, Sum, Product)
    return (
        any(type(each) not in (E, Var, P, PDF, CDF, Draw) for each in parts) or SIZE in posed.trees[0].names()
    )


def vanished(posed: Posed) -> list[Symbol]:
    """The plain letters that stand on the left only."""
    gone = letters_of(posed.left) - letters_of(posed.right) - (set() if _is_sized(posed) else {"n"})
    return [each for each in posed.builder.symbols.values() if str(each) in gone]


def needs_unsaid_range(posed: Posed) -> str:
    """Absolute values and cases are mostly simplified under a range that the prose gave."""
    if posed.trees[1].has("infinity") and not posed.trees[1].has("name") and letters_of(posed.left):
        return "divergence is mostly claimed for a range of its letters only"
    for side in (posed.left, posed.right):
        parts = side.atoms(Abs, Max, Min, floor) if isinstance(side, Basic) else set()
        parts |= (
            {each for each in side.atoms(Pow) if _is_root_of_a_square(each)}
            if isinstance(side, Basic)
            else set()
        )
        if any(letters_of(part) and not samples_in(part) for part in parts):
            return "it may be meant for a range of its letters only"
    if (
        isinstance(posed.right, Basic)
        and posed.left.has(Piecewise) != posed.right.has(Piecewise)
        and not posed.left.has(Query, Integral)
    ):
        return "it may be meant for one of the cases only"
    return ""


def _is_root_of_a_square(value: Pow) -> bool:
    return (
        value.exp == Rational(1, 2) and value.base.is_Pow and value.base.exp == 2 and value.base.base.is_Add
    )


def about_special_data(posed: Posed) -> str:
    """Prose such as "the predictors are centred" restricts letters that no model binds."""
    builder = posed.builder
    if "special data" not in builder.scope.topics:
        return ""
    free = set(builder.symbols) - builder.scope.parameters() - INDEX_LETTERS - {"n"}
    return "the prose may restrict its letters in a way that was not read" if free or builder.bases else ""


def about_any_law(posed: Posed) -> str:
    """A claim about a variable of no named law may rest on what the prose said of it."""
    builder = posed.builder
    vague = [model for model in builder.samples.values() if model.is_arbitrary]
    if builder.learnt.joint and builder.scope.covariances:
        return ""  # the counterexample has all the moments that were declared
    if not (vague or builder.learnt.joint) or (
        isinstance(posed.right, Basic) and not (posed.left.has(Query) or posed.right.has(Query))
    ):
        return ""
    shaped = posed.claims[0].link.relation != "=" or posed.left.has(P, CDF, Abs)
    if (shaped and "restricted values" in builder.scope.topics) or any(
        may_break_the_words(posed, model) for model in vague
    ):
        return "the prose may say more of the law than was read"  # moments alone settle only moments
    if any(not model.spec.options[0] for model in vague) or builder.learnt.joint:
        if "special law" in builder.scope.topics and not all(
            model.independent and model.shape for model in vague
        ):
            return "the prose may say more of the law than was read"
        if isinstance(posed.right, Law) or not (posed.right.has(Query) or data_of(posed.right)):
            return "the law is not given"
    return "the law is not given" if isinstance(posed.right, Law) else ""


def outside_support(posed: Posed, result: Result) -> str:
    found = result.counterexample
    if found is None or found.left is None or found.right is None:
        exact = found is not None and (
            isinstance(posed.right, Law) or result.claim.link.relation in ("->", "<=>", "≈")
        )
        return (
            ""
            if exact or (found and found.point and "exist" not in found.note)
            else "a side has no value as it was read"
        )
    for side, other, value in ((posed.left, posed.right, found.left), (posed.right, posed.left, found.right)):
        probable = isinstance(side, Basic) and side.has(P, PDF, CDF, Piecewise, Cases)
        if probable and letters_of(posed.left) and found.point and (value in (0, 1) or other in (0, 1)):
            return "it fails at a point that may lie outside the range meant"
    return ""


def within_rounding(posed: Posed, question: Question, result: Result) -> str:
    """Printed decimals are often rounded, truncated or computed from rounded ones.

    Floating-point numbers here only ever withhold an alarm.
    """
    if question.relation == "root" and posed.builder.decimals:
        return "it may be rounded" if _may_have_a_root_nearby(posed, result) else ""
    decimals, rough = posed.builder.decimals, question.relation == "\\approx"
    whole = (
        posed.trees[1].kind == "num"
        and posed.right.is_Integer
        and abs(posed.right) >= 20
        and not letters_of(posed.left)
    )
    if not (decimals or rough or whole):
        return ""
    normal = all(model.spec.family.name == "Normal" for model in posed.builder.samples.values())
    if rough and posed.left.has(P, CDF) and not normal:
        return "it may be an approximation of the law"
    printed = printed_decimal(posed.trees[1]) or printed_decimal(posed.trees[0])
    found = result.counterexample
    point = dict(found.point) if found else {}
    try:
        if posed.left.has(Query) or posed.right.has(Query):
            sides = [posed.left, posed.right]
            if found is None or found.left is None:
                return "it may be rounded"
            left = float(found.left)
            right = float(printed[0]) if rough and printed else float(found.right)  # type: ignore[arg-type]
            scale, sides = 1.0, []
        else:
            sides = [posed.left, posed.right]
            left, right = (float(side.xreplace(point)) for side in sides)
            scale = abs(right / float(printed[0])) if printed and float(printed[0]) else 1.0
        slack = 1.01 * _unit(printed[0], rough) * scale if printed and (rough or "." in printed[0]) else 0.0
        for text in dict.fromkeys(decimals):
            if (
                len(text.replace(".", "").lstrip("0")) > 1
                or text in posed.builder.scope.rounded
                or (not printed and len(text) > 3)
            ):
                exact = Rational(Fraction(text))
                moved = {exact: exact + Rational(Fraction(_unit(text, False))) / 2}
                shifts = [
                    abs(float(side.xreplace(moved).xreplace(point)) - value)
                    for side, value in zip(sides, (left, right), strict=False)
                ]
                slack += sum(shifts) if sides else abs(left) * _unit(text, False) / float(exact or 1)
    except (TypeError, ValueError, ArithmeticError):
        return "it may be rounded"
    # A table of the normal law is read to two places, and a large value is given as a whole number.
    slack = max(
        slack,
        0.002 * abs(left) * rough,
        0.12 * min(abs(left), abs(1 - left)) * posed.left.has(erf, P, CDF),
        0.99 * bool(whole),
    )
    percent = "percent" in posed.builder.scope.topics or any(
        "\\%" in side for side in (question.left, question.right) if type(side) is tuple
    )
    if percent and any(
        abs(100 * one - other) <= 0.02 * abs(other) for one, other in ((left, right), (right, left))
    ):
        return "one side may be a percentage"
    return "the two sides agree up to rounding" if abs(left - right) <= slack else ""


def _may_have_a_root_nearby(posed: Posed, result: Result) -> bool:
    substituted = Tuple(result.claim.left, result.claim.link.right).atoms(Subs)
    try:
        (unknown,), (value,) = (first := substituted.pop()).variables, first.point
        gap = posed.left.args[0] - posed.left.args[1]
        below, above = (float(gap.xreplace({unknown: value * Rational(factor, 10)})) for factor in (8, 13))
    except (KeyError, TypeError, ValueError, ArithmeticError):
        return True
    return below * above <= 0 or abs(value) < Rational(1, 20)


def is_conversion(posed: Posed) -> bool:
    """Whether two numbers differ by a factor that joins two units, such as 60 or 1000."""
    try:
        ratio = abs(float(posed.left) / float(posed.right))
    except (TypeError, ArithmeticError):
        return False
    factors = (7, 12, 24, 60, 365, 3600, 100, 10**3, 10**6, 10**9, 180 / math.pi)
    return any(math.isclose(ratio, each, rel_tol=0.02) for factor in factors for each in (factor, 1 / factor))


def _unit(digits: str, rough: bool) -> float:
    """The place of the last digit that counts. In "about 1200" the zeros do not."""
    if "." in digits:
        return 10.0 ** -len(digits.partition(".")[2])
    return 10.0 ** (len(digits) - len(digits.rstrip("0") or digits)) if rough else 0.0

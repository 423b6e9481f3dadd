"""Links, verdicts and the engine's steps, as the rows of a displayed chain."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from sympy import Basic

from thetahat.checking.deriving import derive
from thetahat.checking.exhibits import is_random
from thetahat.checking.results import Claim, Counterexample, Derived, Result, Step, Verdict
from thetahat.errors import CannotDerive
from thetahat.reports.breaking import width_of
from thetahat.reports.models import law_phrase
from thetahat.reports.notation import Notation, nodes_in
from thetahat.reports.prose import listing, literal
from thetahat.reports.renaming import renamed
from thetahat.reports.sections import Block, Erratum, Failure, Mark, Row, Working
from thetahat.reports.symbols import name_to_latex
from thetahat.syntax.links import Link, Relation
from thetahat.syntax.names import Named

# A chain without remarks stays on one line up to this many ems.
ONE_LINE = 26
# A reason with more letters is not said twice in a row.
LONG_REASON = 30
_SIGNS = {
    Relation.EQUALS: "=",
    Relation.DIFFERS_FROM: r"\ne",
    Relation.AT_MOST: r"\le",
    Relation.AT_LEAST: r"\ge",
    Relation.LESS_THAN: "<",
    Relation.GREATER_THAN: ">",
    Relation.ROUNDS_TO: r"\approx",
    Relation.IFF: r"\iff",
    Relation.HAS_LAW: r"\sim",
    Relation.TENDS_TO: r"\to",
    Relation.IS_SUFFICIENT_FOR: r"\mathrel{\text{is sufficient for}}",
}
_ASIDES = (Relation.ROUNDS_TO, Relation.HAS_LAW, Relation.IS_SUFFICIENT_FOR)


def sign_of(relation: Relation, left: Basic | None) -> str:
    in_probability = relation is Relation.TENDS_TO and left is not None and is_random(left)
    return r"\xrightarrow{P}" if in_probability else _SIGNS[relation]


def decimal_to_latex(text: str) -> str:
    digits, _, power = text.lower().partition("e")
    return rf"{digits} \times 10^{{{int(power)}}}" if power else digits


def _right_side(link: Link, notation: Notation) -> str:
    if isinstance(link.right, str):
        return decimal_to_latex(link.right)
    if link.relation is Relation.IS_SUFFICIENT_FOR:
        return notation.unknowns(link.right, link.known)
    latex = notation.latex(link.right)
    if link.variable is None:
        return latex
    variable = notation.latex(link.variable)
    if link.relation is Relation.TENDS_TO:
        return rf"{latex} \quad \text{{as }} {variable} \to \infty"
    return rf"{latex} + \text{{terms free of }} {variable}"


def _row(result: Result, notation: Notation) -> Row:
    left, link = result.claim.left, result.claim.link
    sign, right = sign_of(link.relation, left), _right_side(link, notation)
    return Row(notation.latex(left), sign, right, link.remark, Mark(result.verdict), _note(result, notation))


def shown_chain(results: Sequence[Result], notation: Notation) -> Working:
    rows = [_row(result, notation) for result in results]
    for place, before in enumerate(results[:-1], 1):
        # After a decimal, a law or a failure, the line that the chain goes on from must be said again.
        if before and before.claim.link.relation not in _ASIDES:
            rows[place] = replace(rows[place], left="")
    return _working(rows, _summary(rows))


def _summary(rows: Sequence[Row]) -> str:
    """The two ends of a chain of equalities, which may end in any relation."""
    plain = all(row.relation == "=" and "terms free of" not in row.right for row in rows[:-1])
    if any(row.left for row in rows[1:]) or not (plain or all(row.relation == r"\iff" for row in rows)):
        return ""
    return f"{rows[0].left} {rows[-1].relation} {rows[-1].right}"


def _working(rows: Sequence[Row], summary: str) -> Working:
    """Short links with nothing to say share a line."""
    joined = [rows[0]]
    for row in rows[1:]:
        last = joined[-1]
        right = f"{last.right} {row.relation} {row.right}"
        quiet = not (row.left or last.reason or (row.reason and row.relation != r"\approx"))
        if (
            quiet
            and row.right
            and last.mark is row.mark is Mark.PROVED
            and width_of(last.left + right) <= ONE_LINE
        ):
            joined[-1] = replace(last, right=right, reason=row.reason)
        else:
            joined.append(row)
    folds = len(joined) > 1 and all(row.mark is Mark.PROVED for row in rows)
    return Working(tuple(joined), summary if folds else "")


def rejected_claim(result: Result, notation: Notation) -> list[Block]:
    row = _row(result, notation)
    if result.verdict is Verdict.REFUTED:
        return [Erratum(replace(row, note=_refutation(result, notation)))]
    found = "in fact true" if result.verdict is Verdict.PROVED else result.verdict
    return [
        Failure("not refuted", f"The next claim is listed as a mistake, but it is {found}."),
        Working((row,)),
    ]


def derived_chain(derived: Derived, notation: Notation, defined: Sequence[Named] = ()) -> Working:
    names = [node for node in nodes_in([*defined, derived.expression]) if isinstance(node, Named)]
    outcome = Step("", "", derived.expression, right=derived.value)
    outcome, *steps = (renamed(step, names) for step in (outcome, *derived.steps))
    subject, value = notation.latex(outcome.left), notation.latex(outcome.right)
    rows = step_rows(steps, derived.expression, notation)
    if len(rows) > 1 and rows[-1].left and _conclusion(rows[:-1]) == _conclusion(rows[-1:]):
        rows.pop()
    if _conclusion(rows) != f"{subject} = {value}":
        rows.append(Row(subject, "=", value))
    if derived.conditions:
        rows = [replace(row, mark=Mark.CONDITIONAL) for row in rows]
        rows[-1] = replace(rows[-1], note=_proviso(derived.conditions, notation))
    return _working(rows, f"{subject} = {value}")


def _conclusion(rows: Sequence[Row]) -> str:
    """The two ends of the last chain among the rows."""
    formulas = [row for row in rows if row.right]
    starts = [place for place, row in enumerate(formulas) if row.left]
    return _summary(formulas[starts[-1] :]) if starts else ""


def step_rows(steps: Sequence[Step], subject: Basic, notation: Notation) -> list[Row]:
    rows: list[Row] = []
    before, said = None, ""
    for step in steps:
        if step.right is None:
            rows.append(Row("", "", "", _sentence(step.reason)))
            continue
        left = subject if step.left is None and before is None else step.left
        line = (left, step.right, *step.where)
        with notation.setting(slashes=True):
            where = listing([f"${text}$" for text in notation.joined_conditions(step.where, line)] or [""])
        words = "likewise" if step.reason == said and len(said) > LONG_REASON else step.reason
        said = step.reason
        reason = ", ".join(filter(None, [words, where and f"for {where}"]))
        sign = sign_of(step.relation, before if left is None else left)
        left_side = "" if left is None else notation.latex(left, *line)
        right = step.right
        right_side = decimal_to_latex(right) if isinstance(right, str) else notation.latex(right, *line)
        rows.append(Row(left_side, sign, right_side, reason))
        before = step.right
    return rows


def _sentence(text: str) -> str:
    text = text.strip()
    return text[:1].upper() + text[1:] + "." * (bool(text) and text[-1] not in ".:?!")


def _note(result: Result, notation: Notation) -> str:
    if result.verdict is Verdict.PROVED:
        return ""
    if result.verdict is Verdict.REFUTED:
        return f"{_refutation(result, notation)} {_correction(result, notation)}".strip()
    return _proviso(result.conditions, notation) or _sentence_as_typed(result.reason)


def _correction(result: Result, notation: Notation) -> str:
    claim = result.claim
    if result.help and claim.link.relation is Relation.EQUALS:
        with suppress(CannotDerive):
            derived = derive(claim.left, assuming=claim.hypotheses)
            if not derived.conditions:
                return f"The right value is {notation.inline(derived.value)}."
    return result.help and _sentence_as_typed(f"Help: {result.help}")


def _sentence_as_typed(text: str) -> str:
    # A message may start with a symbol, whose case matters.
    starts_with_word = text.split(" ")[0] in ("the", "no", "at", "it", "this", "there")
    return literal(_sentence(text) if starts_with_word else text + "." * (bool(text) and text[-1] != "."))


def _proviso(conditions: Sequence[Basic], notation: Notation) -> str:
    return f"This needs {conditions_phrase(conditions, notation)}." if conditions else ""


def conditions_phrase(conditions: Sequence[Basic], notation: Notation) -> str:
    with notation.setting(slashes=True):
        return listing([f"${text}$" for text in notation.joined_conditions(conditions, conditions)])


def _refutation(result: Result, notation: Notation) -> str:
    if result.counterexample is None:
        return _sentence_as_typed(result.reason)
    return counterexample_sentence(result.counterexample, notation, result.claim)


def counterexample_sentence(example: Counterexample, notation: Notation, claim: Claim | None = None) -> str:
    with notation.setting(slashes=True):
        values = [
            f"${notation.latex(name)} = {notation.latex(value)}$" for name, value in example.point.items()
        ]
    places = [f"at {listing(values)}"] if values else []
    places += [
        f"with {notation.inline(s)} from {law_phrase(law, notation)}" for s, law in example.laws.items()
    ]
    found = []
    if example.left is not None and example.right is not None:
        limit = claim is not None and claim.link.relation is Relation.TENDS_TO
        left, right = (_value(side, notation) for side in (example.left, example.right))
        found.append(f"the left side {'tends to' if limit else 'is'} {left} and the right side is {right}")
    found += [_with_mathematics(example.note, example)] * bool(example.note)
    text = ", ".join(filter(None, [*places, "; ".join(found)]))
    return _sentence(text) if places or example.left is not None else _sentence_as_typed(example.note)


def _with_mathematics(note: str, example: Counterexample) -> str:
    """A note that gives the symbols other values, or lists data, has those set as mathematics."""
    names = "|".join(re.escape(str(name)) for name in example.point if name.is_Symbol) or "(?!)"
    number = r"-?\d+(?:/\d+)?(?!\.?[\w*/])"
    pieces = re.split(rf"((?<![\w^*/])(?:{names}) = {number}|(?<!\w)\({number}(?:, {number})+\))", note)

    def typeset(piece: str) -> str:
        name, sign, value = piece.rpartition(" = ")
        return f"${name and name_to_latex(name)}{sign}{value}$"

    return "".join(typeset(piece) if place % 2 else literal(piece) for place, piece in enumerate(pieces))


def _value(number: Basic, notation: Notation) -> str:
    latex = notation.inline(number)
    opaque = (
        getattr(number, "is_number", False) and number.is_real and (not number.is_Rational or len(latex) > 12)
    )
    if opaque and not any(type(node).__name__ in ("Sum", "Integral") for node in nodes_in([number])):
        decimal = f"{float(number.evalf(30)):.4g}"
        return rf"{latex[:-1]} \approx {decimal_to_latex(decimal)}$"
    return latex

"""What Jupyter shows for results, derivations and expressions."""

from typing import Any

from sympy import Basic

from thetahat.checking.checked import check_written
from thetahat.checking.derivation import Written
from thetahat.checking.judge import judge
from thetahat.checking.results import Counterexample, Derived, Result, Step, Verdict
from thetahat.checking.worked import derive
from thetahat.reports import chains, markdown, models
from thetahat.reports.formulas import fenced
from thetahat.reports.layout import marked_relation
from thetahat.reports.notation import Notation, nodes_in
from thetahat.reports.ordering import is_operator
from thetahat.reports.sections import Block, Mark, Model, Paragraph, Working
from thetahat.reports.solutions import section_of
from thetahat.reports.webpage import image_address
from thetahat.syntax.samples import Sample


def inside_sympy(node: Any, printer: Any) -> str:
    """A node for SymPy's own printer, which takes it for a single letter."""
    notation = Notation([node])
    latex = notation.latex(node)
    if printer._print_level <= 1 or not isinstance(node, Basic):
        return latex
    if is_operator(node) or notation.is_loose(node):
        return fenced(latex)
    return f"{{{latex}}}" if "^" in latex else latex


def as_latex(shown: Any) -> str:
    if isinstance(shown, Verdict):
        return rf"$\textbf{{{shown}}}$"
    if not isinstance(shown, Result | Derived | Step):
        return rf"$\displaystyle {Notation([shown]).latex(shown)}$"
    notation = Notation(_formulas(shown))
    if isinstance(shown, Derived):
        conditions = (*shown.hypotheses, *shown.conditions)
        proviso = r",\ ".join(notation.joined_conditions(conditions, conditions))
        proviso = proviso and rf" \quad \text{{for }} {proviso}"
        return rf"$\displaystyle {notation.latex(shown.expression)} = {notation.latex(shown.value)}{proviso}$"
    lines = [
        f"{row.left} &{marked_relation(row)} {row.right}"
        + rf" && \textbf{{{row.mark}}}" * isinstance(shown, Result)
        for row in _working(shown, notation).rows
    ]
    return r"$\displaystyle \begin{aligned} " + r" \\ ".join(lines) + r" \end{aligned}$"


def as_markdown(shown: Any) -> str:
    if isinstance(shown, Counterexample):
        return markdown.prose(chains.counterexample_sentence(shown, Notation(shown.point)))
    blocks: list[Block]
    if isinstance(shown, Written):
        section = section_of(check_written(shown, judge, derive))
        heading, blocks = [f"### {markdown.prose(section.heading)}"], list(section.blocks)
    else:
        formulas = _formulas(shown)
        notation = Notation(formulas)
        heading, blocks = [], [_working(shown, notation)]
        samples = [node for node in nodes_in(formulas) if isinstance(node, Sample)]
        sentences = [models.sample_sentence(sample, notation) for sample in samples]
        if hypotheses := getattr(shown.claim if isinstance(shown, Result) else shown, "hypotheses", ()):
            sentences.append(f"Assume {chains.conditions_phrase(hypotheses, notation)}.")
        if sentences and not isinstance(shown, Step):
            blocks.insert(0, Model(" ".join(sentences)))
        if isinstance(shown, Result):
            blocks.insert(0, Paragraph("", Mark(shown.verdict).capitalize()))
    return "\n\n".join([*heading, *(markdown.block_of(block, image_address) for block in blocks)])


def _formulas(shown: Result | Derived | Step) -> list[Any]:
    if isinstance(shown, Result):
        return [side for each in shown.links or [shown] for side in (each.claim.left, each.claim.link.right)]
    return [shown.expression, shown.value] if isinstance(shown, Derived) else [shown.left, shown.right]


def _working(shown: Result | Derived | Step, notation: Notation) -> Working:
    if isinstance(shown, Result):
        return chains.shown_chain(shown.links or [shown], notation)
    if isinstance(shown, Derived):
        return chains.derived_chain(shown, notation)
    return Working(tuple(chains.step_rows([shown], None, notation)))

"""Finds what runs without complaint, and yet leaves a claim unchecked or changes what it says."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import thetahat
from thetahat.runner.finding import skim, states_claims
from thetahat.runner.records import Problem
from thetahat.runner.worker import places
from thetahat.runner.worker.meanings import home_of, is_link, meaning_of

_Function = ast.FunctionDef | ast.AsyncFunctionDef
# The node to point at, what is wrong, and the remedy.
_Finding = tuple[ast.stmt | ast.expr, str, str]

_TAKE_TEXT = ("say", "ask", "let", "table", "plot", "Symbol", "symbols")
_ESCAPED = re.compile(r"[\a\b\f\v\t\r\n][A-Za-z]+")
_LETTERS = dict(zip("\a\b\f\v\t\r\n", "abfvtrn", strict=True))


def oversights(file: str, names: Mapping[str, Any], gathered: Collection[int]) -> tuple[Problem, ...]:
    """`names` are those of the file once it has run. `gathered` are the lines of its derivations."""
    tree = places.tree_of(file)
    marked = list(_marked_functions(tree, names))
    findings = [
        *_unmarked(tree, file),
        *_not_gathered(marked, gathered),
        *_thrown_away(tree.body, names),
        *(found for function, _, _ in marked for found in _thrown_away(_statements(function), names)),
        *_eaten_backslashes(file, names),
    ]
    problems = {Problem(places.place_of_node(file, node), *words): None for node, *words in findings}
    return tuple(sorted(problems, key=lambda problem: problem.place.line))


def foreign_query(file: str, names: Mapping[str, Any]) -> Problem | None:
    """The E of sympy.stats takes a draw for a constant, so the claims of such a file are not those meant."""
    if any(names.get(name) is getattr(thetahat, name) for name in ("Sample", "Variable")):
        for call in places.calls_in(file):
            name = getattr(call.func, "id", "")
            # Its laws are refused where they are used.
            if (name in ("E", "P") or name.islower()) and home_of(names.get(name)).startswith("sympy.stats"):
                return Problem(
                    places.place_of_node(file, call.func),
                    f"this {name} is that of sympy.stats, which knows nothing of samples",
                    "take E, Var and P from thetahat; to use both, write `import sympy.stats as stats`",
                )
    return None


def _unmarked(tree: ast.Module, file: str) -> Iterator[_Finding]:
    for node in tree.body:
        if states_claims(node) and not node.decorator_list and not _is_used(node.name, file):
            remedy = 'write @derivation("The title") on the line above it'
            yield node, f"{node.name} states claims, but nothing checks them", remedy


def _is_used(name: str, file: str) -> bool:
    if _mentions(places.tree_of(file), name):
        return True
    others = [skim(other) for other in Path(file).parent.glob("*.py") if other.name != Path(file).name]
    return any(name in text and Path(file).stem in text for text in others)


def _mentions(tree: ast.AST, name: str) -> bool:
    return any(isinstance(node, ast.Name) and node.id == name for node in ast.walk(tree))


def _marked_functions(
    parent: ast.AST, names: Mapping[str, Any], scope: ast.AST | None = None
) -> Iterator[tuple[_Function, ast.Call, ast.AST]]:
    """Each with its `@derivation(...)`, and with the function around it or else the statement."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, _Function):
            for mark in node.decorator_list:
                if isinstance(mark, ast.Call) and meaning_of(mark.func, names) is thetahat.derivation:
                    yield node, mark, scope or parent
        if isinstance(node, ast.stmt):
            yield from _marked_functions(node, names, node if isinstance(node, _Function) else scope)


def _not_gathered(
    marked: list[tuple[_Function, ast.Call, ast.AST]], gathered: Collection[int]
) -> Iterator[_Finding]:
    for function, mark, around in marked:
        if mark.lineno in gathered:
            continue
        if isinstance(around, _Function) and not _mentions(around, function.name):
            remedy = f"move it to the top level; or have {around.name} return it, and keep that in a variable"
        elif isinstance(around, ast.If) and _mentions(around.test, "__name__"):
            remedy = 'move it out of if __name__ == "__main__":'
        elif isinstance(around, ast.Module) and mark is not function.decorator_list[0]:
            remedy = "@derivation must be its top decorator, and pytest's marks do not apply"
        else:
            continue
        yield mark, f"{function.name} is a derivation that nothing checks", remedy


def _statements(parent: ast.AST) -> Iterator[ast.stmt]:
    """All but those of inner functions, and those that may be run for the error that they raise."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.stmt) and not isinstance(node, _Function | ast.Try | ast.With):
            yield node
            yield from _statements(node)


def _thrown_away(statements: Iterable[ast.stmt], names: Mapping[str, Any]) -> Iterator[_Finding]:
    for statement in statements:
        value = statement.value if isinstance(statement, ast.Expr | ast.Return | ast.Assign) else None
        is_lost = not isinstance(statement, ast.Assign)
        for part in value.elts if isinstance(value, ast.Tuple) else [value]:
            if not isinstance(part, ast.Call):
                continue
            called = meaning_of(part.func, names)
            if called is thetahat.Derivation:
                remedy = 'write a function of d, under @derivation("The title")'
                yield part, "nothing checks a Derivation that you make yourself", remedy
            elif is_lost and called is thetahat.check:
                yield part, "the verdict of this check is thrown away", "in a derivation, write d.show"
            elif is_lost and is_link(called):
                remedy = "move it inside the brackets of d.show(...)"
                yield part, "this link is in no chain, so nothing checks it", remedy


def _eaten_backslashes(file: str, names: Mapping[str, Any]) -> Iterator[_Finding]:
    r"""In "$\theta$", Python reads a tab and then "heta"."""
    for call in places.calls_in(file):
        name = getattr(call.func, "attr", getattr(call.func, "id", ""))
        if name not in _TAKE_TEXT and not home_of(meaning_of(call.func, names)).startswith("thetahat."):
            continue
        for argument in (*call.args, *(word.value for word in call.keywords)):
            for command in _eaten_commands(argument):
                if command in places.lines_of_node(file, argument):
                    message = f"Python reads the {command[:2]} of {command} as a control character"
                    yield argument, message, f'put r before a string that holds LaTeX: r"${command}$"'
                    break


def _eaten_commands(argument: ast.expr) -> Iterator[str]:
    if isinstance(argument, ast.List | ast.Tuple):
        for member in argument.elts:
            yield from _eaten_commands(member)
        return
    parts = argument.values if isinstance(argument, ast.JoinedStr) else [argument]
    text = "{}".join(
        part.value for part in parts if isinstance(part, ast.Constant) and type(part.value) is str
    )
    for found in _ESCAPED.finditer(text):
        # Prose may hold a real tab or line break. Mathematics and names do not.
        if found[0][0] not in "\t\r\n" or text.count("$", 0, found.start()) % 2 or found[0] == text:
            yield f"\\{_LETTERS[found[0][0]]}{found[0][1:]}"

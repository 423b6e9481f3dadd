"""Remedies that the failing expression suggests, such as SymPy's N where a population size was meant."""

import ast
import inspect
from collections.abc import Iterator, Mapping
from typing import Any

from sympy import Basic
from sympy.core.alphabets import greeks

import thetahat
from thetahat.checking.derivation import Derivation, Written
from thetahat.runner.worker.meanings import home_of, is_link, meaning_of
from thetahat.syntax.queries import Query
from thetahat.syntax.samples import Sample

_FUNCTIONS = {"Gamma": "gamma", "Beta": "beta", "Binomial": "binomial"}
_LAWS = {"N": "Normal(mu, var=v)"} | {function: law for law, function in _FUNCTIONS.items()}
_OF_SAMPLES = {
    **{name: f".{name}()" for name in ("sum", "mean", "prod", "max", "min", "median")},
    **{"var": ".var(ddof=1)", "std": ".sd(ddof=1)"},
}


def remedy_for(failed: ast.AST, names: Mapping[str, Any]) -> str:
    """Looks at the node that failed and at its operands. What lies deeper has run without complaint."""
    remedies = [*_for_node(failed, names), *_for_operands(failed, names)]
    return remedies[0] if remedies else ""


def _for_node(node: ast.AST, names: Mapping[str, Any]) -> Iterator[str]:
    match node:
        case ast.Call():
            yield from _for_call(node, names)
        case ast.Subscript(value=ast.Name(name)) if _is_query(names.get(name)):
            yield f"write {name}(...), with round brackets"
        case ast.BinOp(left=ast.Name("E"), op=ast.Pow()) if _is_query(names.get("E")):
            yield "E is the expectation here; write exp(...) for a power of the number e"
        case ast.BinOp(op=ast.BitAnd()):
            yield "put each condition in brackets, as in (0 < p) & (p < 1)"
        case ast.BinOp(op=ast.BitOr()):
            yield "write given= to condition, as in E(T, given=S); for `or`, put each event in brackets"
        case ast.Assert(test=ast.Compare(ops=[ast.Eq()])) | ast.Compare(ops=[ast.Eq()]):
            yield "== compares the written forms; state a claim with d.show(left, equals(right))"


def _for_call(call: ast.Call, names: Mapping[str, Any]) -> Iterator[str]:
    called = meaning_of(call.func, names)
    name = getattr(call.func, "attr", getattr(call.func, "id", ""))
    first = call.args[0] if call.args else call
    if isinstance(called, Written):
        yield "thetahat check calls each derivation itself; put shared steps in a plain function of d"
    elif called is Derivation:
        yield "the decorator is @derivation, with a small d"
    elif called is not None and name in thetahat.__all__ and not home_of(called).startswith("thetahat."):
        yield _for_hidden_name(name, called)
    elif name in _FUNCTIONS and len(call.args) == 1 and not call.keywords:
        yield _for_law_as_function(name)
    elif name in _LAWS and call.keywords and home_of(called).startswith("sympy."):
        yield _for_function_as_law(name)
    elif name.lower() in _OF_SAMPLES and isinstance(meaning_of(first, names), Sample):
        yield f"write {ast.unparse(first)}{_OF_SAMPLES[name.lower()]}"
    elif isinstance(call.func, ast.Attribute) and isinstance(meaning_of(call.func.value, names), Derivation):
        yield from _for_verb(call, name, names)


def _for_verb(call: ast.Call, verb: str, names: Mapping[str, Any]) -> Iterator[str]:
    keywords = [word.arg for word in call.keywords]
    later = call.args[1:]
    if verb == "assume" and keywords:
        yield f"write Eq({keywords[0]}, {ast.unparse(call.keywords[0].value)})"
    elif "assuming" in keywords:
        yield "state hypotheses on a line before, with d.assume(...)"
    elif verb == "derive" and later:
        yield "d.derive takes one expression; to state its value yourself, write d.show"
    elif verb == "reject" and len(later) > 1:
        yield "d.reject takes one link; state the true ones with d.show"
    elif verb in ("show", "reject") and not later:
        yield "write d.show(left, equals(right))"
    elif verb == "show" and any(isinstance(part, ast.Constant) and type(part.value) is str for part in later):
        yield 'a remark goes inside its link: equals(right, "why")'
    elif verb == "show" and (isinstance(later[0], ast.List) or type(meaning_of(later[0], names)) is list):
        yield "put a star before a list of links: d.show(subject, *links)"


def _for_operands(node: ast.AST, names: Mapping[str, Any]) -> Iterator[str]:
    called = meaning_of(node.func, names) if isinstance(node, ast.Call) else None
    wants_law = called is Sample or called is thetahat.Variable or called is thetahat.has_law
    wants_number = not isinstance(node, ast.Call) or is_link(called) or _is_query(called)
    operands = _operands(node)
    for operand in operands:
        match operand:
            case ast.Name(name) if (len(name) == 1 or name in greeks) and _is_sympys_tool(names.get(name)):
                yield f'this {name} came from SymPy; declare your own: {name} = Symbol("{name}")'
            case ast.Call(func=ast.Name(name)) if wants_law and name in _LAWS:
                if home_of(names.get(name)).startswith("sympy."):
                    yield _for_function_as_law(name)
            case ast.Call(func=ast.Name(name)) if name in _FUNCTIONS and not wants_law:
                if wants_number or operand is operands[0]:
                    yield _for_law_as_function(name)
            case ast.Attribute(value=owner, attr=name) if isinstance(meaning_of(owner, names), Sample):
                if inspect.isfunction(getattr(Sample, name, None)):
                    yield f"call it, with brackets: {ast.unparse(operand)}()"


def _operands(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.Call):
        return [*node.args, *(word.value for word in node.keywords)]
    return list(ast.iter_child_nodes(node)) if isinstance(node, ast.BinOp | ast.UnaryOp | ast.Compare) else []


def _for_hidden_name(name: str, value: Any) -> str:
    if home_of(value).startswith("sympy.core.numbers") and name == "E":
        return "this is SymPy's number e; import E from thetahat, after SymPy"
    return f"this {name} is not thetahat's: another import or a variable of yours has taken the name"


def _for_law_as_function(law: str) -> str:
    return f"{law} is a law; the function is SymPy's {_FUNCTIONS[law]}"


def _for_function_as_law(function: str) -> str:
    return f"{function} is a function of SymPy's; the law is {_LAWS[function]}"


def _is_query(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, Query)


def _is_sympys_tool(value: Any) -> bool:
    """`from sympy import *` takes N, S, O, Q, beta, gamma and zeta for things that are not numbers."""
    return home_of(value).startswith("sympy.") and not isinstance(value, Basic)

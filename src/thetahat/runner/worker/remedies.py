"""Turns what a user's file raised into a place, a message and a remedy."""

import inspect
import re
import sys
import traceback
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import sympy
from sympy.core.alphabets import greeks

import thetahat
from thetahat.checking.derivation import Definition, Derivation
from thetahat.errors import CannotDerive, InputError
from thetahat.runner.records import Place, Problem
from thetahat.runner.worker.guard import describe_fault
from thetahat.runner.worker.loading import PACKAGE
from thetahat.runner.worker.misuses import remedy_for
from thetahat.runner.worker.places import expression_of_error, place_of_error, place_of_syntax_error

_SAVE_AS_UTF8 = "save the file as UTF-8"
# What Python or SymPy says, and what to do about it.
_REMEDIES = {
    r"null bytes|encoding declaration|unicode error\) 'utf": _SAVE_AS_UTF8,
    r"U\+00A0": "this is a non-breaking space; type an ordinary one",
    r"invalid (non-printable )?character": 'type plain ASCII quotes and operators, such as " - * <=',
    r"unicodeescape": 'put r before a string that holds LaTeX: r"$\\nu$"',
    r"invalid decimal literal": "write each product with *, as in 2 * n",
    r"for \^|^Xor\b": "a power is written **, not ^",
    r"'(Symbol|Add|Mul|Pow|Integer|int|float|Named)' object is not callable": (
        "write each product with *, as in n * (n + 1)"
    ),
    r"truth value of Relational": "join conditions with & and |, as in (0 < p) & (p < 1), or list them apart",
    r"Cannot convert (expression|symbols) to|cannot be interpreted as an integer|loop of ufunc": (
        "this needs a number; for symbols use SymPy's sqrt, log, exp, Sum and so on"
    ),
    r"'Symbol' object is not subscriptable": 'declare an indexed constant with IndexedBase("x")',
    r"beyond top-level package": "give its path from the working folder, as in derivations.common",
    r"EOF when reading a line|^BdbQuit": "a derivation cannot ask for input",
    r"unsupported operand.*'NoneType'": "d.show and d.derive return nothing; use derive(...).value",
    r"'Symbol' object has no attribute '(show|derive|let|say|assume)'": "give that symbol another name",
    r"^FileNotFoundError": 'for a file beside this one, write Path(__file__).with_name("data.csv")',
    r"^RecursionError": "a function calls itself without end, or an expression nests too deep",
}
# Mathematics that is not Python, in a line of which Python says only "invalid syntax".
_SYNTAX = {
    r"^\s*[%!]": "this is a notebook's command, so remove it",
    r"\blambda\s*([-+*/=,)]|$)": 'lambda is a word of Python; write lam = Symbol("lambda", positive=True)',
    r"[\w)]!(?!=)": "write factorial(n) for n!",
    r"[(,=*/+-]\s*\|": "write Abs(x) for |x|",
}
_CONSTANTS = {
    "e": "write exp(x) for a power of the number e",
    **dict.fromkeys(("inf", "infty", "infinity"), "infinity is oo: write `from sympy import oo`"),
}


def problem_of(error: BaseException, fallback: Place) -> Problem:
    if isinstance(error, UnicodeDecodeError) and place_of_error(error.__traceback__) is None:
        line = error.object[: error.start].count(b"\n") + 1
        return Problem(Place(fallback.file, line), "this file is not UTF-8 text", _SAVE_AS_UTF8)
    place = place_of_error(error.__traceback__) or fallback
    failed = None if isinstance(error, NameError) else expression_of_error(error.__traceback__)
    remedy = remedy_for(*failed) if failed else ""
    if isinstance(error, InputError | CannotDerive):
        return Problem(place, str(error), remedy)
    if isinstance(error, SystemExit):
        return Problem(place, "the file ends the program", 'move this under if __name__ == "__main__":')
    text = str(error).replace(PACKAGE, "")
    if isinstance(error, SyntaxError):
        text = error.msg
        if error.lineno and not (error.filename or "").startswith("<"):
            place = place_of_syntax_error(error, fallback.file)
        if text.startswith(("invalid syntax", "f-string")):
            remedy = _first_match(_SYNTAX, place.source)
    elif isinstance(error, ImportError):
        text = text.removesuffix(f" ({error.path})")
    text = re.sub(r"\.__(init|new)__\(\)", "()", text)
    remedy = remedy or _remedy(error, text)
    if not remedy and _is_our_fault(error):
        return Problem(place, describe_fault(error))
    return Problem(place, f"{type(error).__name__}: {text:.500}".removesuffix(": "), remedy)


def _is_our_fault(error: BaseException) -> bool:
    """Raised in our own code, and not of a kind that a wrong argument explains."""
    frame, _ = list(traceback.walk_tb(error.__traceback__))[-1]
    is_ours = frame.f_globals.get("__name__", "").startswith("thetahat.")
    return is_ours and not isinstance(
        error, AttributeError | SyntaxError | TypeError | ValueError | RecursionError
    )


def _remedy(error: BaseException, text: str) -> str:
    if isinstance(error, NameError) and error.name:
        frame, _ = list(traceback.walk_tb(error.__traceback__))[-1]
        return _for_unknown_name(error.name, {**frame.f_globals, **frame.f_locals})
    if isinstance(error, ModuleNotFoundError):
        guess = _did_you_mean(error.name or "", ["thetahat", "sympy"])
        return guess or "install it in this environment, or put it beside this file"
    if wanted := re.match(r"cannot import name '(\w+)' from '(thetahat|sympy)'", text):
        return _where_to_import(wanted[1]) or _did_you_mean(wanted[1], [*thetahat.__all__, *sympy.__all__])
    if isinstance(error, ImportError) and (name := error.name) and _is_hidden_neighbour(name, error.path):
        return f"an installed {name} comes before yours; write `from .{name} import ...`"
    if isinstance(error, AttributeError) and error.name:
        return _first_match(_REMEDIES, text) or _for_unknown_attribute(error.name, error.obj)
    called = re.match(r"(\w+)\(\) (missing|got|takes)", text)
    if called and called[1] in thetahat.__all__:
        return f"it is called as {called[1]}{_parameters(getattr(thetahat, called[1]))}"
    return _first_match(_REMEDIES, text) or _first_match(_REMEDIES, type(error).__name__)


def _first_match(remedies: dict[str, str], text: str) -> str:
    return next((remedy for sign, remedy in remedies.items() if re.search(sign, text)), "")


def _is_hidden_neighbour(module: str, found_at: str | None) -> bool:
    folders = getattr(sys.modules.get(PACKAGE), "__path__", [])
    return any(
        file.is_file() and str(file) != found_at for file in (Path(each, f"{module}.py") for each in folders)
    )


def _for_unknown_name(name: str, known: dict[str, Any]) -> str:
    declare = f'declare it first: {name} = Symbol("{name}", real=True)'
    if name in thetahat.__all__:
        return _where_to_import(name)
    entries = (entry for d in known.values() if isinstance(d, Derivation) for entry in d.entries)
    if any(isinstance(entry, Definition) and entry.named.name == name for entry in entries):
        return f'keep what d.let returns: {name} = d.let("{name}", ...)'
    if name in _CONSTANTS:
        return _CONSTANTS[name]
    if name == "d":
        return 'claims go in a function of d, under @derivation("The title")'
    if name in ("beta", "gamma"):
        return f"{declare}; or, for the function, {_where_to_import(name)}"
    if len(name) == 1 or (name in greeks and name != "pi"):
        return f'{declare}, or {name} = Sample("{name}", law, n)' if name.isupper() else declare
    return _where_to_import(name) or _did_you_mean(name, [*known, *thetahat.__all__]) or declare


def _for_unknown_attribute(name: str, owner: object) -> str:
    public = [member for member in dir(owner) if not member.startswith("_")]
    if guess := _did_you_mean(name, public):
        return guess
    if not type(owner).__module__.startswith("thetahat"):
        return ""
    methods = [member for member in public if inspect.isfunction(vars(type(owner)).get(member))]
    return f"it has {', '.join(methods)}" if methods else ""


def _where_to_import(name: str) -> str:
    homes = [module.__name__ for module in (thetahat, sympy) if name in module.__all__]
    return f"write `from {homes[0]} import {name}`" if homes else ""


def _did_you_mean(name: str, known: Iterable[str]) -> str:
    spelled = {candidate.lower(): candidate for candidate in reversed(list(known))}
    guesses = get_close_matches(name.lower(), spelled, n=1, cutoff=0.7)
    guesses += [short for short in spelled if len(short) > 2 and name.lower().startswith(short)][:1]
    return f"did you mean {' or '.join(spelled[guess] for guess in dict.fromkeys(guesses))}?" * bool(guesses)


def _parameters(function: Callable[..., object]) -> inspect.Signature:
    signature = inspect.signature(function)
    bare = [parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()]
    return inspect.Signature(bare)

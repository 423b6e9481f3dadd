"""Turns what a user's file raised into a place, a message and a remedy."""

import inspect
import re
import traceback
from collections.abc import Iterable
from difflib import get_close_matches

import sympy
from sympy.core.alphabets import greeks

import thetahat
from thetahat.errors import CannotDerive, InputError
from thetahat.runner.records import Place, Problem
from thetahat.runner.worker.guard import describe_fault
from thetahat.runner.worker.loading import PACKAGE
from thetahat.runner.worker.places import place_of_error, place_of_syntax_error

_SAVE_AS_UTF8 = "save the file as UTF-8"
# What Python or SymPy says, and what to do about it.
_REMEDIES = {
    r"null bytes|encoding declaration|unicode error\) 'utf": _SAVE_AS_UTF8,
    r"U\+00A0": "this is a non-breaking space; type an ordinary one",
    r"invalid (non-printable )?character": 'type plain ASCII quotes and operators, such as " - * <=',
    r"unicodeescape": 'put r before a string that holds LaTeX: r"$\\nu$"',
    r"invalid decimal literal": "write each product with *, as in 2 * n",
    r"for \^|^Xor\b": "a power is written **, not ^",
    r"'Exp1' object is not callable": "this is SymPy's number e; import E from thetahat, after SymPy",
    r"'(Symbol|Add|Mul|Pow|Integer|int|float|Named)' object is not callable": (
        "write each product with *, as in n * (n + 1)"
    ),
    r"truth value of Relational": "join conditions with & and |, as in (0 < p) & (p < 1), or list them apart",
    r"Cannot convert (expression|symbols) to|cannot be interpreted as an integer|loop of ufunc": (
        "this needs a number; for symbols use SymPy's sqrt, log, exp, Sum and so on"
    ),
    r"'Symbol' object is not subscriptable": 'declare an indexed constant with IndexedBase("x")',
    r"takes 0 positional arguments but 1 was given": "if this is a derivation, give it the parameter d",
    r"beyond top-level package": "give its path from the working folder, as in derivations.common",
    r"EOF when reading a line": "a derivation cannot ask for input",
}


def problem_of(error: BaseException, fallback: Place) -> Problem:
    if isinstance(error, UnicodeDecodeError) and place_of_error(error.__traceback__) is None:
        line = error.object[: error.start].count(b"\n") + 1
        return Problem(Place(fallback.file, line), "this file is not UTF-8 text", _SAVE_AS_UTF8)
    place = place_of_error(error.__traceback__) or fallback
    if isinstance(error, InputError | CannotDerive):
        return Problem(place, str(error))
    if isinstance(error, SystemExit):
        return Problem(place, "the file ends the program", 'move this under if __name__ == "__main__":')
    text = str(error).replace(PACKAGE, "")
    if isinstance(error, SyntaxError):
        text = error.msg
        if error.lineno and not (error.filename or "").startswith("<"):
            place = place_of_syntax_error(error, fallback.file)
    elif isinstance(error, ImportError):
        text = text.removesuffix(f" ({error.path})")
    remedy = _remedy(error, text)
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
        return _for_unknown_name(error.name, [*frame.f_locals, *frame.f_globals])
    if isinstance(error, ModuleNotFoundError):
        guess = _did_you_mean(error.name or "", ["thetahat", "sympy"])
        return guess or "install it in this environment, or put it beside this file"
    if wanted := re.match(r"cannot import name '(\w+)' from '(thetahat|sympy)'", text):
        return _where_to_import(wanted[1]) or _did_you_mean(wanted[1], [*thetahat.__all__, *sympy.__all__])
    if isinstance(error, AttributeError) and error.name:
        return _for_unknown_attribute(error.name, error.obj)
    called = re.match(r"(\w+)(\.__\w+__)?\(\) (missing|got|takes)", text)
    if called and called[1] in thetahat.__all__:
        return f"it is called as {called[1]}{_parameters(getattr(thetahat, called[1]))}"
    return next((remedy for sign, remedy in _REMEDIES.items() if re.search(sign, text)), "")


def _for_unknown_name(name: str, known: list[str]) -> str:
    declare = f'declare it first: {name} = Symbol("{name}", real=True)'
    if name in thetahat.__all__:
        return _where_to_import(name)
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


def _parameters(function: object) -> inspect.Signature:
    signature = inspect.signature(function)  # type: ignore[arg-type]
    bare = [parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()]
    return inspect.Signature(bare)

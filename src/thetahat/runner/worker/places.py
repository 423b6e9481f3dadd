"""From running code to the part of the user's source that a message should point at."""

import ast
import linecache
import os
import sys
import sysconfig
import threading
import traceback
import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from types import CodeType, TracebackType
from typing import Any

import thetahat
from thetahat.runner.records import Place
from thetahat.syntax.links import Origin

# Line, last line, column and end column. Columns count bytes.
_Span = tuple[int | None, int | None, int | None, int | None]

# The files that were named to the worker keep the spelling that the user gave them.
_named_files: set[str] = set()


def remember(file: str, source: str) -> None:
    """Messages quote the text that was run, even if the file is saved again or changes directory."""
    _named_files.add(file)
    linecache.cache[file] = (len(source), None, [f"{line}\n" for line in source.split("\n")], file)


def place_of_argument(origin: Origin) -> Place:
    """The first argument of the call at `origin`: the right side of a link."""
    if origin.code is None:
        return Place(origin.file, origin.line)
    span = _span(origin.code, origin.instruction)
    if call := _calls(origin.file).get((span[1], span[3])):
        named = [word.value for word in call.keywords if word.arg not in ("remark", "known", "size")]
        if arguments := call.args or named:
            span = _span_of_node(arguments[0])
    return _place(origin.file, origin.line, span)


def place_of_error(trace: TracebackType | None) -> Place | None:
    """The innermost call in the user's own code."""
    if (trace := _users_part(trace)) is None:
        return None
    code = trace.tb_frame.f_code
    return _place(code.co_filename, trace.tb_lineno, _span(code, trace.tb_lasti))


def expression_of_error(trace: TracebackType | None) -> tuple[ast.AST, dict[str, Any]] | None:
    """The innermost part of the user's own code that failed, and the names that it saw."""
    if (trace := _users_part(trace)) is None:
        return None
    frame = trace.tb_frame
    span = _span(frame.f_code, trace.tb_lasti)
    with suppress(SyntaxError, ValueError, RecursionError):
        nodes = [node for node in ast.walk(tree_of(frame.f_code.co_filename)) if _span_of_node(node) == span]
        if nodes:
            return nodes[-1], {**frame.f_globals, **frame.f_locals}
    return None


def place_of_node(file: str, node: ast.stmt | ast.expr) -> Place:
    return _place(file, node.lineno, _span_of_node(node))


def lines_of_node(file: str, node: ast.expr) -> str:
    return "".join(linecache.getlines(file)[node.lineno - 1 : node.end_lineno])


def place_of_main_thread() -> Place | None:
    top = sys._current_frames()[threading.main_thread().ident or 0]
    for frame, line in traceback.walk_stack(top):
        if is_users(frame.f_code.co_filename):
            # Which instruction of a loop is running is chance, so point at none.
            return _place(frame.f_code.co_filename, line or frame.f_code.co_firstlineno, (None,) * 4)
    return None


def place_of_syntax_error(error: SyntaxError, file: str) -> Place:
    source = (error.text or "").split("\n")[0].rstrip()
    start = min(max((error.offset or 1) - 1, 0), len(source))
    end = (error.end_offset or 0) - 1 if error.end_lineno == error.lineno else len(source)
    return Place(_shown(error.filename or file), error.lineno or 1, source, start, max(end, start + 1))


def is_users(file: str) -> bool:
    return file in _named_files or not file.startswith(("<", *_library_folders()))


@cache
def _library_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    folders += [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
    return tuple(os.path.join(folder, "") for folder in [*folders, *thetahat.__path__])


def _users_part(trace: TracebackType | None) -> TracebackType | None:
    found = None
    while trace is not None:
        if is_users(trace.tb_frame.f_code.co_filename):
            found = trace
        trace = trace.tb_next
    return found


def _place(file: str, line: int, span: _Span) -> Place:
    first, last, column, end_column = span
    line = first or line
    source = linecache.getline(file, line).rstrip()
    if column is None:
        return Place(_shown(file), line, source)
    start, end = (len(source.encode()[:offset].decode(errors="ignore")) for offset in (column, end_column))
    return Place(_shown(file), line, source, start, end if last == first else len(source))


def _shown(file: str) -> str:
    path, here = Path(file), Path.cwd()
    return str(path.relative_to(here)) if file not in _named_files and path.is_relative_to(here) else file


def _span(code: CodeType, instruction: int) -> _Span:
    return next(islice(code.co_positions(), max(instruction, 0) // 2, None))


def _span_of_node(node: ast.AST) -> _Span:
    if not isinstance(node, ast.stmt | ast.expr):
        return None, None, None, None
    return node.lineno, node.end_lineno, node.col_offset, node.end_col_offset


@cache
def tree_of(file: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse("".join(linecache.getlines(file)))


def calls_in(file: str) -> Iterable[ast.Call]:
    return _calls(file).values()


@cache
def _calls(file: str) -> dict[tuple[int | None, int | None], ast.Call]:
    """Each call in a file, by where it ends."""
    calls = (node for node in ast.walk(tree_of(file)) if isinstance(node, ast.Call))
    return {(call.end_lineno, call.end_col_offset): call for call in calls}

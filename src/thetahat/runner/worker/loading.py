"""Runs a file of derivations, and gathers them in the order that they are written."""

import ast
import os
import sys
from collections import ChainMap, Counter
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from thetahat.checking.derivation import Written
from thetahat.runner.finding import skim
from thetahat.runner.records import Heading, Place, Problem
from thetahat.runner.worker import places

# A file's folder stands in as this package, so that `from .common import n` works.
PACKAGE = "_thetahat_folder"


@dataclass(frozen=True)
class Loaded:
    derivations: dict[Heading, Written]
    problems: tuple[Problem, ...]


class Loader:
    def __init__(self) -> None:
        self._folder = ""
        self._added: list[str] = []
        self._loaded: dict[str, Loaded] = {}

    def load(self, file: str) -> Loaded:
        """Whatever the file raises passes through."""
        self._enter(os.path.dirname(os.path.abspath(file)))
        if file not in self._loaded:
            self._loaded[file] = _run(file)
        return self._loaded[file]

    def _enter(self, folder: str) -> None:
        """Forget the last folder's modules: two folders may each have a common.py."""
        if folder == self._folder:
            return
        roots = tuple(os.path.join(root, "") for root in (self._folder, os.getcwd()) if root)
        for name, module in list(sys.modules.items()):
            file = str(getattr(module, "__dict__", {}).get("__file__"))
            if name.startswith(PACKAGE) or (file.startswith(roots) and places.is_users(file)):
                del sys.modules[name]
        # They come last, so that no file of the user's hides a module that the engine imports later.
        sys.path[:] = [entry for entry in sys.path if entry not in self._added]
        self._added = [entry for entry in dict.fromkeys((folder, os.getcwd())) if entry not in sys.path]
        sys.path += self._added
        sys.modules[PACKAGE] = package = ModuleType(PACKAGE)
        package.__path__ = [folder]
        self._folder, self._loaded = folder, {}


class _Namespace(ChainMap[str, Any]):
    """A module's globals. It notes each derivation as it is bound, so a name used twice loses none."""

    def __init__(self, module: ModuleType) -> None:
        super().__init__(vars(module))
        self.found: dict[int, tuple[str, Written]] = {}

    def __setitem__(self, name: str, value: Any) -> None:
        super().__setitem__(name, value)
        self.note(name, value)

    def note(self, name: str, value: Any) -> None:
        if isinstance(value, type) and value.__module__ == self["__name__"]:
            value = dict(vars(value))
        if isinstance(value, dict):
            value = list(value.values())
        for member in value if isinstance(value, list | tuple) else [value]:
            if isinstance(member, Written):
                self.found.setdefault(id(member), (name, member))


def _run(file: str) -> Loaded:
    places.named_files.add(file)
    source = decode_source(Path(file).read_bytes())
    code = compile(source, file, "exec", dont_inherit=True)
    # The name is one that no import asks for, so a neighbour that imports this file gets a copy of its own.
    module = ModuleType(f"{PACKAGE}.{Path(file).stem}:checked")
    module.__file__, module.__package__ = os.path.abspath(file), PACKAGE
    sys.modules[module.__name__] = module
    namespace = _Namespace(module)
    exec(code, vars(module), namespace)
    # A list may have grown since it was bound.
    for name, value in list(vars(module).items()):
        namespace.note(name, value)

    derivations = {}
    uses: Counter[str] = Counter()
    for name, written in namespace.found.values():
        is_here = written.origin.file == file
        if is_here or not _is_imported(written):
            uses[name] += 1
            unique = name if uses[name] == 1 else f"{name}-{uses[name]}"
            line = written.origin.line if is_here else 1
            derivations[Heading(unique, written.title, written.ref, line)] = written
    return Loaded(derivations, _unmarked(file, source))


def _is_imported(written: Written) -> bool:
    """It belongs to the file that defines it, unless a function there made it for this one."""
    return written.origin.code is not None and written.origin.code.co_name == "<module>"


def _unmarked(file: str, source: str) -> tuple[Problem, ...]:
    """Functions that state claims, but lack the decorator and are used nowhere."""
    problems = []
    for node in places.tree_of(file).body:
        if not isinstance(node, ast.FunctionDef) or node.decorator_list or len(node.args.args) != 1:
            continue
        verbs = [f"{node.args.args[0].arg}.{verb}" for verb in ("show", "reject", "derive")]
        calls = [part for part in ast.walk(node) if isinstance(part, ast.Call) and part.args]
        if any(ast.unparse(call.func) in verbs for call in calls) and not _is_used(node.name, file):
            place = Place(file, node.lineno, source.split("\n")[node.lineno - 1].rstrip())
            remedy = 'write @derivation("The title") on the line above it'
            problems.append(Problem(place, f"{node.name} states claims, but nothing checks them", remedy))
    return tuple(problems)


def _is_used(name: str, file: str) -> bool:
    if any(isinstance(node, ast.Name) and node.id == name for node in ast.walk(places.tree_of(file))):
        return True
    others = [skim(other) for other in Path(file).parent.glob("*.py") if other.name != Path(file).name]
    return any(name in text and Path(file).stem in text for text in others)

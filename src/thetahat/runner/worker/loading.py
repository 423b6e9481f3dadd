"""Runs a file of derivations, and gathers them in the order that they are written."""

import inspect
import os
import sys
from bisect import bisect_right
from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from importlib.util import decode_source
from operator import itemgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from thetahat.checking.derivation import Derivation, Written
from thetahat.errors import InputError
from thetahat.runner.records import Heading, Problem
from thetahat.runner.worker import places
from thetahat.runner.worker.oversights import foreign_query, oversights

# A file's folder stands in as this package, so that `from .common import n` works.
PACKAGE = "_thetahat_folder"
# Calling one of these runs none of its lines.
_NOT_PLAIN = (
    inspect.isclass,
    inspect.isgeneratorfunction,
    inspect.iscoroutinefunction,
    inspect.isasyncgenfunction,
)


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
        # As for a script, the neighbours of a symbolic link are those of its target.
        self._enter(os.path.dirname(os.path.realpath(file)))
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
        # Each with its name, and the moment when it was made.
        self.found: dict[int, tuple[str, Written, int]] = {}
        self._moment = 0
        # For each name that was bound again: when, and the value that it had until then.
        self._earlier: defaultdict[str, list[tuple[int, Any]]] = defaultdict(list)

    def __setitem__(self, name: str, value: Any) -> None:
        self._moment += 1
        if name in self:
            self._earlier[name].append((self._moment, self[name]))
        super().__setitem__(name, value)
        self.note(name, value)

    def note(self, name: str, value: Any) -> None:
        if isinstance(value, type) and value.__module__ == self["__name__"]:
            value = dict(vars(value))
        if isinstance(value, dict):
            value = list(value.values())
        for member in value if isinstance(value, list | tuple) else [value]:
            if isinstance(member, Written):
                self.found.setdefault(id(member), (name, member, self._moment))

    @contextmanager
    def as_at(self, moment: int) -> Iterator[None]:
        """Gives names the values that they had then. A loop, or a second model called X, binds them again."""
        names, latest = self.maps[0], {}
        for name, earlier in self._earlier.items():
            later = bisect_right(earlier, moment, key=itemgetter(0))
            if later < len(earlier):
                latest[name], names[name] = names.get(name), earlier[later][1]
        try:
            yield
        finally:
            names.update(latest)


@dataclass(frozen=True)
class _InPlace(Written):
    """A derivation whose function runs as it would have where it stands in its file."""

    namespace: _Namespace
    moment: int
    directory: str

    def record(self) -> Derivation:
        name = getattr(self.function, "__name__", "derivation")
        if not callable(self.function) or any(test(self.function) for test in _NOT_PLAIN):
            raise InputError(f"{name} must be a plain function: no class, async or yield")
        try:
            inspect.signature(self.function).bind(None)
        except TypeError:
            raise InputError(f"a derivation takes one parameter: write def {name}(d)") from None
        with chdir(self.directory), self.namespace.as_at(self.moment):
            d = super().record()
        if not d.entries:
            raise InputError(f"{name} states nothing: add d.show(subject, equals(...)), or prose with d.say")
        return d


def _run(file: str) -> Loaded:
    source = decode_source(Path(file).read_bytes())
    places.remember(file, source)
    code = compile(source, file, "exec", dont_inherit=True)
    # The name is one that no import asks for, so a neighbour that imports this file gets a copy of its own.
    module = ModuleType(f"{PACKAGE}.{Path(file).stem}:checked")
    module.__file__, module.__package__ = os.path.abspath(file), PACKAGE
    sys.modules[module.__name__] = module
    namespace = _Namespace(module)
    # A file may move to its own folder to find its data. Only its own code then runs there.
    with chdir(os.getcwd()):
        exec(code, vars(module), namespace)
        directory = os.getcwd()
    if problem := foreign_query(file, vars(module)):
        return Loaded({}, (problem,))
    # A list may have grown since it was bound.
    for name, value in list(vars(module).items()):
        namespace.note(name, value)

    derivations: dict[Heading, Written] = {}
    uses: Counter[str] = Counter()
    for name, written, moment in namespace.found.values():
        is_here = written.origin.file == file
        if is_here or not _is_imported(written):
            uses[name] += 1
            unique = name if uses[name] == 1 else f"{name}-{uses[name]}"
            heading = Heading(unique, written.title, written.ref, written.origin.line if is_here else 1)
            derivations[heading] = _InPlace(
                **vars(written), namespace=namespace, moment=moment, directory=directory
            )
    return Loaded(derivations, oversights(file, vars(module), {heading.line for heading in derivations}))


def _is_imported(written: Written) -> bool:
    """It belongs to the file that defines it, unless a function there made it for this one."""
    return written.origin.code is not None and written.origin.code.co_name == "<module>"

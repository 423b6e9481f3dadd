"""What a name in a user's source stands for, found without running any of it."""

import ast
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from thetahat.syntax import links


def meaning_of(node: ast.AST, names: Mapping[str, Any]) -> Any:
    """The value of `name` or `module.name`. None for anything else."""
    if isinstance(node, ast.Attribute):
        module = meaning_of(node.value, names)
        return vars(module).get(node.attr) if isinstance(module, ModuleType) else None
    return names.get(node.id) if isinstance(node, ast.Name) else None


def home_of(value: Any) -> str:
    """The module that defines a function or a class, or the class of any other value."""
    return str(getattr(value, "__module__", None) or "")


def is_link(function: Any) -> bool:
    return home_of(function) == links.__name__ and callable(function) and not isinstance(function, type)

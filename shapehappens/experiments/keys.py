"""Describe a study's arguments and code as JSON, alike on every version of Python.

A function of the study's own chapter is described by its syntax, less comments and docstrings, and
by the values of all that it reads. Whatever was imported is described by its name.
"""

import ast
import dis
import hashlib
import json
import linecache
import re
from collections.abc import Iterator, Mapping
from functools import partial
from types import CodeType, FunctionType
from typing import Any


def described(value: Any, module: str, within: tuple[Any, ...] = ()) -> Any:
    """Describe a value. `module` names the chapter, and `within` holds what encloses the value."""
    if any(value is outer for outer in within):
        return "itself"
    part = partial(described, module=module, within=(*within, value))
    if isinstance(value, float):
        return float(f"{value:.12g}")  # the last digits differ between processors
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, FunctionType) and value.__globals__.get("__name__") == module:
        return _hashed([_syntax(value), part(_read_by(value))])
    if isinstance(value, type):
        is_own = value.__module__ == module
        return _hashed(part([value.__bases__, _members(value)])) if is_own else value.__name__
    if isinstance(getattr(type(value), "key", None), property):  # a subject, or a corpus
        return value.key
    if isinstance(value, Mapping):
        return [[part(name), part(each)] for name, each in value.items()]
    if isinstance(value, list | tuple):
        return [part(each) for each in value]
    if isinstance(value, set | frozenset):
        return sorted(map(part, value), key=json.dumps)
    if hasattr(value, "to_dict"):  # pandas
        return part(value.to_dict())
    if hasattr(value, "tolist"):  # NumPy
        return part(value.tolist())
    if isinstance(value, partial):
        return part([value.func, value.args, value.keywords])
    if inner := getattr(value, "__wrapped__", None) or getattr(value, "fget", None):
        return part(inner)
    if hasattr(value, "__name__"):
        return [value.__name__.rpartition(".")[2], part(getattr(value, "__self__", None))]
    if hasattr(value, "__dict__"):
        return {"type": part(type(value))} | {name: part(x) for name, x in vars(value).items()}
    if " at 0x" in repr(value):
        raise ValueError(f"{value!r} cannot be part of a study's key. Make it inside the study.")
    return repr(value)


def _hashed(description: Any) -> str:
    return hashlib.sha256(json.dumps(description, sort_keys=True).encode()).hexdigest()[:12]


def _members(own_class: type) -> dict[str, Any]:
    """Return what was written in a class, without what Python and dataclasses add to it."""

    def is_written(name: str, member: Any) -> bool:
        file = getattr(getattr(member, "__code__", None), "co_filename", "")
        is_ours = getattr(member, "__globals__", {}).get("__name__") == own_class.__module__
        return not name.startswith("__") or (is_ours and bool(linecache.getlines(file)))

    return {name: each for name, each in vars(own_class).items() if is_written(name, each)}


def _read_by(function: FunctionType) -> list[Any]:
    """Return a function's defaults, its closure, and the globals that it names."""
    names = sorted(set(_global_names(function.__code__)) & set(function.__globals__))
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    read = {name: function.__globals__[name] for name in names}
    return [function.__defaults__, function.__kwdefaults__, closure, read]


def _global_names(code: CodeType) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield step.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)
        elif isinstance(constant, str):  # pandas reads globals from within `query`
            names = set(re.findall(r"@(\w+)", constant))
            yield from names - {*code.co_varnames, *code.co_cellvars, *code.co_freevars}


def _syntax(function: FunctionType) -> list[Any]:
    code = function.__code__
    tree = ast.parse("".join(linecache.getlines(code.co_filename)))
    found = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.Lambda)
        and [*getattr(node, "decorator_list", ()), node][0].lineno == code.co_firstlineno
    ]
    if not found:
        raise ValueError(f"{function.__name__} has no source. Define it in a notebook or a file.")
    return [_plain(node) for node in found]


def _plain(node: Any) -> Any:
    """Write out a syntax tree. Empty parts are left out, since each Python adds some."""
    if isinstance(node, list):
        return [_plain(each) for each in node if not _is_docstring(each)]
    if isinstance(node, ast.JoinedStr):
        return ["f", [_plain(each) for each in node.values if getattr(each, "value", None) != ""]]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = {name: part for name, part in ast.iter_fields(node) if part not in (None, [])}
    return [type(node).__name__, {name: _plain(part) for name, part in fields.items()}]


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)

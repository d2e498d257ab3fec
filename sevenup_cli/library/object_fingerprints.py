"""Fingerprints a Python object by all the code and data that it can reach, as they are in memory now.

It follows attributes, base classes, closures, and the global names that functions use, also into other modules. It
stops at installed packages, which are known by their names and versions.
"""

import dis
import hashlib
import importlib.util
import pickle
import secrets
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

_INSTALLED_IN = [
    Path(sysconfig.get_path("stdlib")).resolve(),
    *(Path(folder).resolve() for folder in (*site.getsitepackages(), site.getusersitepackages())),
    Path(__file__).resolve().parents[1],
]


def fingerprint_of(value: object) -> str:
    """Return a hash that changes whenever the object's code or data does.

    If some part of it cannot be read, the hash is a new one each time, so that no stored game is taken for its own.
    """
    digest = hashlib.sha256()
    try:
        _Describer(SimpleNamespace(write=digest.update)).dump(value)
    except Exception:  # Pickling runs the object's own code, which may raise anything.
        return secrets.token_hex()
    return digest.hexdigest()


class _Describer(pickle.Pickler):
    """Pickles what code does, where `pickle` would give only its name."""

    def __init__(self, file: Any) -> None:
        super().__init__(file, protocol=4)
        self.fast = True  # Otherwise the output would depend on which equal values are one object.
        self._met: dict[int, tuple[int, object]] = {}

    def persistent_id(self, value: Any) -> object:
        """Return what stands for a value, or `None` to pickle it as usual."""
        if isinstance(value, FunctionType | type | ModuleType):
            if id(value) in self._met:
                return self._met[id(value)][0]
            self._met[id(value)] = (len(self._met), value)
        match value:
            case FunctionType():
                return _function(value)
            case type():
                return _class(value)
            case ModuleType():
                return _module(value)
            case CodeType():  # Its file and line numbers change whenever a notebook's cell is run.
                return [value.co_code, value.co_names, value.co_varnames, value.co_consts]
            case BuiltinFunctionType() if value.__module__:
                return [sys.modules[value.__module__], value.__name__]
            case set() | frozenset():  # Its order differs from one process to the next.
                return sorted(value, key=repr)
            case property():
                return [value.fget, value.fset]
            case cached_property():
                return [value.func]
        if isinstance(value, classmethod) or (callable(value) and "__wrapped__" in dir(value)):
            return [type(value), value.__wrapped__]
        return None


def _function(function: FunctionType) -> object:
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    if _is_installed(function.__globals__.get("__file__")):  # A decorator's closure holds the caller's function.
        return [function.__qualname__, [value for value in closure if callable(value)]]
    instructions = list(_instructions(function.__code__))
    names = dict.fromkeys(one.argval for one in instructions if one.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    used = {name: function.__globals__[name] for name in names if name in function.__globals__}
    for name in (one.argval for one in instructions if one.opname == "IMPORT_NAME"):
        _check_installed(name)
    return [function.__code__, function.__defaults__, function.__kwdefaults__, closure, used, _members(vars(function))]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _check_installed(module: str) -> None:
    """Refuse a module that a function imports as it runs, since there is no knowing which code that will load."""
    package = module.partition(".")[0]
    if package not in sys.stdlib_module_names:
        spec = importlib.util.find_spec(package)
        if spec is None or not _is_installed(spec.origin):
            raise pickle.PicklingError(module)


def _class(kind: type) -> object:
    module = sys.modules.get(kind.__module__)
    is_found_there = getattr(module, kind.__name__, None) is kind
    is_written_in_python = any(isinstance(member, FunctionType) for member in vars(kind).values())
    if module and _is_installed_module(module) and (is_found_there or not is_written_in_python):
        return [module, kind.__qualname__]
    return [kind.__bases__, _members(vars(kind))]


def _module(module: ModuleType) -> object:
    if _is_installed_module(module):
        package = sys.modules.get(module.__name__.partition(".")[0], module)
        return [module.__name__, str(vars(package).get("__version__"))]
    file = vars(module).get("__file__")
    if file and not file.endswith(".py"):  # It is compiled, and the file may have been replaced since it was loaded.
        raise pickle.PicklingError(module.__name__)
    return _members(vars(module))


def _members(namespace: Mapping[str, object]) -> dict[str, object]:
    """Return what a namespace holds, without the notes that Python itself keeps there."""
    return {
        name: member
        for name, member in namespace.items()
        if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
    }


def _is_installed_module(module: ModuleType) -> bool:
    return module.__name__ in sys.builtin_module_names or _is_installed(vars(module).get("__file__"))


def _is_installed(file: str | None) -> bool:
    return file is not None and any(map(Path(file).resolve().is_relative_to, _INSTALLED_IN))

"""Importing `openai` without its type definitions, which are two thirds of the time and which `api` never uses.

Each package under `openai.types` runs its `__init__` only when a name is first asked of it, so everything still works.
This changes the process's imports, so only the detached engine, which owns its process, turns it on.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType


class _DeferringLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        folder, execute = Path(self.path).parent, super().exec_module

        def first_use(name: str) -> object:
            # `from package import submodule` asks for the name first, and needs no `__init__`.
            if (
                (name.startswith("__") and name != "__all__")
                or (folder / name).is_dir()
                or (folder / f"{name}.py").exists()
            ):
                raise AttributeError(name)
            del vars(module)["__getattr__"]
            execute(module)
            return getattr(module, name)

        vars(module)["__getattr__"] = first_use


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if f"{name}.".startswith("openai.types.") else None
        if spec and spec.origin and spec.submodule_search_locations and type(spec.loader) is SourceFileLoader:
            spec.loader = _DeferringLoader(name, spec.origin)
        return spec


def defer_sdk_types() -> None:
    sys.meta_path.insert(0, _Finder())

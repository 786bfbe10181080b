"""The files that jobs need on another machine: saved policies, and the user's own modules."""

import importlib
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from cardenvs.agents.catalogue import is_reserved
from cardenvs.core.files import write_files


class Luggage:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self._folders: dict[Path, str] = {}

    def pack(self, name: Any) -> Any:
        """Take in any files that an agent's name refers to, and give its name among them."""
        if not isinstance(name, str | PathLike) or (isinstance(name, str) and is_reserved(name)):
            return name
        scheme = "sb3:" if str(name).startswith("sb3:") else ""
        path = Path(str(name).removeprefix(scheme))
        if not path.exists():
            return name
        path = path / "policy.json" if path.is_dir() else path
        folder = self._folders.setdefault(path, f"agent-{len(self._folders)}")
        for part in [path] if scheme else map(path.with_suffix, (".json", ".safetensors")):
            self.files[f"{folder}/{part.name}"] = part.read_bytes()
        return f"{scheme}{folder}/{path.name}"

    def pack_modules(self) -> None:
        """Take in the source of the modules that have been imported from the current folder."""
        for name, module in list(sys.modules.items()):
            stem = name.replace(".", "/")
            for source in (f"{stem}.py", f"{stem}/__init__.py"):
                path = Path.cwd() / source
                found = getattr(module, "__dict__", {}).get("__file__") == str(path)
                if found and name.partition(".")[0] != "cardenvs":
                    self.files[source] = path.read_bytes()

    @contextmanager
    def unpacked(self) -> Iterator[None]:
        """Work in a new folder that holds the files."""
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            write_files(Path(folder), self.files)
            sys.path.insert(0, folder)
            importlib.invalidate_caches()
            try:
                yield
            finally:
                sys.path.remove(folder)

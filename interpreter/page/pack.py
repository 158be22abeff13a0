"""Writes each part of the page as a zip. It runs inside Pyodide, as only that Python can compile for it."""

import importlib
import marshal
import pkgutil
import sys
from contextlib import suppress
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from zipfile import ZipFile

SITE, OUT = Path("/build/site"), Path("/build")
LATE = ("numpy", "openpyxl")
UNUSED_FOLDERS = {"__pycache__", "tests", "benchmarks", "bin", "f2py", "include", "_examples", "_pyinstaller", "static"}
UNUSED_ENDINGS = (".pyi", ".pxd", ".a", ".c", ".h", "-linux-gnu.so")


UNUSED_PACKAGES = (
    *(f"numpy/{name}/" for name in ("random", "fft", "polynomial", "testing")),
    *(f"rulecast/apps/{name}/" for name in ("cli", "lsp")),
    *(f"{name}/" for name in ("_pyrepl", "unittest", "wsgiref", "xmlrpc", "multiprocessing", "sqlite3")),
)
READ_AS_SOURCE = ("rulecast/engine/native/kernel/", "rulecast/fight/kernel.py")  # by the sampler's compiler


def compiled(source: bytes, name: str) -> bytes:
    """Docstrings are left out, but for NumPy, which reads its own, and Rulecast, which keeps its assertions."""
    level = 0 if name.startswith(("numpy/", "rulecast/")) else 2
    return MAGIC_NUMBER + bytes(12) + marshal.dumps(compile(source, name, "exec", dont_inherit=True, optimize=level))


def modules_in_use() -> set[str]:
    """The files of all that the workbench can import. Only these are worth the room that compiled code takes."""
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(SITE))
    import rulecast.apps.web.workbench  # the build fails if the page lacks a package

    for module in pkgutil.walk_packages(rulecast.__path__, "rulecast."):
        if not module.name.startswith(("rulecast.apps.cli", "rulecast.apps.lsp", "rulecast.__main__")):
            with suppress(ModuleNotFoundError):  # it serves only the command line
                importlib.import_module(module.name)
    for name in ("chardet", "jsonschema", "lark"):
        importlib.import_module(name)
    return {getattr(module, "__file__", None) or "" for module in list(sys.modules.values())}


def add(archive: ZipFile, name: str, data: bytes, *, is_used: bool) -> None:
    if name.startswith(UNUSED_PACKAGES):
        return
    if is_used and name.endswith(".py") and not name.startswith(READ_AS_SOURCE):
        name, data = f"{name}c", compiled(data, name)
    archive.writestr(name, data)


def pack() -> None:
    used = modules_in_use()
    stdlib = next(path for path in sys.path if path.endswith(".zip"))
    with ZipFile(stdlib) as source, ZipFile(OUT / "stdlib.zip", "w") as archive:
        for name in source.namelist():
            add(
                archive, name, source.read(name), is_used=f"{stdlib}/{name}" in used or name.startswith("encodings/utf")
            )
    archives = {name: ZipFile(OUT / f"{name}.zip", "w") for name in ("packages", *LATE)}
    for path in sorted(path for path in SITE.rglob("*") if path.is_file()):
        top, *_ = parts = path.relative_to(SITE).parts
        if not (UNUSED_FOLDERS.intersection(parts) or path.name.endswith(UNUSED_ENDINGS) or top.endswith("-info")):
            is_used = str(path) in used or top == "rulecast"
            add(archives.get(top, archives["packages"]), "/".join(parts), path.read_bytes(), is_used=is_used)
    for archive in archives.values():
        archive.close()


pack()

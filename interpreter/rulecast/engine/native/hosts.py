"""What runs a module: wasmtime, or in a browser the browser itself."""

import sys
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from typing import Any
from weakref import finalize

from rulecast.engine.native.binary import PAGE


class NotCompiled(Exception):
    """Python must play every trial. It says why."""


def compiled(binary: bytes) -> Callable[[int], "_InWasmtime | _InBrowser"]:
    """What makes an instance of it, with at least so many bytes of memory, all zero.

    An instance's `run` gives False if the module stopped at something that it cannot do.
    """
    if sys.platform == "emscripten":
        data = import_module("pyodide.ffi").to_js(binary)
        return partial(_InBrowser, import_module("js").WebAssembly.Module.new(data))
    try:
        import wasmtime
    except (ImportError, OSError, RuntimeError):
        raise NotCompiled("wasmtime does not run on this machine") from None
    module = wasmtime.Module(_engine(), binary)
    finalize(instantiate := partial(_InWasmtime, module), module.close)  # later than at exit, wasmtime cannot do it
    return instantiate


@cache
def _engine() -> Any:
    import wasmtime

    config = wasmtime.Config()
    config.parallel_compilation = False  # its threads would be missing in a forked worker
    finalize(_engine, (engine := wasmtime.Engine(config)).close)
    return engine


class _InWasmtime:
    def __init__(self, module: Any, size: int) -> None:
        import wasmtime

        self._store, self._trap = wasmtime.Store(_engine()), wasmtime.Trap
        finalize(self, self._store.close)
        try:
            exports: Any = wasmtime.Instance(self._store, module, []).exports(self._store)
        except wasmtime.WasmtimeError:
            raise NotCompiled("this process may not set aside the memory that WebAssembly needs") from None
        self._run, memory = exports["run"], exports["memory"]
        memory.grow(self._store, size // PAGE)
        self._memory = memoryview(memory.get_buffer_ptr(self._store)).cast("B")

    def write(self, address: int, data: bytes) -> None:
        self._memory[address : address + len(data)] = data

    def read(self, start: int, end: int) -> bytes:
        return bytes(self._memory[start:end])

    def run(self) -> bool:
        try:
            self._run(self._store)
        except self._trap:
            return False
        return True


class _InBrowser:
    def __init__(self, module: Any, size: int) -> None:
        js = import_module("js")
        self._exports = js.WebAssembly.Instance.new(module).exports
        self._exports.memory.grow(size // PAGE)
        self._memory = js.Uint8Array.new(self._exports.memory.buffer)

    def write(self, address: int, data: bytes) -> None:
        self._memory.subarray(address, address + len(data)).assign(data)

    def read(self, start: int, end: int) -> bytes:
        data: bytes = self._memory.subarray(start, end).to_bytes()
        return data

    def run(self) -> bool:
        try:
            self._exports.run()
        except import_module("pyodide.ffi").JsException:
            return False
        return True

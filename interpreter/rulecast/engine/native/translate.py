"""Turns the kernel's functions into WebAssembly, and gathers a module. It reads our own source, and no user's text.

The kernel is Python in which every value is a word of `machine.py`. So `==` compares bits, only 0 is false, arithmetic
wraps at 64 bits, and `//` rounds toward zero. An attribute is a column of an atom. Subscripts and slices are not
checked, and an address can be subscripted as a list can. A tuple is a constant. A comprehension works out each item
before it tests it. Every function gives a word, if only 0.
"""

from __future__ import annotations

import ast
import inspect
import sys
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any

from rulecast.engine.native import binary as w
from rulecast.engine.native.image import Column, attribute, identity
from rulecast.engine.native.kernel import machine
from rulecast.engine.native.kernel.machine import WORD
from rulecast.language.model.values import Value

KernelFunction = Callable[..., Any]
_BUILT_IN = {"len": machine.length, "min": machine.lesser, "max": machine.greater}
_OPERATORS: dict[type, bytes] = {
    ast.Add: w.ADD,
    ast.Sub: w.SUBTRACT,
    ast.Mult: w.MULTIPLY,
    ast.FloorDiv: w.DIVIDE,
    ast.Mod: w.REMAINDER,
    ast.BitAnd: w.AND,
    ast.BitOr: w.OR,
    ast.BitXor: w.XOR,
    ast.LShift: w.SHIFT_LEFT,
    ast.RShift: w.SHIFT_RIGHT,
    ast.Eq: w.EQUAL,
    ast.Is: w.EQUAL,
    ast.NotEq: w.UNEQUAL,
    ast.IsNot: w.UNEQUAL,
    ast.Lt: w.BELOW,
    ast.LtE: w.AT_MOST,
    ast.Gt: w.ABOVE,
    ast.GtE: w.AT_LEAST,
    ast.Not: w.IS_ZERO,
    ast.USub: w.const(-1) + w.MULTIPLY,
    ast.Invert: w.const(-1) + w.XOR,
}


@cache
def _definitions(module: str) -> dict[str, ast.FunctionDef]:
    statements = ast.parse(inspect.getsource(sys.modules[module])).body
    return {one.name: one for one in statements if isinstance(one, ast.FunctionDef)}


class Assembly:
    """A module in the making. It holds only what is reached from its routines."""

    def __init__(self) -> None:
        self.functions: list[tuple[bytes, bytes]] = []
        self.constants: list[Value] = []  # one for each global
        self.variables: dict[str, int] = {}  # their addresses
        self.columns: dict[Hashable, Column] = {}
        self.supplied: dict[str, Callable[..., bytes]] = {}  # what writes a call of each, from caller and arguments
        self._globals: dict[object, int] = {}
        self._indexes: dict[KernelFunction, int] = {}

    def constant(self, value: Value) -> bytes:
        if value is None or isinstance(value, int):
            return w.const(machine.NONE if value is None else value)
        if (key := identity(value)) not in self._globals:
            self._globals[key] = len(self.constants)
            self.constants.append(value)
        return w.get_global(self._globals[key])

    def variable(self, name: str) -> int:
        return self.variables.setdefault(name, machine.VARIABLES + WORD * len(self.variables))

    def column(self, key: Hashable, of: Any, read: Callable[[Any, Any], Value]) -> int:
        """Its offset. Equal keys stand for the same."""
        return self.columns.setdefault(key, Column(WORD * len(self.columns), of, read)).offset

    def attribute(self, name: str) -> int:
        return self.column(name, *attribute(name))

    def index(self, source: KernelFunction) -> int:
        if source not in self._indexes:
            function = Function(self, source.__code__.co_argcount)
            self._indexes[source] = function.index
            function.finish(_Translation(function, source, range(function.parameters)).code())
        return self._indexes[source]


class Function:
    """One of the module's. It hands out locals, and writes what both the kernel and the routines need."""

    def __init__(self, assembly: Assembly, parameters: int) -> None:
        self.assembly, self.index = assembly, len(assembly.functions)
        self.parameters = self.locals = parameters
        self._inlined: dict[KernelFunction, bytes] = {}
        assembly.functions.append((b"", b""))

    def finish(self, code: bytes) -> None:
        self.assembly.functions[self.index] = w.function(self.parameters, self.locals, code)

    def local(self) -> int:
        self.locals += 1
        return self.locals - 1

    def held(self, value: bytes) -> tuple[bytes, bytes]:
        """The code that keeps it, and the code that reads it again."""
        local = self.local()
        return value + w.put(local), w.get(local)

    def read(self, variable: str) -> bytes:
        return w.load(w.const(0), self.assembly.variable(variable))

    def write(self, variable: str, value: bytes) -> bytes:
        return w.store(w.const(0), value, self.assembly.variable(variable))

    def require(self, test: bytes, reason: int | None = None) -> bytes:
        why = b"" if reason is None else self.write("reason", w.const(reason))
        return w.branch(test + w.IS_ZERO, why + w.UNREACHABLE)

    def listing(self, items: Sequence[bytes]) -> bytes:
        if not items:
            return w.const(machine.LIST)
        start, made = self.held(self.call(machine.allocate, w.const(len(items))))
        return start + b"".join(w.store(made, one, WORD * at) for at, one in enumerate(items)) + made

    def call(self, source: KernelFunction, *arguments: bytes) -> bytes:
        assert len(arguments) == source.__code__.co_argcount, source
        if source not in machine.INLINE:
            return b"".join(arguments) + w.call(self.assembly.index(source))
        if source not in self._inlined:  # its arguments are all worked out first, so every use can share its locals
            locals = [self.local() for _ in arguments]
            self._inlined[source] = b"".join(map(w.put, locals[::-1])) + _Translation(self, source, locals).code()
        return b"".join(arguments) + self._inlined[source]


class _Translation:
    def __init__(self, function: Function, source: KernelFunction, parameters: Sequence[int]) -> None:
        self.function, self.assembly, self.source = function, function.assembly, source
        self.definition = _definitions(source.__module__)[source.__name__]
        self.locals = dict(zip([one.arg for one in self.definition.args.args], parameters, strict=True))
        self.labels: list[str] = []  # the blocks that are open

    def code(self) -> bytes:
        body = self.block(self.definition.body[bool(ast.get_docstring(self.definition)) :], "return")
        return w.VALUE_BLOCK + body + w.const(0) + w.END

    def block(self, statements: list[ast.stmt], *labels: str) -> bytes:
        outer, self.labels = self.labels, [*self.labels, *labels]
        code = b"".join(map(self.statement, statements))
        self.labels = outer
        return code

    def statement(self, node: ast.stmt) -> bytes:
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                keeps, reads = zip(*(self.function.held(self.value(one)) for one in values), strict=True)
                return b"".join([*keeps, *map(self.assign, targets, reads)])
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                return self.assign(target, self.value(value))
            case ast.Assign(targets, value):
                keep, read = self.function.held(self.value(value))
                return keep + b"".join(self.assign(target, read) for target in targets)
            case ast.AugAssign(target, operator, value):
                return self.assign(target, self.value(ast.BinOp(target, operator, value)))
            case ast.Expr(ast.Call() as value):
                return self.value(value) + w.DROP
            case ast.If(test, then, otherwise):
                return w.branch(self.value(test), self.block(then, "if"), self.block(otherwise, "if"))
            case ast.While(test, body):
                return w.loop(self.value(test), self.block(body, "break", "loop"))
            case ast.For(target, over, body):
                start, _, loop = self.each(target, over)
                return start + loop(self.block(body, "break", "loop"))
            case ast.Break():
                return w.jump(self.labels[::-1].index("break"))
            case ast.Return(value):
                return (self.value(value) if value else w.const(0)) + w.jump(self.labels[::-1].index("return"))
            case ast.Assert(test, reason):
                return self.function.require(self.value(test), self.named(reason) if reason else None)
        raise NotImplementedError(ast.unparse(node))

    def each(self, target: ast.expr, over: ast.expr) -> tuple[bytes, bytes, Callable[[bytes], bytes]]:
        """What comes before a loop, where its count ends, and what writes it around a body."""
        counter, start, first, step = self.function.local(), b"", w.const(0), w.const(1)
        match over, target:
            case ast.Call(ast.Name("range"), bounds), _:
                first, last, step, *_ = [first] * (len(bounds) == 1) + [*map(self.value, bounds), step]
                take = self.assign(target, w.get(counter))
            case ast.Call(ast.Name("enumerate"), [items]), ast.Tuple([place, item]):
                start, last, take = self.through(items, item, counter)
                take += self.assign(place, w.get(counter))
            case _:
                start, last, take = self.through(over, target, counter)
        keep, end = self.function.held(last)
        start += keep + first + w.put(counter)
        return start, end, lambda body: w.loop(w.get(counter) + end + w.BELOW, take + body + w.raised(counter, step))

    def through(self, items: ast.expr, target: ast.expr, counter: int) -> tuple[bytes, bytes, bytes]:
        keep, run = self.function.held(self.value(items))
        return keep, self.function.call(machine.length, run), self.assign(target, w.load(w.item(run, w.get(counter))))

    def comprehension(self, item: ast.expr, clause: ast.comprehension) -> bytes:
        """Its names are its own."""
        outer, size = self.locals, self.function.local()
        own = {one.id for one in ast.walk(clause.target) if isinstance(one, ast.Name)}
        self.locals = {name: local for name, local in outer.items() if name not in own}
        start, most, loop = self.each(clause.target, clause.iter)
        keep, made = self.function.held(self.function.call(machine.allocate, most))
        is_kept = self.value(*clause.ifs) + w.const(0) + w.UNEQUAL if clause.ifs else w.const(1)
        body = w.store(w.item(made, w.get(size)), self.value(item)) + w.raised(size, is_kept)
        self.locals = outer
        start += keep + w.const(0) + w.put(size)
        return start + loop(body) + self.function.call(machine.part, made, w.const(0), w.get(size))

    def assign(self, target: ast.expr, value: bytes) -> bytes:
        match target:
            case ast.Name(name):
                if name not in self.locals:
                    self.locals[name] = self.function.local()
                return value + w.put(self.locals[name])
            case ast.Tuple(targets):
                keep, run = self.function.held(value)
                return keep + b"".join(self.assign(one, w.load(run, WORD * at)) for at, one in enumerate(targets))
        address, offset = self.place(target)
        return w.store(address, value, offset)

    def place(self, node: ast.expr) -> tuple[bytes, int]:
        """An address, and an offset from it."""
        match node:
            case ast.Attribute(ast.Name("state"), name):
                return w.const(0), self.assembly.variable(name)
            case ast.Attribute(atom, name):
                return self.value(atom), self.assembly.attribute(name)
            case ast.Subscript(run, ast.Constant(int(index))):
                return self.value(run), WORD * index
            case ast.Subscript(run, index):
                return w.item(self.value(run), self.value(index)), 0
        raise NotImplementedError(ast.unparse(node))

    def named(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Attribute):
            return getattr(self.named(node.value), node.attr)
        assert isinstance(node, ast.Name)
        return _BUILT_IN.get(node.id) or self.source.__globals__[node.id]

    def value(self, node: ast.expr) -> bytes:
        value, call = self.value, self.function.call
        match node:
            case ast.Constant() | ast.Tuple():
                return self.assembly.constant(ast.literal_eval(node))
            case ast.Name(name) if name in self.locals:
                return w.get(self.locals[name])
            case ast.Name() | ast.Attribute(ast.Name("limits")):
                return self.assembly.constant(self.named(node))
            case ast.Subscript(whole, ast.Slice(start, end)):
                keep, run = self.function.held(value(whole))
                last = value(end) if end else call(machine.length, run)
                return keep + call(machine.part, run, value(start) if start else w.const(0), last)
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                return value(left) + value(right) + _OPERATORS[type(operator)]
            case ast.Compare(low, [first, second], [middle, high]):
                return value(ast.Compare(low, [first], [middle])) + value(ast.Compare(middle, [second], [high])) + w.AND
            case ast.UnaryOp(sign, operand):
                return value(operand) + _OPERATORS[type(sign)]
            case ast.IfExp(test, ast.Name() as then, ast.Name() as otherwise):
                return w.select(value(test), value(then), value(otherwise))
            case ast.IfExp(test, then, otherwise):
                return w.branch(value(test), value(then), value(otherwise), w.VALUE_IF)
            case ast.BoolOp(joint, [first, *others]):
                rest = value(ast.BoolOp(joint, others) if others[1:] else others[0])
                ways = (rest, w.const(0)) if isinstance(joint, ast.And) else (w.const(1), rest)
                return w.branch(value(first), *ways, w.VALUE_IF)
            case ast.List(items):
                return self.function.listing([*map(value, items)])
            case ast.ListComp(item, [clause]):
                return self.comprehension(item, clause)
            case ast.Call(ast.Attribute(ast.Name("supplied"), name), arguments):
                return self.assembly.supplied[name](self.function, *map(value, arguments))
            case ast.Call(called, arguments):
                return call(self.named(called), *map(value, arguments))
        return w.load(*self.place(node))

"""WebAssembly's binary format, as far as we use it. Code is bytes, and every value is a 64-bit integer."""

from collections.abc import Sequence
from functools import lru_cache

PAGE = 65_536
UNREACHABLE, ELSE, END, RETURN, DROP = (bytes([code]) for code in (0x00, 0x05, 0x0B, 0x0F, 0x1A))
_BLOCK, _LOOP, IF, VALUE_BLOCK, VALUE_IF = b"\x02\x40", b"\x03\x40", b"\x04\x40", b"\x02\x7e", b"\x04\x7e"
ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER = (bytes([code]) for code in (0x7C, 0x7D, 0x7E, 0x7F, 0x81))
AND, OR, XOR, SHIFT_LEFT, SHIFT_RIGHT = (bytes([code]) for code in range(0x83, 0x88))
# A comparison gives 32 bits, which `WIDEN` makes a value. Addresses have 32 bits too.
NARROW, WIDEN, _NOT = b"\xa7", b"\xad", b"\x45"
IS_ZERO, EQUAL, UNEQUAL, BELOW, ABOVE, AT_MOST, AT_LEAST = (
    bytes([code]) + WIDEN for code in (0x50, 0x51, 0x52, 0x53, 0x55, 0x57, 0x59)
)
_I64 = b"\x7e"


def _unsigned(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _unsigned(number >> 7)


def _signed(number: int) -> bytes:
    return bytes([number & 127]) if -64 <= number < 64 else bytes([number & 127 | 128]) + _signed(number >> 7)


@lru_cache(maxsize=4096)
def const(number: int) -> bytes:
    return b"\x42" + _signed((number + 2**63) % 2**64 - 2**63)


def get(local: int) -> bytes:
    return b"\x20" + _unsigned(local)


def put(local: int) -> bytes:
    return b"\x21" + _unsigned(local)


def raised(local: int, by: bytes) -> bytes:
    return get(local) + by + ADD + put(local)


def get_global(index: int) -> bytes:
    return b"\x23" + _unsigned(index)


def call(function: int) -> bytes:
    return b"\x10" + _unsigned(function)


def jump(depth: int) -> bytes:
    return b"\x0c" + _unsigned(depth)


def item(run: bytes, index: bytes) -> bytes:
    """Its address."""
    return run + index + const(3) + SHIFT_LEFT + ADD


def load(address: bytes, offset: int = 0) -> bytes:
    return address + NARROW + b"\x29\x03" + _unsigned(offset)


def store(address: bytes, value: bytes, offset: int = 0) -> bytes:
    return address + NARROW + value + b"\x37\x03" + _unsigned(offset)


def _truth(value: bytes) -> bytes:
    """A value as a condition. No operand ends in so high a byte, so one there is the instruction."""
    return value[:-1] if value.endswith(WIDEN) else value + IS_ZERO[:-1] + _NOT


def branch(test: bytes, then: bytes, otherwise: bytes = b"", kind: bytes = IF) -> bytes:
    return _truth(test) + kind + then + (ELSE + otherwise if otherwise else b"") + END


def select(test: bytes, then: bytes, otherwise: bytes) -> bytes:
    """Both are worked out, which is quicker than a branch that cannot be foreseen."""
    return then + otherwise + _truth(test) + b"\x1b"


def loop(test: bytes, body: bytes) -> bytes:
    return _BLOCK + _LOOP + _truth(test + IS_ZERO) + b"\x0d\x01" + body + jump(0) + END + END


def _vector(items: Sequence[bytes]) -> bytes:
    return _unsigned(len(items)) + b"".join(items)


def _sized(content: bytes) -> bytes:
    return _unsigned(len(content)) + content


def function(parameters: int, locals: int, code: bytes) -> tuple[bytes, bytes]:
    """Its signature and its body. The parameters are among the locals, and it gives one value."""
    signature = b"\x60" + _vector([_I64] * parameters) + _vector([_I64])
    return signature, _sized(_vector([_unsigned(locals - parameters) + _I64]) + code + END)


def module(functions: Sequence[tuple[bytes, bytes]], constants: Sequence[int], main: int) -> bytes:
    """It imports nothing, and exports `memory` and `run`."""
    sections = {
        1: [type for type, _ in functions],
        3: [_unsigned(at) for at in range(len(functions))],
        5: [b"\x00\x01"],  # one page, until the host grows it
        6: [_I64 + b"\x00" + const(number) + END for number in constants],
        7: [_sized(b"memory") + b"\x02\x00", _sized(b"run") + b"\x00" + _unsigned(main)],
        10: [code for _, code in functions],
    }
    return b"\0asm\x01\0\0\0" + b"".join(bytes([id]) + _sized(_vector(items)) for id, items in sections.items())

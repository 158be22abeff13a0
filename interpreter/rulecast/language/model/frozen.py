"""The checker builds a model bit by bit. Once it is done, a change to any part fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

from rulecast.base.names import Names

_parts: ContextVar[list["Part"] | None] = ContextVar("parts", default=None)


class Part:
    _is_frozen = False

    def __new__(cls, *_: Any, **__: Any) -> Self:
        part = super().__new__(cls)
        if (parts := _parts.get()) is not None:
            parts.append(part)
        return part

    def __setattr__(self, name: str, value: Any) -> None:
        if self._is_frozen:
            raise AttributeError(f"a loaded ruleset cannot change: {type(self).__name__}.{name}")
        self.__dict__[name] = value


@contextmanager
def building() -> Iterator[None]:
    """Freezes each part that is made within, with its lists, sets and names."""
    parts: list[Part] = []
    token = _parts.set(parts)
    try:
        yield
    finally:
        _parts.reset(token)
    for held in map(vars, parts):
        for name, value in held.items():
            if type(value) is Names:
                value.is_frozen = True
            elif type(value) is list or type(value) is set:
                held[name] = tuple(value) if type(value) is list else frozenset(value)
        held["_is_frozen"] = True

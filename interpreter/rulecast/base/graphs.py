"""Following links from one thing to the next."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def closure(starts: Iterable[T], following: Callable[[T], Iterable[T]]) -> list[T]:
    """These and all that they lead to, once each and in the order found."""
    found = dict.fromkeys(starts)
    waiting = list(found)
    while waiting:
        for one in following(waiting.pop()):
            if one not in found:
                found[one] = None
                waiting.append(one)
    return list(found)

"""The one way in which a part of the model is changed, while it is being built."""

from typing import Any


def complete(part: object, **fields: Any) -> None:
    """Rules refer to each other in circles, so the checker first makes every part, and then fills in what it holds."""
    for name, value in fields.items():
        assert hasattr(part, name), name
        object.__setattr__(part, name, value)

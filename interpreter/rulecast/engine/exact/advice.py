"""Which value holds the outcomes apart, and how a designer can rewrite it."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType

from rulecast.engine.exact.lazy.draws import LazyPool
from rulecast.language.model.values import Entry, Map, Pool, Value

_DIE_BY_DIE = "look at the pool through `count`, `highest`, `sets` or a sum over its dice, and keep no list of them"
_MOST_LOOKED_AT = 50_000


def advice_on_a_pool(*, is_used_whole: bool) -> str:
    looked_at = (
        "it is looked at in so many ways that its rolls must be told apart: roll fewer dice, or ask less of them"
    )
    return _DIE_BY_DIE if is_used_whole else looked_at


def advice_on(
    columns: Iterable[tuple[str, Sequence[Value]]], on_pools: Mapping[str, str] = MappingProxyType({})
) -> str | None:
    """Each column has a value's name, and what it is in each state. `on_pools` has the advice for some names."""
    counted = [(len(set(values[:_MOST_LOOKED_AT])), name, values) for name, values in columns if name and values]
    counted.sort(key=lambda one: -one[0])
    if not counted or counted[0][0] < 2:
        return None
    (count, name, values), others = counted[0], [f"`{one[1]}`" for one in counted[1:3] if one[0] > 1]
    sample = next(one for one in values if one is not None)
    if name in on_pools or isinstance(sample, LazyPool | Pool):
        rewrite = on_pools.get(name, _DIE_BY_DIE)
    elif isinstance(sample, tuple | Map | str) and not isinstance(sample, Entry):
        rewrite = "keep only a total or a count of it, or leave it out of the rules that the question needs"
        rewrite += "; if its order does not matter, make it a `deck`" if type(sample) is tuple else ""
    else:
        rewrite = "give it a narrower `min` and `max`, round it, or use it up before more dice are rolled"
    along = f", along with {' and '.join(others)}" if others else ""
    return f"`{name}` holds the outcomes apart, with {count:,} values or more{along}: {rewrite}"

"""House rules that were written for an earlier arrangement of a bundled game keep their meaning.

The `rules` of `rulesets/earlier/GAME.yml` put the game back as it was. They apply if a house rule has a path that fits
a pattern under `when`, and none that fits one under `unless`. A path is the keys down to a value, and then that value.
"""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from rulecast.base.files import RULESETS, read_source
from rulecast.base.names import fold
from rulecast.base.problems import Problems
from rulecast.source.locate import is_bundled
from rulecast.source.nodes import Mapping, Node, Scalar, Sequence, as_written
from rulecast.source.yaml_tree import read_tree

_SECTIONS = ("actions", "fight", "effects", "examples", "balance", "remove")


def _paths(node: Node | None, path: str) -> Iterator[str]:
    yield from [path] if node else []
    if isinstance(node, Scalar):
        yield f"{path}.{fold(node.text)}"
    for item in node.items if isinstance(node, Sequence) else ():
        yield from _paths(item, path)
    for key, value in node if isinstance(node, Mapping) else ():
        yield from _paths(value, f"{path}.{fold(key.text)}")


def _counts_on(earlier: Mapping, house_rule: Mapping) -> bool:
    paths = {path for section in _SECTIONS for path in _paths(house_rule.get(section), section)}

    def fits(key: str) -> bool:
        return any(fnmatchcase(path, pattern) for pattern in as_written(earlier.get(key)) for path in paths)

    return fits("when") and not fits("unless")


def with_earlier_arrangements(trees: list[Mapping]) -> Iterator[Mapping]:
    """The files in the order in which they apply, with each that is needed right after its game."""
    own = [tree for tree in trees if not is_bundled(Path(tree.source.path or ""))]
    for tree in trees:
        yield tree
        heirs = [one for one in own if tree.source in one.source.extends]
        if tree in own or not heirs:
            continue
        path = (RULESETS / "earlier" / Path(tree.source.path or "").relative_to(RULESETS)).with_suffix(".yml")
        earlier = path.is_file() and read_tree(read_source(path, path.relative_to(RULESETS).as_posix()), Problems())
        if isinstance(earlier, Mapping) and any(_counts_on(earlier, one) for one in heirs):
            earlier.source.extends = {tree.source, *tree.source.extends}
            for other in (one for one in trees if tree.source in one.source.extends):
                other.source.extends.add(earlier.source)
            yield earlier.mapping("rules")

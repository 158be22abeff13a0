"""A ruleset and all that it extends, read and merged into one tree."""

from dataclasses import dataclass, field
from pathlib import Path

from rulecast.base import limits
from rulecast.base.files import fingerprint
from rulecast.base.problems import Place, Problems, RulesError, Source, argument_place, whole_file
from rulecast.source import schema
from rulecast.source.earlier import with_earlier_arrangements
from rulecast.source.edits import add_to_path, remove_path
from rulecast.source.kinds import kind_of_file
from rulecast.source.loaders import FilesRead, Loader
from rulecast.source.locate import is_bundled
from rulecast.source.merge import merge_rulesets
from rulecast.source.nodes import Broken, Mapping, Scalar
from rulecast.source.patches import Patch, apply_patches, take_patches
from rulecast.source.yaml_tree import read_tree

FORMAT = 1
_OWN_KEYS = ("name", "about", "examples")


@dataclass
class Layers:
    """The files of one ruleset, in the order in which they apply."""

    loader: Loader
    problems: Problems
    validate_bundled: bool
    trees: list[Mapping] = field(default_factory=list)
    sources: dict[str, Source] = field(default_factory=dict)
    files: FilesRead = field(default_factory=FilesRead)
    own_tree: Mapping | None = None

    def read(self, name: str) -> Mapping:
        """The merged tree. Raises only if a file cannot be read at all."""
        self._visit(name, Path(), argument_place(name), [])
        self.own_tree = self.trees[-1]
        return self._merged()

    def _visit(self, name: str, folder: Path, place: Place, chain: list[Source]) -> Source:
        names = [source.name for source in chain]
        self.files.lookups[name, str(folder)] = None
        path = self.loader.locate(name, folder, place, f" ({' -> '.join([*names, name])})" if chain else "")
        real = self.files.lookups[name, str(folder)] = self.loader.real_path(path)
        if any(source.path == real for source in chain):
            loop = " -> ".join([*names, self.loader.name_of(path)])
            raise place.error("cycle", f"`extends` goes round in a circle: {loop}", "remove one `extends`")
        if real in self.sources:
            return self.sources[real]
        if len(self.sources) >= limits.FILES:
            raise place.error("limit", f"this is past the limit of {limits.FILES} files", "join some of them")
        self.files.fingerprints[real] = None
        data = self.loader.read(path, place if chain else None)
        self.files.fingerprints[real] = fingerprint(data)
        source = self.sources[real] = Source(self.loader.name_of(path), self.loader.text_of(path, data), real)
        tree = self._tree_of(source, path, place if chain else None)
        for parent in tree.items("extends"):
            if not isinstance(parent, Scalar):
                raise RulesError(self.problems.sorted())
            extended = self._visit(parent.text, path.parent, parent.place, [*chain, source])
            source.extends |= {extended, *extended.extends}
        source.is_house_rule, source.about = bool(self.trees), tree.text("about")
        self.trees.append(tree)
        return source

    def _tree_of(self, source: Source, path: Path, extended_at: Place | None) -> Mapping:
        """A ruleset can name any path, so nothing is quoted from a file that does not say it is one."""
        is_given, found = self.loader.is_in_memory(path), Problems()
        kinds = ("ruleset",) if extended_at else ("ruleset", "unmarked ruleset")
        tree = read_tree(source, found) if is_given or kind_of_file(source.text) in kinds else None
        if not isinstance(tree, Mapping) or (extended_at and "format" not in tree):
            hint = "a ruleset starts with the line `format: 1`, unindented"
            raise (extended_at or whole_file(source.name)).error("format", f"{source.name} is not a ruleset", hint)
        self.problems.add(*found.sorted())
        check_format(tree, self.problems)
        if self.validate_bundled or is_given or not is_bundled(path):
            schema.validate(tree, "ruleset", self.problems)
        return tree

    def _merged(self) -> Mapping:
        merged: Mapping | None = None
        patches: dict[str, list[Patch]] = {}
        for tree in with_earlier_arrangements(self.trees):
            for path in tree.items("remove"):
                if isinstance(path, Scalar):
                    tree.source.removes.append(path.text)
                    merged = remove_path(merged or tree.mapping(""), path, self.problems)
                    patches = {name: kept for name, kept in patches.items() if name in merged.mapping("actions")}
            merged = merge_rulesets(merged, take_patches(tree, patches))
            for path, more in tree.mapping("add"):
                merged = add_to_path(merged, path, more, self.problems)
        assert merged is not None
        own = self.trees[-1]
        for key in ("extends", "remove", "add", *(key for key in _OWN_KEYS if key not in own)):
            merged.pairs.pop(key, None)
        merged.source = own.source
        actions = merged.mapping("actions")
        for name, stacked in patches.items():
            for patch in (one for one in stacked if one.kind == "instead" and not one.steps):
                patch.step.source.removes.append(f"actions.{name}.step {patch.step.text}")
            if stacked and isinstance(action := actions.get(name), Mapping):
                actions.put(name, apply_patches(actions.key(name).text, action, stacked, self.problems))
        return merged


def check_format(tree: Mapping, problems: Problems) -> None:
    node = tree.get("format")
    if node is None or isinstance(node, Broken):
        return  # the schema reports it
    text = node.text.strip() if isinstance(node, Scalar) else ""
    if text.isascii() and text.isdigit() and text.lstrip("0") not in ("", str(FORMAT)):
        message = f"this file is in format {text[:20]}, and this Rulecast reads format {FORMAT}"
        raise node.place.error("format", message, "upgrade Rulecast to open it")
    if text != str(FORMAT):
        problems.error(node.place, "format", f"`format` must be {FORMAT}", f"write `format: {FORMAT}`")
        tree.put("format", Broken(node.source, node.line, node.column))

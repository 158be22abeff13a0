"""A map or a list of formulas, as one formula."""

from rulecast.source.nodes import Mapping, Node, Scalar, Sequence, formula_scalar, unwrapped


class Compound(Scalar):
    """Its text is the whole on one line. Each formula in `parts` is padded, so that its offsets count in that text."""

    __slots__ = ("parts",)

    def __init__(self, node: Mapping | Sequence) -> None:
        super().__init__(node.source, node.line, node.column, "")
        self.parts = self._appended(node)

    def _appended(self, written: Node) -> Node:
        node = formula_scalar(written) or unwrapped(written) or written
        if isinstance(node, Scalar):
            padded = node.reworded(" " * len(self.text) + node.text)
            self.text += node.text
            return padded
        if isinstance(node, Sequence):
            self.text += "["
            items = [self._item(at, "", item) for at, item in enumerate(node.items)]
            self.text += "]"
            return Sequence(node.source, node.line, node.column, items)
        if isinstance(node, Mapping):
            self.text += "{"
            pairs = [(key, self._item(at, f"{key.text}: ", item)) for at, (key, item) in enumerate(node)]
            self.text += "}"
            return Mapping(node.source, node.line, node.column, pairs)
        return node

    def _item(self, at: int, label: str, item: Node) -> Node:
        self.text += (", " if at else "") + label
        return self._appended(item)

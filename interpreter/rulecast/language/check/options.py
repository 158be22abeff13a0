"""What a choice is made from."""

from rulecast.language.check.checker import Checker
from rulecast.language.check.operations import items_of, lists_of_words
from rulecast.language.model.typed import Expr
from rulecast.source.parse import syntax as s


def options_of(c: Checker, node: s.Syntax) -> Expr:
    """A list, a catalog, a choice type by its name, or some of its members."""
    if isinstance(node, s.ListOf) and not node.items:
        return c.error(node, "bad-value", "there is nothing to choose from", "list the options")
    if fitting := lists_of_words(c, node):
        return c.expect(node, fitting[0])
    return items_of(c, node)[0]

"""What makes a choice sound, and how one is told."""

from rulecast.base.names import listed
from rulecast.language.model.printers import as_source, in_words
from rulecast.language.model.values import CharacterId, Value, equal
from rulecast.language.semantics.operators import Site


def first_option(options: tuple[Value, ...], site: Site) -> Value:
    if not options:
        hint = "put the step under an `if` that there is an option, or add one that is always there"
        raise site.error("bad-value", f"there is nothing to choose from: `{site.text}` is empty", hint)
    return options[0]


def an_option(value: Value, options: tuple[Value, ...], site: Site) -> None:
    if value in options or any(equal(value, option) for option in options):
        return
    message = f"`usually` gives `{as_source(value)}`, which is not among the options"
    raise site.error("bad-value", message, f"make it give one of {listed(map(as_source, options))}")


def in_a_sentence(label: str, chooser: CharacterId | None, value: Value) -> str:
    return (
        f"{in_words(chooser)} chooses {label}: {in_words(value)}." if chooser else f"Chosen {label}: {in_words(value)}."
    )

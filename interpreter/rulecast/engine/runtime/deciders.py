"""Where the choices of one roll come from: a list given beforehand, or the table."""

from collections.abc import Callable, Iterable, Sequence

from rulecast.base.names import fold, listed, spoken, suggest
from rulecast.base.problems import Place, argument_place
from rulecast.language.model.printers import as_source, in_words
from rulecast.language.model.typed import Choose
from rulecast.language.model.values import CharacterId, Value

# Gives the offset of the option that a character takes, or None to leave it to `usually`.
Decider = Callable[[Choose, Sequence[Value], CharacterId | None], int | None]


def _offset(word: str, options: Sequence[Value]) -> int | None:
    spellings = (
        (fold(as_source(one)), fold(in_words(one)), "ny"[one] if type(one) is bool else None) for one in options
    )
    return next((at for at, names in enumerate(spellings) if fold(word.strip()) in names), None)


class GivenChoices:
    """They are taken in order, and all must be used. A choice with one option needs none."""

    def __init__(self, choices: Iterable[object], place: Place | None = None) -> None:
        self.words = [one if isinstance(one, str) else as_source(one) for one in choices]
        self.place = place or argument_place(",".join(self.words))
        self.used = 0

    def __call__(self, step: Choose, options: Sequence[Value], chooser: CharacterId | None) -> int | None:
        if self.used == len(self.words):
            return None
        word = self.words[self.used]
        if (offset := _offset(word, options)) is None and len(options) > 1:
            names = [in_words(one) if type(one) is bool else as_source(one) for one in options]
            message = f"choice {self.used + 1} is for `{step.label}`, and `{word}` is not among {listed(names)}"
            raise self.place.error("bad-value", message, suggest(word, names))
        self.used += offset is not None
        return offset

    def finish(self) -> None:
        if spare := self.words[self.used :]:
            message = f"only {self.used} of the {len(self.words)} choices were needed"
            raise self.place.error("bad-value", message, f"remove {', '.join(spare[:20])} from the end")


def asked_choices(ask: Callable[[str], str]) -> Decider:
    """`ask` gives the line that was typed, or nothing at the end of the input. An empty line takes the usual."""

    def decide(step: Choose, options: Sequence[Value], chooser: CharacterId | None) -> int | None:
        whose = f"{in_words(chooser)} chooses" if chooser else "choose"
        question = f"{whose} {step.notes.label or spoken(step.label)} ({', '.join(map(in_words, options))})"
        complaint = ""
        while len(options) > 1:
            if not (answer := ask(f"{complaint}{question}: ")):
                hint = "give each choice on a line; an empty one takes the usual option"
                raise argument_place("--ask").error("bad-value", f"the input ended before {question}", hint)
            if not answer.strip() or (offset := _offset(answer, options)) is not None:
                return offset if answer.strip() else None
            complaint = "  give one of those, or nothing for the usual\n"
        return None

    return decide

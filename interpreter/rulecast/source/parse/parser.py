"""Formulas and templates to syntax nodes, with errors in a designer's words."""

import re
from fractions import Fraction
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken

from rulecast.base import limits
from rulecast.base.names import KEYWORDS, shortened
from rulecast.base.problems import ProblemCode
from rulecast.source.parse import syntax as s
from rulecast.source.parse.dialects import Untranslatable, in_our_spelling

_SPELLINGS = {
    "−": "-",
    "–": "-",
    "—": "-",
    "×": "*",
    "x": "*",
    "÷": "/",
    ":": "/",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "=": "==",
}
_WORDS = {"true": True, "false": False, "none": None}
_MODIFIER = re.compile(r"(k[hl]?|d[hl]|!!?|e|ro?)([<>=]=?|[≤≥])?(-?\d*)")
_BRACES = re.compile(r"""\{\{|\}\}|\{((?:"[^"]*"|[^{}"])*)\}|[{}]""")
_STRAY_HINTS = {
    "=": "compare with `==`",
    "&": "write `and`",
    "|": "write `or`",
    "!": "write `not`; to explode a die, put `!` straight after it",
    "^": "there are no powers; multiply instead",
    ",": "write decimals with a point; commas go only between arguments and list items",
    ":": "to divide, write `/`, or put a space after the `:`",
    "{": "braces belong in text such as `say`; in a formula, group with `(` and `)`",
    '"': "add the closing quote",
    "'": "add the closing quote",
}


class BadFormula(Exception):
    def __init__(self, code: ProblemCode, start: int, end: int, message: str, hint: str) -> None:
        super().__init__(message)
        self.code, self.start, self.end, self.message, self.hint = code, start, end, message, hint


def _start(token: Token) -> int:
    return token.start_pos or 0


def _end(token: Token) -> int:
    return _start(token) + len(token)


def _operator(token: str) -> str:
    text = " ".join(token.lower().split())
    return _SPELLINGS.get(text, text)


def _number(text: str, start: int) -> s.Value:
    if len(text.strip("-.").replace(".", "")) > limits.NUMBER_DIGITS:
        message = f"this number is past the limit of {limits.NUMBER_DIGITS} digits"
        raise BadFormula("limit", start, start + len(text), message, "use a shorter one")
    return s.Value(start, start + len(text), Fraction(text) if "." in text else int(text))


class _Build(Transformer[Token, Any]):
    def number(self, children: list[Token]) -> s.Syntax:
        return _number(children[0], _start(children[0]))

    def text(self, children: list[Token]) -> s.Syntax:
        return s.Value(_start(children[0]), _end(children[0]), children[0][1:-1])

    def name(self, children: list[Token]) -> s.Syntax:
        token = children[0]
        word = token.lower()
        if word in _WORDS:
            return s.Value(_start(token), _end(token), _WORDS[word])
        if word in KEYWORDS:
            hint = "put a value before it; a choice is written `A if test else B`"
            raise BadFormula("formula-syntax", _start(token), _end(token), f"`{token}` cannot stand here", hint)
        return s.Name(_start(token), _end(token), str(token))

    def group(self, children: list[Any]) -> s.Syntax:
        return s.Bracketed(_start(children[0]), _end(children[2]), children[1])

    def items(self, children: list[s.Syntax]) -> tuple[s.Syntax, ...]:
        return tuple(children)

    def each(self, children: list[Any]) -> s.Syntax:
        item, token, over, only, by = children
        variable = s.Name(_start(token), _end(token), str(token))
        return s.Comprehension(item.start, (by or only or over).end, item, variable, over, only, by)

    def member(self, children: list[Any]) -> s.Syntax:
        of, token = children
        return s.Dotted(of.start, _end(token), of, s.Name(_start(token), _end(token), str(token)))

    def index(self, children: list[Any]) -> s.Syntax:
        return s.Index(children[0].start, _end(children[3]), children[0], children[2])

    def call(self, children: list[Any]) -> s.Syntax:
        of, _, inside, close = children
        return s.Call(of.start, _end(close), of, (inside,) if isinstance(inside, s.Comprehension) else inside or ())

    def unary(self, children: list[Any]) -> s.Syntax:
        return s.Unary(_start(children[0]), children[1].end, _operator(children[0]), children[1])

    def binary(self, children: list[Any]) -> s.Syntax:
        left, token, right = children
        if isinstance(left, s.DiceTerm) and left.end == _start(token) and token[0] in "<>≤≥=":
            _refuse_threshold(left, token)
        return s.Binary(left.start, right.end, _operator(token), left, right)

    def conditional(self, children: list[s.Syntax]) -> s.Syntax:
        then, test, otherwise = children
        return s.IfElse(then.start, otherwise.end, test, then, otherwise)

    def die(self, children: list[Any]) -> tuple[int, int, object]:
        token = children[0]
        if len(children) > 1:
            return _start(token), _end(children[2]), children[1]
        sides = token[1:].upper()
        return _start(token), _end(token), sides if sides in ("%", "F", "66") else _number(sides, _start(token) + 1)

    def modifier(self, children: list[Any]) -> s.Modifier:
        token = children[0]
        match = _MODIFIER.match(token.lower())
        assert match
        amount = children[1] if len(children) > 1 else match[3] and _number(match[3], _start(token) + match.start(3))
        kind = "kh" if match[1] == "k" else match[1]
        return s.Modifier(_start(token), _end(children[-1]), kind, _operator(match[2] or "=="), amount or None)

    def dice(self, children: list[Any]) -> s.Syntax:
        count, (start, end, die), *modifiers = children
        return s.DiceTerm(
            count.start if count else start, modifiers[-1].end if modifiers else end, count, die, (*modifiers,)
        )

    def list(self, children: Any) -> s.Syntax:
        start, inside, end = _start(children[0]), children[1], _end(children[2])
        return (
            s.Bracketed(start, end, inside)
            if isinstance(inside, s.Comprehension)
            else s.ListOf(start, end, inside or ())
        )


def _refuse_threshold(dice: s.DiceTerm, token: Token) -> None:
    if dice.modifiers and dice.modifiers[-1].kind[0] == "!":
        hint = f"to explode on a threshold, write `e{token}`; to compare the sum, put a space before `{token}`"
        raise BadFormula("formula-syntax", dice.end - 1, _end(token), f"`!{token}` could mean two things", hint)


@cache
def _parser() -> Lark:
    grammar = Path(__file__).with_name("formula.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", start="formula", transformer=_Build())


@lru_cache(maxsize=4096)
def parse(text: str) -> s.Syntax:
    """The syntax of a formula. Raises BadFormula."""
    if len(text.lstrip()) > limits.FORMULA_LENGTH:
        message = f"this formula is past the limit of {limits.FORMULA_LENGTH:,} characters"
        raise BadFormula("limit", 0, 1, message, "split it up with `let` or named formulas")
    try:
        tree: Any = _parser().parse(text)
    except UnexpectedInput as error:
        at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        at = len(text.rstrip()) if at_end else error.pos_in_stream or 0
        raise as_another_rollers(text) or _explain(text, at) from None
    assert isinstance(tree, s.Syntax)
    return tree


def as_another_rollers(text: str) -> BadFormula | None:
    """If that is what is wrong with a formula, the refusal that gives our spelling of it."""
    start, message = len(text) - len(text.lstrip()), "this is another roller's spelling"
    try:
        ours = in_our_spelling(text)
        _parser().parse(ours)
    except Untranslatable as part:
        hint = f"`{shortened(str(part))}` has no short form here; say what it does with `let`, `count` or `if`"
        return BadFormula("formula-syntax", start, len(text), message, hint)
    except (UnexpectedInput, BadFormula):
        return None
    is_same = ours.lower() == text.strip().lower() or not re.search(r"[dD][\d%(F]", ours)
    return None if is_same else BadFormula("formula-syntax", start, len(text), message, f"write `{ours}`")


def _explain(text: str, at: int) -> BadFormula:
    before = re.sub(r""""[^"]*"|'[^']*'""", lambda quoted: "0" * len(quoted[0]), text[:at])
    opened: list[int] = []
    for offset, letter in enumerate(before):
        if letter in "([":
            opened.append(offset)
        elif letter in ")]" and opened:
            opened.pop()
    closer = {"(": ")", "[": "]"}[text[opened[-1]]] if opened else ""
    wants_value = not re.search(r"""[\w)\]!%"”]\s*$""", before) or bool(
        re.search(r"\b(and|or|not|if|else|in)\s*$", before)
    )
    found = re.match(r"\w+|[<>=!]=|.", text[at:].lstrip(), re.DOTALL)
    word, start, end = (found[0], at, at + len(found[0])) if found else ("", max(0, at - 1), at)
    if not text.strip():
        message, hint = "the formula is empty", "write one, such as `2d6 + 1`"
    elif re.search(r"(?<![dD])%\s*$", before):
        start, end = before.rindex("%"), before.rindex("%") + 1
        message, hint = "`%` is the remainder, and needs a value after it", "for a chance of 50%, write `d100 <= 50`"
    elif text[at:].lstrip()[:2] in ("=<", "=>"):
        message, hint = "this comparison is the wrong way round", f"write `{text[at:].lstrip()[1]}=`"
    elif not word and wants_value:
        message, hint = "the formula ends too early", "add the missing value"
    elif closer and (not word or (word in ")]" and word != closer)):
        start, end = opened[-1], opened[-1] + 1
        message, hint = f"this `{text[start]}` is never closed", f"add the missing `{closer}`"
    elif (not word or word in ")]") and len(re.findall(r"\bif\b", before)) > len(re.findall(r"\belse\b", before)):
        message, hint = "this `if` has no `else`", "write `A if test else B`"
    elif word and word in ")]" and not closer:
        message, hint = f"this `{word}` closes nothing", "remove it, or add the bracket that opens it"
    elif word in ("d", "D") and before[-1:].isdigit():
        message, hint = "these dice have no number of sides", "put it after the `d`, as in `2d6`"
    elif word in _STRAY_HINTS:
        message, hint = f"`{word}` cannot stand here", _STRAY_HINTS[word]
    elif wants_value:
        message, hint = f"a value is missing before `{shortened(word)}`", "add a number, a die or a name"
    else:
        message = f"`{shortened(word)}` is left over here"
        hint = "put an operator before it; a name has `_` for a space, and dice modifiers such as `kh3` hold no spaces"
    return BadFormula("formula-syntax", start, end, message, hint)


def parse_template(text: str) -> list[s.Syntax | str]:
    """Text with `{formulas}` in it, as its pieces. `{{` and `}}` are plain braces."""
    if len(text) > limits.TEXT_LENGTH:
        raise BadFormula("limit", 0, 1, f"this text is past the limit of {limits.TEXT_LENGTH:,} characters", "cut it")
    pieces: list[s.Syntax | str] = []
    done = 0
    for match in _BRACES.finditer(text):
        pieces.append(text[done : match.start()])
        done = match.end()
        if match[1] is not None:
            # The padding makes the offsets count from the start of the whole text.
            pieces.append(parse(" " * match.start(1) + match[1]))
        elif len(match[0]) == 2:
            pieces.append(match[0][0])
        else:
            hint = f"write `{{formula}}`, or `{match[0] * 2}` for a plain brace"
            raise BadFormula("formula-syntax", match.start(), done, f"this `{match[0]}` has no partner", hint)
    return [piece for piece in [*pieces, text[done:]] if piece != ""]

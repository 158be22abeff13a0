"""Other rollers' spellings, in ours. The grammar takes none of them: they are for hints, and for Foundry's tables."""

import re
from typing import NamedTuple

_NAMES = "rr|ro|r|xo|x|!!|!p|!|kh|kl|k|dh|dl|df|d|cs|cf|sf|ms|min|max|even|odd|sa|sd|s|e"
_MODIFIER = re.compile(rf"({_NAMES})(?:([<>=]=?)?(-?\d+))?")
# Würfel; and before a usual size, tärning, kostka, noppa, кубик or a Cyrillic d.
_DIE = "(?:[dw]|[tknкд](?=[3468]|10|12|20))"
_DICE = re.compile(rf"(?<![\w.])(\d*){_DIE}(\d+|%|f)((?:(?:{_NAMES})(?:(?:[<>=]=?)?\d+)?)*)(?![\w=])", re.IGNORECASE)
_GROUP = re.compile(r"\{([^{}]*)\}(?:(k[hl]?|d[hl]?)(\d*))?", re.IGNORECASE)
_COMMAND = re.compile(
    r"\A\s*(?:\[\[)?\s*(?:[/!.][a-z]{1,10}\s+|dice:\s*)?(.*?)\s*(?:#[^\"']*?)?(?:\]\])?\s*\Z", re.I | re.S
)
_FLAVOUR = re.compile(r"(?<=[\d%)}!])\s*\[[^\]]*\]")
_KEEPS = {"k": "kh", "kh": "kh", "kl": "kl", "d": "dl", "dl": "dl", "dh": "dh"}


class Untranslatable(Exception):
    """A roll that cannot be said in the other notation. It holds the part that cannot."""


class _Modifier(NamedTuple):
    name: str
    comparison: str
    number: str

    def test(self, otherwise: str) -> str:
        return f"{self.comparison if self.comparison.strip('=') else '=='} {self.number or otherwise}"

    def target(self, otherwise: str = "") -> str:
        return (self.comparison if self.comparison.strip("=") else "") + (self.number or otherwise)


def _scored(pool: str, sides: str, rest: list[_Modifier]) -> str:
    """Dice with the modifiers that make something other than their sum of them."""
    names = [one.name for one in rest]
    if names in (["cs"], ["cf"]):
        return f"count({pool} {rest[0].test(sides if names == ['cs'] else '1')})"
    if names == ["cs", "df"]:
        success, failure = rest
        if not (failure.comparison or failure.number):  # then each die that is no success is a failure
            return f"sum(1 if die {success.test(sides)} else -1 for die in {pool})"
        return f"sum(-1 if die {failure.test('1')} else 1 if die {success.test(sides)} else 0 for die in {pool})"
    if names == ["xo"] and re.fullmatch(r"\d*d\d+", pool):
        return f"sum(die + (d{pool.partition('d')[2]} if die {rest[0].test(sides)} else 0) for die in {pool})"
    if names in (["even"], ["odd"]):
        return f"count(die % 2 == {int(names == ['odd'])} for die in {pool})"
    if not all(one.name in ("min", "max") and one.number and not one.comparison for one in rest):
        raise Untranslatable("".join(map("".join, rest)))
    face = "die"
    for one in rest:
        face = f"{'max' if one.name == 'min' else 'min'}({face}, {one.number})"
    return f"sum({face} for die in {pool})" if rest else pool


def _kept(number: str, is_foundry: bool) -> str:
    """Foundry reads a 0 here as 1."""
    return number if number.strip("0" if is_foundry else "") else "1"


def _dice(found: re.Match[str], is_foundry: bool) -> str:
    count, sides = found[1], found[2].upper()
    pool = f"{count}d{'(66)' if sides == '66' and is_foundry else sides}"
    modifiers = [
        _Modifier(*parts) for parts in _MODIFIER.findall(found[3].lower()) if parts[0] not in ("s", "sa", "sd")
    ]
    names = {one.name for one in modifiers}
    if is_foundry and (names & {"!", "!!", "e", "ro"} or (names & {"r", "rr"} and "x" in names)):
        raise Untranslatable(found[3])  # Foundry does not reroll the dice that an explosion adds
    while modifiers:
        first = modifiers[0]
        if first.name in _KEEPS:
            pool += _KEEPS[first.name] + _kept(first.number, is_foundry)
        elif first.name in ("r", "rr", "ro"):
            pool += ("ro" if first.name == "ro" or (first.name == "r" and is_foundry) else "r") + first.target("1")
        elif first.name == "x" and not is_foundry and first.number and not first.comparison:
            pool += f"x{first.number}"  # here that is times
        elif first.name in ("x", "e", "!"):
            pool += f"e{first.target()}" if first.number else "!"
        elif first.name == "!!" and not first.number:
            pool += "!!"
        else:
            break
        modifiers.pop(0)
    return _scored(pool, {"%": "100", "F": "1"}.get(sides, sides), modifiers)


def _group(found: re.Match[str], is_foundry: bool) -> str:
    rolls = [roll.strip() for roll in re.split(r",(?![^()]*\))", found[1])]
    if not found[2]:
        return f"({' + '.join(rolls)})"
    kind, number = _KEEPS[found[2].lower()], int(_kept(found[3], is_foundry))
    kept, is_high = number if kind[0] == "k" else len(rolls) - number, kind in ("kh", "dl")
    if len(rolls) > 1 and all(re.fullmatch(r"1?d\d+", roll) for roll in rolls):
        return f"{'highest' if is_high else 'lowest'}(pool({', '.join(rolls)}){f', {kept}' if kept != 1 else ''})"
    if kept != 1 or len(rolls) < 2:
        raise Untranslatable(found[0])
    return f"{'max' if is_high else 'min'}({', '.join(rolls)})"


def in_our_spelling(text: str, *, is_foundry: bool = False) -> str:
    """Outside Foundry, what is already ours keeps our meaning. Raises NoEqual."""
    bare = _COMMAND.fullmatch(text)
    text = bare[1] if bare else text
    text = re.sub(r"\s*\[[^\]]*\]", "", text) if is_foundry else _FLAVOUR.sub("", text)
    text = _DICE.sub(lambda found: _dice(found, is_foundry), text)
    while _GROUP.search(text):
        text = _GROUP.sub(lambda found: _group(found, is_foundry), text)
    return text

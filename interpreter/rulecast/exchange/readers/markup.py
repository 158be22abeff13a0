"""The words in a piece of HTML."""

import html
import re

_TAG = re.compile(r"""<!--.*?(?:-->|\Z)|</?([a-z][\w:-]*)(?:"[^"<]*"|'[^'<]*'|[^<>"'])*>""", re.DOTALL | re.IGNORECASE)
_INLINE = "a|abbr|b|big|cite|code|del|em|font|i|img|ins|kbd|mark|nobr|q|s|small|span|strike|strong|su[bp]|u|wbr"
_OFTEN_UNCLOSED = "br|hr|p|li|div|t[dhr]|d[dt]|col"


def without_tag(tag: str, text: str) -> str:
    """What a tag in this text leaves. One that is never closed, such as `<Name>`, is a blank to fill in."""
    name = re.match(r"</?([\w:-]+)", tag.lower())
    if name is None or re.fullmatch(_INLINE, name[1]):
        return ""
    is_markup = "=" in tag or "/" in tag or re.fullmatch(_OFTEN_UNCLOSED, name[1]) or f"</{name[1]}" in text.lower()
    return " " if is_markup else tag


def with_raised_numbers(markup: str) -> str:
    """Without its tags, a raised or struck number would run into the one beside it."""
    markup = re.sub(r"</?(?:s|del|strike)>", "~~", markup, flags=re.IGNORECASE)
    fraction = r"(\d?)\s*<sup>(\d+)</sup>\s*(?:[/⁄]|&frasl;)\s*<sub>(\d+)</sub>"
    markup = re.sub(fraction, lambda found: f"{found[1]} {found[2]}/{found[3]}", markup, flags=re.IGNORECASE)
    return re.sub(r"<sub>(?=\d)", "_", re.sub(r"<sup>(?=\d)", "^", markup, flags=re.I), flags=re.I)


def words_in(markup: str) -> str:
    shown = re.sub(r"(?is)<(script|style)\b.*?(</\1>|\Z)", "", with_raised_numbers(markup))
    words = html.unescape(_TAG.sub(lambda found: without_tag(found[0], markup), shown))
    return " ".join(words.replace("\xad", "").split())

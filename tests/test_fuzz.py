"""Any input gives a value or our own error. `make fuzz` runs these for much longer."""

import re
from contextlib import suppress
from pathlib import Path

from hypothesis import given, strategies as st

import rulecast
from helpers import ROOT, TESTS
from rulecast.api.exchange import ImportRequest, import_files
from rulecast.editor.game_schema import schema_for
from rulecast.engine.runtime.streams import Stream
from rulecast.render.pages import render_book
from rulecast.source.ranges import BadRange, read_range, read_ranges, spell

WORDS = """1 0 2 7 1.5 99999999999999999999 d6 2d6 d% 4dF d66 d( d[ kh dl2 ! !! e>=5 r1 ro<2
+ - * / % x × : ( ) [ ] , . == != < >= and or not in if else for true false none n xs "a"
min max abs floor round clamp size count highest lowest pool sum any all ٣ é { }"""
soup = st.lists(st.sampled_from([*WORDS.split(), " ", " ", " "]), max_size=12).map("".join)
atoms = st.sampled_from(
    ["1", "-2", "0", "1.5", "d4", "2d4kh", "0d6", "n", "xs", "[]", "true", "none", '"a"', "[d2, 1]", "[none]", "[[1]]"]
)
SHAPES = """{} + {}|{} - {}|{} * {}|{} / {}|{} % {}|{} == {}|{} < {}|{} in {}|{} and {}|not {}|-{}
|({}) if {} else ({})|({})d({})|d[{}, {}]|3d4kh({})|[{}, {}]|min({})|max({}, {})|sum({})|any({})|size({})
|count({} > {})|highest({}, {})|pool({}, {})|clamp({}, {}, {})|round({})
|[{} for n in {}]|sum({} for n in {} if {})|({})[{}]|({}).n|abs({})|pool()"""
nested = st.recursive(
    atoms,
    lambda inner: st.builds(
        lambda shape, *parts: f"({shape.format(*parts)})",
        st.sampled_from(SHAPES.replace("\n", "").split("|")),
        inner,
        inner,
        inner,
    ),
    max_leaves=8,
)


@given(soup | nested | st.text(max_size=20))
def test_any_formula(text):
    try:
        formula = rulecast.formula(text, {"n": 3, "xs": [1, 2]})
        roll, trial = formula.roll(1), formula.action.resolve(dice=Stream(1).pick)
    except rulecast.RulesError:
        return
    assert formula.roll(dice=roll.dice).value == roll.value
    assert formula.sample(1, 1) == [trial.results["value"]]
    assert roll.trace
    try:
        odds = formula.odds(effort=0.02)
    except rulecast.RulesError as error:  # other dice than these may fail, but the formula itself is sound
        codes = {problem.code for problem in error.problems}
        assert codes <= {"too-large", "limit", "division-by-zero", "bad-dice", "none-value"} and roll.dice
        return
    assert roll.value in odds
    assert abs(sum(odds.values()) + odds.cut_off - 1) < 1e-9


@given(st.lists(st.text("0123456789-–+<>=, .toresMa/٣²", max_size=9) | st.text(max_size=5), min_size=1, max_size=4))
def test_any_ranges(keys):
    for spans in read_ranges(keys):
        assert (
            isinstance(spans, BadRange)
            or (spans[0].low < -(10**30) < 10**30 < spans[0].high)
            or read_range(spell(spans)) == spans
        )


GAMES = [
    path.read_text(encoding="utf-8")
    for path in (TESTS / "skirmish.yaml", *ROOT.glob("rulesets/[rsw]*.yaml"), *ROOT.glob("rulesets/house/*.yaml"))
]
BITS = """[] {} [[]] {a:} ~ none 0 -1 1.5 true x *a &a !t | > " ' : , - # 4-Mar int bool text pool formula action
table template character value like steps then self attacker damage d6 start end"""
SCRAPS = [*BITS.split(), "", " ", "\t", "\n", "{value: 1}", "{a: b}", "[a, b]", "list of int", "int or none", "<<: "]


@st.composite
def spoilt(draw, texts):
    text = draw(st.sampled_from(texts))
    for _ in range(draw(st.integers(1, 2))):
        pattern = draw(
            st.sampled_from(
                [
                    r"\w+",
                    r"\w+",
                    r"(?<=: ).+",
                    r"(?m)^.*\n",
                    r"[^\w\s]",
                    r"(?m)^ +",
                    r"(?m)^( *)\S.*\n(\1 .*\n)+",
                    r"(?m)(?<=:)\n( +).*(\n\1.*)*",
                ]
            )
        )
        found = list(re.finditer(pattern, text)) or [re.match("", text)]
        gone, other = draw(st.sampled_from(found)), draw(st.sampled_from(found))
        scrap = draw(st.sampled_from(SCRAPS) | st.just(other[0]))
        text = text[: gone.start()] + " " * gone[0].startswith("\n") + scrap + text[gone.end() :]
    return text


@given(spoilt(GAMES))
def test_any_ruleset(text):
    Path("spoilt.yaml").write_text(text, encoding="utf-8")
    problems = rulecast.find_problems("spoilt.yaml")
    assert all(problem.line >= 1 and problem.column >= 1 and problem.hint for problem in problems)
    with suppress(rulecast.RulesError):
        rules = rulecast.load("spoilt.yaml")
        assert schema_for(rules.program)["properties"]
        for name in rules.describe()["actions"]:
            with suppress(rulecast.RulesError):
                assert rules.action(name).resolve(1).trace
        assert render_book(rules.program, as_markdown=True)


@given(st.binary(max_size=40), st.sampled_from([b"", b"format: 1\n", b"\xff\xfe", b"format: 1\nname: "]))
def test_any_bytes(data, start):
    Path("bytes.yaml").write_bytes(start + data)
    assert all(problem.message for problem in rulecast.find_problems("bytes.yaml"))


SHEETS = [
    "Loot\nd6,Find,Worth\n1-2,Rope,1\n3-5,Lamp,5\n6,Gem,50\n",
    "name;price;cuts.low.ap;cuts.low.damage\nflail;9;2;1d6\nstaff;3;;\n",
    "| d4 | Who |\n|---|---|\n| 1-3 | Rat |\n| 4+ | Cat |\n",
    "d4 Find\n1 Rope, long\nand old 3 Key\n2 Lamp 4 Gem\n",
    "Chance,Find,,\n50%,Rope,3,Key\n50%,Lamp,4,Gem\n",
    "d6,1-3,4-6\nFind,Rope,Gem\n",
    "Name,might,hp,weapon,Note\nRat,1 (weak),n/a,staff,1d4 bite\nBat,2,3,short sword,Cr40\n",
    '{"foes": [{"name": "Rat", "might": 1, "bite": [{"name": "a", "dice": "1d4"}]}, {"name": "Bat", "hp": null}]}',
    '{"colLabels": ["d2", "A"], "rows": [[1, "{@dice d4}"], [{"roll": {"exact": 2}}, "b"]]}',
    '{"name": "T", "formula": "1d2", "results": [{"range": [1, 1], "text": "a"}, {"range": [2, 2], "text": "b"}]}',
]


@given(spoilt(SHEETS))
def test_any_import(text):
    file = Path("sheet.json" if text.startswith("{") else "sheet.txt")
    file.write_text(text, encoding="utf-8")
    with suppress(rulecast.RulesError):
        import_files(ImportRequest([file], out="out.yaml", extends="skirmish.yaml")).write(force=True)
        assert not [problem for problem in rulecast.find_problems("out.yaml") if problem.severity == "error"]

"""What a player reads. Every expected line is worked by hand from the dice that are given."""

import re

import pytest

import rulecast
from helpers import BUNDLED


def said(text):
    """The lines, whatever the width of their columns."""
    return [re.sub(r"(?<=\S)  +", " | ", line.strip()) for line in str(text).splitlines()]


@pytest.fixture
def told(rules):
    def tell(text, dice=(), values=None):
        return said(rules(text).action("act", values).resolve(dice=dice).trace)[1:]

    return tell


def test_a_ruleset_with_no_wording_of_its_own(run):
    assert said(run("resolve skirmish.yaml strike attacker=ogre defender.hp=3 --dice 4,5,2").stdout) == [
        "Ogre: strike against Defender",
        "hit | d6 [4] >= 4 | yes",
        "Places | d6 [5], in 4-5: Body, extra 1",
        "staff damage | 1d2 [2] + might 6 / 2 | = 5",
        "damage | staff damage 5 + extra 1 | = 6",
        "Defender's hp would be -3, but stops at 0.",
        "Result | hit, place: Body, damage 6",
        "Changes | Ogre: ap 3 -> 1",
        "Defender: hp 3 -> 0, out",
    ]


def test_a_parry_says_whose_dice_they_are_and_shows_the_subtraction(run):
    lines = said(
        run("resolve vampire melee attacker.weapon=sword defender.weapon=knife --dice 9,6,6,9,2,5,10,1").stdout
    )
    assert lines[1:5] == [
        "attack | 3d10 (Dex 2 + Melee 0 + sword accuracy 1) [9, 6, 6], needing 6 | = 3",
        "parry | Defender's 5d10 (Dex 2 + Melee 0 + knife parry 3 (Str 2 + 1)) [9, 2, 5, 10, 1], "
        "needing 4 (Attacker's Melee 0 + 4): 3, less 1 for 1s | = 2",
        "successes | attack 3 - parry 2 | = 1",
        "damage | sword damage 4 (Str 2 + 2) + successes 1 | = 5",
    ]


@pytest.mark.parametrize(
    ("formula", "dice", "line"),
    [
        ("max(0, d6 - 4)", [1], "d6 [1] - 4, and never below 0 | = 0"),
        ("max(0, d6 - 4)", [6], "d6 [6] - 4 | = 2"),
        ("clamp(2d6, 3, 9)", [6, 5], "2d6 [6, 5], and never above 9 | = 9"),
        ("ceil(d6 / 2) + 1", [3], "2 (d6 [3] / 2, rounded up) + 1 | = 3"),
        ("max(d6, d8)", [2, 7], "the higher of d6 [2] and d8 [7] | = 7"),
        ("2 * (d6 % 4)", [5], "2 × 1 (the remainder of d6 [5] ÷ 4) | = 2"),
        ("10 - (d6 - 1)", [3], "10 - (d6 [3] - 1) | = 8"),
        ("abs(d6 - 5)", [2], "d6 [2] - 5, without its sign | = 3"),
        ("count(3d6 == 1)", [1, 4, 1], "3d6 [1, 4, 1], counting 1s | = 2"),
        ("highest(3d6, 2)", [1, 4, 6], "the highest 2 of 3d6 [1, 4, 6] | = 10"),
        ("d8 if d2 == 1 else 5", [2], "5, as d2 [2] is not 1 | = 5"),
        ("d6 + 1 >= 4", [3], "d6 [3] + 1 = 4 >= 4 | yes"),
        ("not d6 > 4", [2], "d6 [2] <= 4 | yes"),
        ("d6 > 2 and d6 > 2", [3, 1], "as d6 [3] > 2 and d6 [1] <= 2 | no"),
        ("sum(d(n) for n in [4, 6])", [1, 2], "d4 [1] + d6 [2] | = 3"),
    ],
)
def test_arithmetic_in_words(formula, dice, line):
    assert said(rulecast.formula(formula).roll(dice=dice).trace)[-1] == f"value | {line}"


@pytest.mark.parametrize("name", BUNDLED)
def test_no_line_is_code_and_every_die_is_shown(name):
    game = rulecast.load(name)
    people = list(game.describe()["characters"])
    turns = [
        turn for seed in range(8) for one in game.fight(people[:1], people[1:2]).play(seed).log for turn in one.turns
    ]
    text = "\n".join(str(turn.trace) for turn in turns)
    assert "[" in text
    assert not re.findall(r"[a-z]\(|[a-z]_[a-z]|==|!=| if | else ", text)
    dice = game.describe().get("dice", {})
    symbol_faces = {"+".join(face) or "blank" for die in dice.values() for face in die["faces"]}
    for action in game.describe()["actions"]:
        for seed in range(20):
            try:
                result = game.action(action).resolve(seed)
            except rulecast.Refused:
                break
            faces = [one.partition(" -> ")[0] for one in re.findall(r"\[(.*?)\]", str(result.trace))]
            shown = [face for one in faces for face in one.split(", ") if face]
            if symbol_faces:  # `dice` has positions, and the trace has what stands there
                assert set(shown) <= symbol_faces
                assert len(shown) + str(result.trace).count("drawn from") == len(result.dice)
            else:
                assert set(map(int, shown)) >= set(result.dice)


def test_terms_that_add_nothing_go_unless_verbose(run):
    command = "resolve fallout attack --dice 30,90,1,1"
    assert not re.findall("extra ap|handicap|armed", run(command).stdout)
    assert {"extra ap 0", "handicap 0", "armed"} <= set(
        re.findall("extra ap 0|handicap 0|armed", run(f"{command} -v").stdout)
    )


def test_a_number_that_is_used_is_worked_out_above_and_others_are_not(told):
    assert told(
        """
        constants: {base: 3}
        actions:
          act:
            results: {n: 0}
            steps:
              - let: {used: base + 2, copy: used, idle: base * 7}
              - if: idle > 100
                then: [say: Never.]
              - set: {n: d6 + copy}
        """,
        [4],
    ) == ["used | base 3 + 2 | = 5", "n | d6 [4] + used 5 | = 9"]


WORDED = """
    sheet: {ST: {default: 5, label: strength}, secret: {default: 0, hidden: true}}
    formulas:
      half: {takes: {n: int}, label: bonus, reads: "half of {n}", is: n / 2}
    actions:
      act:
        inputs: {attacker: character, defender: character}
        results: {n: 0}
        steps:
          - {label: resist, by: defender, let: {r: d6 + half(defender.ST)}}
          - {if: attacker.ST > 4, reads: "{attacker} is strong.", then: [set: {n: r + 1}]}
          - {hidden: true, set: {n: n * 2, attacker.secret: 1}}
          - {hidden: true, set: {n: n + d4}}
          - do: tidy
      tidy: {hidden: true, inputs: {attacker: character}, steps: [say: Swept up.]}
"""


def test_an_author_can_word_steps_and_formulas_and_hide_machinery(told, run):
    assert told(WORDED, [3, 1]) == [
        "resist | Defender's d6 [3] + bonus 2 (half of Defender's strength 5) | = 5",
        "Attacker is strong.",
        "n | resist 5 + 1 | = 6",
        "n | 12 + d4 [1] | = 13",
    ]
    assert "secret" not in run("resolve rules.yaml act --dice 3,1").stdout
    verbose = run("resolve rules.yaml act --dice 3,1 -v").stdout
    assert "Swept up." in verbose and "secret 0 -> 1" in verbose
    assert "d6 for Defender's resist" in run("resolve rules.yaml act --ask", typed="3\n1\n").stderr


@pytest.mark.parametrize("command", ["show rules.yaml", "book rules.yaml --format markdown"])
def test_hidden_things_are_listed_only_when_asked_for(rules, run, command):
    game = rules(WORDED)
    assert not re.findall("(?i)secret|## tidy|^  tidy", run(command).stdout, re.MULTILINE)
    assert {"secret", "tidy"} <= set(re.findall("secret|tidy", run(f"{command} --hidden").stdout.lower()))
    assert game.describe()["actions"]["tidy"]["hidden"] is game.describe()["sheet"]["secret"]["hidden"] is True


def test_the_rulebook_uses_the_wording(rules, run):
    rules(WORDED)
    book = run("book rules.yaml --format markdown").stdout
    assert "÷ 2, rounded down" in book and "The attacker is strong." in book and "Strength" in book


def test_new_wording_keeps_a_guess_and_a_new_formula_drops_old_wording(rules):
    rules("formulas: {f: {is: 1, reads: one, assumed: unsure}}", "base.yaml")
    labelled = rules("extends: base.yaml\nformulas: {f: {label: eff}}").describe()["formulas"]["f"]
    assert (labelled["assumed"], labelled["reads"]) == ("unsure", "one")
    assert "reads" not in rules("extends: base.yaml\nformulas: {f: 2}").describe()["formulas"]["f"]


def test_lists_and_maps_in_a_result_stay_apart(rules, run):
    rules("""
        types: {move: [immobilize, kick]}
        actions:
          act:
            inputs: {move: {type: move, default: immobilize}}
            results: {xs: list of int, m: {type: map of text to int, default: {}}, n: 0}
            steps: [say: "Try a {move}.", set: {xs: "[1, 2]", 'm["a"]': 1, 'm["b"]': 2, n: 3}]
    """)
    lines = said(run("resolve rules.yaml act").stdout)
    assert lines[1] == "Try an immobilize." and lines[-1] == "Result | xs: (1, 2), m: (a 1, b 2), n 3"


def test_show_speaks_as_the_author_does(rules, run):
    rules("extends: fallout\ncatalogs: {weapons: {entries: {Super Sledge: {like: club, weight: 4.5}}}}")
    text = run("show rules.yaml").stdout + run("show rules.yaml weapons").stdout
    text += run("compare rules.yaml attack --vary attacker.weapon --of ap").stdout
    assert "Super Sledge" in text and "4.5" in text and "0 or more" in text
    assert not re.findall(r"Super_Sledge|9/2|int 0\.\.", text)


def test_assumptions_take_one_line_unless_verbose(run):
    for command in (
        "resolve fallout attack --dice 30,90,1,1",
        "odds fallout attack",
        "fight fallout raider guard --odds",
    ):
        assert re.search(r"Assumed .*parry skill.*\(-v says why\)\n$", run(command).stdout)
        assert "the text gives no hit points (fallout.yaml:" in run(f"{command} -v").stdout
    assert "heads may be too soft" in run("resolve skirmish.yaml strike --dice 4,6,1").stdout


def test_brief(run):
    attack = "resolve fallout attack attacker=raider defender=guard defender.hp=5 --brief --dice"
    assert run(f"{attack} 30,90,1,1").stdout == (
        "Raider attacks Guard: hit, damage 8. Raider: ap 10 -> 8. Guard: hp 5 -> 0, out.\n"
    )
    assert run(f"{attack} 30,10").stdout == "Raider attacks Guard: Guard parries. Raider: ap 10 -> 8.\n"


def test_a_brief_fight_has_a_line_for_each_action(run, data):
    fight = "fight fallout raider guard --seed 3"
    log = data(fight)["log"]
    told = [[turn for turn in one["turns"] if turn["action"] == "turn" or turn["changes"]] for one in log]
    assert len(run(f"{fight} --brief").stdout.splitlines()) == 4 + sum(1 + len(turns) for turns in told)


def test_a_refusal_is_a_sentence_that_says_what_would_work(run):
    for command in ("resolve", "odds"):
        done = run(f"{command} house/fallout-cattle-prod attack attacker.weapon=cattle_prod", 1)
        assert re.fullmatch(
            r"Refused: Attacker's cattle prod cannot swing\. \(fallout\.yaml:\d+\)\nIt would work with mode=thrust\.\n",
            done.stderr,
        )
    assert "attacker.weapon=club" in run("resolve vampire melee", 1).stderr
    assert "would work" not in run("resolve fallout attack attacker.hp=0", 1).stderr


def test_a_refusal_with_no_message_is_in_words(rules):
    game = rules("actions: {act: {inputs: {n: 1}, steps: [require: n >= 3]}}")
    with pytest.raises(rulecast.Refused, match="allowed only if n is at least 3"):
        game.action("act").resolve()


def test_in_brief_a_row_goes_by_its_name_and_nothing_is_said_twice(run):
    line = "resolve boot-hill {} attacker=curly defender=moe --brief --dice {}"
    assert run(line.format("punch", 7)).stdout == "Curly punches Moe: blocked.\n"
    assert run(line.format("grapple", 20)).stdout.startswith(
        "Curly grapples Moe: head lock, damage 3, opponent's next roll -2. "
    )


@pytest.mark.parametrize("damage", ["d6", "3"])
def test_in_brief_an_action_that_befalls_others_keeps_its_title(rules, run, damage):
    rules(f"""
        sheet: {{hp: 9}}
        actions:
          grenade:
            title: "{{attacker}} throws a grenade"
            inputs: {{attacker: character, defender: character}}
            steps: [{{do: wound, with: {{victim: defender, amount: {damage}}}}}]
          wound:
            title: "{{victim}} is wounded"
            inputs: {{victim: character, amount: int}}
            steps: [set: {{victim.hp: victim.hp - amount}}]
    """)
    said = run("resolve rules.yaml grenade --brief --seed 1").stdout
    assert said.startswith("Attacker throws a grenade. Defender is wounded. Defender: hp 9 -> ")

"""What each view answers, without a browser."""

import csv
import re
from pathlib import Path

import pytest

import rulecast
from helpers import BUNDLED, edited
from rulecast.api.questions import Conditions
from rulecast.apps.web.workbench import Workbench
from rulecast.render import charts
from web.driving import Answer

GAMES = [name for name in BUNDLED if "/" not in name and name != "srd5-encounters"]
BESTIARY = """
    format: 1
    constants: {needed: 4}
    sheet:
      max_hp: {default: 4, min: 1, max: 12}
      hp: {start: max_hp, min: 0, max: max_hp}
      weapon: {type: weapons, default: knife}
      level: 1
    characters:
      knight: {max_hp: 6, weapon: sword}
      squire: {}
      rat: {max_hp: 2, level: 1}
      wolf: {max_hp: 4, level: 2}
      boar: {max_hp: 6, level: 3}
      bear: {max_hp: 8, level: 4}
      toad: {max_hp: 3, level: 9}
    groups:
      heroes: [knight, squire]
      monsters: [rat, wolf, boar, bear, toad]
    catalogs:
      weapons:
        fields: {damage: formula, cost: 0}
        entries:
          knife: {damage: d3, cost: 20}
          sword: {damage: d5, cost: 30}
          maul: {damage: d7, cost: 40}
          pike: {damage: d11, cost: 60}
          gilded sabre: {damage: d9, cost: 150}
    actions:
      attack:
        inputs: {attacker: character, defender: character}
        results: {damage: 0}
        steps:
          - stop_if: d6 < needed
          - set:
              damage: attacker.weapon.damage(attacker)
              defender.hp: defender.hp - damage
      rest:
        inputs: {attacker: character}
        steps:
          - set: {attacker.hp: attacker.hp + 2}
    fight: {round: [attack], out: hp == 0}
"""


@pytest.fixture
def bestiary(write):
    return write("bestiary.yaml", BESTIARY)


@pytest.mark.parametrize("name", GAMES)
def test_every_view_of_every_game_opens_on_an_answer(name):
    workbench, own = Workbench(name), {"action": {"_seed": "1"}, "fight": {"_curve": "-", "_seed": "1"}}
    for view in Answer(workbench).views:
        found = Answer(workbench, {"_view": view} | own.get(view, {}))
        assert not found.errors and not found.notices.strip() and 'class="problems"' not in found.panel, (
            view,
            found.words,
        )
        assert found.charts or view in ("book", "table"), (view, found.words)
        assert "never reads" not in found.words, (view, found.words)
        assert "makes no difference" not in found.words or name == "river-line", (view, found.words)


@pytest.mark.parametrize("name", ["boot-hill", "fallout", "vampire", "srd5"])
def test_figures_are_the_command_lines(name, data):
    workbench, rules = Workbench(name), rulecast.load(name)
    shown = Answer(workbench)
    action = shown.address["_action"]
    drawn = {value: chance for value, chance in shown.figures("damage").items() if chance}
    assert drawn == {str(value): float(chance) for value, chance in rules.action(action).odds()["damage"].items()}
    shown = Answer(workbench, {"_view": "compare", "_over": "-"})
    rows = data(f"compare {name} {action} --vary {shown.address['_each']} --of damage")["rows"]
    assert list(shown.figures("ranking").values()) == [row["approx"].get("damage") for row in rows]


def test_it_opens_on_an_action_that_has_results(write):
    text = (
        Path("skirmish.yaml")
        .read_text()
        .replace(
            "actions:\n",
            "actions:\n"
            + "".join(
                f"  wait_{number}: {{inputs: {{attacker: character}}, steps: [{{say: Waits.}}]}}\n"
                for number in range(6)
            ),
        )
    )
    assert Answer(write("idle.yaml", text)).address["_action"] == "strike"


def _another(answer, name):
    value, options = answer.shown(name)
    if options:
        return [one for one in options if one != value][:2]
    texts = {"_also": "damage > 2", "_given": "hit", "_by": "hit", "_try": "1..3", "_aim": "20%", "_name": "maul"}
    if name in texts:
        return [texts[name]]
    return [str(int(value) + step) for step in (1, -1, -3)] if value.lstrip("-").isdigit() else ["1"]


@pytest.mark.parametrize(
    ("address", "idle"),
    [
        ({"_view": "action"}, "defender defender.hp"),
        ({"_view": "entry"}, "defender defender.hp _set.price _set.cuts.low.ap"),
        ({"_view": "compare", "_each": "attacker"}, "defender defender.hp"),
        ({"_view": "balance", "_entry": "staff", "_number": "cuts.low.damage"}, "defender defender.hp"),
        (
            {"_view": "balance", "_judge": "duel", "_try": "1..2", "attacker.hp": "4", "defender.hp": "4"},
            "_action defender.ap",
        ),
        ({"_view": "prices"}, "attacker defender defender.max_hp"),
        ({"_view": "fight", "_high": "1", "a1.hp": "4", "b1.hp": "4"}, "a1.ap"),
        ({"_view": "bestiary", "a1.hp": "3"}, "a1.ap"),
        ({"_view": "editor"}, "defender defender.hp"),
    ],
    ids=lambda one: " ".join(one.values()) if isinstance(one, dict) else "",
)
def test_every_control_changes_the_result_but_for_those_that_these_rules_make_idle(address, idle, bestiary):
    """The browser's tests see that an idle one says so."""
    workbench = Workbench(bestiary if address["_view"] == "prices" else "skirmish.yaml")
    first = Answer(workbench, address)

    def counts(name):
        others = [first.address | {name: value} for value in _another(first, name)]
        return not others or any(Answer(workbench, one, quiet=True).panel != first.panel for one in others)

    assert len(first.controls) > 4 and {name for name in first.controls if not counts(name)} == set(idle.split())


def test_compare_takes_a_condition_and_offers_no_control_for_what_it_varies():
    address = {
        "_view": "compare",
        "_each": "attacker.weapon",
        "_given": "hit",
        "_best": "from",
        "attacker.weapon": "staff",
    }
    found = Answer("skirmish.yaml", address, quiet=True)
    assert found.figures("ranking")["staff"] == pytest.approx(1.5 + 1 + 5 / 6)  # the die, half of might, and the place
    assert not {"attacker.weapon", "from"} & {*found.controls, *found.address}
    for chart in found.charts.values():
        assert "Given: hit." in chart["conditions"] and "Given: hit." in chart["csv"]


def test_a_sampled_or_shortened_curve_says_so(write):
    entries = "".join(f"      w{number}: {{keep: {2 + number % 2}, plus: {number}}}\n" for number in range(14))
    text = (
        "format: 1\nsheet:\n  skill: {default: 2, min: 1, max: 12}\n  weapon: {type: weapons, default: w0}\n"
        f"catalogs:\n  weapons:\n    fields: {{keep: int, plus: int}}\n    entries:\n{entries}"
        "actions:\n  attack:\n    inputs: {attacker: character}\n    results: {damage: 0}\n    steps:\n"
        "      - let: {dice: (attacker.skill)d10!!}\n"
        '      - set: {damage: "highest(dice, attacker.weapon.keep) + count(dice == 1) + attacker.weapon.plus"}\n'
    )
    found = Answer(write("pools.yaml", text), {"_view": "compare", "_over": "attacker.skill", "_from": "12"})
    ranking, curves = (" ".join(found.charts[key]["conditions"]) for key in ("ranking", "curves"))
    assert "Sampled" not in ranking and "Sampled: 10,000 trials" in curves and "Only the best 12 of 14" in curves


def test_a_duel_names_the_opponent_leaves_their_weapon_alone_and_takes_the_best():
    address = {"_view": "balance", "_entry": "tomahawk", "_number": "attacks.thrust.ap", "_rival": "machete"}
    address |= {"_judge": "duel", "_try": "2..4", "defender": "guard", "attacker.hp": "12", "defender.hp": "12"}
    found = Answer("fallout", address)
    assert "against Guard, who has machete" in found.words and "tomahawk" not in found.shown("defender.weapon")[1]
    values = {
        "a.weapon": "tomahawk",
        "b.weapon": "machete",
        "a.hp": 12,
        "b.hp": 12,
        "weapons.tomahawk.attacks.thrust.ap": 2,
    }
    each = [
        rulecast.load("fallout").fight("a:", "b:guard", values | {"a.favours": mode}).odds().wins[0]
        for mode in ("swing", "thrust")
    ]
    assert found.figures("balance")["2"] == pytest.approx(max(each)) and each[1] > each[0]
    assert Answer("fallout", address | {"_best": "-"}).figures("balance")["2"] == pytest.approx(each[0])


def test_balance_shows_the_present_value_and_the_one_before():
    workbench = Workbench("skirmish.yaml")
    address = {"_view": "balance", "_entry": "staff", "_number": "cuts.low.damage", "_best": "-"}
    assert "As the rules stand it is 1d2+might/2, which gives 1.667." in Answer(workbench, address).words
    edited("1d2+might/2", "1d2+might")
    words = Answer(workbench, address).words
    assert "it is 1d2+might, which gives 2.667. Before the last change it was 1d2+might/2, which gives 1.667." in words


@pytest.mark.parametrize("spelling", ["ogre", "Ogre"])
def test_each_row_of_a_side_has_its_own_sheet(spelling):
    address = {
        "_view": "fight",
        "_a1": "scout",
        "_a2": spelling,
        "_b1": "ogre",
        "b1.hp": "2",
        "a2.hp": "3",
        "_curve": "-",
    }
    found = Answer("skirmish.yaml", address)
    odds = rulecast.load("skirmish.yaml").fight(["scout", "x:ogre"], ["y:ogre"], {"x.hp": 3, "y.hp": 2}).odds()
    assert list(found.figures("wins").values()) == pytest.approx(odds.wins)
    assert found.shown("a2.might")[0] == "6" and found.shown("a1.weapon")[0] == "short_sword"


def test_a_slip_is_marked_on_its_own_field():
    found = Answer("srd5", {"defender.hp": "20", "attacker.STR": "12"})
    assert list(found.errors) == ["defender.hp"]
    found = Answer("srd5", {"_view": "fight", "_a1": "sentry", "_b1": "sentry", "a1.hp": "5", "b1.hp": "99"})
    assert list(found.errors) == ["b1.hp"] and "Mend the marked value" in found.words
    assert list(Answer("srd5", {"_also": "damage >", "_given": "hit"}).errors) == ["_also"]


def test_best_play_ends_with_an_answer_and_is_what_one_fight_follows():
    address = {
        "_view": "fight",
        "_a1": "guard",
        "_b1": "raider",
        "a1.hp": "9",
        "b1.hp": "9",
        "_curve": "-",
        "_seed": "3",
    }
    usual, best = (Answer("fallout", address | {"_well": side}) for side in "-0")
    odds = rulecast.load("fallout").fight("guard", "raider", {"guard.hp": 9, "raider.hp": 9}).odds(best="guard")
    assert f"{odds.wins[0]:.2%} played well" in best.words and "Working out" not in best.words
    assert "aims at Raider's torso" in usual.words and "aims at Raider's torso" not in best.words


def test_an_encounter_its_curve_and_a_day(bestiary, data):
    workbench = Workbench(bestiary)
    address = {"_view": "fight", "_a1": "heroes", "_b1": "rat", "_b1_count": "2", "_high": "4"}
    found = Answer(workbench, address)
    assert list(found.figures("wins")) == ["Heroes", "2 × Rat"] and "Knight" in found.figures("falls")
    assert list(found.figures("wins").values()) == pytest.approx(data(f"fight {bestiary} heroes 2xrat --odds")["wins"])
    rows = data(f"compare {bestiary} fight heroes rat --vary rat.copies=1..4 --for heroes")["rows"]
    assert list(found.figures("curve").values()) == [row["approx"]["heroes wins"] for row in rows]
    assert "_b1_count=4" in found.panel and found.shown("a1.max_hp")[0] == ""  # the two heroes differ
    levels = Answer(workbench, address | {"_a1": "knight", "_a2": "squire", "_curve": "side1.max_hp", "_high": "2"})
    odds = rulecast.load(bestiary).fight("heroes", "2xrat", {"heroes.max_hp": 2}).odds()
    assert levels.figures("curve")["2"] == pytest.approx(odds.wins[0])
    day = Answer(workbench, address | {"_c1": "rest", "_c2": "wolf", "c2.max_hp": "2", "_curve": "-"})
    wins = data(f"fight {bestiary} heroes 2xrat --then rest --then wolf wolf.max_hp=2 --odds")["wins"]
    assert list(day.figures("wins").values()) == pytest.approx(wins) and "Fight by fight" in day.words


def test_a_bestiary_and_a_price_list_name_their_outliers(bestiary, data):
    found = Answer(bestiary, {"_view": "bestiary", "_a1": "knight"})
    rows = data(f"rate {bestiary} monsters --against knight")["rows"]
    assert list(found.figures("worth").values()) == [row["worth"] for row in rows]
    assert [point["label"] for point in found.charts["levels"]["points"] if "dear" in point["note"]] == ["Toad"]
    assert "The level is too high for Toad" in found.words
    found = Answer(bestiary, {"_view": "prices"})
    assert "too high for gilded sabre (150, where 50 is fair)" in found.words and "Apply 50" in found.words


def test_only_fields_that_bear_on_the_action_are_offered_under_the_traces_labels():
    found = Answer("fallout")
    assert {"attacker.ST", "attacker.ap_per_turn", "defender.firearm"} <= set(found.controls)
    assert not {"attacker.aims_at", "defender.ST", "attacker.firearm"} & set(found.controls)
    edited("might: {default: 3,", "might: {label: raw strength, default: 3,")
    edited("damage: 0}", "damage: {default: 0, label: harm done}}")
    found = Answer("skirmish.yaml", {"_view": "compare", "_each": "attacker", "_over": "attacker.might"})
    assert ">Raw strength<" in found.form and "attacker.might" not in found.words
    assert found.charts["curves"]["title"] == "Mean harm done, by the attacker’s raw strength"


def test_forms_offer_effects_and_not_their_counters(write):
    effects = "effects:\n  weak: {lasts: 2, adds: {might: -2}}\ncharacters: {scout: {effects: [weak]}}\n"
    workbench = Workbench(write("weak.yaml", f"format: 1\nextends: skirmish.yaml\n{effects}"))
    found = Answer(workbench, {"attacker": "scout"})
    assert found.shown("attacker.effects")[0] == "weak" and "weak" not in " ".join(found.controls)
    assert "mean 1.167" in Answer(workbench, {"attacker.effects": "weak"}).words
    found = Answer(workbench, {"_view": "entry", "_list": "characters", "_name": "bo", "_set.effects": "weak"})
    assert found.figures("ranking")["Bo"] == pytest.approx((1.5 + 2 + 5 / 6) / 2) and "weak" not in " ".join(
        found.controls
    )
    found = Answer(workbench, {"_view": "fight", "_a1": "scout", "_curve": "-", "b1.hp": "1"})
    assert found.shown("a1.effects")[0] == "weak" and found.charts


def test_no_value_reads_a_file(write):
    write("me.yaml", "might: 6\n")
    assert "cannot be read here" in Answer("skirmish.yaml", {"attacker": "me.yaml"}).words
    assert (
        "there is no “me.yaml” here"
        in Answer("skirmish.yaml", {"_view": "fight", "_a1": "me.yaml", "_curve": "-"}).words
    )
    assert "there is no “me.yaml” here" in Answer("skirmish.yaml", {"_rules": "me.yaml"}).words


def test_a_chart_keeps_gaps_and_its_file_has_every_figure():
    assert [point.label for point in charts.distribution("x", {0: 0.5, 3: 0.5}, Conditions()).points] == [
        "0",
        "1",
        "2",
        "3",
    ]
    chart = charts.distribution("=x", dict.fromkeys(range(200), 0.005), Conditions(trials=50, seed=1))
    rows = chart.table(exact=True)
    assert len(chart.points) <= 42 and len(rows) == 201 and rows[1][:2] == ["0", "0.005"] and "50 trials" in rows[1][2]
    found = Answer("skirmish.yaml", {"_also": "-damage"})
    assert next(csv.reader(found.charts["-damage"]["csv"].splitlines()))[0] == "'-damage"


def test_a_day_tells_what_it_costs_the_first_side_and_no_foe_is_said_never_to_win(bestiary):
    day = Answer(bestiary, {"_view": "fight", "_a1": "heroes", "_b1": "bear", "_c1": "wolf", "_curve": "-"})
    assert 0 < day.figures("wins")["Heroes: every fight won"] < 1
    costs = day.words.partition("What it costs")[2]
    assert "Knight" in costs and "Bear" not in costs and "never wins" not in costs
    assert "Ends down or out" not in costs  # nobody gets up in these rules, so it would repeat Falls


def test_a_sampled_chart_states_its_widest_margin(bestiary, data):
    found = Answer(bestiary, {"_view": "bestiary", "_a1": "heroes", "_a1_count": "3"})
    widest = max(row["margin"] for row in data(f"rate {bestiary} monsters --against 3xheroes")["rows"])
    stated = re.search(r"each within ±([\d.]+)", found.charts["worth"]["conditions"][0])
    assert float(stated[1]) == pytest.approx(widest, abs=1e-3) and "as shown" not in found.words


def test_a_bestiary_opens_on_a_level_that_the_rules_read(write):
    rules = BESTIARY.replace("stop_if: d6 < needed", "stop_if: d6 + attacker.level < needed")
    rules = re.sub("(rat|wolf|boar): {max_hp: ., ", r"\1: {", rules)
    assert Answer(write("levels.yaml", rules), {"_view": "bestiary", "_a1": "knight"}).address["_level"] == "level"
    controls = next(Workbench("srd5-encounters").answers({"address": {"_view": "bestiary"}}))
    assert controls["address"]["_level"] == "cr"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("groups: {pack: [wolf, 2xrat]}  # a\n", "groups: {pack: [wolf, 2xrat, Cave lion]}  # a\n"),
        ("groups:\n  pack:\n  - wolf  # a\n", "groups:\n  pack:\n  - wolf  # a\n  - Cave lion\n"),
        ("groups:\n  pack: wolf, rat  # a\n", "groups:\n  pack: wolf, rat, Cave lion  # a\n"),
        ("add:\n  groups.monsters: [squire]\n", "add:\n  groups.monsters: [squire, Cave lion]\n"),
        ("", "add:\n  groups.monsters:"),
    ],
)
def test_a_new_character_can_join_a_group(before, after, bestiary, write):
    write("den.yaml", f"format: 1\nextends: {bestiary}\n{before}")
    group, workbench = "pack" if "pack" in before else "monsters", Workbench("den.yaml")
    address = {"_view": "entry", "_list": "characters", "_name": "Cave lion", "_join": group}
    seen = Answer(workbench, address).whole["file"]["base"]
    (outcome,) = workbench.answers({"address": address, "act": {"do": "change"}, "seen": seen})
    assert outcome["said"] == "Saved den.yaml." and after in Path("den.yaml").read_text()
    falls = Answer(workbench, {"_view": "fight", "_a1": "knight", "_b1": group, "_curve": "-"}).figures("falls")
    assert {"Wolf", "Cave lion"} <= set(falls)


def test_a_problem_in_unsaved_text_names_the_file_as_the_user_does(bestiary):
    draft = {"text": Path(bestiary).read_text().replace("d6 < needed", "d6 < neded"), "base": ""}
    assert "<strong>bestiary.yaml, line" in Answer(bestiary, {"_view": "editor"}, drafts={bestiary: draft}).panel


def test_a_spreadsheet_keeps_the_games_title_and_is_not_stacked_on_itself(scratch):
    (incoming := scratch / "incoming").mkdir()
    workbench, address = Workbench(None, incoming=incoming), {"_rules": "skirmish.yaml"}
    for row, name in [("imp,3", "foes.yaml"), ("imp,3", "foes.yaml"), ("elf,4", "foes-2.yaml")]:
        (incoming / "foes.csv").write_text(f"name,hp\n{row}\n", encoding="utf-8")
        (outcome,) = workbench.answers({"address": address, "act": {"do": "open"}})
        address = outcome["address"]
        assert address["_rules"] == name
        assert "extends: skirmish.yaml" in Path(name).read_text("utf-8") and rulecast.load(name).name == "Skirmish"


def test_a_spreadsheet_that_comes_again_after_another_opens_its_first_import(scratch):
    (incoming := scratch / "incoming").mkdir()
    workbench, address = Workbench(None, incoming=incoming), {"_rules": "skirmish.yaml"}
    for name in ("imps", "elves", "imps"):
        (incoming / f"{name}.csv").write_text(f"name,hp\nking of {name},3\n", encoding="utf-8")
        (outcome,) = workbench.answers({"address": address, "act": {"do": "open"}})
        (incoming / f"{name}.csv").unlink()
        address = outcome["address"]
        assert address["_rules"] == f"{name}.yaml"
    assert "extends: imps.yaml" in Path("elves.yaml").read_text("utf-8") and not Path("imps-2.yaml").exists()

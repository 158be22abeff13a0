"""A figure means what it says: refusals, whose best, and the conditions that go with it. The values are by hand."""

import csv
import io
from fractions import Fraction
from functools import cache

import pytest

import rulecast
from helpers import problem_of

JAM = """
    types: {mode: [steady, wild]}
    sheet: {ammo: 3}
    actions:
      shoot:
        inputs: {attacker: character, mode: {type: mode, default: steady}}
        results: {damage: 0, cost: 0}
        steps:
          - set: {attacker.ammo: attacker.ammo - 1, cost: 2}
          - require: mode == steady or d10 == 10
            message: It jams.
          - set: {damage: d6 if mode == steady else d8}
"""
DUEL = """
    sheet:
      hp: {default: 6, min: 0}
      weapon: {type: weapons, default: sword}
    catalogs:
      weapons:
        fields: {sides: int}
        entries: {twig: {sides: 2}, sword: {sides: 6}, axe: {sides: 12}}
    characters: {ana: {}, bo: {}}
    actions:
      attack:
        inputs: {attacker: character, defender: character}
        results: {damage: 0}
        steps:
          - name: roll
            set: {damage: d(attacker.weapon.sides)}
          - set: {defender.hp: defender.hp - damage}
    fight: {round: [attack], out: hp == 0}
"""
TOO_HEAVY = "actions: {attack: {before: {start: [{require: attacker.weapon != axe, message: Too heavy.}]}}}\n"


@cache
def first_wins(sides, other_sides, hp=6, other_hp=6):
    return sum(
        Fraction(1, sides) * (1 if face >= other_hp else 1 - first_wins(other_sides, sides, other_hp - face, hp))
        for face in range(1, sides + 1)
    )


def table_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture
def house(rules, write):
    def house_rule(game, text):
        rules(game, "game.yaml")
        return write("house.yaml", f"format: 1\nextends: game.yaml\n{text}")

    return house_rule


def test_a_refusal_by_the_dice_is_an_attempt_that_did_nothing(rules):
    wild = rules(JAM).action("shoot", {"mode": "wild"})
    odds = wild.odds(["damage", "attacker.ammo", "refused"])
    assert (odds["damage"].mean, odds.refused) == (Fraction(9, 20), Fraction(9, 10))
    assert dict(odds["attacker.ammo"]) == {2: Fraction(1, 10), 3: Fraction(9, 10)}
    assert odds["refused"][True] == Fraction(9, 10) and wild.odds()["cost"].mean == Fraction(1, 5)
    assert wild.odds("damage", "not refused")["damage"].mean == Fraction(9, 2)


def test_samples_count_refusals_in_the_same_way(rules):
    wild = rules(JAM).action("shoot", {"mode": "wild"})
    runs = wild.sample(2_000, seed=1)
    assert len(runs) == 2_000 and runs.count({"damage": 0, "cost": 0}) == pytest.approx(1_800, abs=60)
    odds = wild.odds("damage", trials=20_000, seed=1)
    assert float(odds["damage"].mean) == pytest.approx(0.45, abs=0.04) and odds.trials == 20_000
    rest = wild.odds("damage", "not refused", trials=20_000, seed=1)
    assert float(rest["damage"].mean) == pytest.approx(4.5, abs=0.2)
    assert all(len(wild.sample(1, seed)) == 1 for seed in range(5))  # bad luck is no refusal


@pytest.mark.parametrize("trials", [None, 100])
def test_what_is_always_refused_is_still_a_refusal(rules, trials):
    never = rules(JAM.replace("d10 == 10", "d10 == 11")).action("shoot", {"mode": "wild"})
    for call in (lambda: never.odds(trials=trials), lambda: never.sample(5)):
        with pytest.raises(rulecast.Refused, match="It jams"):
            call()


@pytest.mark.parametrize("trials", [None, 1_000])
def test_a_question_that_makes_no_sense_of_a_refusal_says_how_to_leave_those_out(rules, trials):
    wild = rules(JAM).action("shoot", {"mode": "wild"})
    assert '"not refused"' in problem_of(wild.odds, "damage / cost", trials=trials).hint
    mean = wild.odds("damage / cost", "not refused", trials=trials, seed=1)["damage / cost"].mean
    assert mean == pytest.approx(Fraction(9, 4), abs=0.4 if trials else 0)


def test_a_files_own_refused_wins(rules):
    odds = rules(JAM.replace("cost", "refused")).action("shoot").odds("refused")
    assert dict(odds["refused"]) == {2: 1}


def test_a_shot_that_mostly_jams_ranks_last_and_says_so(rules, run, data):
    rules(JAM)
    line = "compare rules.yaml shoot --vary mode --of damage"
    rows = data(line)["rows"]
    assert [(row["setting"]["mode"], row["mean"]["damage"], row["refused"]) for row in rows] == [
        ("steady", "7/2", 0),
        ("wild", "9/20", 0.9),
    ]
    assert "refused 90.00% of the time" in run(line).stdout
    assert "wild: refused 90.00%" in run(f"{line} --grid").stdout
    assert [row["refused"] for row in table_of(run(f"{line} --csv").stdout)] == ["0.0", "0.9"]


def test_a_bound_counts_refusals_and_keeps_its_conditions(house):
    (breach,) = rulecast.find_problems(house(JAM, "balance: {b: {do: shoot, vary: mode, keep: {damage: at least 3}}}"))
    assert "0.45 with mode=wild (refused 90.00% of the time)" in breach.message
    (note,) = rulecast.find_problems(house(JAM, "balance: {b: {do: shoot, vary: mode, keep: {damage: at most 4}}}"))
    assert note.severity == "note" and "refused 90.00%" in note.message


def test_best_play_takes_a_risk_that_pays_and_names_what_it_cannot_take(rules, run):
    game = rules("""
        types: {blow: [jab, haymaker, flying_kick]}
        actions:
          attack:
            results: {damage: 0}
            steps:
              - {choose: how, in: blow, usually: jab}
              - require: how == jab or (how == haymaker and d20 > 1)
              - set: {damage: 1 if how == jab else d6}
    """)
    odds = game.action("attack").odds(best="damage")
    assert (odds["damage"].mean, odds.refused) == (Fraction(19, 20) * Fraction(7, 2), Fraction(1, 20))
    assert odds.choices[0].barred == ("flying_kick",) and odds.usual == {"damage": 1}
    assert "sure to be refused: flying kick" in run("odds rules.yaml attack --best damage").stdout
    assert game.action("attack").odds(best="-damage")["-damage"].mean == -1  # it cannot do nothing on purpose


def test_best_of_is_best_for_the_fighter_whose_field_it_is(rules, data, house):
    rules(DUEL)
    (row,) = data("compare rules.yaml fight ana bo --vary ana.hp=6 --best-of bo.weapon")["rows"]
    assert row["best"] == {"bo.weapon": "axe"} and row["approx"]["ana wins"] == pytest.approx(first_wins(6, 12))
    (row,) = data("compare rules.yaml fight ana bo --best-of bo.weapon --best-of ana.weapon --for ana")["rows"]
    assert row["best"] == {"bo.weapon": "axe", "ana.weapon": "axe"}
    (row,) = data("compare rules.yaml fight ana bo bo.weapon=axe --best-of weapons.axe.sides=2,12")["rows"]
    assert row["best"] == {"weapons.axe.sides": "2"}  # it is nobody's, so the first measure decides
    bound = "balance: {b: {fight: [ana, bo], best_of: bo.weapon, keep: {wins: at least 50%}}}"
    assert first_wins(6, 12) < 0.5
    assert f"{float(first_wins(6, 12)):.2%}" in rulecast.find_problems(house(DUEL, bound))[0].message


def test_a_fights_lost_actions_and_its_limit_go_with_its_figures(house, run, data):
    line = "compare house.yaml fight ana bo --vary bo.weapon=axe,sword"
    house(DUEL, TOO_HEAVY)
    assert "actions refused a fight" in run(line).stdout
    assert data(line)["rows"][1]["refused"] == pytest.approx(float(Fraction(7, 6) ** 5 - 1))
    house(DUEL, "fight: {limit: 1}")
    assert "undecided after round 1" in run(line).stdout
    assert data(line)["rows"][1]["conditions"]["undecided"] == pytest.approx(25 / 36)
    assert "69.44% undecided after round 1" in table_of(run(f"{line} --csv").stdout)[1]["conditions"]
    bound = "fight: {limit: 1}\nbalance: {b: {fight: [ana, bo], keep: {wins: at least 50%}}}"
    assert "69.44% undecided" in rulecast.find_problems(house(DUEL, bound))[0].message


def test_no_yaml_is_offered_for_what_makes_no_difference(rules, run, data):
    rules(DUEL)
    line = "compare rules.yaml attack --vary weapons.axe.sides=1..3 --of damage --match attacker.weapon=sword"
    assert "makes no difference" in run(line).stdout and "sides:" not in run(line).stdout
    assert data(line)["match"]["yaml"] is None


def test_what_is_too_large_is_sampled_on_a_fixed_seed_unless_exact_odds_are_insisted_on(rules, run, data):
    rules(DUEL)
    line = "compare rules.yaml fight ana bo --vary ana.weapon --effort 0.000001"
    found = data(line)
    assert found == data(line) and found["trials"] == 10_000
    best = found["rows"][0]
    assert best["approx"]["ana wins"] == pytest.approx(first_wins(12, 6), abs=2 * best["margin"]["ana wins"])
    assert "Sampled" in run(line).stdout and "too-large" in run(f"{line} --odds", 1).stderr
    assert data("compare rules.yaml fight ana bo --vary ana.weapon")["trials"] is None


def test_a_sampled_bound_takes_more_trials_near_its_edge_and_says_when_it_cannot_tell(house):
    def problems(bound):
        text = f"balance: {{b: {{do: attack, effort: 0.0000001, keep: {{damage == 6: {bound}}}}}}}"
        return rulecast.find_problems(house(DUEL, text))

    assert problems("at most 30%") == problems("at most 17.5%") == []
    assert "from 2,500 trials" in problems("at most 10%")[0].message
    (near,) = problems("at most 16%")
    assert near.code == "unbalanced" and "2,500 trials" not in near.message
    (edge,) = problems("at most 1/6")
    assert (edge.severity, edge.code) == ("warning", "too-close")


def catalog_of(size, sides):
    entries = ", ".join(f"w{at}: {{sides: {sides}}}" for at in range(size))
    return f"catalogs: {{weapons: {{entries: {{{entries}}}}}}}\n"


def test_diff_gives_odds_for_every_entry_or_names_the_rest(house, write, run, monkeypatch):
    house(DUEL, catalog_of(30, 4))
    write("new.yaml", f"format: 1\nextends: game.yaml\n{catalog_of(30, 6)}")
    old, new = rulecast.load("house.yaml"), rulecast.load("new.yaml")
    assert {one["setting"]["attacker.weapon"] for one in old.diff(new)["odds"]} == {f"w{at}" for at in range(30)}
    monkeypatch.setattr("rulecast.base.limits.DIFF_THINGS", 28)
    assert old.diff(new)["untried"] == ["w28", "w29"]
    assert "2 more that changed: `w28`, `w29`" in run("diff house.yaml new.yaml").stdout


def test_diff_looks_past_the_default_characters_and_says_how_far(house, run):
    def diff(test):
        house(DUEL, f"actions: {{attack: {{after: {{roll: [{{if: {test}, then: [set: {{damage: 0}}]}}]}}}}}}")
        return run("diff game.yaml house.yaml").stdout

    assert "attack attacker.hp=22" in diff("attacker.hp > 15")
    assert "no movement was found in" in diff("attacker.hp == 15") and "do not move" not in diff("attacker.hp == 15")

"""Groups, copies, stand-ins, chains, ratings, prices and nudges, held to a separate model of one small game."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest

import rulecast
from helpers import problem_of

GAME = """
    constants: {needed: 4, rest_heals: 2}
    sheet:
      max_hp: 4
      hp: {start: max_hp, min: 0, max: max_hp}
      bonus: 0
      weapon: {type: weapons, default: knife}
      level: {type: number, default: 1}
    characters:
      knight: {max_hp: 6, weapon: sword}
      squire: {}
      rat: {max_hp: 1, weapon: teeth, level: 1}
      wolf: {max_hp: 3, level: 2}
      boar: {max_hp: 5, weapon: sword, level: 3}
      troll: {max_hp: 12, weapon: sword, bonus: 1, level: 2}
    groups:
      heroes: [knight, squire]
      pack: [2xwolf, rat]
      monsters: [rat, wolf, boar, troll]
    catalogs:
      weapons:
        fields: {sides: int, cost: 0, note: {type: text, default: plain}}
        entries:
          teeth: {sides: 1, cost: 10}
          knife: {sides: 2, cost: 15}
          sword: {sides: 3, cost: 20}
          axe: {sides: 5, cost: 30}
          pike: {sides: 11, cost: 60}
          gilded sabre: {sides: 4, cost: 90}
    actions:
      attack:
        inputs: {attacker: character, defender: character}
        results: {damage: 0}
        steps:
          - stop_if: d6 + attacker.bonus < needed
          - set:
              damage: d(attacker.weapon.sides)
              defender.hp: defender.hp - damage
      rest:
        inputs: {attacker: character}
        steps: [{set: {attacker.hp: attacker.hp + rest_heals}}]
      count:
        inputs: {enemies: list of character}
        results: {hp: 0}
        steps: [{set: {hp: sum(one.hp for one in enemies)}}]
    fight: {round: [attack], out: hp == 0}
"""
# Hit points, the sides of the weapon's die, and the chance to hit.
KNIGHT, SQUIRE, RAT, WOLF, BOAR, TROLL = (6, 3, 0.5), (4, 2, 0.5), (1, 1, 0.5), (3, 2, 0.5), (5, 3, 0.5), (12, 3, 2 / 3)
HEROES = (KNIGHT, SQUIRE)


@cache
def endings(ours, theirs):
    """The chance of each set of hit points with which the first side wins."""
    everyone, size = ours + theirs, len(ours)
    going, won = {tuple(one[0] for one in everyone): 1.0}, {}
    while sum(going.values()) > 1e-11:
        for at, (_, sides, hits) in enumerate(everyone):
            after = {}
            for hps, chance in going.items():
                foe = next(one for one in (range(size, len(hps)) if at < size else range(size)) if hps[one])
                blows = {0: 1 - hits} | dict.fromkeys(range(1, sides + 1), hits / sides) if hps[at] else {0: 1}
                for damage, share in blows.items():
                    left = (*hps[:foe], max(0, hps[foe] - damage), *hps[foe + 1 :])
                    if not any(left[size:]):
                        won[left[:size]] = won.get(left[:size], 0) + chance * share
                    elif any(left[:size]):
                        after[left] = after.get(left, 0) + chance * share
            going = after
    return won


def wins(ours, theirs):
    return sum(endings(ours, theirs).values())


def worth(monster):
    sign = 1 if wins(HEROES, (monster,)) > 0.5 else -1
    chances = []
    while not chances or sign * (chances[-1] - 0.5) > 0:
        copies = len(chances) + 1
        chances.append(wins(HEROES, (monster,) * copies) if sign > 0 else wins(HEROES * copies, (monster,)))
    return (len(chances) - 1 + (chances[-2] - 0.5) / (chances[-2] - chances[-1])) ** -sign


@pytest.fixture
def game(rules):
    return rules(GAME)


@pytest.fixture
def house(game, write):
    return lambda text: write("house.yaml", f"format: 1\nextends: rules.yaml\n{text}")


def test_a_group_stands_wherever_a_side_or_a_part_of_one_does(game):
    assert game.fight("heroes", "pack").odds().wins[0] == pytest.approx(wins(HEROES, (WOLF, WOLF, RAT)))
    assert game.fight("2xheroes", "pack,boss:boar").play(1).sides == [
        ["knight_1", "squire_1", "knight_2", "squire_2"],
        ["wolf_1", "wolf_2", "rat", "boss"],
    ]
    assert game.action("count", {"enemies": "pack,2xboar"}).resolve().results == {"hp": 17}
    assert "is a group" in problem_of(game.action, "attack", {"defender": "pack"}).message


@pytest.mark.parametrize(
    ("side", "values"),
    [("heroes", "heroes"), ("knight,squire", "heroes"), ("knight,squire", "side1"), ("us:heroes", "us")],
)
def test_a_value_for_a_group_sets_all_its_members_and_yields_to_their_own(game, side, values):
    odds = game.fight(side, "boar", {"squire.bonus": 0, f"{values}.bonus": 3}).odds()
    assert odds.wins[0] == pytest.approx(wins(((6, 3, 1), SQUIRE), (BOAR,)))


@pytest.mark.parametrize(
    ("groups", "at", "words"),
    [
        ("{none_yet: []}", "none_yet", "has nobody in it"),
        ("{a: [b], b: [rat, a]}", "b:", "holds itself: b -> a -> b"),
        ("{a: [2xwlof]}", "wlof", "did you mean `wolf`?"),
        ("{a: [0xwolf]}", "0x", "is nobody"),
        ("{wolf: [rat]}", "wolf", "already a character"),
    ],
)
def test_a_bad_group_gets_its_place(house, groups, at, words):
    problem = problem_of(rulecast.load, house(f"groups: {groups}"))
    assert problem.excerpt[problem.column - 1 :].startswith(at) and words in str(problem)


def test_a_house_rule_can_add_to_a_group_and_remove_a_member(house):
    rules = rulecast.load(house("add: {groups.heroes: [boar]}\nremove: [characters.rat]"))
    assert rules.fight("heroes", "pack").play(1).sides == [["knight", "squire", "boar"], ["wolf_1", "wolf_2"]]


def test_how_many_make_it_a_given_fight(game, run):
    found = game.compare(["heroes", "wolf"], vary="wolf.copies=1..4", favoured="knight", match="75%")
    chances = {row["setting"]["wolf.copies"]: row["approx"]["heroes wins"] for row in found["rows"]}
    assert chances == pytest.approx({str(n): wins(HEROES, (WOLF,) * n) for n in range(1, 5)})
    assert found["sentence"].startswith(f"With 2 × Wolf, Heroes’ chance of winning is {chances['2']:.2%}")
    line = "compare rules.yaml fight heroes wolf --vary wolf.copies=1..2"
    assert run(line).stdout.startswith("Wolf’s chance of winning is highest with 2 × Wolf")
    assert "did you mean `wolf`?" in run(line.replace("wolf.", "wlof."), 1).stderr


def test_who_a_fighter_or_a_character_is_can_be_varied(game):
    rows = game.compare(["heroes", "foe:rat"], vary="foe=monsters")["rows"]
    assert [row["setting"]["foe"] for row in rows] == ["troll", "boar", "wolf", "rat"]
    assert rows[0]["approx"]["foe wins"] == pytest.approx(1 - wins(HEROES, (TROLL,)))
    (row,) = game.compare(["heroes", "2xfoe"], {"foe.max_hp": 3}, vary="foe=squire")["rows"]
    assert row["approx"]["heroes wins"] == pytest.approx(wins(HEROES, (WOLF, WOLF)))
    rows = game.compare("attack", vary="attacker=heroes,rat", of="damage")["rows"]
    assert [(row["setting"]["attacker"], row["mean"]["damage"]) for row in rows] == [
        ("knight", 1),
        ("squire", 0.75),
        ("rat", 0.5),
    ]


def test_what_a_fight_costs(game):
    total = "sum(one.hp for one in heroes)"
    rows = game.compare(["heroes", "foe"], vary="foe=boar,wolf", of=[total, "knight.hp"])["rows"]
    assert [row["setting"]["foe"] for row in rows] == ["wolf", "boar"]
    left = endings(HEROES, (WOLF,)).items()
    assert rows[0]["approx"][total] == pytest.approx(sum(sum(hps) * chance for hps, chance in left))


def test_a_day_of_fights_on_the_command_line_and_in_a_bound(game, data, run, house):
    def rested(hps):
        return tuple((hp and min(one[0], hp + 2), *one[1:]) for hp, one in zip(hps, HEROES, strict=True))

    expected = sum(chance * wins(rested(hps), (BOAR,)) for hps, chance in endings(HEROES, (WOLF,)).items())
    line = "fight rules.yaml heroes wolf --then rest --then boar"
    assert data(line)["wins"] == pytest.approx([expected, 1 - expected], abs=0.01)
    assert "did you mean `rest`?" in run(line.replace("rest", "rets"), 1).stderr
    rows = data(f"compare rules.yaml {line.replace('rules.yaml', '')} --vary rest_heals=0,2")["rows"]
    assert rows[0]["approx"]["heroes wins"] == pytest.approx(expected, abs=0.01)
    keep = "{wins: at least 99%, sum(one.hp for one in heroes): at least 1}"
    (breach,) = rulecast.find_problems(
        house(f"balance:\n  day:\n    fight: [heroes, wolf]\n    then: [rest, boar]\n    keep: {keep}")
    )
    assert breach.message.startswith("`wins` is 9")


def test_a_rating_is_the_number_of_copies_that_makes_it_even(game):
    rows = game.rate("monsters", "heroes", exact=True)["rows"]
    assert [row["name"] for row in rows] == ["troll", "boar", "wolf", "rat"]
    assert [row["worth"] for row in rows] == pytest.approx([worth(one) for one in (TROLL, BOAR, WOLF, RAT)])


def test_a_sampled_rating_is_within_three_percent_on_any_executor(game, monkeypatch):
    found = game.rate("monsters", "heroes", effort=1e-6)
    for row, monster in zip(found["rows"], (TROLL, BOAR, WOLF, RAT), strict=True):
        assert 0 < row["margin"] <= 0.03 * row["worth"]
        assert row["worth"] == pytest.approx(worth(monster), abs=2 * row["margin"])
    monkeypatch.setattr("rulecast.engine.workers.WORTH_SPREADING", 0)
    with ThreadPoolExecutor(1) as executor:
        assert game.rate("monsters", "heroes", effort=1e-6, executor=executor) == found


def test_once_the_first_member_is_too_large_to_solve_the_rest_are_sampled_too(game):
    values = {"troll.weapon": "pike", "weapons.pike.sides": 10**6}
    for members, sampled in (("wolf,troll", {"troll"}), ("troll,wolf", {"troll", "wolf"})):
        rows = game.rate(members, "knight", values)["rows"]
        assert {row["name"] for row in rows if "trials" in row["conditions"]} == sampled


def test_one_whom_a_rest_heals_is_not_called_unchanged(game):
    # Nobody misses, so the second rat bites once.
    story = game.fight("knight", "2xrat", {"knight.bonus": 9, "rat.bonus": 9}, then=["rest"]).play(1)
    assert [part.closing for part in (*story.earlier, story)] == [
        ("Knight: hp 6 -> 5",),
        ("Knight: as at the very start",),
    ]


def test_what_no_number_of_copies_can_even_out_gets_a_row_that_says_so(game):
    values = {"troll.max_hp": 10**6, "troll.bonus": 9, "rat.bonus": -9}
    found = game.rate("rat,wolf,troll", "knight", values, trials=5, seed=1)
    assert found["sentence"].endswith(
        "Troll is too strong to rate against Knight. Rat is too weak to rate against Knight."
    )
    first, _, last = found["rows"]
    assert (first["name"], first["worth"], last["name"], last["worth"]) == ("troll", None, "rat", None)
    assert "wins even against 99" in first["reason"] and "even 99 of them" in last["reason"]


def test_a_monster_that_is_out_of_line_for_its_level(game, run):
    assert "The level is too low for Troll" in run("rate rules.yaml monsters --against heroes --price level").stdout
    rows = list(
        csv.DictReader(io.StringIO(run("rate rules.yaml monsters --against heroes --price level --csv").stdout))
    )
    assert (rows[0]["name"], rows[0]["verdict"], rows[1]["beaten by"]) == ("troll", "cheap", "troll")


def test_fair_prices_are_read_off_the_others(game, run):
    found = game.compare("attack", vary="attacker.weapon", of="damage", price="cost")
    rows = {row["setting"]["attacker.weapon"]: row for row in found["rows"]}
    fair = {"teeth": 10, "knife": 15, "sword": 20, "gilded_sabre": 25, "axe": 30, "pike": 60}  # 20 a point of damage
    assert {name: row["fair"] for name, row in rows.items()} == pytest.approx(fair)
    assert {name: row["beaten_by"] for name, row in rows.items() if row["beaten_by"]} == {
        "gilded_sabre": ["pike", "axe"]
    }
    assert found["sentence"].startswith("The cost is too high for gilded sabre (90, where 25 is fair).")
    steady = game.compare("attack", vary="attacker.weapon", of=["damage", "damage <= 4"], price="cost")
    assert not any(row["beaten_by"] for row in steady["rows"])


def test_two_wrong_prices_in_a_short_list_accuse_none_of_the_right_ones(game):
    costs = {"weapons.teeth.cost": 50, "weapons.pike.cost": 15}
    vary = "attacker.weapon=teeth,knife,sword,axe,pike"
    rows = game.compare("attack", costs, vary=vary, of="damage", price="cost")["rows"]
    assert [row["fair"] for row in rows] == pytest.approx([60, 30, 20, 15, 10])
    assert [row["verdict"] for row in rows] == ["cheap", "fair", "fair", "fair", "dear"]
    three = game.compare("attack", vary="attacker.weapon=knife,sword,gilded_sabre", of="damage", price="cost")
    assert three["sentence"].startswith("Most are out of line with the rest")


def test_two_weak_ones_that_are_priced_backwards_do_not_make_the_best_one_worthless(game):
    costs = {"weapons.knife.cost": 20, "weapons.sword.cost": 15}
    pike = game.compare("attack", costs, vary="attacker.weapon=knife,sword,pike", of="damage", price="cost")["rows"][0]
    assert (pike["fair"], pike["verdict"]) == (pytest.approx((4 * 20 + 3 * 15) / 2), "fair")  # 4 knives, or 3 swords


def test_a_weapon_is_priced_by_what_it_does_for_its_holder_whoever_is_ranked(game):
    found = game.compare(["knight", "boar"], vary="boar.weapon", favoured="knight", price="cost")
    beaten = {row["setting"]["boar.weapon"]: row["beaten_by"] for row in found["rows"] if row["beaten_by"]}
    assert beaten == {"gilded_sabre": ["pike", "axe"]} and found["priced_by"] == ["boar wins"]


def test_what_guards_against_a_harm_is_better_for_giving_less_of_it(game, house):
    parry = "actions: {attack: {before: {start: [{stop_if: d12 <= defender.weapon.sides}]}}}"
    found = rulecast.load(house(parry)).compare("attack", vary="defender.weapon", of="damage", price="cost")
    beaten = {row["setting"]["defender.weapon"]: row["beaten_by"] for row in found["rows"] if row["beaten_by"]}
    assert beaten == {"gilded_sabre": ["pike", "axe"]} and found["less_is_better"]
    found = game.compare(["knight", "boar"], vary="boar.weapon", of="knight.hp", price="cost")
    assert found["sentence"].endswith("Gilded sabre is simply worse than pike and axe.")


def test_a_chance_to_match_may_lack_its_sign(game):
    found = game.compare(["heroes", "wolf"], vary="wolf.copies=1..3", favoured="heroes", match=75)
    assert found["match"]["target"] == 0.75 and found["match"]["setting"] == {"wolf.copies": "2"}


def test_a_fight_can_be_ranked_by_its_length(game):
    found = game.compare(["rat", "foe"], {"needed": 1}, vary="foe=rat,squire", of="rounds", match="foe=rat")
    assert found["of"] == ["rounds", "foe wins", "rat wins", "draw"] and found["match"]["target"] == pytest.approx(1)


def test_a_chain_that_stops_at_a_draw_says_so(game, run, house):
    # In one round, the knight fells a rat with a hit, and nothing else ends the fight.
    house("fight: {limit: 1}\nbalance: {day: {fight: [knight, rat], then: [rat], keep: {draw: under 5%}}}")
    assert "`draw` is 75.00%" in run("check house.yaml", 1).stdout
    text = run("fight house.yaml knight rat --then rat --trials 400 --seed 1 --csv").stdout
    rows = {row["figure"]: row for row in csv.DictReader(io.StringIO(text))}
    assert rows["stopped"]["value"] == rows["draw"]["value"] and "rat_2 falls, once met" in rows
    assert float(rows["stage 2 won, once reached"]["margin"]) == pytest.approx(1.96 * (0.25 / 200) ** 0.5, rel=0.15)


def test_a_bound_that_is_breached_is_not_also_said_to_hold(game, house):
    jam = "actions: {attack: {before: {start: [{require: d2 == 1}]}}}"
    bound = "balance: {each: {do: attack, vary: [attacker.weapon], keep: {damage: at least 0.3}}}"
    (problem,) = rulecast.find_problems(house(f"{jam}\n{bound}"))
    assert "`damage` is 0.25 with attacker.weapon=teeth" in problem.message


def test_diff_looks_for_an_opponent_against_whom_the_change_shows(rules, write):
    # The ogre's blow takes 6, so against him, the most even match, 7 hit points are as good as 12.
    game = rules("""
        sheet: {hp: {default: 7, min: 0}, blow: 4}
        characters: {orc: {}, ogre: {blow: 6}, imp: {blow: 1}}
        actions:
          attack:
            inputs: {attacker: character, defender: character}
            steps: [{if: d2 == 1, then: [set: {defender.hp: defender.hp - attacker.blow}]}]
        fight: {round: [attack], out: hp == 0}
    """)
    tougher = write("house.yaml", "format: 1\nextends: rules.yaml\ncharacters: {orc: {hp: 12}}")
    (fight,) = game.diff(rulecast.load(tougher))["fights"]
    assert fight["sides"] == ["orc", "imp"] and fight["shifts"]


def test_a_crowd_that_is_only_slow_to_fall_is_not_searched_for_a_stalemate(game, monkeypatch):
    monkeypatch.setattr("rulecast.fight.stalemates.Stalemates.holds", lambda *_: pytest.fail("it was searched"))
    odds = game.fight("knight", "40xrat", {"rat.bonus": -9}).simulate(20, seed=1)
    assert odds.wins[0] == 1 and odds.rounds == pytest.approx(80, abs=8)


def test_the_leading_sentence_keeps_the_conditions_of_its_figures(game, house):
    rules = rulecast.load(house("actions: {attack: {before: {start: [{require: attacker.weapon != axe or d2 == 1}]}}}"))
    found = rules.compare("attack", vary="attacker.weapon=axe,knife", of="damage", given="not refused")
    assert "(1.500, given not refused; refused 50.00% of the time)" in found["sentence"]
    found = game.compare("attack", {"weapons.knife.sides": 1}, vary="attacker.weapon=axe,teeth,knife", of="damage")
    assert found["sentence"].endswith("lowest with knife (0.500, level with teeth).")


def test_prices_that_grow_as_a_power_are_not_held_to_a_line(game):
    sides = {"teeth": 1, "knife": 2, "sword": 3, "axe": 5, "pike": 11}
    costs = {f"weapons.{name}.cost": (size + 1) ** 2 for name, size in sides.items()}  # 16 × the mean damage, squared
    rows = game.compare("attack", costs, vary="attacker.weapon", of="damage", price="cost")["rows"]
    assert [row["fair"] for row in rows] == pytest.approx([144, 36, 25, 16, 9, 4])


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("--vary attacker.weapon --price note", "not a number"),
        ("--vary attacker.weapon --price cots", "did you mean `cost`?"),
        ("--vary attacker.weapon=axe,pike --price cost", "3 entries or more"),
        ("--vary needed=1..5 --price cost", "no one list to price"),
    ],
)
def test_what_cannot_be_priced(game, run, question, words):
    assert words in run(f"compare rules.yaml attack --of damage {question}", 1).stderr


def test_which_number_matters_most(game):
    found = game.compare("attack", {"attacker.weapon": "axe"}, of="damage", nudge=True)
    nudges = {one["path"]: (one["lower"], one["higher"]) for one in found["nudges"]}
    moving = {"needed": (2, 1), "attacker.bonus": (1, 2), "weapons.axe.sides": (1.25, 1.75)}
    assert dict([*nudges.items()][:3]) == moving and "rest_heals" not in nudges
    found = game.compare(["heroes", "2xwolf"], nudge=True)
    wolves = next(one for one in found["nudges"] if one["path"] == "wolf.max_hp")
    assert wolves["higher"] == pytest.approx(wins(HEROES, ((4, 2, 0.5),) * 2))


def test_a_sampled_ranking_says_which_rows_cannot_be_told_apart(game, run, data):
    line = "compare rules.yaml fight heroes foe --vary foe=wolf,squire,troll squire.max_hp=3 --trials 200 --seed 1"
    assert [{row["foe"] for row in run} for run in data(line)["too_close"]] == [{"wolf", "squire"}]
    assert "sampling cannot tell each from the next" in run(line).stdout


def test_diff_shows_how_the_fights_of_a_changed_character_move(game, house, run):
    found = game.diff(rulecast.load(house("characters: {wolf: {max_hp: 5}}")))
    (fight,) = found["fights"]
    assert fight["sides"][0] == "wolf" and not any("attacker.hp" in str(one["shifts"]) for one in found["odds"])
    other = {"knight": KNIGHT, "squire": SQUIRE, "rat": RAT, "boar": BOAR, "troll": TROLL}[fight["sides"][1]]
    shift = fight["shifts"][0]
    assert (shift["old"], shift["new"]) == pytest.approx((wins((WOLF,), (other,)), wins(((5, 2, 0.5),), (other,))))
    house("fight: {out: hp <= 1}")
    assert "mean rounds" in run("diff rules.yaml house.yaml").stdout
    house("constants: {needed: 5}\nbalance: {easy: {fight: [heroes, pack], keep: {wins: over 0}}}")
    assert "Heroes against Pack (easy)" in run("diff rules.yaml house.yaml").stdout
    assert "fight heroes pack,rounds," in run("diff rules.yaml house.yaml --csv").stdout


@pytest.mark.parametrize(
    "line",
    [
        "fight rules.yaml knight rat",
        "compare rules.yaml attack --vary attacker.weapon",
        "compare rules.yaml attack --nudge",
        "rate rules.yaml rat --against knight",
    ],
)
def test_a_csv_has_the_seed_that_repeats_it(game, run, line):
    first = run(f"{line} --trials 40 --csv").stdout
    seed = next(csv.DictReader(io.StringIO(first)))["conditions"].rpartition("seed ")[2]
    assert run(f"{line} --trials 40 --csv --seed {seed}").stdout == first


def test_a_sampled_chain_is_repeated_as_it_says(game, run):
    line = "fight rules.yaml heroes rat --then rat"
    first = run(f"{line} --effort 0.000001").stdout
    assert run(f"{line} {first.partition('repeat with ')[2].splitlines()[0]}").stdout == first


def test_a_single_fight_leads_with_its_sentence(game, run, data):
    line = "fight rules.yaml knight rat --odds"
    assert run(line).stdout.splitlines()[0] == data(line)["sentence"]

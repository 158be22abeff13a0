"""What srd5-encounters does only in a fight. Its single rules have examples in the ruleset."""

from fractions import Fraction

import pytest

import rulecast

# From the SRD's stat blocks: the attack's bonus, and the mean of its damage before any saving throw.
ATTACKS = [
    ("goblin", "scimitar", 4, "11/2"),
    ("bandit", "light crossbow", 3, "11/2"),
    ("ghast", "ghast claws", 5, "10"),
    ("hell hound", "hound bite", 5, "29/2"),
    ("troll", "claws", 7, "11"),
    ("giant ape", "ape rock", 9, "61/2"),
    ("fire giant", "giant sword", 11, "28"),
    ("young red dragon", "red dragon bite", 10, "41/2"),
]


@pytest.fixture(scope="module")
def game():
    return rulecast.load("srd5-encounters")


@pytest.mark.parametrize(("monster", "weapon", "bonus", "mean"), ATTACKS)
def test_a_monsters_attack_comes_to_its_stat_block(game, monster, weapon, bonus, mean):
    values = {"attacker": monster, "weapon": weapon, "defender.armor_class": 20, "defender.max_hp": 200}
    attack = game.action("attack", values | {"defender.position": 10 if "bow" in weapon or "rock" in weapon else 5})
    assert attack.odds("hit")["hit"][True] == Fraction(bonus + 1, 20)
    assert attack.odds("damage", given="hit and not critical")["damage"].mean == Fraction(mean)


def test_every_fighter_can_fight_and_no_tactic_is_refused(game):
    odds = game.fight(["heroes"], ["monsters"], {"heroes.level": 10, "heroes.max_hp": 3000}).simulate(30, seed=1)
    assert odds.refused == 0 and odds.draw == 0


def test_twins_win_equally_often(game):
    odds = game.fight(["fighter", "cleric"], ["fighter", "cleric"], {"fighter.level": 5, "cleric.level": 5})
    odds = odds.simulate(2000, seed=1)
    assert odds.wins[0] == pytest.approx(0.5, abs=1.5 * odds.margin) and odds.refused == 0


@pytest.mark.parametrize(("who", "position"), [("orc", 5), ("bandit", 30)])
def test_an_aggressive_monster_covers_twice_the_ground(game, who, position):
    fight = game.fight(["zombie"], [who], {"opening_distance": 60, "zombie.effects": ["stunned"]})
    assert fight.simulate(20, seed=1, rounds=1, of=f"{who}.position").odds[f"{who}.position"] == {position: 1}


def test_in_brief_a_miss_is_the_attacks_and_a_blessing_the_spells(game):
    assert game.action("attack", {"attacker": "wolf"}).resolve(dice=[3]).trace.brief == "Wolf attacks Defender: a miss."
    both = game.action("multiattack", {"attacker": "thug"}).resolve(dice=[1, 1])
    assert both.trace.brief == "Thug attacks Defender: a miss; a miss."
    blessing = game.action("cast", {"attacker": "cleric", "spell": "bless", "on_self": True}).resolve()
    assert blessing.trace.brief.startswith("Cleric uses bless on Cleric")


def test_a_troll_regenerates_at_the_start_of_its_turn(game):
    values = {"troll.hp": 30, "zombie.effects": ["stunned"], "zombie.max_hp": 500}
    odds = game.fight(["zombie"], ["troll"], values).simulate(20, seed=1, rounds=2, of="troll.hp")
    assert dict(odds.odds["troll.hp"]) == {50: 1}


@pytest.mark.parametrize(
    ("die", "told"),
    [
        ("11", "hit attack roll 17 >= Fighter's armor class 19 no"),
        ("13,1,1", "hit attack roll 19 >= Fighter's armor class 19 yes"),
        ("1", "hit attack die 1, whatever the total no"),
        ("20,1,1,1,1", "hit attack die 20, whatever the total yes"),
    ],
)
def test_a_trace_gives_one_reason_for_a_hit_or_a_miss(run, die, told):
    output = run(f"resolve srd5-encounters attack attacker=ogre defender=fighter --dice {die}").output
    assert told in " ".join(output.split())


def test_a_critical_is_called_just_that(run):
    output = run("resolve srd5-encounters attack attacker=fighter defender=ogre --dice 20,4,5").output
    assert "1d8 [5] (with critical)" in output


def test_a_refusal_offers_no_spell_that_the_caster_lacks(game):
    with pytest.raises(rulecast.Refused, match="Rogue does not know fireball") as refusal:
        game.action("cast", {"attacker": "rogue", "spell": "fireball"}).resolve()
    assert "spell=" not in refusal.value.problems[0].hint


def test_the_roster_has_only_the_features_of_a_heros_level_and_a_blessing_by_hand_stays(run):
    typed = "add fighter fighter.level=3\nadd rogue\nadd ogre\nnext\nrogue.effects += blessed\nnext\nnext\n"
    run("play night.yaml --rules srd5-encounters --seed 1", 0, typed)
    roster = " ".join(run("play night.yaml", 0, "show\n").output.split())
    assert "improved critical" in roster and "blessed" in roster
    assert "extra attack" not in roster and "evasion" not in roster

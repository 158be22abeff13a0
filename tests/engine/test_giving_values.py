"""NAME=VALUE, NAME+=N and real dice."""

import pytest

import rulecast

KEPT = "resolve skirmish.yaml strike attacker=ogre defender=scout --state s.yaml --dice 1"


@pytest.mark.parametrize(
    ("given", "changes"),
    [
        ({"defender.hp+": 8}, (16, 13)),
        ({"defender.hp-": 2}, (6, 3)),
        ({"defender.hp": 20, "defender.hp-": 5}, (15, 12)),
        ({"attacker.might+": 100}, (8, 3)),  # held at 6
    ],
)
def test_a_field_is_adjusted_within_its_bounds(given, changes):
    strike = rulecast.load("skirmish.yaml").action("strike", given)
    assert strike.resolve(dice=[4, 1, 2]).changes["defender.hp"] == changes


def test_inputs_constants_started_fields_and_keys_are_adjusted(rules, data):
    rules("""
        constants: {c: 100}
        sheet: {ST: 4, hp: {start: 2 * ST}, ammo: {type: map of text to int, default: {arrows: 5}}}
        actions:
          act:
            inputs: {who: character, i: 10}
            results: {seen: list of int}
            steps: [set: {seen: '[c, i, who.hp, who.ammo["arrows"]]'}]
    """)
    found = data("resolve rules.yaml act c+=1 i-=3 who.hp+=1 who.ST+=1 who.ammo.arrows-=2")
    assert found["results"] == {"seen": [101, 7, 11, 3]}


def test_a_slip_in_a_constant_is_not_added_to(rules, run):
    rules("""
        constants: {c: 1}
        actions: {act: {steps: []}}
    """)
    assert "digits" in run("resolve rules.yaml act c=x c+=1", 1).stderr


def test_a_given_key_leaves_the_others_as_they_start(rules, data):
    rules("""
        sheet: {level: 3, slots: {type: map of int to int, start: {1: level, 2: level - 1}}}
        actions:
          act:
            inputs: {who: character}
            results: {seen: list of int}
            steps: [set: {seen: '[who.slots[1], who.slots[2]]'}]
    """)
    assert data("resolve rules.yaml act who.slots.1=9 who.level=5")["results"] == {"seen": [9, 4]}


@pytest.mark.parametrize(("given", "says"), [("attacker.guard+=1", "only a number"), ("attacker.hp+=lots", "digits")])
def test_only_numbers_are_added(run, given, says):
    assert says in run(f"resolve skirmish.yaml strike {given}", 1).stderr


def test_with_a_state_the_text_shows_what_a_given_value_changed(run, data):
    run(KEPT)
    done = run(f"{KEPT} attacker.ap=3 attacker.hp=+8")
    assert "Ogre: ap 1 -> 3, hp 10 -> 8" in done.stdout.splitlines()[0]
    assert "write `attacker.hp+=8`" in done.stderr
    found = data(f"{KEPT} attacker.ap+=2 attacker.hp-=5")
    assert found["changes"] == {"attacker.ap": [3, 1]}
    assert found["given"] == {"attacker.hp": [8, 3], "attacker.ap": [1, 3]}
    run("undo s.yaml")
    assert data("show s.yaml")["characters"]["ogre"]["hp"] == 8


@pytest.mark.parametrize(
    ("command", "unread"),
    [
        ("resolve fallout attack attacker.aims_at=head --seed 1", "attacker.aims_at"),
        ("resolve fallout attack defender.ST=9 attacker.ST=9 --seed 1", "defender.ST"),
        ("odds fallout attack aiming_ap=3", "aiming_ap"),
        ("odds vampire brawl parry=false --of hit defender.Wits=3", "defender.Wits"),
        ("compare fallout attack --vary attacker.favours --vary aim=none,head aiming_ap=2", "attacker.favours"),
        ("fight fallout raider guard raider.unarmed=90 guard.LK=2 --seed 1", "raider.unarmed"),
        ("roll d6+ST ST=1 AG=2", "AG"),
    ],
)
def test_a_value_that_is_never_read_gets_a_note(run, command, unread):
    notes = [line for line in run(command).stderr.splitlines() if "note[unread]" in line]
    assert len(notes) == 1 and f"`{unread}`" in notes[0]


def test_a_value_that_only_other_dice_would_read_gets_none(run):
    assert run("resolve fallout attack defender.melee=70 critical_damage=3 --dice 99").stderr == ""
    assert run("odds srd5 attack defender.CON=14 attacker.DEX=3 --of attacker.DEX").stderr == ""


def test_a_file_that_the_state_overrides_gets_a_note(run, write):
    command = f"resolve skirmish.yaml turn attacker={write('me.yaml', 'might: 5')} --state s.yaml --dice 1"
    assert "not read" not in run(command).stderr
    assert "me.yaml is not read, since the state file holds `me`" in run(command).stderr


def test_one_character_twice_is_one_message_whose_advice_works(run):
    run("resolve skirmish.yaml turn attacker=boss:ogre defender=scout --state s.yaml --dice 1")
    error = run("resolve skirmish.yaml turn attacker=boss defender=boss --state s.yaml", 1).stderr
    assert error.count("error[") == 1 and "`defender=other:boss`" in error
    done = run("resolve skirmish.yaml turn attacker=boss defender=other:boss --state s.yaml --dice 4,1,1")
    assert "Other: hp 10 -> 6" in done.stdout


@pytest.mark.parametrize(
    ("formula", "typed", "value"),
    [("3d6", "4 5 6\n", 15), ("3d6", "4,5\n6\n", 15), ("3d6", "4\n5\n6\n", 15), ("2d6!", "6 2 3\n", 11)],
)
def test_ask_takes_a_pool_on_one_line(run, formula, typed, value):
    assert run(f"roll {formula} --ask", typed=typed).stdout.endswith(f"= {value}\n")


def test_ask_asks_again_for_a_line_with_a_slip(run):
    done = run("roll 2d6+d4 --ask", typed="1 2 3\n1 7\n1 2\n3\n")
    assert done.stdout.endswith("= 6\n") and "1 too many" in done.stderr and "1 to 6" in done.stderr


def test_a_character_goes_by_its_own_name_too(data):
    line = "resolve fallout attack attacker=raider raider.ST=9 --dice 30,90,1,1"
    assert data(line)["results"]["damage"] == 9  # 2 + (9 + 5) / 2


def test_show_gives_a_characters_whole_sheet(run):
    assert ["weapon", "machete"] in map(str.split, run("show fallout raider").stdout.splitlines())

"""Sets, rerolls, symbols and decks. Expected odds are icepool's, or by hand."""

from collections import Counter
from fractions import Fraction
from itertools import product
from math import comb, perm
from pathlib import Path

import icepool
import pytest
from icepool import d6, d10

import rulecast
from helpers import TESTS, problem_of

POOLS = str(TESTS / "benchmarks" / "pools.yaml")
DICE = "dice: {omen: [[], [sun], [sun, moon]]}\n"


def chances(die):
    return {value: Fraction(ways, die.denominator()) for value, ways in die.items() if ways}


def odds(rules, steps, more="", results="{x: 0}", of="x"):
    return dict(rules(f"{more}actions: {{act: {{results: {results}, steps: [{steps}]}}}}").action("act").odds(of)[of])


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("sum(max(2, x) for x in 60d6)", lambda: 60 @ d6.clip(2, None)),
        ("sum([x * x for x in 30d10 if x != 3])", lambda: 30 @ d10.map(lambda x: 0 if x == 3 else x * x)),
        ("count(x % 2 == 0 and x > 2 for x in 100d6)", lambda: 100 @ d6.map(lambda x: int(x in (4, 6)))),
        ("max(x % 7 for x in 40d10)", lambda: (d10 % 7).highest(40, 1)),
        ("sum(d(x) for x in 12d6)", lambda: 12 @ d6.map(lambda sides: icepool.d(sides))),
        ("count(reroll(40d10 < 6) >= 6)", lambda: 40 @ icepool.Die({1: 3, 0: 1})),
        ("keep(50d6 > 4)", lambda: 50 @ d6.map(lambda x: x if x > 4 else 0)),
        ("ranked(30d10)[15]", lambda: d10.pool(30)[-15]),
        ("size(sets(12d10))", lambda: d10.pool(12).keep_counts(">=", 2).unique().size()),
    ],
)
def test_large_pools_are_folded(formula, expected):
    assert dict(rulecast.formula(formula).odds(effort=0.1)) == chances(expected())


def test_a_pool_against_the_best_of_another(rules):
    expected = chances(d10.highest(20, 1).map(lambda best: 30 @ d10.map(lambda x: int(x > best))))
    for count in ("count(ours > highest(theirs))", "count(x > highest(theirs) for x in ours)"):
        assert odds(rules, f"{{let: {{ours: 30d10, theirs: 20d10}}}}, {{set: {{x: '{count}'}}}}") == expected


def test_two_comprehensions_over_one_pool(rules):
    steps = "{let: {dice: 40d10}}, {set: {x: 'count(f > 7 for f in dice) - sum(1 for f in dice if f == 1)'}}"
    assert odds(rules, steps) == chances(40 @ d10.map(lambda face: (face > 7) - (face == 1)))


def test_each_face_of_ten_dice(rules):
    steps = "{let: {dice: 10d10}}, {set: {x: 'count(count(dice == face) >= 1 for face in 1..10)'}}"
    assert odds(rules, steps)[10] == Fraction(perm(10), 10**10)


def test_rerolling_the_dice_that_match_nothing(rules):
    steps = """{let: {first: 8d10, last: 'sets(reroll(first not in [s.height for s in sets(first)]))'}},
               {set: {x: 'last[1].width if size(last) > 0 else 1'}}"""
    assert odds(rules, steps)[1] == Fraction(perm(10, 8), 10**8) ** 2


def test_what_the_question_never_reads_costs_nothing(rules):
    steps = """{repeat: 40, steps: [{if: d6 > 3, then: [{let: {at: d20}},
               {set: {x: x + 1, 'hurt[at]': '(hurt[at] if at in hurt else 0) + 1', log: 'log + [at]'}}]}]}"""
    results = "{x: 0, hurt: {type: map of int to int, default: {}}, log: {type: list of int, default: []}}"
    assert odds(rules, steps, results=results) == {hits: Fraction(comb(40, hits), 2**40) for hits in range(41)}


def test_sixty_attacks_one_by_one(rules):
    ruleset = rules("""
        extends: fallout
        actions:
          flurry:
            inputs: {attacker: character, defender: character}
            steps: [{repeat: 60, steps: [{do: attack}]}]
    """)
    left = ruleset.action("flurry", {"attacker.ap": 120, "defender.hp": 700}).odds("defender.hp", effort=0.2)
    assert left["defender.hp"].mean == 700 - 60 * Fraction(11, 40) * 9


def test_a_hand_from_a_full_deck(rules):
    deck = f"constants: {{pack: {{type: deck of int, value: {dict.fromkeys(range(1, 14), 4)}}}}}\n"
    found = odds(rules, "{draw: hand, from: pack, count: 5}, {set: {x: count(card == 1 for card in hand)}}", deck)
    assert found == {aces: Fraction(comb(4, aces) * comb(48, 5 - aces), comb(52, 5)) for aces in range(5)}


@pytest.mark.parametrize(
    ("formula", "dice", "value"),
    [
        ("sum(3..1)", [], 0),
        ("1 if 5 in 1..2 + 3 else 0", [], 1),
        ("max(x for x in 1..4 by x % 2)", [], 1),
        ("[x for x in [3, 1, 4, 2] by [x % 2, -x]][1]", [], 4),
        ("count(d4 + 1 <= 3d6)", [2, 3, 2, 6], 2),
        ("each_die(reroll(pool(d8, d4, d6) < 3, 2))[1].sides", [2, 1, 2, 7, 4], 8),
        ("each_die(pool(d8, d4))[1].sides", [3, 3], 4),
    ],
)
def test_by_hand(formula, dice, value):
    assert rulecast.formula(formula).roll(dice=dice).value == value


@pytest.mark.parametrize(
    ("steps", "code", "words"),
    [
        ("{set: {x: 'ranked(2d6)[3]'}}", "out-of-range", "no item 3"),
        ("{set: {x: '[1, 2][0]'}}", "out-of-range", "counted from 1"),
        ("{draw: hand, from: pack, count: 3}", "out-of-range", "has 2 cards"),
        ("{let: {roll: 2d(omen)}}, {set: {x: roll + 1}}", "type", "shows symbols"),
        ("{set: {x: highest(2d(omen))}}", "type", "shows symbols"),
        ("{set: {x: (2d(omen)).snu}}", "unknown-name", "did you mean `sun`"),
        ("{set: {x: (2d(omne)).sun}}", "unknown-name", "did you mean `omen`"),
        ("{set: {x: 1 if 1 < 2 < 3 else 0}}", "formula-syntax", "cannot be chained"),
    ],
)
def test_check_catches(rules, steps, code, words):
    more = DICE + "constants: {pack: {type: deck of int, value: [1, 2]}}\n"
    problem = problem_of(odds, rules, steps, more)
    assert problem.code == code and words in f"{problem.message} {problem.hint}"


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ("{set: {x: '(1..d2)[3]'}}", "asks for item 3"),
        ("{set: {x: total(d(omen))}}", "shows symbols here"),
        ("{set: {x: reroll(given < 3)}}", "faces alone"),
        ("{draw: hand, from: pile, count: d2 + 1}", "has 1 card"),
        ("{set: {x: pick(2..1)}}", "nothing to choose from"),
    ],
)
def test_what_only_play_can_tell_names_its_place(rules, steps, words):
    fields = "inputs: {given: {type: pool, default: [1, 2]}}, results: {x: 0, pile: {type: deck of int, default: [1]}}"
    formulas = "formulas: {total: {takes: {dice: pool}, is: dice}}\n"
    action = rules(f"{DICE}{formulas}actions: {{act: {{{fields}, steps: [{steps}]}}}}").action("act")
    for run in (action.resolve, action.odds, lambda: action.sample(1)):
        problem = problem_of(run)
        assert words in problem.message and problem.line > 1


def test_a_files_own_names_win(rules):
    more = "types: {die: [small]}\nformulas: {keep: {takes: {n: int}, is: n + 1}}\nconstants: {by: 2, sets: 3}\n"
    assert odds(rules, "{set: {x: keep(by) + sets + sum(by for by in 1..2)}}", more, "{x: 0, y: die or none}") == {9: 1}


def test_symbols_and_decks_outlast_a_state_file(rules, run, data):
    rules(f"""
        {DICE}
        sheet: {{held: pool or none, cards: {{type: deck of int, default: {{2: 1, 1: 2}}}}}}
        characters: {{ann: {{}}}}
        actions:
          take: {{inputs: {{me: character}}, steps: [{{set: {{me.held: 2d(omen)}}}}, {{draw: card, from: me.cards}}]}}
          look: {{inputs: {{me: character}}, results: {{suns: 0}}, steps: [{{set: {{suns: me.held.sun}}}}]}}
    """)
    taken = run("resolve rules.yaml take me=ann --state night.yaml --ask", typed="moon+sun 2\n7\n2\n")
    assert "give one of 1, 2" in taken.output and "[sun+moon, sun]" in taken.output
    assert "cards: [1, 1]" in Path("night.yaml").read_text(encoding="utf-8")
    assert data("resolve rules.yaml look me=ann --state night.yaml")["results"] == {"suns": 2}


def test_traces(run):
    assert run(f"resolve {POOLS} clash --dice 2,6,4,4,5").stdout.count("highest first") == 2
    told = run('roll "count(reroll(3d6 in 2..5) == 6)" --dice 1,3,5,6,2').stdout
    assert "3d6 [1, 3, 5], rolling again those showing 2 to 5: [1, 6, 2], counting 6s  = 1" in told


@pytest.mark.parametrize(
    ("formula", "line"),
    [
        ("count(4d6 in 2..5)", "4d6 [1, 2, 5, 6], counting those showing 2 to 5  = 2"),
        ("count(4d6 in [1, 6])", "4d6 [1, 2, 5, 6], counting those showing 1 or 6  = 2"),
        ("count(4d6 not in [1, 6])", "4d6 [1, 2, 5, 6], counting those showing anything but 1 or 6  = 2"),
        ("size(4d6)", "the number of dice in 4d6 [1, 2, 5, 6]  = 4"),
    ],
)
def test_counts_in_words(run, formula, line):
    assert run(f'roll "{formula}" --dice 1,2,5,6').stdout.strip() == line


@pytest.mark.parametrize(
    ("fold", "by_hand"),
    [
        ("count(a[i] > b[i] for i in 1..3)", lambda pairs: sum(x > y for x, y in pairs)),
        ("count(b[i] >= a[i] for i in 1..2)", lambda pairs: sum(y >= x for x, y in pairs[:2])),
        ("count(a[i] == b[i] for i in 1..3 if a[i] > 1)", lambda pairs: sum(x == y > 1 for x, y in pairs)),
        ("sum(a[i] - 2 * b[i] for i in 1..3)", lambda pairs: sum(x - 2 * y for x, y in pairs)),
        ("1 if all(a[i] + 1 > b[i] for i in 1..3) else 0", lambda pairs: all(x + 1 > y for x, y in pairs)),
        ("count(a[i] + i > b[i] for i in 1..2)", lambda pairs: sum(pairs[i][0] + i >= pairs[i][1] for i in (0, 1))),
        ("count(a[i] > b[i] for i in 2..3)", lambda pairs: sum(x > y for x, y in pairs[1:])),
    ],
)
@pytest.mark.parametrize("dice", ["4d3", "4d3kh3", "pool(3d3, d3)"])
def test_paired_dice(rules, dice, fold, by_hand):
    steps = f"let: {{a: 'ranked({dice})', b: 'ranked(3d[1, 2, 2, 5])'}}, set: {{x: '{fold}'}}"
    rolls = list(product(product((1, 2, 3), repeat=4), product((1, 2, 2, 5), repeat=3)))
    ways = Counter(by_hand(list(zip(sorted(a)[::-1], sorted(b)[::-1], strict=False))) for a, b in rolls)
    assert odds(rules, steps) == {value: Fraction(count, len(rolls)) for value, count in ways.items()}


def test_paired_dice_that_are_looked_at_again(rules):
    count = "set: {x: 'x + count(a[i] > b[i] for i in 1..2)'}"
    steps = f"let: {{a: ranked(2d2), b: ranked(2d2)}}, {{repeat: 2, steps: [{count}]}}"
    assert odds(rules, steps) == {0: Fraction(11, 16), 2: Fraction(4, 16), 4: Fraction(1, 16)}


def test_many_paired_dice_take_little_work():
    won = rulecast.load(POOLS).action("clash", {"attack": 12, "defence": 10}).odds(effort=0.002)["won"]
    assert dict(won) == chances(d6.pool(12).sort_pair(">", d6.pool(10), extra="drop").size())


@pytest.mark.parametrize("passes", ["30", "4d8 - 6"])
@pytest.mark.parametrize("goes_on", ["true", "x != 3", "d6 > 1"])
def test_a_repeat_whose_states_come_round_again(rules, passes, goes_on):
    here, ended = {0: Fraction(1)}, Counter()
    counts = {30: Fraction(1)} if passes == "30" else chances((4 @ icepool.d8 - 6).clip(0, None))
    for done in range(31):
        following, more = Counter(), sum(chance for count, chance in counts.items() if count > done)
        for x, chance in here.items():
            stays = {"true": 1, "x != 3": int(x != 3), "d6 > 1": Fraction(5, 6)}[goes_on]
            ended[x] += chance * (counts.get(done, 0) + more * (1 - stays))
            for step in (0, 1, 1):
                following[(x + step) % 5] += chance * stays / 3
        here = following
    steps = f"{{repeat: {passes}, while: '{goes_on}', steps: [set: {{x: '(x + d[0, 1, 1]) % 5'}}]}}"
    assert odds(rules, steps) == +ended


def test_a_long_repeat_that_is_sure_to_end_early_is_within_the_limit(rules):
    steps = "set: {x: d20}, {repeat: 1000000, while: x > 0, steps: [set: {x: x - 1}]}"
    assert odds(rules, steps) == {0: 1}


def test_exploding_dice_are_added_up_apart_from_a_value_that_is_only_tested():
    assert rulecast.load("wild-dice").action("attack").odds(effort=0.01)["hit"][True] == pytest.approx(1 / 3)


def test_a_hand_is_dealt_by_what_is_read_of_its_cards(rules):
    cards = ", ".join(f"c{at}: {{rank: {at % 13}, red: {at < 26}}}" for at in range(52))
    game = rules(f"""
        catalogs: {{cards: {{fields: {{rank: int, red: bool}}, entries: {{{cards}}}}}}}
        constants: {{pack: {{type: deck of cards, value: [{", ".join(f"c{at}" for at in range(52))}]}}}}
        actions:
          deal:
            results: {{best: 0, reds: 0}}
            steps:
              - {{draw: hand, from: pack, count: 5}}
              - set: {{best: max(c.rank for c in hand), reds: count(c.red for c in hand)}}
    """)
    found, hands = game.action("deal").odds(effort=0.1), comb(52, 5)
    assert dict(found["reds"]) == {n: Fraction(comb(26, n) * comb(26, 5 - n), hands) for n in range(6)}
    assert dict(found["best"]) == {n: Fraction(comb(4 * n + 4, 5) - comb(4 * n, 5), hands) for n in range(1, 13)}


def test_sums_of_exploding_dice_on_both_sides():
    ours, theirs = (sum(icepool.d(n).explode(depth=14) for n in side) for side in ((10, 10, 8), (10, 6)))
    found = rulecast.formula("2d10! + d8! > d10! + d6!").odds(effort=0.05)
    assert found[True] == pytest.approx(float((ours > theirs).probability(True)), abs=1e-10)


def test_a_test_of_new_dice_is_settled_before_it_meets_the_other_values(rules):
    steps = "let: {a: d300, b: d300}, {if: d20 + 2 >= 15, then: [set: {x: 1 if a > b else 0}]}"
    assert odds(rules, steps)[1] == Fraction(8, 20) * Fraction(299, 600)


def test_a_die_of_many_sides_is_cut_down_before_it_meets_the_other_values(rules):
    assert odds(rules, "let: {a: d4, b: d300000 % 2}, set: {x: a * b}")[0] == Fraction(1, 2)


@pytest.mark.parametrize("die", [[1, 1, 2, 2, 3], [-2, 0, 0, 5], [1, *range(1, 40)], [1, 50, 50, 400]])
def test_many_weighted_dice(die):
    assert dict(rulecast.formula(f"13d{die}").odds()) == chances(13 @ icepool.Die(die))

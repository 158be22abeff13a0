"""One seed gives one answer, however the trials are played; and what the module cannot do, Python does."""

import ast
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest

import rulecast
from helpers import problem_of
from rulecast.engine import workers
from rulecast.engine.native import hosts, operands, running
from rulecast.engine.runtime.streams import Stream
from rulecast.fight import sampled
from rulecast.language.semantics.primitives import Primitive

DUEL = """
format: 1
constants: {edge: 0}
sheet:
  hp: {default: 12, min: 0}
  might: 0
  hoard: 1
  notches: {type: list of int, default: []}
  blade: {type: blades, default: short}
catalogs:
  blades:
    fields: {harm: {type: formula, takes: {}}, keen: int}
    entries: {short: {harm: d4, keen: 0}, long: {harm: d8, keen: 1}, great: {harm: 2d6, keen: 2}}
characters: {ann: {}, bob: {blade: long}}
actions:
  strike:
    inputs: {attacker: character, defender: character, bonus: 0}
    results: {dealt: 0}
    steps:
      - set: {dealt: attacker.blade.harm() + attacker.blade.keen + attacker.might + edge + bonus}
      - set: {defender.hp: defender.hp - dealt}
      - MORE
fight: {initiative: d6, round: [strike], out: hp == 0}
"""


def duel(more="stop: true"):
    Path("duel.yaml").write_text(DUEL.replace("MORE", more), encoding="utf-8")
    return rulecast.load("duel.yaml")


def action(steps, results="{x: 0}"):
    Path("one.yaml").write_text(f"format: 1\nactions:\n  go: {{results: {results}, steps: {steps}}}", encoding="utf-8")
    return rulecast.load("one.yaml").action("go")


@pytest.fixture
def in_python(monkeypatch):
    def unable(binary):
        raise hosts.NotCompiled("it is switched off")

    def play(work):
        with monkeypatch.context() as patch:
            patch.setattr(hosts, "compiled", unable)
            patch.setattr(running, "_latest", running.RoutineCache(1, widens=True))
            return work()

    return play


@pytest.fixture
def compilations(monkeypatch):
    made, compile = [], hosts.compiled
    monkeypatch.setattr(hosts, "compiled", lambda binary: made.append(binary) or compile(binary))
    return made


def test_the_generator_is_splitmix():
    stream = Stream(0)
    stream._state = 1234567
    # The first outputs of Vigna's splitmix64.c for this state. Its last step changes only the lower 33 bits.
    expected = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [stream.below(2**31) for _ in expected] == [one >> 33 for one in expected]


def test_dice_are_unbiased():
    """Of 2**32 draws, a die of this size could share out only three quarters evenly."""
    stream = Stream(1)
    thirds = Counter(stream.below(3 << 30) % 3 for _ in range(9_000))
    assert all(2_850 < times < 3_150 for times in thirds.values())


def test_the_module_throws_away_the_same_draws():
    many = rulecast.formula("10000d999983")  # about one draw in 50,000 is thrown away
    assert many.sample(20, 5) == [sum(stream.below(999983) + 1 for _ in range(10_000)) for stream in streams(5, 20)]


def streams(seed, trials):
    return [Stream(seed, trial) for trial in range(trials)]


@pytest.mark.parametrize("pool", [ProcessPoolExecutor, ThreadPoolExecutor])
def test_workers_change_nothing(pool, monkeypatch):
    fight = duel().fight(["ann"], ["bob"])
    monkeypatch.setattr(workers, "WORTH_SPREADING", 0)
    monkeypatch.setattr(workers, "BATCH", 0.01)
    with pool(2) as executor:
        submit, tasks = executor.submit, []
        executor.submit = lambda *task: tasks.append(task) or submit(*task)
        assert fight.simulate(60_000, 3, executor, of="ann.hp") == fight.simulate(60_000, 3, of="ann.hp")
    assert len(tasks) > 1


def test_a_short_job_starts_no_worker():
    assert duel().fight(["ann"], ["bob"]).simulate(5_000, 3, executor=object()).trials == 5_000


def test_a_sample_can_be_continued():
    fight = duel().fight(["ann"], ["bob"])
    sample = sampled.FightSample(fight._line_up, 7)
    assert [sample.extend_to(trials) for trials in (10, 700, 3_000)] == [fight.simulate(n, 7) for n in (10, 700, 3_000)]


def test_a_fight_that_is_only_long_is_not_searched_for_a_stalemate(monkeypatch):
    monkeypatch.setattr(sampled.Stalemates, "holds", lambda *_: pytest.fail("it was searched"))
    odds = duel().fight(["ann"], ["bob"], values={"ann.hp": 1000, "bob.hp": 1000}).simulate(20, 1)
    assert odds.rounds == pytest.approx(1000 / 5.5, abs=6)  # Bob deals d8 + 1


def test_a_long_fight_can_be_stopped():
    fight, told = duel("{repeat: 20000, steps: [set: {defender.hp: 11 + d2}]}").fight(["ann"], ["bob"]), []

    def progress(done, total):
        told.append(done)
        if len(told) == 3:
            raise KeyboardInterrupt

    line_up = fight._line_up
    line_up.is_limited = True
    with pytest.raises(KeyboardInterrupt):
        sampled.FightSample(line_up, 1).extend_to(10, None, progress)
    assert told == [0, 0, 0]


def test_a_long_number_sends_only_its_trial_to_python(in_python):
    fight = duel("set: {attacker.hoard: attacker.hoard * (1000000000 if d6 == 1 else 2)}").fight(["ann"], ["bob"])
    odds = fight.simulate(200, 1, of="ann.hoard", rounds=3)
    assert odds.fell_back == "a number has more than 15 digits"
    assert max(odds.odds["ann.hoard"]) >= 10**18
    assert odds == in_python(lambda: fight.simulate(200, 1, of="ann.hoard", rounds=3))


@pytest.mark.parametrize(
    ("steps", "results", "why"),
    [
        ("[set: {x: d6 * 100000000000000000000}]", "{x: 0}", "15 digits"),
        ("[set: {x: 1 / d999983 + 1 / d999979 + 1 / d999961}]", "{x: {type: number, default: 0}}", "15 digits"),
        ("[{repeat: 9000, steps: [set: {x: 'x + size(1..998 + d2)'}]}]", "{x: 0}", "MB"),
    ],
)
def test_what_falls_back_gives_the_same_answer(steps, results, why, in_python):
    odds = action(steps, results).odds(trials=2, seed=1)
    assert why in odds.fell_back
    expected = in_python(lambda: action(steps, results).odds(trials=2, seed=1))
    assert (dict(odds["x"]), expected.fell_back) == (dict(expected["x"]), "it is switched off")


def test_values_of_which_nothing_is_read_stay_apart(rules):
    coin = rules("""
        types: {face: [heads, tails]}
        actions:
          toss: {results: {x: {type: face, default: heads}}, steps: [set: {x: heads if d2 == 1 else tails}]}
    """).action("toss")
    assert coin.sample(20, 1) == [{"x": ("heads", "tails")[stream.below(2)]} for stream in streams(1, 20)]


def test_text_is_put_into_words_afterwards(rules):
    game = rules("""
        catalogs:
          cries:
            fields: {words: {type: template, takes: {n: int}}}
            entries: {boast: {words: "{n > 1} and {n / 2} with {[n, 3]}"}}
        actions:
          cry: {results: {said: {type: text, default: quiet}}, steps: [set: {said: cries.boast.words(d2)}]}
    """).action("cry")
    odds = game.odds(trials=50, seed=1)
    assert odds.fell_back is None and set(odds["said"]) == {"no and 0.5 with 1, 3", "yes and 1 with 2, 3"}
    compared = game.odds("said == cries.boast.words(1)", trials=50, seed=1)
    assert "text" in compared.fell_back
    assert compared["said == cries.boast.words(1)"][True] == odds["said"]["no and 0.5 with 1, 3"]


@pytest.mark.parametrize(
    ("steps", "code"),
    [
        ("[set: {x: 6 / (d20 - 1)}]", "division-by-zero"),
        ("[set: {x: '[1, 2][d3]'}]", "out-of-range"),
        ("[set: {x: (d20 - 2)d6}]", "bad-dice"),
        ("[set: {x: (d20 - 1)d1!}]", "bad-dice"),
        ("[{repeat: d2 * 99999, steps: [set: {x: x + 1}]}]", "limit"),
        ("[set: {x: size(1..999 + d2)}]", "limit"),
        ("[set: {x: (9999 + d2)d6}]", "limit"),
        ("[{repeat: 40, steps: [set: {x: x * 10 + d6}]}]", "limit"),
    ],
)
def test_a_fault_has_its_own_message(steps, code):
    assert problem_of(action(steps).sample, 200, 1).code == code


def test_lists_outlast_the_sweeping_of_memory(in_python):
    more = "set: {defender.hp: 12, attacker.notches: '(attacker.notches + [d6])[2..900] + 1..d4 + 0..300 - 5..300'}"
    fight = duel(more.replace("1..d4 + 0..300 - 5..300", "(1..d4) + ((0..300) - (5..300))")).fight(["ann"], ["bob"])
    odds = fight.simulate(2, 1, of="ann.notches", rounds=250)
    assert odds.fell_back is None and all(len(notches) > 890 for notches in odds.odds["ann.notches"])
    assert odds == in_python(lambda: fight.simulate(2, 1, of="ann.notches", rounds=250))


def test_more_outcomes_than_the_module_can_hold_at_once():
    rolls = rulecast.formula("d1000000")
    assert rolls.sample(70_000, 2)[::997] == [Stream(2, trial).below(1_000_000) + 1 for trial in range(0, 70_000, 997)]


@pytest.mark.parametrize("name", ["ann.might", "ann.hp", "blades.short.keen"])
def test_a_sweep_compiles_at_most_three_times(name, compilations, in_python):
    rules = duel()
    fights = [rules.fight(["ann"], ["bob"], values={name: value}) for value in range(1, 9)]
    wins = [fight.simulate(2_000, 1).wins[0] for fight in fights]
    assert len(compilations) <= 3
    assert wins == sorted(wins) and wins[0] < wins[-1]  # with dice of their own, they would often cross
    assert fights[-1].simulate(50, 1) == in_python(lambda: fights[-1].simulate(50, 1))


def test_one_module_serves_any_number_of_fighters(compilations):
    rules = duel()
    for copies in range(1, 100, 14):
        assert rules.fight(["ann"], [f"{copies}xbob"]).simulate(10, 1).fell_back is None
    assert len(compilations) == 1


@pytest.mark.parametrize("name", ["bonus", "attacker.might", "edge"])
def test_so_does_a_sweep_of_an_action(name, compilations):
    rules = duel()
    means = [rules.action("strike", {name: value}).odds(trials=100, seed=1)["dealt"].mean for value in range(8)]
    assert means == [means[0] + value for value in range(8)] and len(compilations) <= 3


def test_a_rule_that_a_module_left_out_is_brought_in():
    rules = duel()
    for blade, most in (("short", 4), ("long", 9), ("great", 14), ("short", 4)):
        odds = rules.fight(["ann"], ["ann"], values={"side1.blade": blade, "side1.hp": 99, "side2.hp": 99})
        found = odds.simulate(500, 1, of="min(one.hp for one in fight.fighters)", rounds=1)
        assert found.fell_back is None and min(*found.odds.values()) == 99 - most


def test_no_text_of_the_rules_is_in_the_module(compilations):
    duel().fight(["ann"], ["bob"]).simulate(1, 1)
    assert not any(word in compilations[0] for word in (b"strike", b"blade", b"might"))


def test_every_primitive_has_a_compiled_form():
    sources = [Path(operands.__file__), Path(operands.__file__).with_name("routines.py")]
    parts = [part for source in sources for part in ast.walk(ast.parse(source.read_text(encoding="utf-8")))]
    named = {part.attr for part in parts if isinstance(part, ast.Attribute)} | {one.name for one in operands._KERNEL}
    never_sampled = {"BEST_SCORE", "CALL", "CHOICE_IN_WORDS", "HAND", "NTH", "PAIRED", "WITHOUT_HIGHEST"}
    assert set(Primitive.__members__) - named == never_sampled | {"WITH_ITEM_SORTED"}

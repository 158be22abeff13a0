"""The step `choose`, and best play, held to plain searches."""

from fractions import Fraction
from functools import cache

import pytest

from helpers import problem_of

PIG = """
    constants: {goal: 12}
    sheet: {score: 0, beaten: false}
    characters: {ann: {}, bo: {}}
    actions:
      turn:
        inputs: {attacker: character, defender: character}
        results: {total: 0, going: true}
        steps:
          - repeat: goal
            while: going
            steps:
              - let: {face: d6}
              - set:
                  total: total + face if face > 1 else 0
                  going: face > 1 and attacker.score + total < goal
              - if: going
                then:
                  - {name: dare, choose: again, in: "[true, false]", usually: total < 5}
                  - set: {going: again}
          - set:
              attacker.score: attacker.score + total
              defender.beaten: attacker.score >= goal
    fight: {round: [turn], out: beaten}
"""
GUESS = """
    types: {stance: [wild, careful, idle]}
    actions:
      act:
        results: {gain: 0}
        steps:
          - let: {seen: 2d6}
          - {name: stance, choose: way, in: stance, usually: careful}
          - require: way != wild or d6 > RISK
          - set: {gain: (highest(seen) if way == wild else 4 if way == careful else 0)}
"""


def pig(rounds, best, goal=12):
    """Ann's chance of winning within so many rounds, when those in `best` play well."""

    @cache
    def chance(turns, who, scores, total):
        def hold(points):
            if scores[who] + points >= goal:
                return 1 - who
            after = tuple(score + points * (at == who) for at, score in enumerate(scores))
            return chance(turns - 1, 1 - who, after, 0)

        def after_rolling(points):
            if scores[who] + points >= goal:
                return hold(points)
            ways = chance(turns, who, scores, points), hold(points)
            return (min if who else max)(ways) if who in best else ways[points >= 5]

        return turns and (hold(0) + sum(after_rolling(total + face) for face in range(2, 7))) / 6

    return chance(2 * rounds, 0, (0, 0), 0)


@pytest.mark.parametrize("rounds", [1, 2, 25])
@pytest.mark.parametrize("best", [["ann"], ["ann", "bo"]])
def test_best_play_of_pig(rules, best, rounds):
    odds = rules(PIG).fight("ann", "bo").odds(best=best, rounds=rounds)
    assert odds.wins[0] == pytest.approx(pig(rounds, range(len(best))), abs=1e-10)
    assert odds.usual.wins[0] == pytest.approx(pig(rounds, ()), abs=1e-10)
    assert [(one.step, one.by, sum(one.options.values())) for one in odds.choices] == [
        ("dare", who, pytest.approx(1)) for who in best
    ]


def test_the_best_turn_holds_at_twenty(rules):
    @cache
    def mean(total):
        return Fraction(total) if total >= 20 else sum(mean(total + face) for face in range(2, 7)) / 6

    assert rules(PIG).action("turn", {"goal": 60}).odds(best="total")["total"].mean == mean(0)


def test_a_chooser_sees_the_dice_and_weighs_the_risk_of_a_refusal(rules, run, data):
    highest = [max(a, b) for a in range(1, 7) for b in range(1, 7)]
    odds = rules(GUESS.replace("RISK", "0")).action("act").odds(best="gain")
    assert odds["gain"].mean == Fraction(sum(max(4, one) for one in highest), 36) and odds.usual == {"gain": 4}
    assert odds.choices[0].options == pytest.approx({"wild": 27 / 36, "careful": 9 / 36, "idle": 0})
    assert "gain is 4 played as usual, and 4.861 played well." in run("odds rules.yaml act --best gain").stdout
    rules(GUESS.replace("RISK", "1"))
    found = data("odds rules.yaml act --best gain")
    # A wild blow is refused on a 1, which leaves five sixths of it.
    assert Fraction(found["mean"]["gain"]) == sum(max(4, Fraction(5 * one, 6)) for one in highest) / 36
    assert [one["share"] for one in found["choices"][0]["options"]] == pytest.approx([20 / 36, 16 / 36, 0])
    assert "--given" in run("odds rules.yaml act --best gain --given gain>0", 2).stderr
    risky = rules(GUESS.replace("way != wild or d6 > RISK", "d6 > 1")).action("act").odds(best="gain")
    assert risky["gain"].mean == Fraction(5, 6) * odds["gain"].mean


def test_choices_given_and_asked(rules, run, data):
    rules(PIG + "    examples: [{play: [{do: turn, dice: [2], choices: [false], expect: {total: 2}}]}]")
    line = "resolve rules.yaml turn attacker=ann defender=bo"
    assert data(f"{line} --dice 6,2 --choose yes")["results"]["total"] == 8  # and then as usual
    assert "Ann chooses again: no." in run(f"{line} --dice 2 --choose false").stdout
    assert "is not among" in run(f"{line} --dice 2 --choose maybe", 1).stderr
    assert "only 1 of the 2 choices" in run(f"{line} --dice 2 --choose no,no", 1).stderr
    asked = run(f"{line} --ask", typed="6\nperhaps\nyes\n3\n\n")
    assert "Ann chooses again (yes, no): " in asked.stderr and "total 9" in asked.stdout
    run("check rules.yaml")


@pytest.mark.parametrize(
    ("step", "words"),
    [("in: '[n for n in 1..3 if n > d1 + 5]'", "nothing to choose from"), ("in: 1..3, usually: d1 + 3", "not among")],
)
def test_an_unsound_choice(rules, step, words):
    action = rules(
        f"actions: {{act: {{results: {{x: 0}}, steps: [{{choose: n, {step}}}, {{set: {{x: n}}}}]}}}}"
    ).action("act")
    for way in (action.resolve, action.odds, lambda: action.sample(2)):
        assert words in problem_of(way).message


def test_the_report_of_a_fight(rules, run):
    rules(PIG)
    usual, best = (f"{pig(30, who):.2%}" for who in ((), (0,)))
    told = run("fight rules.yaml ann bo --best ann").stdout
    assert f"Ann wins {usual} of fights played as usual, and {best} played well." in told
    assert "did you mean `ann`" in run("fight rules.yaml ann bo --best anne", 1).stderr
    refused = run("fight rules.yaml ann bo goal=200 --best ann --best bo --effort 0.01", 1).stderr
    assert "for best play, give fewer" in refused and "--trials" not in refused


@pytest.mark.parametrize(
    "options", ["[rest] if tired else [rest, run]", "[one for one in deed if one == rest or not tired]"]
)
def test_options_that_depend_on_play(rules, options):
    game = rules(f"""
        types: {{deed: [rest, run]}}
        actions:
          go:
            inputs: {{tired: false}}
            results: {{far: false}}
            steps: [{{choose: it, in: '{options}'}}, set: {{far: it == run}}]
    """)
    assert [game.action("go", {"tired": tired}).odds(best="far")["far"].mean for tired in (False, True)] == [1, 0]


def test_y_and_n_answer_a_choice_of_yes_or_no(rules):
    game = rules("actions: {go: {results: {x: false}, steps: [{choose: it, in: '[true, false]'}, set: {x: it}]}}")
    assert [game.action("go").resolve(choices=[word]).results["x"] for word in "yN"] == [True, False]

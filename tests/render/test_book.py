import re

import pytest
from markdown_it import MarkdownIt

import rulecast
from books import CODE, read
from helpers import BUNDLED, edited
from rulecast.api.book import book

GAMES = [name for name in BUNDLED if "/" not in name]


def test_a_game_with_no_words_reads_as_sentences(run):
    text = read(run, "skirmish.yaml")
    for part in (
        "For each standing fighter, initiative is d4 + might.",
        "A fighter is out as soon as hp is 0.",
        "| Staff | 2 | 2 | 1d2 + might ÷ 2 | – | – |",
        "Each formula here is worked out on its own, and rounded down.",
        "**To hit.** It counts as “hit” if d6 + the attacker’s edge is at least 4",
        "**Harm.** The defender loses hp equal to the damage (never below 0).",
        "**Edge.** It is high guard bonus (2) if the guard is high, or else 0.",
        "Chance: of that row on a plain d6, with no modifier.",
        "### A blow to the body",
        "The chance that it counts as “hit” is 50.0%.",
    ):
        assert part in text
    note = re.search(r"\| 6\+\[\^(\d)\] \| Head \| 3 \| 16\.7% ", text)[1]
    assert f"[^{note}]: Heads may be too soft." in text
    assert text.index("## Appendix: tactics") < text.index("### Turn")


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("{set: {who.hp: who.hp - 2}}", "The character loses 2 hp (never below 0)."),
        ("{set: {who.hits: who.hits + (1 if n > 2 else 0)}}", "The character gains 1 hit if n is above 2."),
        ("{set: {who.hp: d4 + who.hp + n}}", "The character gains hp equal to d4 + n."),
        ("{set: {total: total - n / 2}}", "Take n ÷ 2 off the total, with the result rounded down."),
        (
            "{set: {total: total + n if n > 1 else 0}}",
            "If n is above 1, add n to the total. Otherwise, the total is 0.",
        ),
        ("{set: {total: 0 if n > 1 else total}}", "1. If n is above 1, the total is 0.\n"),
        ("{set: {total: total * 2}}", "Multiply the total by 2."),
        ("{set: {who.stunned: true}}", "The character is now stunned."),
        ("{set: {total: 'less(d6, n)'}}", "The total is d6 − n, and never below 0."),
        ("{set: {total: 'twice(d6)'}}", "Roll d6, and call that the number. The total is the number + the number."),
        ("{require: not who.stunned or n > 2}", "This is not allowed if the character is stunned and n is at most 2."),
        ("{stop_if: not (who.stunned or n == 3)}", "If the character is not stunned and n is not 3, stop here."),
        (
            "{set: {total: 5 if n == 1 else 7 if n == 2 else 9}}",
            "| If | Total |\n | --------- | ----- |\n | n is 1 | 5 |\n | n is 2 | 7 |\n | otherwise | 9 |",
        ),
    ],
)
def test_a_rule_with_no_words(rules, run, step, words):
    rules(f"""
        sheet: {{hp: {{default: 5, min: 0}}, hits: 0, stunned: false}}
        formulas:
          less: {{takes: {{a: int, b: int}}, is: "max(0, a - b)"}}
          twice: {{takes: {{number: int}}, is: number + number}}
        actions: {{act: {{inputs: {{who: character, n: 1}}, results: {{total: 0}}, steps: [{step}]}}}}
    """)
    assert words in read(run, "rules.yaml --only act")


@pytest.mark.parametrize("name", BUNDLED)
def test_no_book_has_code_in_it(run, name):
    text = read(run, name).partition("## Assumptions")[0]
    assert not CODE.findall(re.sub(r"https://\S+", "", text))


@pytest.mark.parametrize("game", GAMES)
def test_every_step_of_a_bundled_game_has_words(game):
    actions = rulecast.load(game).describe()["actions"].values()
    steps = (step for action in actions if not action.get("hidden") for step in action["steps"])
    assert [step["text"] for step in steps if not (step.get("about") or step.get("hidden"))] == []


def test_the_words_stand_alone_and_the_exact_rule_is_behind_them(run):
    rule = "the attacker’s weapon’s damage for the mode, rounded down"
    assert rule not in read(run, "fallout --only attack") and rule in read(run, "fallout --only attack --exact")
    assert '<details class="exact">' in run("book fallout --only attack").stdout
    assert '<details class="exact" open>' in run("book fallout --only attack --exact").stdout
    assert "d10" in read(run, "vampire --only grapple") and "plus 1 if you aim" in read(run, "fallout --only attack")


FIGURES = """
    constants: {bonus: 2}
    catalogs: {blades: {fields: {cut: formula, cost: 0}, entries: {knife: {cut: 1d4 + 1, cost: 7}}}}
    formulas: {edge: bonus + 1}
    actions:
      act:
        results: {n: 0}
        steps:
          - {about: "Add {2 * bonus}. Pay {blades.knife.cost} for {blades.knife.cut}.", set: {n: 2 * bonus}}
          - {about: "Keep {this}, {1, 2}, {3}, {d6}, {{bonus, { and }.", set: {n: n + 1}}
          - {about: Add three., set: {n: n + edge()}}
"""


def test_words_carry_the_figures_and_other_braces_stay(rules, run):
    steps = rules(FIGURES).describe()["actions"]["act"]["steps"]
    assert steps[0]["about"] == "Add 4. Pay 7 for 1d4 + 1."
    assert "2. Keep {this}, {1, 2}, {3}, {d6}, {{bonus, { and }.\n3. Add three.\n" in read(run, "rules.yaml")


def test_words_follow_a_house_rule_or_give_way_to_its_rule(rules, run):
    rules(FIGURES)
    rules("extends: rules.yaml\nconstants: {bonus: 5}", "house.yaml")
    text = read(run, "house.yaml")
    assert "1. Add 10 ◆. Pay 7" in text and "3. Add the edge to n. ◆" in text and "three" not in text


@pytest.mark.parametrize(
    ("change", "marked"),
    [
        ("fight: {out: hp <= 5}", "out as soon as hp is at most 5. ◆"),
        ("fight: {limit: 12}", "or after 12 rounds, it is a draw. ◆"),
        ("fight: {initiative: {is: d6, rolled: once}}", "This order stands for the whole fight. ◆"),
        ("actions: {strike: {results: {damage: 1}}}", "damage 1 ◆"),
        ("tables: {places: {rows: {4-5: {extra: 2}}}}", "| Body | 2 ◆ |"),
        ("catalogs: {weapons: {entries: {staff: {price: 7}}}}", "| Staff | 7 ◆ |"),
        ("constants: {high_guard_bonus: 3}", "It is 3. ◆"),
        ("sheet: {hp: {default: 9}}", "| 9 ◆"),
        ("sheet: {kit: {type: map of int to int, start: {1: might}}}", "for 1, might ◆"),
        ("characters: {ogre: {hp: 12}}", "HP 12 ◆"),
        ("actions: {strike: {after: {harm: [{name: rest, set: {attacker.ap: 3}}]}}}", "ap becomes 3. ◆"),
    ],
)
def test_a_house_rules_book_marks_its_change(rules, run, change, marked):
    rules(f"extends: skirmish.yaml\n{change}", "long_night.yaml")
    text = read(run, "long_night.yaml").partition("## Worked")[0]
    assert text.startswith("# Long night\n") and marked in text
    assert sum("◆" in line for line in text.splitlines()) <= 4


def test_of_a_restated_row_only_the_changed_cell_is_marked(rules, run):
    rules("""
        extends: river-line
        tables: {combat: {rows: {2: [attacker_loses, stalled, stalled, exchange, retreat]}}}
    """)
    assert "| 2 | attacker loses | stalled ◆ | stalled | exchange | retreat |" in read(run, "rules.yaml")


def test_a_house_rules_book_says_what_it_takes_out_and_keeps_its_games_credit(run, rules):
    rules("""
        extends: fallout
        remove: [catalogs.weapons.entries.club]
        actions: {attack: {instead: {critical_damage: []}}}
        balance: {cheap: {do: attack, keep: {ap: at most 3}}}
    """)
    text = read(run, "rules.yaml")
    assert "take out: attack › step critical damage and weapons › club. ◆" in text
    assert "Cheap: ap stays at most 3." in text and "not affiliated" in text
    assert "◆" not in read(run, "fallout")


def test_a_hidden_action_is_told_where_it_is_run(rules, run):
    rules("""
        sheet: {hp: 5, pending: {default: 0, hidden: true}}
        actions:
          act: {inputs: {attacker: character}, steps: [{do: tidy_up, with: {amount: 3}}, stop_if: attacker.pending > 0]}
          tidy_up:
            hidden: true
            inputs: {attacker: character, amount: int}
            steps: [set: {attacker.hp: attacker.hp - amount, attacker.pending: 1}]
    """)
    text = read(run, "rules.yaml")
    assert "1. The attacker loses 3 hp. The attacker’s pending becomes 1." in text and "tidy" not in text.lower()
    assert "| Pending |" in text


def test_effects_are_a_list_of_conditions(rules, run, data):
    rules("""
        sheet: {hp: 5, guard: 3}
        effects:
          marked: {lasts: 1, ticks_on: giver, while: giver.hp > 2, adds: {guard: -1}}
          venom: {actions: {act: {as: attacker, after: {end: [{give: marked, to: defender}]}}}}
        actions: {act: {inputs: {attacker: character, defender: character}, steps: [set: {defender.hp: d6}]}}
    """)
    text = read(run, "rules.yaml")
    assert (
        "**Marked.** It lasts until the end of the next turn of the giver. It ends as soon as the giver’s hp is at "
        "most 2. Take 1 off the bearer’s guard."
    ) in text
    assert "When the bearer is the attacker in Act, at its end:\n - The defender is now marked." in text
    assert "marked" not in text.partition("## Conditions")[0].partition("## Procedures")[2]
    assert "The defender is now marked." in run("show rules.yaml venom").stdout
    rules("extends: rules.yaml\neffects: {marked: {lasts: 2}}", "house.yaml")
    assert [one["what"] for one in data("diff rules.yaml house.yaml")["changes"]] == ["effect marked.lasts"]


def test_a_bestiary_goes_by_group(rules, run):
    rules("extends: skirmish.yaml\ngroups: {brutes: [2xogre]}")
    bestiary = read(run, "rules.yaml --only bestiary")
    assert re.findall(r"^### (\w+)|^\*\*(\w+)", bestiary, re.MULTILINE)[:4] == [
        ("Brutes", ""),
        ("", "Ogre"),
        ("Others", ""),
        ("", "Scout"),
    ]


def test_a_handout_brings_what_it_names_and_no_more(run):
    assert re.findall(r"^##+ (.*)", read(run, "skirmish.yaml --only weapons"), re.MULTILINE) == ["Weapons"]
    text = read(run, "skirmish.yaml --only strike")
    assert "**High guard bonus.** It is 2." in text and "| Body |" in text and "Ap per turn" not in text
    assert "Haymaker" in read(run, "boot-hill --only punch") and "Bear hug" not in read(run, "boot-hill --only draw")
    assert "### The dodge die" in read(run, "kite-duel --only swoop")


def test_only_takes_a_printed_title_and_refuses_what_is_empty(run):
    assert re.findall(r"^##+ (Table \d+)", read(run, "boot-hill --only 'table 15'"), re.MULTILINE) == ["Table 15"]
    assert "did you mean `weapons`?" in run("book skirmish.yaml --only wepons", 1).stderr
    assert "`dice` of this book is empty" in run("book skirmish.yaml --only dice", 1).stderr


@pytest.mark.parametrize("name", BUNDLED)
def test_every_book_stands_alone_and_its_links_lead_somewhere(name):
    page = book(rulecast.load(name))
    assert not re.search(r"<script|<link|<img|url\(|@import", page)
    ids = re.findall(r' id="([^"]+)"', page)
    assert set(re.findall(r'href="#?([^"]+)"', page)) <= set(ids) and len(ids) == len(set(ids))


def test_markup_stays_text(run):
    hostile = "<img src=x> **b** [a](b) | `c`"
    edited("blunt sword:", f'"{hostile}":')
    edited("1-3: Leg", f'1-3: "{hostile}"')
    edited("name: Skirmish", f'name: "{hostile}"')
    edited("- name: pay", f'- about: "{hostile}"')
    html = run("book skirmish.yaml").stdout
    from_markdown = MarkdownIt().enable("table").render(run("book skirmish.yaml --format markdown").stdout)
    for page in (html, from_markdown):
        assert page.count("&lt;img src=x&gt; **b** [a](b) | `c`") >= 4 and "<img" not in page


@pytest.mark.parametrize("arguments", ["-o x.pdf", "-o x.PDF --format html", "-o x.docx"])
def test_an_ending_that_is_not_written_is_refused(run, scratch, arguments):
    assert "open the HTML in a browser and print it" in run(f"book skirmish.yaml {arguments}", 1).stderr
    assert not list(scratch.glob("x.*"))


def test_a_slip_in_a_figure_gets_a_note_and_fails_nothing(rules, run):
    rules("constants: {bonus: 2, more: {value: 1, about: 'Beside {bonsu}, and {anything else}.'}}")
    said = run("check rules.yaml --strict").stdout
    assert (
        "rules.yaml:2:55: note[unknown-name]" in said and "did you mean `bonus`?" in said and said.count("note[") == 1
    )


def test_a_changed_term_drops_the_words_that_it_outdates(rules, run):
    rules("extends: boot-hill\nsheet: {beaten: {is: hits >= 30}}\nformulas: {alertness: 7}")
    card = read(run, "rules.yaml --only moe")
    assert "**Beaten.** That is so if hits is at least 30. ◆" in card and "**Alertness.** It is 7. ◆" in card


def test_calls_that_double_at_each_level_are_not_all_written_out(rules, run):
    chain = "".join(f"  f{n}: {{takes: {{x: int}}, is: f{n + 1}(x) + f{n + 1}(x + 1)}}\n" for n in range(10))
    last = "  f10: {takes: {x: int}, is: x}\nactions: {act: {results: {n: 0}, steps: [set: {n: f0(d6)}]}}"
    rules(f"formulas:\n{chain}{last}")
    assert len(read(run, "rules.yaml")) < 20_000


@pytest.mark.parametrize("sign", "+*")
def test_long_formulas_that_call_each_other_are_not_all_written_out(rules, run, sign):
    chain = "".join(f"  f{n}: {{takes: {{x: int}}, is: f{n + 1}(x){f' {sign} x' * 55}}}\n" for n in range(27))
    last = "  f27: {takes: {x: int}, is: x}\nactions: {act: {results: {n: 0}, steps: [set: {n: f0(2)}]}}"
    rules(f"formulas:\n{chain}{last}")
    assert "N is " in read(run, "rules.yaml --only act")


def test_a_path_in_braces_that_is_no_figure_gets_a_note(rules, run):
    rules(FIGURES.replace("{blades.knife.cost}", "{knife.cost}"))
    assert "`{knife.cost}` is no figure of the rules" in run("check rules.yaml").stdout


def test_a_house_rule_that_ends_fights_sooner_leaves_initiative_unmarked(rules, run):
    rules("extends: skirmish.yaml\nfight: {limit: 12}")
    assert read(run, "rules.yaml --only fight").count("◆") == 2  # the key, and the limit


def test_nothing_hidden_is_named(run):
    assert "**Cling to life.** A hero at 0 hit points follows Death save" in read(run, "srd5 --only fight")
    text = read(run, "srd5-encounters --only characters,spells")
    assert "slain" not in text and "wanted" not in text.lower()

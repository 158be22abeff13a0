"""Party fights and best play beside the Storm model checker, and how sampling grows with the fighters."""

import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean
from time import perf_counter

from measure import HERE, faster, from_json, in_turns, report, seconds

# How many on a side, their hit points, and whom they strike. With `best`, the second side is wild.
FIGHTS = {
    "1 against 1 at 150": (1, 150, "first"),
    "3 against 3 at 30": (3, 30, "first"),
    "2 against 2, wild": (2, 30, "wild"),
    "2 against 2, best play": (2, 30, "best"),
}
WAYS = {8: 1, 9: 2, 10: 3, 11: 2, 12: 1}  # of each damage, out of 9


def with_rulecast():
    import rulecast

    rules = rulecast.load(HERE / "melee.yaml")

    def solve(size, hp, how):
        values = {"red.hp": hp, "blue.hp": hp, "red.wild": how == "wild", "blue.wild": how != "first"}
        fight = rules.fight(["red"] * size, ["blue"] * size, values)
        return fight.odds(best="red" if how == "best" else ()).wins[0]

    return solve


def prism_program(size, hp, how):
    sides = {side: [f"{side}{at}" for at in range(size)] for side in ("red", "blue")}
    everyone = sides["red"] + sides["blue"]
    lines = ["mdp" if how == "best" else "dtmc"]
    lines += [f"formula {side}s = {'+'.join(f'({one}>0?1:0)' for one in names)};" for side, names in sides.items()]
    lines += [
        "module melee",
        f"turn: [0..{2 * size - 1}] init 0;",
        *(f"{one}: [0..{hp}] init {hp};" for one in everyone),
    ]
    for turn, name in enumerate(everyone):
        other = "blue" if name in sides["red"] else "red"
        due, passes = f"[] turn={turn} & reds>0 & blues>0", f"(turn'={(turn + 1) % len(everyone)})"

        def hits(victim, share, passes=passes):
            return [f"{share}*{ways}/24:({victim}'=max(0,{victim}-{damage}))&{passes}" for damage, ways in WAYS.items()]

        lines.append(f"{due} & {name}=0 -> {passes};")
        if how == "wild" or (how == "best" and other == "red"):
            blows = [hit for one in sides[other] for hit in hits(one, f"({one}>0?1/{other}s:0)")]
            lines.append(f"{due} & {name}>0 -> 5/8:{passes}+{'+'.join(blows)};")
            continue
        for at, victim in enumerate(sides[other]):
            is_first = "".join(f" & {one}=0" for one in sides[other][:at] if how == "first")
            lines.append(f"{due} & {name}>0 & {victim}>0{is_first} -> 5/8:{passes}+{'+'.join(hits(victim, 1))};")
    return "\n".join([*lines, "[] reds=0 | blues=0 -> true;", "endmodule"])


def with_storm():
    import stormpy

    def solve(size, hp, how):
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "melee.pm")).write_text(prism_program(size, hp, how))
            program = stormpy.parse_prism_program(str(path))
        asked = stormpy.parse_properties(f"{'Pmax' if how == 'best' else 'P'}=? [F blues=0]", program)
        model = stormpy.build_model(program, asked)
        return stormpy.model_checking(model, asked[0]).get_value(model.initial_states[0])

    return solve


def beside_storm():
    ratios = []
    for name in FIGHTS:
        chances = []

        def timed(tool, name=name, chances=chances):
            spent, chance = from_json(sys.executable, __file__, tool, name)
            chances.append(chance)
            return spent

        ours, theirs = in_turns([lambda: timed("rulecast"), lambda: timed("storm")], 3)
        assert max(chances) - min(chances) < 1e-5
        faster(f"{name} (Storm)", ours, theirs, 0.5)
        ratios.append(theirs / ours)
    report("geometric mean", f"{geometric_mean(ratios):.2f}x", ">= 1x", geometric_mean(ratios) >= 1)


def crowds():
    import rulecast

    for rules, first, second in ((HERE / "melee.yaml", "red", "blue"), ("fallout", "raider", "guard")):
        game = rulecast.load(rules)

        def sample(size, game=game, first=first, second=second):
            return seconds(lambda: game.fight([first] * size, [second] * size).simulate(1_000, 1))

        few, many = in_turns([lambda: sample(5), lambda: sample(50)], 3)
        what = f"{Path(rules).stem}, 50 a side over 5 a side"
        report(what, f"{many / few:.1f}x", "<= 15x", many <= 15 * few, f"{many:.2f} s against {few:.2f} s")


def main():
    beside_storm()
    crowds()


if __name__ == "__main__":
    solve = {"rulecast": with_rulecast, "storm": with_storm}[sys.argv[1]]()
    solve(1, 1, "best")
    start = perf_counter()
    chance = solve(*FIGHTS[sys.argv[2]])
    print([perf_counter() - start, chance])

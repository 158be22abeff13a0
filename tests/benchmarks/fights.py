"""An exact fight beside icepool."""

import sys
from time import perf_counter

from measure import HERE, faster, from_json, in_turns


def duel_with_rulecast():
    import rulecast

    rules = rulecast.load(HERE / "duel.yaml")
    rules.fight(["first"], ["second"]).odds(rounds=1)  # which imports NumPy
    return lambda: rules.fight(["first"], ["second"]).odds().wins[0]


def duel_with_icepool():
    from icepool import Die, d, d100

    def solve():
        struck = 2 @ d(3) + 6
        blow = d100.map(lambda roll: struck if roll <= 5 else (d100 <= 50).if_else(0, struck) if roll <= 70 else 0)

        def exchange(state, first_blow, second_blow):
            first, second = state
            if first == 0 or second == 0:
                return state
            second = max(0, second - first_blow)
            return max(0, first - second_blow) if second else first, second

        ending = Die([(30, 30)]).map(exchange, blow.simplify(), blow.simplify(), repeat="inf", star=False)
        return float(ending.marginals[1].probability(0))

    return solve


def main():
    chances = []

    def timed(tool):
        spent, chance = from_json(sys.executable, __file__, tool)
        chances.append(chance)
        return spent

    ours, theirs = in_turns([lambda: timed("rulecast"), lambda: timed("icepool")], 3)
    assert max(chances) - min(chances) < 1e-9
    faster("duel, exact (icepool)", ours, theirs, 10)


if __name__ == "__main__":
    solve = {"rulecast": duel_with_rulecast, "icepool": duel_with_icepool}[sys.argv[1]]()
    start = perf_counter()
    chance = solve()
    print([perf_counter() - start, chance])

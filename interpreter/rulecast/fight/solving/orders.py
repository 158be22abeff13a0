"""The chance of each order in which fighters may go."""

from collections import defaultdict
from itertools import combinations, permutations
from math import factorial, prod

from rulecast.base import limits
from rulecast.engine.exact.budget import Budget
from rulecast.language.model.values import Value

Order = tuple[int, ...]


def chances_of_orders(rolls: dict[Order, dict[Value, float]], budget: Budget) -> dict[Order, float]:
    """The rolls are by the group that shares one. From the highest down, any not yet placed may have rolled it."""
    placed: dict[Order, float] = {(): 1.0}
    most = limits.FIGHT_ORDERS * budget.room
    lowest = {one: min(chances) for one, chances in rolls.items()}
    for value in sorted({value for chances in rolls.values() for value in chances}, reverse=True):
        following: dict[Order, float] = defaultdict(float)
        for order, chance in placed.items():
            may = [one for one in rolls if one[0] not in order and value in rolls[one]]
            must = {one for one in may if lowest[one] == value}
            if factorial(len(may)) > most or len(following) > 3 * most:
                raise budget.refusal(f"its fighters can act in over {int(most):,} orders")
            for tied in (
                tied for size in range(len(may) + 1) for tied in combinations(may, size) if must.issubset(tied)
            ):
                share = chance * prod(rolls[one][value] for one in tied) / factorial(len(tied))
                for drawn in permutations(tied):
                    following[sum(drawn, order)] += share
            budget.spend(20 + 20 * 2 ** len(may) + 6 * factorial(len(may)))
        placed = following
    return placed

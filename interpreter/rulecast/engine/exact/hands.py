"""The hands that a deck can give."""

from collections import Counter
from math import comb

from rulecast.engine.exact.budget import Budget
from rulecast.engine.exact.lazy.draws import Seen, last_seen
from rulecast.language.model.values import Value
from rulecast.language.semantics.dice import Hand


def hands(hand: Hand, budget: Budget) -> tuple[Seen, int]:
    """Each, with its ways; and the ways out of which they come. Cards that look alike are all the first of them."""
    view, first = hand.view, dict[object, Value]()
    deck = [first.setdefault(view(card), card) for card in hand.deck] if view else hand.deck
    found: list[tuple[tuple[Value, ...], int]] = [((), 1)]
    left = len(hand.deck)
    for card, copies in Counter(deck).items():
        left -= copies
        budget.room_for(len(found), 1 + hand.size)
        budget.spend(10 + len(found) * (4 + 2 * min(copies, hand.size)))
        found = [
            (cards + (card,) * more, ways * comb(copies, more))
            for cards, ways in found
            for more in range(max(0, hand.size - len(cards) - left), min(copies, hand.size - len(cards)) + 1)
        ]
    return last_seen(*zip(*found, strict=True)), comb(len(hand.deck), hand.size)

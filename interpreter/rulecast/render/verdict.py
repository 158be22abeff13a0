"""The answer of `compare --match`, in a sentence."""

from rulecast.analysis.compare import Comparison
from rulecast.analysis.measures import Measurement
from rulecast.render.figures import figure
from rulecast.words.prose import series

_MOST_NAMED = 6


def match_sentence(found: Comparison) -> str:
    assert found.match
    target, of, nearest, is_near, other_side, _ = found.match
    first, is_chance = found.first, found.measures.get(found.first, False)

    def setting(row: Measurement) -> str:
        return " ".join(f"{axis.name}={axis.as_written(row.setting[axis.name])}" for axis in found.axes) or "the best"

    def value(row: Measurement) -> str:
        return found.axes[0].as_written(row.setting[found.axes[0].name]) if len(found.axes) == 1 else setting(row)

    def gives(row: Measurement) -> str:
        return figure(row.means[first], is_chance)

    goal = f"the {figure(target, is_chance)} of {of}" if of else figure(target, is_chance)
    if not nearest:
        return f"Nothing can be matched with {goal}: every setting is refused."
    (best, *tied), subject = nearest, first if found.is_fight else f"{first} is"
    if (
        tied
        and len(nearest) == sum(bool(row.means) for row in found.as_asked().rows)
        and len(set(map(gives, nearest))) == 1
    ):
        return f"Every setting gives {first} {gives(best)}, against {goal}: what is varied makes no difference here."
    if not is_near:
        sentence = f"Nothing in this range comes near {goal}. The nearest is {setting(best)}, at {gives(best)}."
    elif best.means[first] == target:
        sentence = f"With {setting(best)}, {subject} exactly {goal}."
    else:
        sentence = f"With {setting(best)}, {subject} {gives(best)}: the nearest to {goal}."
    if tied:
        named = [f"{value(row)} ({gives(row)})" for row in tied[:_MOST_NAMED]]
        named += [f"{len(tied) - _MOST_NAMED} more"] if len(tied) > _MOST_NAMED else []
        sentence += f" It ties with {series(named)}{', within the margin' if found.trials else ''}."
    if other_side and other_side not in nearest:
        sentence += f" On the other side, {value(other_side)} gives {gives(other_side)}."
    return sentence

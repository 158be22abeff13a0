"""Effects as the manual tells them: things that a character carries, with no counters and no steps of their own."""

from dataclasses import replace

from reference.formulas import giver_of, of_effect, work_out
from reference.sheets import follow_bounds
from reference.values import Borne, number


def instance(effect, bearer, scope):
    return next((one for one in scope.sheets[bearer]["effects"] if one.effect == effect), None)


def put(effect, bearer, borne, scope):
    """None lifts it."""
    others = {one for one in scope.sheets[bearer]["effects"] if one.effect != effect}
    scope.sheets[bearer]["effects"] = frozenset(others | ({borne} if borne else set()))
    follow_bounds(scope)


def give(effect, bearer, giver, lasts, scope):
    if lasts is None and "lasts" in (rule := scope.rules.effects[effect]):
        lasts = work_out(rule["lasts"], scope.apart({"bearer": bearer, "giver": giver}, bearer))
    lasts, old = None if lasts is None else max(0, number(lasts)), instance(effect, bearer, scope)
    if old is None or lasts is None or (old.left is not None and lasts >= old.left - old.is_counted):
        put(effect, bearer, Borne(effect, lasts, giver), scope)


def end_lapsed(people, scope):
    """Until nothing more ends."""
    while True:
        ended = False
        for bearer in people:
            for effect, rule in scope.rules.effects.items():
                if "while" in rule and instance(effect, bearer, scope):
                    if of_effect(rule["while"], effect, bearer, scope):
                        continue
                    put(effect, bearer, None, scope)
                    ended = True
        if not ended:
            return


def patches_to(action, rules):
    for effect, rule in rules.effects.items():
        patches = rule.get("actions", {}).get(action, [])
        yield from ((effect, one) for one in (patches if isinstance(patches, list) else [patches]))


def patches_at(kind, step, scope, inputs):
    """The steps of each, with its scope. Who bears what is looked at afresh for each one."""
    for effect, patch in scope.patches[:: -1 if kind == "instead" else 1]:
        bearer = inputs[patch["as"]]
        if step in patch.get(kind, {}) and (giver := giver_of(effect, bearer, scope)):
            yield patch[kind][step], scope.inside({"bearer": bearer, "giver": giver})


def timed(scope):
    """Each effect that can run out, with its bearer, when it ticks, and on whose turn."""
    for effect, rule in scope.rules.effects.items():
        for bearer in scope.sides:
            if (one := instance(effect, bearer, scope)) and one.left is not None:
                ticker = one.giver if rule.get("ticks_on") == "giver" else bearer
                yield one, bearer, rule.get("ticks", "after_turn"), ticker


def take(ticks, one, bearer, scope):
    left = one.left - ticks
    put(one.effect, bearer, replace(one, left=left, is_counted=False) if left > 0 else None, scope)


def begin_turn(fighter, scope):
    scope.sheets[fighter]["had a turn"] = True
    for one, bearer, ticks, ticker in timed(scope):
        if ticker == fighter and ticks == "before_turn":
            take(1, one, bearer, scope)
        elif ticker == fighter and ticks == "after_turn":
            put(one.effect, bearer, replace(one, left=one.left - one.is_counted, is_counted=True), scope)


def end_turn(_, scope):
    for one, bearer, ticks, _ in timed(scope):
        if ticks != "after_round":
            take(one.is_counted, one, bearer, scope)


def begin_round(scope):
    for one, bearer, ticks, _ in timed(scope):
        if ticks == "after_round":
            put(one.effect, bearer, replace(one, is_counted=True), scope)


def end_round(scope):
    for one, bearer, ticks, ticker in timed(scope):
        was_passed_over = ticks != "after_round" and not scope.sheets[ticker].get("had a turn")
        take(one.is_counted + was_passed_over, one, bearer, scope)
    for sheet in scope.sheets.values():
        sheet.pop("had a turn", None)

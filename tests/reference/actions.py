"""Plays an action, step by step."""

from contextlib import suppress
from dataclasses import dataclass, replace

from reference import effects
from reference.formulas import Scope, evaluate, listed, parsed, work_out
from reference.rules import fields_of
from reference.sheets import copied, follow_bounds, held, new_character
from reference.values import Character, Map, shown
from rulecast.source.parse import syntax as s


class Refused(Exception):
    """Passes through every `do`. Its argument is the message."""


class Stopped(Exception):
    """Ends the innermost action, from inside any block."""


@dataclass
class Outcome:
    refusal: str | None = None
    scope: Scope = None  # the inputs, results and sheets afterwards; a refusal leaves them as they began
    before: dict = None

    @property
    def results(self):
        return {name: shown(value) for name, value in self.scope.results.items()}

    @property
    def changes(self):
        return {
            f"{name}.{key}": (shown(old), shown(new))
            for name, character in self.scope.names.items()
            if isinstance(character, Character)
            for key, old in self.before[character].items()
            if shown(new := self.scope.sheets[character][key]) != shown(old)
        }

    def value(self, formula):
        return shown(work_out(formula, self.scope))


def resolve(rules, name, values, dice):
    """Plays an action by itself. `values` has its inputs as they are written; each ready-made character only once."""
    scope, inputs = Scope(rules, {}, dice), {}
    for key, field in fields_of(rules.actions[name].get("inputs", {})).items():
        value = values.get(key, field.get("default"))
        is_character = field["type"] == "character"
        inputs[key] = new_character(value, scope, value or key) if is_character else rules.written(value, field)
    before = copied(scope.sheets)
    try:
        scope = run_action(name, inputs, scope)
        effects.end_lapsed(before, scope)
        return Outcome(scope=scope, before=before)
    except Refused as refusal:
        fields = fields_of(rules.actions[name].get("results", {}))
        defaults = {key: rules.written(field["default"], field) for key, field in fields.items()}
        return Outcome(refusal.args[0], Scope(rules, before, dice, inputs, defaults, fields), before)


def run_action(name, offered, caller):
    """Gives the action's scope at its end. Of what is offered, it takes only what it has inputs for."""
    rules, scope = caller.rules, caller.apart()
    action = rules.actions[name]
    for key, field in fields_of(action.get("inputs", {})).items():
        if key in offered:
            scope.names[key] = rules.landed(offered[key], field["type"])
        elif field["type"] == "character":
            scope.names[key] = new_character(field.get("default"), scope)
        else:
            scope.names[key] = rules.written(field["default"], field)
    scope.result_fields = fields_of(action.get("results", {}))
    scope.results = {key: rules.written(field["default"], field) for key, field in scope.result_fields.items()}
    scope.patches, inputs = tuple(effects.patches_to(name, rules)), dict(scope.names)
    with suppress(Stopped):
        run_patches("start", scope, inputs, "before", "after")
        run_block(action["steps"], scope, inputs)
    with suppress(Stopped):
        run_patches("end", scope, inputs, "before", "after")
    return scope


def run_block(steps, scope, inputs):
    scope = scope.inside()
    for step in steps:
        name = step.get("name")
        run_patches(name, scope, inputs, "before")
        if instead := next(effects.patches_at("instead", name, scope, inputs), None):
            for one in instead[0]:
                run_step(one, instead[1], inputs)
            scope.names |= {key: instead[1].names[key] for key in step.get("let", {})}
        elif not any(step is one for one in scope.under_way):
            run_step(step, replace(scope, under_way=(*scope.under_way, step)) if "once" in step else scope, inputs)
        run_patches(name, scope, inputs, "after")


def run_patches(name, scope, inputs, *kinds):
    for kind in kinds:
        for steps, inner in effects.patches_at(kind, name, scope, inputs):
            run_block(steps, inner, inputs)


def run_step(step, scope, inputs):
    match step:
        case {"let": names}:
            for name, formula in names.items():
                scope.names[name] = work_out(formula, scope)
        case {"set": changes}:
            for target, formula in changes.items():
                assign(parsed(target), formula, scope)
            follow_bounds(scope)
        case {"if": test}:
            run_block(step.get("then" if work_out(test, scope) else "else", []), scope, inputs)
        case {"cases": cases}:
            chosen = next((case for case in cases if "else" in case or work_out(case["if"], scope)), {})
            run_block(chosen.get("then", chosen.get("else", [])), scope, inputs)
        case {"require": test}:
            if not work_out(test, scope):
                raise Refused(step.get("message", ""))
        case {"stop_if": test}:
            if work_out(test, scope):
                raise Stopped
        case {"stop": _}:
            raise Stopped
        case {"do": action}:
            name = action if action in scope.rules.actions else work_out(action, scope)
            given = {key: work_out(formula, scope) for key, formula in step.get("with", {}).items()}
            results = run_action(name, inputs | given, scope).results
            if "as" in step:
                scope.names[step["as"]] = results
        case {"repeat": times, "steps": steps}:
            for _ in range(scope.rules.landed(work_out(times, scope), "int")):
                if not work_out(step.get("while", True), scope):
                    break
                run_block(steps, scope, inputs)
        case {"for_each": name, "in": over, "steps": steps}:
            for item in listed(work_out(over, scope), scope):
                run_block(steps, scope.inside({name: item}), inputs)
        case {"draw": name, "from": deck}:
            count, cards = scope.rules.landed(work_out(step.get("count", 1), scope), "int"), list(work_out(deck, scope))
            hand = tuple(cards.pop(scope.dice.roll(range(1, len(cards) + 1)) - 1) for _ in range(count))
            assign(parsed(deck), tuple(cards), scope)
            scope.names[name] = hand if "count" in step else hand[0]
        case {"choose": name, "in": options}:
            first = listed(work_out(options, scope), scope)[0]
            scope.names[name] = work_out(step["usually"], scope) if "usually" in step else first
        case {"give": effect, "to": bearer}:
            first = next(one for one in inputs.values() if isinstance(one, Character))
            bearer, giver = work_out(bearer, scope), work_out(step["by"], scope) if "by" in step else first
            lasts = work_out(step.get("lasts"), scope)
            effects.give(work_out(effect, scope), bearer, giver, lasts, scope)
        case {"lift": effect, "from": bearer}:
            effects.put(work_out(effect, scope), work_out(bearer, scope), None, scope)
        case {"say": _}:
            pass
        case _:
            raise NotImplementedError(step)


def assign(target, formula, scope):
    """Dice go left to right, so those that pick the place come before those of the value."""
    place = target.of if isinstance(target, s.Index) else target
    match place:
        case s.Name(name=name):
            owner, store, field = None, scope.results, scope.result_fields[name]
        case s.Dotted(field=s.Name(name=name)):
            owner = evaluate(place.of, scope)
            store, field = scope.sheets[owner], scope.rules.sheet[name]
    if place is target:
        store[name] = held(work_out(formula, scope), field, owner, scope)
    else:
        _, _, key_type, _, item_type = field["type"].split()
        key = scope.rules.landed(evaluate(target.keys[0], scope), key_type)
        item = scope.rules.landed(work_out(formula, scope), item_type)
        store[name] = Map(tuple((dict(store[name].pairs) | {key: item}).items()))

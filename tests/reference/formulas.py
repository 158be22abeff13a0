"""Works a formula out by walking its syntax, left to right."""

from dataclasses import dataclass, field, replace
from functools import cache

from reference.functions import built_in, items_of, operate, tested
from reference.rules import Rules
from reference.values import Catalog, Character, Entry, Fault, Formula, Map, Pool, Table, number
from rulecast.source.parse import syntax as s
from rulecast.source.parse.parser import parse

NAMED_DICE = {
    "%": range(1, 101),
    "F": [-1, 0, 1],
    "66": [10 * tens + ones for tens in range(1, 7) for ones in range(1, 7)],
}


@dataclass
class Scope:
    rules: Rules
    sheets: dict  # each Character's fields
    dice: object
    names: dict = field(default_factory=dict)  # inputs, arguments and lets
    results: dict = field(default_factory=dict)  # shared by all the blocks of one action
    result_fields: dict = field(default_factory=dict)
    owner: Character | None = None  # whose fields need no prefix
    highest_first: object = None  # the loop that a `max` sorts
    sides: dict = field(default_factory=dict)  # in a fight, each fighter's, from 0
    round: int = 0
    under_way: tuple = ()  # the `once` steps that are open
    patches: tuple = ()  # that effects make to the action

    def inside(self, names=()):
        """For a block, whose names end with it."""
        return replace(self, names=self.names | dict(names))

    def apart(self, names=(), owner=None):
        """For something called, which sees none of its caller's names."""
        kept = {"sides": self.sides, "round": self.round, "under_way": self.under_way}
        return Scope(self.rules, self.sheets, self.dice, dict(names), owner=owner, **kept)


@cache
def parsed(text):
    return parse(text)


def work_out(formula, scope):
    return evaluate(parsed(formula), scope) if isinstance(formula, str) else formula


def on_sheet(formula, character, scope):
    return work_out(formula, scope.apart({"self": character}, character))


def giver_of(effect, bearer, scope):
    """None if they do not bear it."""
    if "when" in (rule := scope.rules.effects[effect]):
        return bearer if work_out(rule["when"], scope.apart({"bearer": bearer}, bearer)) else None
    return next((one.giver for one in scope.sheets[bearer]["effects"] if one.effect == effect), None)


def of_effect(formula, effect, bearer, scope):
    return work_out(formula, scope.apart({"bearer": bearer, "giver": giver_of(effect, bearer, scope)}, bearer))


def evaluate(node, scope):
    match node:
        case s.Value():
            return node.value
        case s.Name():
            value = look_up(node.name, scope)
            return call(value, [], scope) if isinstance(value, Formula) and not value.takes else value
        case s.Bracketed():
            return evaluate(node.inner, scope)
        case s.ListOf():
            return tuple(evaluate(item, scope) for item in node.items)
        case s.Comprehension():
            passes = (scope.inside({node.variable.name: item}) for item in listed(evaluate(node.over, scope), scope))
            kept = (one for one in passes if node.only is None or evaluate(node.only, one))
            found = [(evaluate(node.item, one), evaluate(node.by, one) if node.by else 0) for one in kept]
            sign = -1 if node is scope.highest_first else 1
            found.sort(
                key=lambda pair: [sign * number(key) for key in (pair[1] if type(pair[1]) is tuple else pair[1:])]
            )
            return tuple(item for item, _ in found)
        case s.Dotted(of=s.Name(name="fight")):
            return {"round": scope.round, "fighters": tuple(scope.sides)}[node.field.name]
        case s.Call(of=s.Name(name="side"), arguments=[who]):
            return scope.sides[evaluate(who, scope)] + 1
        case s.Dotted():
            return member(evaluate(node.of, scope), node.field.name, scope)
        case s.Index():
            return index(evaluate(node.of, scope), [evaluate(key, scope) for key in node.keys], scope)
        case s.Call(of=s.Name(name="count" | "keep" | "reroll" as name), arguments=[s.Binary() as test, *most]):
            is_chain = isinstance(test.left, s.Binary) and test.left.operator in ("<", "<=", ">", ">=")
            signs = [test.left.operator, test.operator] if is_chain else [test.operator]
            parts = [test.left.left, test.left.right, test.right] if is_chain else [test.left, test.right]
            sides = [evaluate(part, scope) for part in parts]
            return tested(name, signs, sides, number(evaluate(most[0], scope)) if most else None, scope.dice)
        case s.Call(of=s.Name(name="min" | "max" as name), arguments=[s.Comprehension(by=by) as each]) if by:
            return evaluate(each, replace(scope, highest_first=each if name == "max" else None))[0]
        case s.Call(of=s.Name(name=name)) if not any(name in names for names in namespaces(scope)):
            return built_in(name, [evaluate(argument, scope) for argument in node.arguments], scope.dice)
        case s.Call():
            formula = look_up(node.of.name, scope) if isinstance(node.of, s.Name) else evaluate(node.of, scope)
            return call(formula, [evaluate(argument, scope) for argument in node.arguments], scope)
        case s.Unary(operator="not"):
            return not evaluate(node.operand, scope)
        case s.Unary():
            return operate(node.operator, 0, evaluate(node.operand, scope))
        case s.Binary(operator="and"):
            return evaluate(node.left, scope) and evaluate(node.right, scope)
        case s.Binary(operator="or"):
            return evaluate(node.left, scope) or evaluate(node.right, scope)
        case s.Binary():
            return operate(node.operator, evaluate(node.left, scope), evaluate(node.right, scope))
        case s.IfElse():
            return evaluate(node.then if evaluate(node.test, scope) else node.otherwise, scope)
        case s.DiceTerm():
            return roll(node, scope)
    raise NotImplementedError(type(node).__name__)


def namespaces(scope):
    return scope.names, scope.results, scope.rules.sheet if scope.owner else {}, scope.rules.names


def look_up(name, scope):
    names = next(names for names in namespaces(scope) if name in names)
    return member(scope.owner, name, scope) if names is scope.rules.sheet else names[name]


def listed(value, scope):
    return scope.rules.entries(value.name) if isinstance(value, Catalog) else items_of(value)


def member(value, name, scope):
    match value:
        case Character() if name == "effects":
            return tuple(effect for effect in scope.rules.effects if giver_of(effect, value, scope))
        case Character():
            declared = scope.rules.sheet[name]
            if "is" in declared:
                own = scope.rules.landed(on_sheet(declared["is"], value, scope), declared["type"])
            else:
                own = scope.sheets[value][name]
            for effect, rule in scope.rules.effects.items():
                if name in rule.get("adds", {}) and giver_of(effect, value, scope):
                    own += of_effect(rule["adds"][name], effect, value, scope)
            return own
        case Entry():
            return scope.rules.field_of(value, name)
        case Catalog():
            return Entry(value.name, name)
        case Map():
            return index(value, [scope.rules.names[name]], scope)
        case Pool(rolled):
            return sum(face.count(name) for face, _ in rolled if isinstance(face, tuple))
        case None:
            raise Fault("none-value")
    return value[name]  # a table's row, or the results of a `do`


def index(value, keys, scope):
    match value:
        case tuple() if isinstance(keys[0], tuple):
            return tuple(item for at, item in enumerate(value, 1) if at in keys[0])
        case tuple():
            return value[number(keys[0]) - 1]
        case Table(name):
            return scope.rules.row(name, *keys)
        case Map(pairs) if number(keys[0]) in dict(pairs):
            return dict(pairs)[number(keys[0])]
    raise Fault("none-value")


def call(formula, arguments, scope):
    landed = scope.rules.landed
    names = {name: landed(value, kind) for (name, kind), value in zip(formula.takes, arguments, strict=True)}
    owner = next((names[name] for name, kind in formula.takes if kind == "character"), None)
    return landed(work_out(formula.text, scope.apart(names, owner)), formula.returns)


def roll(node, scope):
    def whole(part, otherwise=1):
        return otherwise if part is None else scope.rules.landed(evaluate(part, scope), "int")

    count = whole(node.count)
    match node.die:
        case str():
            faces = NAMED_DICE[node.die]
        case tuple():
            faces = [whole(face) for face in node.die]
        case s.Name(name=name) if name in scope.rules.dice:
            faces = [tuple(face) for face in scope.rules.dice[name]]
            return Pool(tuple((faces[scope.dice.roll(range(1, len(faces) + 1)) - 1], None) for _ in range(count)))
        case _:
            faces = range(1, whole(node.die) + 1)
    if count < 0 or not faces:
        raise Fault("bad-dice")
    modifiers = {
        one.kind: (one.comparison, whole(one.amount, max(faces) if "!" in one.kind else 1)) for one in node.modifiers
    }

    def triggers(face, *kinds):
        return any(operate(modifiers[kind][0], face, modifiers[kind][1]) for kind in kinds if kind in modifiers)

    def one_die():
        face = scope.dice.roll(faces)
        if triggers(face, "ro"):
            return scope.dice.roll(faces)
        return one_die() if triggers(face, "r") else face

    dice = []
    for _ in range(count):
        chain = [one_die()]
        while triggers(chain[-1], "!", "!!", "e"):
            chain.append(one_die())
        dice += [sum(chain)] if "!!" in modifiers else chain
    places = sorted(range(len(dice)), key=dice.__getitem__)
    for kind, (_, amount) in modifiers.items():
        spare = max(0, len(places) - amount)
        places = {"kh": places[spare:], "kl": places[:amount], "dh": places[:spare], "dl": places[amount:]}.get(
            kind, places
        )
    return Pool(tuple((dice[at], tuple(faces)) for at in sorted(places)))

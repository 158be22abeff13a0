"""Settings of an action or a fight, side by side: ranked, matched to a target, or set against their prices."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from rulecast.analysis.axes import Axis
from rulecast.analysis.grid import Grid
from rulecast.analysis.matching import Match, match, read_target
from rulecast.analysis.prices import Price, PricedEntry, dearer_ones_do_less, listed_prices, priced
from rulecast.analysis.subjects import Measurement, subject_of, tied_runs
from rulecast.base.figures import Figure
from rulecast.base.names import fold, several
from rulecast.base.problems import Problem
from rulecast.engine.conditions import Conditions, common_conditions
from rulecast.engine.exact.odds import Assumption
from rulecast.engine.method import Method
from rulecast.engine.requests import ActionRequest, Text, written
from rulecast.fight.requests import FightRequest
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_source
from rulecast.language.model.program import Program
from rulecast.source.nodes import Scalar

Varied = Sequence[Text] | Mapping[str, Iterable[object]]
Target = Sequence[str] | Mapping[str, object] | float | None


@dataclass(frozen=True)
class CompareRequest:
    """`vary` and `best_of` hold NAME, NAME=a,b or NAME=1..10. `match` holds a figure, or NAME=VALUEs that give one.

    Each may be a mapping of names to values instead.
    A fight is ranked by its first formula, or else by the chance of the side that `favoured` is on.
    `price` names the field that says what each of the varied entries costs.
    """

    about: ActionRequest | FightRequest
    vary: Varied = ()
    best_of: Varied = ()
    match: Target = None
    favoured: str | None = None
    price: str | None = None


@dataclass(frozen=True)
class Comparison:
    axes: Sequence[Axis]
    within: Sequence[Axis]  # each row has its best of these,
    aims: Mapping[str, str]  # and this is the measure that each of them raises
    rows: Sequence[Measurement]  # in the grid's order
    is_fight: bool
    notes: tuple[Problem, ...] = ()
    match: Match | None = None
    price_field: str | None = None
    priced_by: Sequence[str] = ()  # the first is what is paid for
    less_is_better: bool = False  # of that one
    prices: Mapping[str, Price] = field(default_factory=dict)  # by the value of the one axis

    @property
    def measures(self) -> dict[str, bool]:
        """Each, and whether it is a chance."""
        row = next((row for row in self.rows if row.means), Measurement())
        return {name: name in row.chances for name in row.means}

    @property
    def first(self) -> str:
        return next(iter(self.measures), "")

    @property
    def conditions(self) -> Conditions:
        """Those of the whole table. Each row has its own too."""
        return common_conditions(row.conditions for row in self.rows)

    @property
    def assumed(self) -> tuple[Assumption, ...]:
        return tuple(dict.fromkeys(one for row in self.rows for one in row.assumed))

    def price_of(self, row: Measurement) -> Price | None:
        return self.prices.get(row.setting[self.axes[0].name]) if self.prices else None

    def ranked(self) -> list[Measurement]:
        def rank(row: Measurement) -> tuple[bool, Figure]:
            mean = row.first if row.means else 0
            return not row.means, abs(float(mean - self.match.target)) if self.match else -mean

        return sorted(self.rows, key=rank)

    def too_close(self) -> list[list[Measurement]]:
        """Runs of rows in the ranking, in which sampling cannot tell one from the next."""
        rows, first = sorted((row for row in self.rows if row.means), key=lambda row: -row.first), self.first

        def are_level(one: Measurement, other: Measurement) -> bool:
            return bool(one.conditions.trials or other.conditions.trials) and not one.differs_from(other, first)

        return tied_runs(rows, are_level)

    def as_asked(self) -> "Comparison":
        """Without the `none` that comes with going through all the values of a field."""
        axes = [axis.as_asked() for axis in self.axes]
        rows = [row for row in self.rows if all(row.setting[axis.name] in axis.values for axis in axes)]
        return replace(self, axes=axes, rows=rows)


def _as_options(things: Varied | Target) -> list[Any]:
    """As the command line has them."""
    if not isinstance(things, Mapping):
        return [] if things is None else [*things] if isinstance(things, list | tuple) else [as_source(things)]
    options = []
    for name, one in things.items():
        values = several(one) if isinstance(one, Iterable) else [one]
        options.append(f"{name}={','.join(map(as_source, values))}")
    return options


def compare(program: Program, request: CompareRequest, method: Method) -> Comparison:
    vary, best_of = [*map(written, _as_options(request.vary))], [*map(written, _as_options(request.best_of))]
    wanted, method = _as_options(request.match), method.seeded()
    names = [text.text.partition("=")[0].strip() for text in (*vary, *best_of)]
    grid = Grid(subject_of(program, request.about, names, request.favoured), vary, best_of)
    listed = _listed_prices(grid, written(request.price)) if request.price else {}
    target = read_target(grid, wanted, method) if wanted else None
    rows = grid.rows(method)
    aims = next((grid.aims(row) for row in rows if row.means), {})
    found = Comparison(grid.axes, grid.within, aims, rows, grid.subject.action is None, grid.notes(rows))
    if target:
        found = replace(found, match=match(grid, found.as_asked().rows, *target, wanted))
    return _with_prices(found, grid, listed, written(request.price)) if request.price else found


def _with_prices(found: Comparison, grid: Grid, listed: Mapping[str, int | Fraction], path: Scalar) -> Comparison:
    varied = grid.axes[0].name
    rows = {row.setting[varied]: row for row in found.rows if row.means and row.setting[varied] in listed}
    any_row = next(iter(rows.values()), None)
    by = (any_row.asked or (any_row.aim_of(varied),)) if any_row else ()
    offers = {
        name: PricedEntry(listed[name], [float(row.means[one]) for one in by], [row.margins[one] for one in by])
        for name, row in rows.items()
    }
    is_less = any_row is not None and _may_be_a_harm(grid, any_row) and dearer_ones_do_less(offers)
    prices = priced(offers, path, less_is_better=is_less)
    return replace(found, price_field=path.text, priced_by=by, less_is_better=is_less, prices=prices)


def _may_be_a_harm(grid: Grid, row: Measurement) -> bool:
    """Whether the first measure may be what an entry guards against, as damage is for the defender's armour."""
    if (action := grid.subject.action) is None:
        return bool(row.asked) and row.asked[0] != row.aim_of(grid.axes[0].name)
    people = [fold(name) for name, one in action.inputs.items() if one.type is t.CHARACTER]
    return fold(grid.axes[0].name.partition(".")[0]) in people[1:]


def _listed_prices(grid: Grid, path: Scalar) -> dict[str, int | Fraction]:
    holds = grid.axes[0].holds if len(grid.axes) == 1 else None
    if not (isinstance(holds, t.Catalog) or holds is t.CHARACTER):
        hint = "give one `--vary`, through a catalog's entries or through characters; `--best-of` can take the rest"
        raise path.place.error("bad-value", "there is no one list to price here", hint)
    (axis,), subject = grid.axes, grid.subject
    names = [name for name in axis.values if name != "none"]
    changed = subject.prepared(grid.given_for({axis.name: names[0]})).scene.changed if names else {}
    return listed_prices(subject.program, holds, names, path, changed)

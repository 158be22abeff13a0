# All that the front ends may use of the engine. `facade.py` reads this list.
from rulecast.analysis.axes import every_value as every_value
from rulecast.analysis.checking import (
    is_state_file as is_state_file,
)
from rulecast.analysis.compare import Comparison as Comparison, Question as Question, compare as compare
from rulecast.analysis.diff import diff as diff
from rulecast.analysis.measures import Method as Method
from rulecast.analysis.remedies import with_remedies as with_remedies
from rulecast.analysis.setup import (
    action_task as action_task,
    asked_of as asked_of,
    best_questions as best_questions,
    best_sides as best_sides,
    line_up_for as line_up_for,
    named as named,
    questions as questions,
)
from rulecast.api.loading import Follower as Follower, load as load
from rulecast.engine.exact.budget import Progress as Progress, TooLarge as TooLarge
from rulecast.engine.exact.odds import Odds as Odds
from rulecast.engine.rolls import formula_task as formula_task, table_task as table_task
from rulecast.engine.runtime.deciders import asked_choices as asked_choices
from rulecast.engine.runtime.sources import (
    AskedDice as AskedDice,
    RealDice as RealDice,
    new_seed as new_seed,
    read_dice as read_dice,
)
from rulecast.engine.scene.given import from_arguments as from_arguments, from_values as from_values
from rulecast.engine.task import Result as Result, Task as Task
from rulecast.fight.line_up import LineUp as LineUp
from rulecast.fight.sampled import local_workers as local_workers, simulate_fight as simulate_fight
from rulecast.fight.solving.solved import solve_fight as solve_fight
from rulecast.fight.story import play_fight as play_fight
from rulecast.fight.tally import FightOdds as FightOdds
from rulecast.language.cache import load_cached as load_cached
from rulecast.language.check.literals import read_number as read_number
from rulecast.render.charts import fight_chart as fight_chart, odds_chart as odds_chart
from rulecast.render.comparisons import comparison_report as comparison_report, differences as differences
from rulecast.render.listing import (
    games_listing as games_listing,
    ruleset_listing as ruleset_listing,
)
from rulecast.render.pages import TEMPLATES as TEMPLATES, render_book as render_book
from rulecast.render.terminal import print_all as print_all
from rulecast.render.verdict import match_sentence as match_sentence
from rulecast.source.nodes import as_written as as_written
from rulecast.source.write import to_ruleset as to_ruleset
from rulecast.words.describe import describe as describe, without_hidden as without_hidden

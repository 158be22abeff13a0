"""The workbench's views, in the order of their tabs."""

from rulecast.apps.web.view import View
from rulecast.apps.web.views.action import ActionView
from rulecast.apps.web.views.balance import BalanceView
from rulecast.apps.web.views.compare import CompareView, PricesView
from rulecast.apps.web.views.editor import BookView, EditorView
from rulecast.apps.web.views.entry import EntryView
from rulecast.apps.web.views.fight import FightView
from rulecast.apps.web.views.table import TablePage
from rulecast.apps.web.views.worth import WorthView

VIEWS: list[type[View]] = [
    ActionView,
    EntryView,
    CompareView,
    BalanceView,
    PricesView,
    FightView,
    WorthView,
    TablePage,
    EditorView,
    BookView,
]

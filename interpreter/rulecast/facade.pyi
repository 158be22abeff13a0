# All that the front ends may use of the engine. `facade.py` reads this list.
from rulecast.analysis.checking import is_state_file as is_state_file
from rulecast.language.cache import load_cached as load_cached
from rulecast.render.listing import games_listing as games_listing, ruleset_listing as ruleset_listing
from rulecast.render.pages import render_book as render_book
from rulecast.render.terminal import print_all as print_all
from rulecast.source.nodes import as_written as as_written
from rulecast.source.write import to_ruleset as to_ruleset
from rulecast.words.describe import describe as describe, without_hidden as without_hidden

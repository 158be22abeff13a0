"""`make bench`: Rulecast beside other tools, as ratios. Names on the command line choose benchmarks."""

import platform
import sys

import balance
import checking
import editing
import effects
import exact_odds
import fights
import importing
import limits
import parties
import playing
import rating
import rolling
import sampling
import start_up

import page

BENCHMARKS = {
    one.__name__: one
    for one in (
        rolling,
        start_up,
        exact_odds,
        fights,
        parties,
        sampling,
        checking,
        effects,
        balance,
        rating,
        importing,
        limits,
        page,
        editing,
        playing,
    )
}

if __name__ == "__main__":
    print(f"Python {platform.python_version()} on {platform.machine()}")
    for name in sys.argv[1:] or BENCHMARKS:
        print(f"\n{name}")
        BENCHMARKS[name].main()

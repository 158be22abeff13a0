format: 1
extends: no-such-game  # here

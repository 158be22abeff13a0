"""Effects are shorthand. Here they become counters on the sheet and guarded steps: all that the runners see."""

format: 1
extends: fallout
actions:
  attack:
    before:
      hram:  # here
        - say: Ouch.

format: 1
actions:
  act:
    steps: roll a die  # here

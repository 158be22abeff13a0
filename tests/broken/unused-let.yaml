format: 1
actions:
  act:
    steps:
      - let: {roll: d6}  # here

format: 1
actions:
  act:
    steps:
      - say: "You find {d6} coins."  # here

format: 1
actions:
  act:
    results: {n: 0}
    steps:
      - set: {n: 2d6}
examples:
  - play:
      - {do: act, dice: [3]}  # here

format: 1
actions:
  act:
    results: {n: 0}
    steps:
      - set: {n: d6}
examples:
  - play:
      - {do: act, chance: {n > 4: 1/2}}  # here

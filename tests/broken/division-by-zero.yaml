format: 1
actions:
  act:
    inputs: {by: 0}
    results: {n: 0}
    steps:
      - set: {n: 6 / by}  # here
examples:
  - play:
      - do: act

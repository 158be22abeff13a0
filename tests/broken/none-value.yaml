format: 1
actions:
  act:
    inputs: {bonus: int or none}
    results: {n: 0}
    steps:
      - set: {n: bonus + 1}  # here
examples:
  - play:
      - do: act

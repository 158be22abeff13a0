# run: odds too-large.yaml act
format: 1
actions:
  act:
    results: {n: 0}
    steps:
      - set: {n: 10000d1000000}  # here

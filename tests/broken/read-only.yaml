format: 1
constants: {bonus: 1}
actions:
  act:
    steps:
      - set: {bonus: 2}  # here

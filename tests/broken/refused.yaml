# run: resolve refused.yaml act
format: 1
actions:
  act:
    steps:
      - require: 1 > 2  # here

format: 1
constants:
  d6: 3  # here

format: 1
constants:
  bonus:  # here

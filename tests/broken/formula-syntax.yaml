format: 1
formulas:
  roll: (2d6 + 1  # here

format: 1
formulas:
  roll: {is: max(1, d6 - 2)}  # here

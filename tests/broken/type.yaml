format: 1
formulas:
  hits: (5d10 >= 6) + 1  # here

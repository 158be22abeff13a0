format: 1
formulas:
  roll: 4d6kh3!  # here

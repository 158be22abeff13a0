format: 1
constants: {bonus: 1}
formulas:
  roll: d6 + bonsu  # here

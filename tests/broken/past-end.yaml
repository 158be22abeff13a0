format: 1
tables:
  t:
    columns: {n: int}
    rows:
      1-6: 0
formulas:
  look: t[d6 + d2 - 1].n  # here

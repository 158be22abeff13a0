format: 1
tables:
  t:
    roll: d6
    columns: {result: text}
    rows:
      1-6: Hit
      7: Kill  # here

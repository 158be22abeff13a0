format: 1
tables:
  t:
    columns: {result: text}
    rows:
      1-2: Miss
      5-6: Hit  # here

format: 1
tables:
  t:
    columns: {result: text}
    rows:
      1-3: Miss
      3-6: Hit  # here

format: 1
tables:
  t:
    columns: {result: text}
    rows:
      1-2: Miss
      three: Hit  # here

format: 1
tables:
  t:
    columns: {result: text}
    rows:
      1-2: Miss
      4-Mar: Hit  # here
      5-6: Kill

# run: table no-row.yaml t 9
format: 1
tables:
  t:
    columns: {result: text}
    rows:
      1-6: Hit

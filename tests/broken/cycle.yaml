format: 1
sheet:
  a: {is: b + 1}
  b: {is: a + 1}  # here

format: 1
sheet:
  ST: {default: 5, max: 10}
characters:
  giant: {ST: 11}  # here

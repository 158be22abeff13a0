format: 2  # here

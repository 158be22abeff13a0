format: 1
rounding: sideways  # here

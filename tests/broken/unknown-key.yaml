format: 1
constans:  # here
  bonus: 1

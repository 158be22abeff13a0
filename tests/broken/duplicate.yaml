format: 1
constants:
  reach bonus: 1
  Reach_Bonus: 2  # here

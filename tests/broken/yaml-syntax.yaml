format: 1
constants:
	bonus: 1  # here

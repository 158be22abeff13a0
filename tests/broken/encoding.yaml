format: 1
name: Caf  # here

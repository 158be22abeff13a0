format: 1
catalogs:
  weapons:
    fields: {cost: int}
    entries:
      stick: {}  # here

# run: import import.yaml -o out.yaml
name: Loot
formula: d6
results:
  - text: Rope  # here
    range: [1]

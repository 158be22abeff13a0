# run: import import.yaml -o out.yaml
name: Loot
results:
  - text: Rope
    range: [1]  # here

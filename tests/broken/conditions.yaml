format: 1
actions:
  shoot: {results: {damage: 0}, steps: [{require: d10 > 1}, {set: {damage: d6}}]}
balance:
  modest: {do: shoot, keep: {damage: at most 4}}  # here

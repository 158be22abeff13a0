format: 1
actions:
  toss: {results: {heads: false}, steps: [{set: {heads: d2 == 1}}]}
balance:
  even: {do: toss, effort: 0.0000001, keep: {heads: at most 50%}}  # here

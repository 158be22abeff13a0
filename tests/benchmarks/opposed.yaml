format: 1
name: An opposed roll

formulas:
  score:
    takes: {dice: pool}
    is: max(0, count(dice >= 6) - count(dice == 1))

actions:
  contest:
    results: {margin: 0}
    steps:
      - set:
          margin: max(0, score(12d10) - score(10d10))

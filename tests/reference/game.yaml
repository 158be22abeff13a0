# What every generated ruleset starts from. The generators add the actions and the fight.
format: 1
types:
  mood: [calm, wild]
dice:
  omen: [[], [sun], [sun, moon]]
  hex: [[moon, moon], []]
constants: {edge: 2}
sheet:
  vigour: {default: 2, min: 1, max: 3}
  hp: {start: vigour + 1, min: 0, max: 2 * vigour}
  lack: {is: (6 - hp) / 2}
  mood: {type: mood, default: calm}
  tool: {type: tools, default: awl}
  marks: {type: map of tools to int, default: {}}
  notches: {type: map of int to int, start: {2: vigour / 2}}
  bag: {type: list of int, default: [1]}
  kit: {type: list of tools, default: [saw]}
  kept: pool or none
  hands: {type: list of pool, default: []}
  cards: {type: deck of int, default: {3: 1, 1: 2}}
  foe: character or none
  seen: {type: list of character, default: []}
characters:
  ann: {}
  bob: {hp: 2, tool: saw, mood: wild, marks: {saw: 1, awl: 2}}
  cy: {vigour: 1, bag: [2, 1]}
  imp: {vigour: 3}
catalogs:
  tools:
    fields: {bite: formula, knack: formula, weight: 1, use: action}
    # The knacks are two formulas that print alike.
    entries:
      saw: {bite: d2, knack: vigour, weight: 2, use: aid}
      awl: {bite: hp / 2, knack: vigour, use: jab}
tables:
  wounds:
    columns: {depth: int, ache: 1}
    rows: {0-: 1, 1-2: {depth: 0}, 3: [2, 0], 4+: [3, 2]}
  tempers:
    across: mood
    columns: {heat: int}
    rows: {1-: [0, 1], 2+: [2, 3]}
  grips:
    by: tools
    across: mood
    columns: {hold: int}
    rows: {awl: [1, 0], saw: [2, 3]}
formulas:
  coin: d2 - 1
  half: {takes: {amount: int}, is: amount / 2}
  spare: {takes: {one: character, cost: int}, is: hp - cost + one.vigour}
  net: {takes: {dice: pool}, is: count(dice >= 2) - count(dice == 1)}
  # A test for none does not narrow a type, so these turn `T or none` into the `T` that a list needs.
  sure_pool: {takes: {dice: pool}, returns: pool, is: dice}
  sure_one: {takes: {one: character}, returns: character, is: one}
  light: {takes: {dice: pool}, is: 3 * dice.sun - (1 if dice.moon > 1 else 0)}
  best_set: {takes: {dice: pool}, is: "first_of(pool(dice, d2))"}
  first_of: {takes: {dice: pool}, is: "sets(dice)[1].height if size(sets(dice)) > 0 else 0"}
  pairs_won:
    takes: {ours: pool, theirs: pool}
    is: count(ranked(ours)[i] > ranked(theirs)[i] for i in 1..min(2, size(ours), size(theirs)))

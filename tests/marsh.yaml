format: 1
sheet: {hp: {default: 9, min: 0}, guard: 3}
characters: {oaf: {}, adder: {effects: [venom]}}
groups: {nest: [2xadder, oaf]}
effects:
  poisoned: {lasts: 2, before_turn: [set: {bearer.hp: bearer.hp - 1}]}
  prone: {adds: {guard: -2}}
  blessed: {lasts: 1, ticks: after_round}
  marked: {lasts: 1, ticks_on: giver, while: giver.hp > 2}
  venom: {actions: {bite: {as: attacker, after: {harm: [{give: poisoned, to: defender}]}}}}
actions:
  bite:
    inputs: {attacker: character, defender: character}
    steps: [{name: harm, set: {defender.hp: defender.hp - 1}}]
  mark:
    inputs: {attacker: character, defender: character}
    steps: [{give: marked, to: defender}]
fight: {round: [bite], out: hp == 0}

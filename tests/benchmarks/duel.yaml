format: 1
name: A duel of alternating blows

sheet:
  hp: {default: 30, min: 0}

characters: {first: {}, second: {}}

actions:
  blow:
    inputs: {attacker: character, defender: character}
    steps:
      - let:
          roll: d100
      - if: roll <= 5 or (roll <= 70 and not d100 <= 50)
        then:
          - set:
              defender.hp: defender.hp - (2d3 + 6)

fight:
  round: [blow]
  out: hp == 0

format: 1
extends: vampire
name: Vampire, with soak and botches
about: A house rule. Stamina shrugs off damage, and an attack with ones but no success goes badly wrong.

sheet:
  Sta: {default: 2, min: 0, about: Stamina}

actions:
  melee: &rules
    results: {botch: false}
    after:
      successes:
        - name: botch
          about: If no die reached {difficulty}, and any shows a 1, you botch and fall down.
          if: count(dice >= difficulty) == 0 and count(dice == 1) > 0
          then:
            - say: "{attacker} botches, and falls."
            - set:
                botch: true
                attacker.down: true
    before: &soak
      harm:
        - name: soak
          about: >-
            A defender who would take damage rolls as many d10 as their Stamina. Each {difficulty} or more stops a point,
            less one for each 1.
          by: defender
          if: damage > 0
          then:
            - set:
                damage: max(0, damage - test(defender.Sta, difficulty))
  brawl: *rules
  grapple:
    before: *soak

examples:
  - name: Each success on Stamina stops a point
    play:
      - {do: brawl, with: {maneuver: claw}, dice: [8, 3, 6, 2], expect: {damage: 3, defender.health: 4}}
  - name: A botch
    play:
      - {do: brawl, dice: [1, 5], expect: {botch: true, attacker.down: true}}
      - {do: brawl, chance: {botch: 9/100}}

format: 1
extends: fallout
name: Fallout, with armour and poison
about: A house rule. Armour stops damage where it is worn, and a poisoned blade goes on hurting.

sheet:
  worn: {type: list of armour, default: []}
  poisoned: {default: 0, min: 0, max: 3, about: Turns of poison left.}

catalogs:
  armour:
    fields:
      stops: int
      covers: list of hit_zones
    entries:
      leather jacket: {stops: 2, covers: [torso, left_arm, right_arm]}
      scrap plate: {stops: 3, covers: [torso]}
      helmet: {stops: 4, covers: [head]}
  weapons:
    entries:
      poisoned blade:
        like: machete
        cost: 120
        rarity: rare
        special_rule: A hit that does damage poisons for three turns.
        on_hit: poison
        description: A machete with a groove full of scorpion venom.

formulas:
  protection:
    about: >-
      Add up what each piece of armour stops, of those that cover the hit zone. An attack that is not aimed lands on the
      torso.
    takes: {fighter: character, aim: hit_zones or none}
    is: sum(piece.stops for piece in worn if (aim if aim != none else torso) in piece.covers)
  past_armour:
    about: Armour counts against each weapon by itself.
    takes: {blow: int, armour: int}
    is: max(0, blow - armour)

actions:
  attack:
    after:
      damage:
        - about: Note the first weapon's damage.
          let: {first_blow: damage}
      second_damage:
        - about: Note the second weapon's, if there is one.
          let:
            second_blow: max(0, damage - first_blow)
    before:
      harm:
        - name: armour
          about: Take the defender's protection off each weapon's damage, down to none.
          set:
            damage: >-
              past_armour(damage - second_blow, protection(defender, aim))
              + past_armour(second_blow, protection(defender, aim))

  poison:
    inputs: {defender: character, damage: 0, aim: hit_zones or none}
    steps:
      - about: A blow that costs hit points leaves the defender with 3 turns of poison.
        if: damage > 0 and (aim == none or aim.hurts)
        then:
          - set:
              defender.poisoned: 3

  suffer_poison:
    about: Poison bites at the end of its victim's turn.
    title: "{attacker} suffers from poison"
    inputs: {attacker: character}
    steps:
      - name: poison
        about: With any turns of poison left, lose d3 hit points and one of those turns.
        if: attacker.poisoned > 0
        then:
          - set:
              attacker.hp: attacker.hp - d3
              attacker.poisoned: attacker.poisoned - 1

effects:
  poisoned:
    about: Lose d3 hit points at the end of each of your turns, while turns of poison are left.
    when: poisoned > 0
    after_turn:
      - {do: suffer_poison, with: {attacker: bearer}}

examples:
  - name: Armour counts only where it is worn
    play:
      - do: attack
        with: {defender.worn: [leather_jacket, scrap_plate, helmet]}
        dice: [40, 90, 2, 2]
        expect: {damage: 4}
      - {do: attack, with: {defender.worn: [scrap_plate], aim: head}, dice: [1, 2, 2], expect: {damage: 9}}
  - name: Two weapons are two attacks, and armour counts against each
    play:
      - do: attack
        with: {attacker: butcher, defender.worn: [scrap_plate]}
        dice: [20, 99, 1, 1, 1, 1]
        expect: {damage: 8}
  - name: Poison bites at the end of its victim's turn
    play:
      - do: attack
        with: {attacker.weapon: poisoned_blade, defender: guard}
        dice: [40, 90, 1, 1]
        expect: {defender.hp: 23, defender.poisoned: 3}
      - {do: suffer_poison, with: {attacker: guard}, dice: [2], expect: {attacker.hp: 21, attacker.poisoned: 2}}

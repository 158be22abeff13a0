format: 1
name: Old-school melee
about: >-
  Monsters with no special ability, by the figures of Daniel R. Collins's Arena, with which we are not affiliated.
  `old_school.c` is the same fight.
shared:
  first: {default: 0, about: The band that strikes first.}
sheet:
  band: 1
  hit_dice: 1
  extra_hp: 0
  AC: 7
  attacks: 1
  bonus_damage: 0
  hp: {default: 1, min: 0}
  mobbed: {default: 0, about: Blows taken since its own last turn. There is room for six.}
characters:
  wolf: {band: 1, hit_dice: 2, AC: 7}
  ogre: {band: 2, hit_dice: 4, extra_hp: 1, AC: 5, bonus_damage: 2}
actions:
  muster:
    inputs: {attacker: character}
    steps:
      - set:
          attacker.hp: max(1, (attacker.hit_dice)d6 + attacker.extra_hp)
          shared.first: d2
  turn:
    inputs: {attacker: character, enemies: list of character}
    steps:
      - set: {attacker.mobbed: 0}
      - repeat: attacker.attacks
        steps:
          - let:
              open: "[foe for foe in enemies if foe.hp > 0 and foe.mobbed < 6]"
          - stop_if: size(open) == 0
          - let:
              foe: pick(open)
              natural: d20
          - set: {foe.mobbed: foe.mobbed + 1}
          - if: natural == 20 or natural + attacker.hit_dice + foe.AC >= 20
            then:
              - set: {foe.hp: foe.hp - (d6 + attacker.bonus_damage)}
fight:
  start: [muster]
  initiative: 1 if band == shared.first else 0
  round: [turn]
  out: hp == 0

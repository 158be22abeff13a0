# Kept by `rulecast resolve --state`. You may edit the characters by hand.
format: 1
ruleset: skirmish.yaml

characters:
  scout:
    might: 3
    guard: high
    weapon: short_sword
    hp: 8
    ap: 1
  ogre:
    might: 6
    guard: low
    weapon: staff
    hp: 6
    ap: 3

log:
  - action: strike
    with:
      attacker: scout
      defender: ogre
    dice: [6, 1, 2]
    results:
      hit: true
      place: Leg
      damage: 2
    joined:
      scout:
        might: 3
        guard: high
        weapon: short_sword
        hp: 8
        ap: 2
      ogre:
        might: 6
        guard: low
        weapon: staff
        hp: 8
        ap: 3
  - action: strike
    with:
      attacker: scout
      defender: ogre
    dice: [6, 1, 2]
    results:
      hit: true
      place: Leg
      damage: 2
    changes:
      scout:
        ap: [2, 1]
      ogre:
        hp: [8, 6]

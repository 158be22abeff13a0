# House rules on steps that have moved, each with who wins within four rounds as the first release worked it out.
- game: fallout
  fight: raider guard
  wins: [0.4167577178, 0.2127850252]
  rules: |
    actions: {turn: {instead: {refresh: [set: {attacker.ap: 'min(attacker.ap + 5, attacker.ap_per_turn)'}]}}}
- game: fallout
  fight: raider guard
  wins: [0.6243834033, 0.3614681224]
  rules: |
    actions: {turn: {before: {refresh: [let: {spare: attacker.ap}]}, after: {refresh: [set: {attacker.ap: attacker.ap + spare}]}}}
- game: fallout
  fight: raider guard
  wins: [0.6271308033, 0.2058323535]
  rules: |
    actions: {turn: {after: {refresh: [{if: defender.hp < 10, then: [set: {attacker.ap: 4}]}]}}}
- game: fallout
  fight: raider guard
  wins: [0.6147347909, 0.2223877596]
  rules: |
    actions: {turn: {before: {start: [set: {attacker.hp: 'min(30, attacker.hp + attacker.ap)'}]}}}
- game: fallout
  fight: raider guard
  wins: [0.0292415394, 0.0]
  rules: |
    actions: {turn: {steps: [do: attack]}}
- game: fallout
  fight: raider guard
  wins: [0.6790273735, 0.2393799466]
  rules: |
    actions: {new_turn: {after: {refresh: [set: {attacker.ap: 3}]}}}
- game: fallout
  fight: raider guard
  wins: [0.7014637089, 0.298287782]
  rules: |
    actions: {twice: {inputs: {attacker: character, defender: character, enemies: list of character}, steps: [do: turn, do: turn]}}
    fight: {round: [twice]}
- game: fallout
  fight: raider guard
  wins: [0.3656947513, 0.3585972526]
  rules: |
    actions: {turn: {before: {target: [set: {attacker.ap: attacker.ap - 3}]}}}
- game: fallout
  fight: raider guard
  wins: [0.6824010785, 0.2563371987]
  rules: |
    constants: {critical_damage: 4}
- game: house/fallout-armour
  fight: raider guard raider.weapon=poisoned_blade
  wins: [0.7563024269, 0.183354074]
  rules: |
    actions: {turn: {instead: {poison: [set: {attacker.hp: attacker.hp - attacker.poisoned}]}}}
- game: house/fallout-armour
  fight: raider guard raider.weapon=poisoned_blade
  wins: [0.7111278687, 0.2234063531]
  rules: |
    actions: {turn: {after: {end: [set: {attacker.hp: 'min(30, attacker.hp + 1)'}]}}}
- game: vampire
  fight: enforcer duellist
  wins: [0.4441140181, 0.5364287208]
  rules: |
    actions: {turn: {instead: {stunned: [{if: attacker.stunned, then: [do: recover]}]}}}
- game: vampire
  fight: enforcer duellist
  wins: [0.4434541041, 0.5378918112]
  rules: |
    actions: {turn: {before: {stunned: [{if: attacker.stunned, then: [set: {attacker.health: attacker.health - 1}]}]}}}
- game: vampire
  fight: enforcer duellist
  wins: [0.4434555141, 0.5371785934]
  rules: |
    actions: {begin_turn: {before: {stunned: [set: {attacker.health: 1}]}}}
- game: vampire
  fight: enforcer duellist
  wins: [0.4434541041, 0.5374300559]
  rules: |
    actions: {turn: {before: {immobilized: [{if: attacker.down, then: [set: {attacker.health: attacker.health - 1}]}]}}}
- game: vampire
  fight: enforcer duellist
  wins: [0.4434541041, 0.5382743734]
  rules: |
    actions: {turn: {after: {end: [{if: attacker.stunned, then: [set: {attacker.health: attacker.health - 1}]}]}}}
- game: vampire
  fight: enforcer duellist
  wins: [0.4434555141, 0.5371785934]
  rules: |
    about: nothing
- game: boot-hill
  fight: curly moe curly.strength=5 moe.strength=5
  wins: [0.3350113643, 0.6649886332]
  rules: |
    actions: {act: {instead: {slip_free: [{if: attacker.held_by != none and d2 == 1, then: [{do: release, with: {holder: attacker.held_by, held: attacker}}]}]}}}
- game: boot-hill
  fight: curly moe curly.strength=5 moe.strength=5
  wins: [0.3350113643, 0.6649886332]
  rules: |
    about: nothing
- game: srd5
  fight: sentry cutpurse
  wins: [0.1207138067, 0.2354210438]
  rules: |
    actions: {turn: {before: {dying: [set: {attacker.hp: attacker.hp + 1}]}}}
- game: srd5
  fight: sentry cutpurse
  wins: [0.1868938657, 0.3379539907]
  rules: |
    fight: {before_round: [roll_initiative]}
- game: srd5
  fight: sentry cutpurse
  wins: [0.1909778934, 0.333869963]
  rules: |
    fight: {initiative: d20}

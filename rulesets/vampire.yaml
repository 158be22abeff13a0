format: 1
name: Vampire melee and brawling
about: >-
  A house chart of weapons and maneuvers for Vampire: the Masquerade (White Wolf).
  Rulecast is not affiliated with the game or its publishers.

types:
  concealment: [n, t, j, p]
  garment: [trenchcoat, jacket, pocket]
  outcome: [fell, hold, knocked_down, stalemate]

constants:
  difficulty: {value: 6, about: The lowest face of a d10 that is a success.}
  ones_cancel:
    value: true
    about: Each 1 takes away a success.
    assumed: the chart does not say how dice are counted; this is the game's usual rule
  hardest_parry: {value: 10, assumed: a difficulty above 10 could never be met}
  initiative_difficulty: {value: 4, assumed: the chart changes the initiative pool but does not give the roll}
  hides_in:
    type: map of concealment to list of garment
    about: Where a weapon of each concealment code can be hidden.
    assumed: what fits in a smaller garment also fits in a larger one
    value:
      n: []
      t: [trenchcoat]
      j: [trenchcoat, jacket]
      p: [trenchcoat, jacket, pocket]

sheet:
  Str: {default: 2, min: 0, about: Strength}
  Dex: {default: 2, min: 0, about: Dexterity}
  Melee: {default: 0, min: 0}
  Brawl: {default: 0, min: 0}
  Pot: {default: 0, min: 0, about: Potence}
  Wits: {default: 2, min: 0, assumed: the chart does not name the initiative pool}
  Alertness: {default: 0, min: 0, assumed: the chart does not name the initiative pool}
  Strength: {is: Str, about: The chart's Parry column spells it out.}
  weapon: weapons or none
  health: {default: 7, min: 0, assumed: "the chart gives no health; a fighter is out at 7 damage"}
  down: {default: false, about: On the ground until an action is spent to stand.}
  stunned: {default: false, about: Loses the next action.}
  lost_attacks: {default: false, about: Cannot attack for the rest of this round.}
  immobilized: {default: false, about: Cannot act in this round.}
  immobilized_next: {default: false, about: Will be immobilized in the next round.}
  tactic:
    type: maneuvers or none
    about: The maneuver to declare in a fight. With none, the weapon is used, or else a punch.

characters:
  enforcer: {about: Settles things by hand., Str: 4, Brawl: 3, Pot: 1, Alertness: 1, tactic: grapple}
  duellist: {about: Quick with a knife., Dex: 3, Melee: 2, Wits: 3, Alertness: 2, weapon: knife}

catalogs:
  weapons:
    fields: &chart
      init: {type: int, about: Dice added to the initiative pool.}
      dice_roll: {type: formula, about: The attack pool.}
      accuracy: {type: int, about: Dice added to the attack pool.}
      damage: {type: formula or none, about: "Points of damage, not dice. None where the chart says Special."}
      parry: {type: formula or none, about: Dice added to a parry.}
      conceal: {type: concealment or none, about: "n: cannot be hidden; t: trenchcoat; j: jacket; p: pocket."}
    entries:
      club:  {init: 0,  dice_roll: Dex+Melee, accuracy: +1, damage: Str + Pot,     parry: Strength + 1, conceal: t}
      knife: {init: 0,  dice_roll: Dex+Melee, accuracy: +2, damage: Str + Pot + 1, parry: Strength + 1, conceal: j}
      sword: {init: +2, dice_roll: Dex+Melee, accuracy: +1, damage: Str + Pot + 2, parry: Strength + 4, conceal: t}
      axe:   {init: 0,  dice_roll: Dex+Melee, accuracy: -1, damage: Str + Pot + 4, parry: Strength + 4, conceal: n}
      stake: {init: 0,  dice_roll: Dex+Melee, accuracy: +2, damage: Str + Pot + 2, parry: Strength + 2, conceal: t}

  maneuvers:
    fields: *chart
    entries:
      bite:       {init: -2, dice_roll: Dex+Brawl, accuracy: +2, damage: Str + Pot + 1}
      grapple:    {init: -1, dice_roll: Str+Brawl, accuracy: 0,  damage: none}
      body slam:  {init: 0,  dice_roll: Str+Brawl, accuracy: +1, damage: none}
      immobilize: {init: -1, dice_roll: Dex+Brawl, accuracy: -1, damage: none}
      kick:       {init: 0,  dice_roll: Dex+Brawl, accuracy: -1, damage: Str + Pot + 1}
      punch:      {init: 0,  dice_roll: Dex+Brawl, accuracy: 0,  damage: Str + Pot}
      claw:       {init: 0,  dice_roll: Dex+Brawl, accuracy: 0,  damage: Str + Pot + 2}

formulas:
  score:
    about: The successes in a roll.
    takes: {dice: pool, needed: int}
    is: max(0, count(dice >= needed) - (count(dice == 1) if ones_cancel else 0))
  test:
    about: Roll a pool of d10, and count its successes.
    takes: {size: int, needed: int}
    is: score((max(0, size))d10, needed)
  ready:
    about: Whether a fighter can attack.
    takes: {fighter: character}
    returns: bool
    is: not (down or stunned or immobilized or lost_attacks)
  parry_pool:
    takes: {fighter: character}
    is: Dex + Melee + (weapon.parry(fighter) if weapon.parry != none else 0)
  parry_difficulty:
    takes: {attacker: character}
    is: Melee + 4 if Melee <= 6 else min(Melee + 4, hardest_parry)
  might:
    about: What a grappler must beat to take hold.
    takes: {fighter: character}
    is: Str + Pot
  slam_damage:
    takes: {fighter: character}
    is: Str + Pot
    assumed: the chart says only Special; a slam hits like a punch and knocks down
  initiative_test:
    about: The declared attack adds its Init. dice. With no maneuver, that is the weapon in hand.
    takes: {fighter: character, maneuver: maneuvers or none}
    is: >-
      test(Wits + Alertness + (maneuver.init if maneuver != none else weapon.init if weapon != none else 0),
      initiative_difficulty)

actions:
  melee:
    about: An attack with the weapon in hand. Each success adds a point of damage.
    title: "{attacker} attacks {defender}"
    inputs:
      attacker: character
      defender: character
      parry: {default: true, about: A defender with a weapon tries to parry.}
    results: {hit: false, successes: 0, damage: 0}
    steps:
      - name: armed
        require: attacker.weapon != none
        message: "{attacker} has no weapon. Give one, or use brawl."
      - &ready
        name: ready
        require: ready(attacker)
        message: "{attacker} is down, stunned or held, and cannot attack."
      - name: roll
        let:
          dice: (max(0, attacker.weapon.dice_roll(attacker) + attacker.weapon.accuracy))d10
      - &successes
        name: successes
        set:
          successes: score(dice, difficulty)
      - &parry
        name: parry
        if: parry and successes > 0 and defender.weapon != none
        then:
          - assumed: the chart gives the parry roll but not its effect; each success cancels one of the attacker's
            set:
              successes: max(0, successes - test(parry_pool(defender), parry_difficulty(attacker)))
      - &hit
        name: hit
        set:
          hit: successes > 0
      - &miss
        name: miss
        stop_if: not hit
        message: No hit.
      - name: damage
        set:
          damage: (attacker.weapon.damage(attacker) if attacker.weapon.damage != none else 0) + successes
      - &harm
        name: harm
        set:
          defender.health: defender.health - damage

  brawl:
    about: An attack with the body. Successes add no damage.
    title: "{attacker} tries a {maneuver} on {defender}"
    inputs:
      attacker: character
      defender: character
      maneuver: {type: maneuvers, default: punch}
      parry: {default: true, about: A defender with a weapon tries to parry.}
    results: {hit: false, successes: 0, damage: 0}
    steps:
      - name: maneuver
        require: maneuver != grapple
        message: A grapple has rules of its own. Use the action grapple.
      - *ready
      - name: roll
        let:
          dice: (max(0, maneuver.dice_roll(attacker) + maneuver.accuracy))d10
      - *successes
      - *parry
      - *hit
      - *miss
      - name: damage
        if: maneuver.damage != none
        then:
          - set:
              damage: maneuver.damage(attacker)
      - name: body_slam
        if: maneuver == body_slam
        then:
          - set:
              damage: slam_damage(attacker)
              defender.down: true
      - name: immobilize
        if: maneuver == immobilize
        then:
          - assumed: the chart says only Special; it does no damage and holds the target for the next round
            set:
              defender.immobilized_next: true
      - *harm

  grapple:
    about: Both roll Strength and Brawl, and add Potence as successes.
    title: "{attacker} grapples {defender}"
    inputs:
      attacker: character
      defender: character
      hold_back: {default: 0, min: 0, about: "Strength dice left unused, so as to do less harm."}
    results:
      outcome: {type: outcome, default: stalemate}
      damage: 0
      own_damage: 0
    steps:
      - *ready
      - name: hold_back
        let:
          spared: min(hold_back, attacker.Str)
      - name: roll
        let:
          grip: test(maneuvers.grapple.dice_roll(attacker) + maneuvers.grapple.accuracy - spared, difficulty) + attacker.Pot
      - name: resist
        let:
          resistance: test(maneuvers.grapple.dice_roll(defender), difficulty) + defender.Pot
      - name: outcome
        assumed: the chart does not say which result comes first when several apply, nor what happens when none does
        set:
          outcome: >-
            fell if grip == 0 else hold if grip > might(defender)
            else knocked_down if resistance > grip else stalemate
      - name: fell
        if: outcome == fell
        then:
          - say: "{attacker} misses and falls."
          - set:
              attacker.down: true
      - name: hold
        if: outcome == hold
        then:
          - say: "{attacker} takes hold."
          - assumed: the chart adds the excess to the Strength dice; they are rolled as a test, and Potence is added
            set:
              damage: test(attacker.Str - spared + grip - might(defender), difficulty) + attacker.Pot
          - set:
              defender.lost_attacks: true
              defender.immobilized_next: true
      - name: knocked_down
        if: outcome == knocked_down
        then:
          - say: "{defender} knocks {attacker} down."
          - set:
              own_damage: test(might(defender) - grip, difficulty)
              attacker.down: true
              attacker.stunned: true
      - name: harm
        set:
          defender.health: defender.health - damage
          attacker.health: attacker.health - own_damage

  initiative:
    about: Roll for who goes first.
    title: "{attacker} rolls initiative"
    inputs:
      attacker: character
      maneuver: {type: maneuvers or none, about: The declared maneuver; none for the weapon in hand.}
    results: {successes: 0}
    steps:
      - name: roll
        set:
          successes: initiative_test(attacker, maneuver)

  stand_up:
    about: Spend an action to get off the ground.
    title: "{attacker} stands up"
    inputs: {attacker: character}
    steps:
      - name: down
        require: attacker.down
        message: "{attacker} is already standing."
      - name: able
        require: not (attacker.stunned or attacker.immobilized)
        message: "{attacker} is stunned or immobilized."
      - name: stand
        set:
          attacker.down: false

  recover:
    about: Sit out the round that a stun costs.
    title: "{attacker} is stunned, and loses the round"
    inputs: {attacker: character}
    steps:
      - name: recover
        set:
          attacker.stunned: false

  conceal:
    about: Whether the weapon in hand can be hidden.
    inputs:
      attacker: character
      under: {type: garment, default: trenchcoat}
    results: {hidden: false}
    steps:
      - name: armed
        require: attacker.weapon != none
        message: "{attacker} has no weapon to hide."
      - name: fits
        set:
          hidden: attacker.weapon.conceal != none and under in hides_in[attacker.weapon.conceal]

  turn:
    about: A fighter's one action of the round.
    title: "{attacker}'s turn"
    inputs: {attacker: character, defender: character}
    steps:
      - name: stunned
        if: attacker.stunned
        then:
          - do: recover
          - stop_if: true
      - name: immobilized
        stop_if: attacker.immobilized
        message: "{attacker} is immobilized."
      - name: down
        if: attacker.down
        then:
          - do: stand_up
          - stop_if: true
      - name: lost_attacks
        stop_if: attacker.lost_attacks
        message: "{attacker} is held, and loses this round's attack."
      - name: guard
        assumed: the chart calls an immobilized target an advantage; here it cannot parry, and nor can a stunned one
        let:
          can_parry: not (defender.immobilized or defender.stunned)
      - name: attack
        about: Whoever has immobilized a target uses the free round to hit it.
        if: attacker.tactic == grapple
        then:
          - do: grapple
        else:
          - if: attacker.tactic == none or (attacker.tactic == immobilize and defender.immobilized)
            then:
              - do: melee if attacker.weapon != none else brawl
                with: {parry: can_parry}
            else:
              - do: brawl
                with: {maneuver: attacker.tactic, parry: can_parry}

  end_round:
    about: Lost attacks come back, and a hold from this round takes effect.
    title: "The round ends for {attacker}"
    inputs: {attacker: character}
    steps:
      - name: advance
        set:
          attacker.lost_attacks: false
          attacker.immobilized: attacker.immobilized_next
          attacker.immobilized_next: false

fight:
  initiative: initiative_test(self, tactic)
  round: [turn, end_round]
  out: health == 0

examples:
  - name: A weapon adds its accuracy to the pool, and the successes to its damage
    play:
      - do: melee
        with: {attacker.weapon: sword, attacker.Melee: 2, attacker.Pot: 1}
        dice: [6, 7, 1, 9, 3]
        expect: {successes: 2, damage: 7, defender.health: 0}
      - {do: melee, with: {attacker.weapon: axe}, chance: {hit: 1/2, damage == 7: 1/2}}
      - {do: melee, refused: true}

  - name: A parry rolls Dexterity, Melee and the weapon's dice, against the attacker's Melee + 4
    play:
      - do: melee
        with: {attacker.weapon: club, attacker.Melee: 1, defender.weapon: knife}
        dice: [6, 7, 2, 3, 5, 4, 2, 3, 4]
        expect: {successes: 1, damage: 3}
      - do: melee
        with: {attacker.weapon: axe, defender.weapon: sword, parry: false}
        dice: [6]
        expect: {hit: true}

  - name: Brawling adds no successes to its damage
    play:
      - {do: brawl, with: {maneuver: kick, attacker.Brawl: 2}, dice: [8, 8, 8], expect: {successes: 3, damage: 3}}
      - {do: brawl, with: {maneuver: bite}, dice: [6, 2, 2, 2], expect: {damage: 3}}
      - {do: brawl, with: {maneuver: claw}, dice: [6, 2], expect: {damage: 4}}
      - {do: brawl, chance: {hit: 13/20}}
      - {do: brawl, with: {ones_cancel: false}, chance: {hit: 3/4}}
      - {do: brawl, with: {maneuver: grapple}, refused: true}

  - name: The special maneuvers
    play:
      - {do: brawl, with: {maneuver: body_slam}, dice: [6, 2, 2], expect: {damage: 2, defender.down: true}}
      - {do: brawl, with: {maneuver: immobilize}, dice: [6], expect: {damage: 0, defender.immobilized_next: true}}

  - name: A hold costs the target this round's attack and all of the next round
    play:
      - do: grapple
        with: &hold {attacker: enforcer, defender: duellist}
        dice: [6, 7, 8, 2, 2, 2, 2, 3, 3, 9, 9, 4, 4, 4, 4]
        expect: {outcome: hold, damage: 3, defender.lost_attacks: true}
      - {do: melee, with: {attacker: duellist}, refused: true}
      - {do: end_round, with: {attacker: duellist}, expect: {attacker.immobilized: true}}
      - {do: melee, with: {attacker: duellist}, refused: true}
      - {do: end_round, with: {attacker: duellist}, expect: {attacker.immobilized: false}}

  - name: Holding back takes Strength dice off both rolls
    play:
      - do: grapple
        with: {<<: *hold, hold_back: 4}
        dice: [6, 7, 2, 3, 3, 2]
        expect: {outcome: hold, damage: 1}

  - name: Losing a grapple knocks the attacker down, stunned and hurt
    play:
      - do: grapple
        with: {attacker: duellist, defender: enforcer}
        dice: [6, 2, 6, 2, 2, 2, 2, 2, 2, 7, 7, 3, 3]
        expect: {outcome: knocked_down, own_damage: 2, attacker.down: true, attacker.stunned: true}
      - {do: stand_up, with: {attacker: duellist}, refused: true}
      - {do: turn, with: {attacker: duellist}, expect: {attacker.stunned: false, attacker.down: true}}
      - {do: turn, with: {attacker: duellist}, expect: {attacker.down: false}}

  - name: With no successes the attacker only falls, and a tie changes nothing
    play:
      - {do: grapple, dice: [2, 2, 9, 9], expect: {outcome: fell, own_damage: 0, attacker.stunned: false}}
      - {do: grapple, dice: [6, 2, 9, 2], expect: {outcome: stalemate, attacker.down: false}}

  - name: The declared attack changes the initiative pool
    play:
      - {do: initiative, with: {attacker.weapon: sword}, dice: [4, 4, 3, 10], expect: {successes: 3}}
      - {do: initiative, with: {maneuver: grapple}, chance: {successes == 1: 7/10}}
      - {do: initiative, with: {maneuver: bite}, chance: {successes == 0: 1}}

  - name: What hides where
    play:
      - {do: conceal, with: {attacker.weapon: knife, under: jacket}, expect: {hidden: true}}
      - {do: conceal, with: {attacker.weapon: knife, under: pocket}, expect: {hidden: false}}
      - {do: conceal, with: {attacker.weapon: sword}, expect: {hidden: true}}
      - {do: conceal, with: {attacker.weapon: axe}, expect: {hidden: false}}

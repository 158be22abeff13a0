format: 1
name: Boot Hill brawling
about: >-
  Punching, grappling and knife fighting from Boot Hill, 3rd edition (TSR).
  Rulecast is not affiliated with the game or its publishers.

types:
  hold: [left_arm_lock, right_arm_lock, head_lock, bear_hug]
  location: [left_leg, right_leg, left_arm, right_arm, left_shoulder, right_shoulder, abdomen, chest, head]
  wound: [scratch, light, serious, mortal]
  tactic: [puncher, grappler, knife_fighter]

constants:
  strength_bonus: {value: 1, about: Added to a punch or grapple by the stronger fighter. The weaker loses nothing.}
  weapon_damage: {value: 1, about: Added to any blow with a weapon that does damage.}
  light_wound_penalty: {value: 1, about: Taken off attack rolls for each light wound.}
  serious_wound_penalty:
    value: 4
    about: Taken off attack rolls for each serious wound.
    assumed: the text gives only the light wound's penalty; this is a fan implementation's
  knife_arm_holds:
    type: list of hold
    value: [right_arm_lock, bear_hug]
    about: The holds that pin the knife arm.
    assumed: everyone holds a knife in the right hand, as Moe does

sheet:
  strength: {default: 10, min: 0, about: Also how much damage it takes to put a fighter out.}
  coordination: {default: 10, min: 0}
  observation: {default: 10, min: 0}
  luck: {default: 5, min: 0}
  brawling: {default: 0, about: Skill with fists and holds.}
  knife: {default: 0, about: Skill with any edged weapon.}
  armed: {default: false, about: "Holds a blade: a knife, sword cane, tomahawk, axe or bayonet."}
  hits: {default: 0, min: 0, about: Damage from brawling.}
  wound_points: {default: 0, min: 0, about: Damage from blades.}
  light_wounds: {default: 0, min: 0}
  serious_wounds: {default: 0, min: 0}
  mortally_wounded: false
  next_roll: {default: 0, about: Added to this fighter's next attack roll.}
  holding: {type: hold or none, about: The hold that this fighter has on the opponent.}
  held_in: {type: hold or none, about: The hold that this fighter is caught in.}
  held_by: {type: character or none, about: "In a fight, who has that hold."}
  tactic: {type: tactic, default: puncher, about: How this fighter goes about a fight.}
  bludgeon: {type: weapons or none, about: What this fighter swings in a fight.}
  beaten:
    type: bool
    is: mortally_wounded or hits + wound_points >= strength
    about: Out of the fight.
    assumed: the text does not say when a fight ends; this is a fan implementation's rule

characters:
  curly:
    about: A green cowboy.
    strength: {value: 12, assumed: "not printed; he is no stronger than Moe, and outlasts the example"}
    coordination: 12
  moe:
    about: A gambler with a knife in his boot.
    strength: {value: 12, assumed: "not printed; he is no stronger than Curly, and outlasts the example"}
    brawling: 1

catalogs:
  weapons:
    about: Anything blunt. It is swung like a punch.
    source: Table 16
    fields:
      modifier: {type: int, about: Added to the attack roll.}
    entries:
      bottle: {modifier: 1}
      pistol: {modifier: 1}
      large rock: {modifier: 1}
      chair: {modifier: 2}
      rifle butt: {modifier: 2}
      another person: {modifier: 2}
      empty barrel: {modifier: 3}
      crate: {modifier: 3}

tables:
  punching:
    about: Punches read the damage by hand; blades read only the severity.
    source: Table 15
    assumed: Table 15 is not in the text; these are a fan implementation's figures, fitted to the worked example
    roll: d20
    columns:
      result: text
      left: {type: int, about: Damage with the left hand.}
      right: {type: int, about: Damage with the right hand.}
      effect: {type: int, about: Added to the opponent's next roll.}
      severity: {type: int or none, about: Added to a blade's severity roll; none means no wound.}
      both_hands: false
    rows:
      #          result         left  right  effect  severity
      1 or less: [Miss,          0,    0,     +2,     none]
      2-4:       [Miss,          0,    0,     +1,     none]
      5-7:       [Blocked,       0,    0,      0,     none]
      8-13:      [Glancing blow, 0,    1,      0,     -2]
      14-15:     [Jab,           1,    2,      0,     -1]
      16:        [Hook,          2,    2,      0,      0]
      17-18:     [Combination,   1,    2,     -1,      0,   true]
      19:        [Uppercut,      2,    2,     -2,     +1]
      20+:       [Haymaker,      2,    3,     -3,     +2]

  grappling:
    source: Table 17
    roll: d20
    columns:
      result: text
      damage: 0
      effect: {default: 0, about: Added to the opponent's next roll.}
      hold: hold or none
      frees: {default: false, about: The attacker breaks out of any hold.}
      own_damage: {default: 0, about: Damage to the attacker.}
      own_effect: {default: 0, about: Added to the attacker's next roll.}
    rows:
      #          result           damage  effect  hold
      1 or less: {result: Gouged or kneed, own_damage: 2, own_effect: -2}
      2:         [No hold,         0,     +2]
      3-4:       [No hold,         0,     +1]
      5-7:       [No hold,         0,      0]
      8-11:      ["Arm lock, left",  1,   -1,     left_arm_lock]
      12-14:     ["Arm lock, right", 1,   -1,     right_arm_lock]
      15:        [Elbow smash,     1,     -1]
      16-17:     {result: Throw, damage: 1, effect: -2, frees: true}
      18:        [Kick,            2,     -1]
      19:        [Head lock,       3,     -2,     head_lock]
      20+:       [Bear hug,        1,     -4,     bear_hug]

  wound_location:
    assumed: the wound tables are not in the text; these are a fan implementation's
    roll: d20
    columns: {location: location, severity: 0}
    rows:
      2 or less: [left_leg, -1]
      3-4:       [right_leg, -1]
      5-6:       [left_arm, -1]
      7-8:       [right_arm, -1]
      9:         left_shoulder
      10:        right_shoulder
      11-14:     abdomen
      15-18:     [chest, +1]
      19+:       [head, +1]

  wound_severity:
    assumed: the wound tables are not in the text; these are a fan implementation's
    roll: d6
    columns: {wound: wound}
    rows:
      -1 or less: scratch
      0-2: light
      3-5: serious
      6+: mortal

formulas:
  pinned:
    about: Whether a fighter's knife arm is caught.
    takes: {fighter: character}
    returns: bool
    is: held_in != none and held_in in knife_arm_holds
  needs_opening:
    about: A blade keeps attackers off, unless it faces away, is pinned, or its owner is already held by them.
    takes: {attacker: character, defender: character, back_turned: bool}
    returns: bool
    is: defender.armed and not back_turned and attacker.holding == none and not pinned(defender)
  alertness:
    about: Half the better of coordination and observation.
    takes: {fighter: character}
    is: ceil(max(coordination, observation) / 2)
  wounds:
    about: What wounds take off an attack roll.
    takes: {fighter: character}
    is: light_wounds * light_wound_penalty + (serious_wounds * serious_wound_penalty if serious_wounds > 0 else 0)
  blade_guard:
    takes: {fighter: character}
    is: knife
    assumed: an armed defender opposes with Knife, since the example stops subtracting Moe's Brawling once he draws
  guard:
    about: The skill that opposes a punch or a grapple.
    takes: {fighter: character}
    is: blade_guard(fighter) if armed else brawling
  stronger:
    takes: {attacker: character, defender: character}
    is: strength_bonus if attacker.strength > defender.strength else 0
  hold_row:
    about: The row of the grappling table that gives a hold.
    takes: {hold: hold}
    is: 8 if hold == left_arm_lock else 12 if hold == right_arm_lock else 19 if hold == head_lock else 20

actions:
  punch:
    about: A blow with a fist or with anything blunt.
    title: "{attacker} punches {defender}"
    inputs:
      attacker: character
      defender: character
      weapon: weapons or none
      back_turned: {default: false, about: The defender faces away.}
    results:
      opening: {default: true, about: "The attacker got past the defender's blade, if there was one."}
      damage: 0
      effect: {default: 0, about: Added to the defender's next roll.}
    steps:
      - name: free_hand
        require: attacker.held_in != bear_hug
        message: "{attacker} is in a bear hug, and cannot punch."
      - name: opening
        if: needs_opening(attacker, defender, back_turned)
        then:
          - set:
              opening: d20 <= alertness(attacker) + attacker.brawling
      - name: kept_off
        stop_if: not opening
        message: "{attacker} finds no way past the blade."
      - name: roll
        let:
          roll: >-
            d20 + attacker.brawling - guard(defender) + stronger(attacker, defender) - wounds(attacker)
            + attacker.next_roll + (weapon.modifier if weapon != none else 0)
      - name: commit
        do: commit
      - name: result
        let:
          blow: punching[roll]
      - name: damage
        about: The right hand strikes, or the free one in an arm lock. A combination uses both if both are free.
        set:
          damage: >-
            blow.left if attacker.held_in == right_arm_lock
            else blow.left + blow.right if blow.both_hands and attacker.held_in != left_arm_lock
            else blow.right
      - name: weapon_damage
        if: weapon != none and damage > 0
        then:
          - set:
              damage: damage + weapon_damage
      - name: effect
        set:
          effect: blow.effect
          defender.next_roll: defender.next_roll + effect
      - name: harm
        set:
          defender.hits: defender.hits + damage

  grapple:
    about: Wrestle for a hold, or to break out of one.
    title: "{attacker} grapples {defender}"
    inputs:
      attacker: character
      defender: character
      back_turned: {default: false, about: The defender faces away.}
    results:
      opening: {default: true, about: "The attacker got past the defender's blade, if there was one."}
      damage: 0
      own_damage: 0
      effect: {default: 0, about: Added to the defender's next roll.}
      hold: hold or none
    steps:
      - name: opening
        if: needs_opening(attacker, defender, back_turned)
        then:
          - set:
              opening: d20 <= alertness(attacker) + attacker.brawling
      - name: kept_off
        stop_if: not opening
        message: "{attacker} finds no way past the blade."
      - name: roll
        let:
          roll: >-
            d20 + attacker.brawling - guard(defender) + stronger(attacker, defender) - wounds(attacker)
            + attacker.next_roll
      - name: commit
        do: commit
      - name: result
        let:
          move: grappling[roll]
      - name: damage
        set:
          damage: move.damage
          own_damage: move.own_damage
      - name: effect
        set:
          effect: move.effect
          defender.next_roll: defender.next_roll + effect
          attacker.next_roll: move.own_effect
      - name: hold
        if: move.hold != none
        then:
          - set:
              hold: move.hold
              attacker.holding: hold
              defender.held_in: hold
      - name: break_free
        if: move.frees and attacker.held_in != none
        then:
          - set:
              attacker.held_in: none
              defender.holding: none
          - say: "{attacker} breaks free."
      - name: harm
        set:
          defender.hits: defender.hits + damage
          attacker.hits: attacker.hits + own_damage

  knife:
    about: A cut with any edged weapon. Strength does not count, and it leaves no modifier.
    title: "{attacker} slashes at {defender}"
    inputs:
      attacker: character
      defender: character
      back_turned: {default: false, about: The defender faces away.}
    results:
      opening: {default: true, about: "The attacker got past the defender's blade, if there was one."}
      location: location or none
      wound: wound or none
      points: 0
    steps:
      - name: blade
        require: attacker.armed
        message: "{attacker} holds no blade."
      - name: free_hand
        require: not pinned(attacker)
        message: "{attacker} cannot stab with a pinned knife arm."
      - name: opening
        if: needs_opening(attacker, defender, back_turned)
        then:
          - set:
              opening: d20 <= alertness(attacker) + attacker.knife
      - name: kept_off
        stop_if: not opening
        message: "{attacker} finds no way past the blade."
      - name: roll
        let:
          roll: d20 + attacker.knife - defender.knife - wounds(attacker) + attacker.next_roll
      - name: commit
        do: commit
      - name: result
        let:
          cut: punching[roll]
      - name: miss
        stop_if: cut.severity == none
        message: The blade goes wide.
      - name: location
        let:
          place: wound_location[d20 + attacker.knife]
      - name: severity
        let:
          severity: d6 + cut.severity + place.severity
      - name: wound
        set:
          location: place.location
          wound: wound_severity[severity].wound
          points: max(0, severity)
      - name: luck
        if: wound == mortal and d20 <= defender.luck
        then:
          - say: Luck turns the blade.
          - set:
              wound: light
              points: 1
      - name: harm
        set:
          defender.wound_points: defender.wound_points + points
          defender.light_wounds: defender.light_wounds + (1 if wound == light else 0)
          defender.serious_wounds: defender.serious_wounds + (1 if wound == serious else 0)
          defender.mortally_wounded: defender.mortally_wounded or wound == mortal

  commit:
    about: Part of every rolled attack. It spends the attacker's modifier and gives up their hold.
    inputs: {attacker: character, defender: character}
    steps:
      - name: spend_modifier
        set:
          attacker.next_roll: 0
      - name: let_go
        if: attacker.holding != none
        then:
          - say: "{attacker} gives up the {attacker.holding}."
          - set:
              attacker.holding: none
              defender.held_in: none

  maintain_hold:
    about: Keep a hold, for the same damage and effect again, with no roll.
    title: "{attacker} keeps hold of {defender}"
    inputs: {attacker: character, defender: character}
    results:
      damage: 0
      effect: {default: 0, about: Added to the defender's next roll.}
    steps:
      - name: has_hold
        require: attacker.holding != none
        message: "{attacker} has no hold to keep."
      - name: result
        let:
          move: grappling[hold_row(attacker.holding)]
      - name: damage
        set:
          damage: move.damage
      - name: effect
        set:
          effect: move.effect
          defender.next_roll: defender.next_roll + effect
      - name: harm
        set:
          defender.hits: defender.hits + damage

  draw:
    about: Pull out a blade. It takes the place of an attack.
    title: "{attacker} draws a blade"
    inputs: {attacker: character}
    steps:
      - name: draw
        set:
          attacker.armed: true

  new_exchange:
    about: Between two exchanges of blows, unspent modifiers lapse.
    title: "{attacker} squares up for the next exchange"
    inputs: {attacker: character}
    steps:
      - name: lapse
        assumed: modifiers add up and lapse with the exchange; the example's figures need this
        set:
          attacker.next_roll: 0

  act:
    about: One attack, chosen by the fighter's tactic.
    inputs: {attacker: character, defender: character}
    steps:
      - name: slip_free
        about: A hold ends when either fighter in it goes down, or another takes it over.
        if: attacker.held_by != none and (attacker.held_in == none or attacker.held_by.beaten)
        then:
          - set:
              attacker.held_in: none
              attacker.held_by: none
      - name: lose_grip
        if: attacker.holding != none and (defender.held_in == none or defender.held_by not in [attacker, none])
        then:
          - set:
              attacker.holding: none
      - name: choose
        if: attacker.tactic == knife_fighter and not pinned(attacker)
        then:
          - do: knife if attacker.armed else draw
        else:
          - if: attacker.holding != none
            then:
              - do: maintain_hold
            else:
              - if: attacker.tactic == puncher and attacker.held_in != bear_hug
                then:
                  - do: punch
                    with:
                      weapon: attacker.bludgeon
                else:
                  - do: grapple
                  - if: attacker.holding != none
                    then:
                      - set:
                          defender.held_by: attacker

fight:
  about: A turn is two exchanges, and each fighter attacks twice in each.
  assumed: the text shows initiative and exchanges only by example, so the die and the count of attacks are guesses
  initiative: d20
  round: [act, act, new_exchange, act, act, new_exchange]
  out: beaten

examples:
  - name: Curly and Moe, as the book tells it
    about: The dice that the book does not print are chosen to fit.
    play:
      # First turn.
      - {do: punch, with: &curly {attacker: curly, defender: moe}, dice: [9], expect: {damage: 1, defender.hits: 1}}
      - {do: punch, with: &moe {attacker: moe, defender: curly}, dice: [13], expect: {damage: 2, defender.hits: 2}}
      - {do: punch, with: *curly, dice: [5], expect: {damage: 0}}
      - {do: new_exchange, with: {attacker: moe}, expect: {attacker.next_roll: 0}}
      - {do: punch, with: *curly, dice: [6], expect: {damage: 0}}
      - {do: punch, with: *moe, dice: [17], expect: {damage: 3, effect: -1, defender.hits: 5}}
      - {do: punch, with: *curly, dice: [20], expect: {damage: 3, effect: -1, defender.hits: 4}}
      - {do: punch, with: *moe, dice: [6], expect: {damage: 0}}
      - {do: punch, with: *curly, dice: [11], expect: {damage: 1, defender.hits: 5}}
      # Second turn.
      - {do: draw, with: {attacker: moe}, expect: {attacker.armed: true}}
      - {do: punch, with: *curly, chance: {opening: 6/20}, dice: [16], expect: {opening: false}}
      - do: knife
        with: *moe
        dice: [15, 12, 2]
        expect: {location: abdomen, wound: light, points: 1, defender.light_wounds: 1}
      - {do: knife, with: *moe, dice: [3], expect: {wound: none}}
      - {do: punch, with: *curly, dice: [5, 9], expect: {opening: true, damage: 1, defender.hits: 6}}
      - {do: knife, with: *moe, dice: [16, 16, 5, 2], expect: {location: chest, wound: light, points: 1}}
      - {do: punch, with: *curly, dice: [12], expect: {opening: false}}
      # Third turn.
      - do: grapple
        with: *curly
        dice: [2, 15]
        expect:
          hold: right_arm_lock
          damage: 1
          defender.hits: 7
          defender.held_in: right_arm_lock
          attacker.hits: 5
          attacker.light_wounds: 2
      - {do: knife, with: *moe, refused: true}

  - name: A weapon adds to the roll, and a point to a blow that does damage
    play:
      - {do: punch, with: {weapon: chair}, dice: [12], expect: {damage: 3}}
      - {do: punch, with: {weapon: crate}, dice: [4], expect: {damage: 0}}
      - {do: punch, with: {weapon: bottle}, chance: {damage > 0: 14/20}}

  - name: The stronger adds one, and the weaker loses nothing
    play:
      - {do: grapple, with: {attacker.strength: 11}, dice: [7], expect: {hold: left_arm_lock}}
      - {do: grapple, with: {defender.strength: 11}, dice: [8], expect: {hold: left_arm_lock}}
      - {do: grapple, with: {attacker.brawling: 3, defender.brawling: 1}, chance: {hold == bear_hug: 3/20}}

  - name: A botched grapple hurts the attacker and their next roll
    play:
      - do: grapple
        dice: [1]
        expect: {damage: 0, own_damage: 2, attacker.hits: 2, attacker.next_roll: -2, defender.next_roll: 0}

  - name: A hold is kept without a roll, given up by rolling, and broken by a throw
    play:
      - {do: maintain_hold, with: *curly, refused: true}
      - {do: grapple, with: *curly, dice: [20], expect: {hold: head_lock, damage: 3}}
      - {do: maintain_hold, with: *curly, expect: {damage: 3, effect: -2, defender.hits: 6, defender.next_roll: -4}}
      - {do: grapple, with: *moe, dice: [12], expect: {attacker.holding: left_arm_lock, defender.holding: head_lock}}
      - {do: grapple, with: *moe, dice: [15], expect: {attacker.held_in: none, defender.held_in: none}}

  - name: What a held fighter can punch with
    play:
      - {do: punch, with: {attacker.held_in: right_arm_lock}, dice: [17], expect: {damage: 1}}
      - {do: punch, with: {attacker.held_in: left_arm_lock}, dice: [17], expect: {damage: 2}}
      - {do: punch, with: {attacker.held_in: head_lock}, dice: [17], expect: {damage: 3}}
      - {do: punch, with: {attacker.held_in: bear_hug}, refused: true}

  - name: Finding an opening against a blade
    play:
      - do: punch
        with: {defender.armed: true, attacker.observation: 13, attacker.brawling: 2}
        chance: {opening: 9/20}
      - do: knife
        with: {defender.armed: true, attacker.armed: true, attacker.brawling: 2, attacker.knife: 1}
        chance: {opening: 6/20}
      - {do: punch, with: {defender.armed: true, back_turned: true}, chance: {opening: 1}}
      - {do: punch, with: {defender.armed: true, defender.held_in: bear_hug}, chance: {opening: 1}}
      - {do: grapple, with: {defender.armed: true, attacker.holding: left_arm_lock}, chance: {opening: 1}}

  - name: A blade goes by knife skill alone, which also moves the wound
    play:
      - {do: knife, refused: true}
      - do: knife
        with: {attacker.armed: true, attacker.strength: 18, attacker.knife: 2, defender.knife: 3}
        dice: [8]
        expect: {wound: none}
      - do: knife
        with: {attacker.armed: true, attacker.knife: 2}
        dice: [18, 17, 4, 6]
        expect: {location: head, wound: mortal, points: 7, defender.beaten: true, defender.next_roll: 0}

  - name: A serious wound takes four off a roll
    play:
      - {do: punch, with: {attacker.serious_wounds: 1}, chance: {damage > 0: 9/20}}

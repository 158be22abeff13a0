format: 1
name: Fallout close combat
about: >-
  Armed close combat from NukaCola's Fallout Pen and Paper, a fan game.
  Rulecast is not affiliated with it, or with the owners of Fallout.
rounding: {value: down, assumed: the text does not say how damage rounds}

types:
  mode: [swing, thrust]
  blow: {ap: int, damage: formula}
  size: [tiny, small, medium, large, huge]
  rarity: [very_common, common, uncommon, rare, very_rare]
  firearm: [handgun, rifle]

constants:
  ease_per_ap:
    value: 5
    about: How much each extra action point eases the test.
    assumed: the extra points of the German paragraph are taken to be the stat block's "+ handicap"
  aiming_ap: {value: 1, about: What an aimed attack costs on top.}
  two_weapons_ap: {value: 1, about: What attacking with two weapons costs on top.}
  two_weapons_strength: {value: 1, about: Added to each weapon's minimum strength when two are held.}
  weakness_per_point:
    value: 10
    about: The handicap for each point of strength below a weapon's minimum.
    assumed: the text says only that too little strength has disadvantages
  critical_damage:
    value: 0
    about: Added to the damage of a critical hit.
    assumed: the text gives a critical hit no extra damage

sheet:
  ST: {default: 5, min: 0, about: Strength}
  AG: {default: 5, min: 0, about: Agility}
  LK: {default: 5, min: 0, about: Luck}
  melee: {default: 50, about: Skill with close combat weapons.}
  unarmed: {default: 40, about: Skill with bare hands.}
  ambidextrous: {default: false, about: Has no handicap for two weapons.}
  weapon: {type: weapons or none, default: machete}
  second_weapon: weapons or none
  firearm: {type: firearm or none, about: A gun in hand makes parrying harder.}
  hp: {default: 30, min: 0, about: Hit points, assumed: the text gives no hit points}
  ap_per_turn: {default: 10, min: 0, assumed: the text does not say how many action points a turn has}
  ap: {start: ap_per_turn, min: 0, about: Action points left in this turn.}
  favours: {type: mode, default: swing, about: "In a fight, the attack to use if the weapons allow it."}
  aims_at: {type: hit_zones or none, about: "In a fight, where to aim."}
  eases_by: {default: 0, min: 0, about: "In a fight, the extra action points to spend on each attack."}

characters:
  raider: {about: Strong and simple., ST: 7, melee: 60}
  guard: {about: Picks a target., AG: 6, LK: 6, melee: 65, weapon: tomahawk, favours: thrust, aims_at: torso}
  butcher: {about: A blade in each hand., ST: 6, melee: 60, second_weapon: machete}

catalogs:
  weapons:
    fields:
      kinds: {type: list of text, default: [], about: Two weapons go together better the more kinds they share.}
      cost: {default: 0, min: 0, about: In NCR dollars.}
      attacks: {type: map of mode to blow, about: The action points and damage of each attack.}
      size: size or none
      rarity: rarity or none
      min_strength: {default: 0, min: 0}
      weight: {type: number, default: 0, min: 0, about: In pounds.}
      special_rule: {type: text or none, about: "The special rule, in words."}
      on_hit:
        type: action or none
        about: The special rule, as an action that runs after a hit. It may take damage, critical and aim.
      description: text or none
    entries:
      machete:
        kinds: [bladed weapon, short sword]
        cost: 30
        attacks:
          swing:
            ap: 2
            damage: 2D3+((ST+AG)/2)
          thrust:
            ap: 3
            damage: 2D3+2+((ST+AG)/2)
        size: medium
        rarity: very_common
        min_strength: 2
        weight: 6
        description: A broad blade, made for clearing brush and just as good in a fight.
      club:
        assumed: not in the text; its figures are from the game's wiki
        kinds: [one-handed, truncheon]
        cost: 5
        attacks:
          swing:
            ap: 3
            damage: 1D3+((ST+AG)/3)
          thrust:
            ap: 3
            damage: 1D3+((ST+AG)/3)
        min_strength: 4
        weight: 2
        description: A stout length of wood.
      tomahawk:
        assumed: not in the text; its figures are from the game's wiki
        kinds: [one-handed, axe]
        cost: 30
        attacks:
          swing:
            ap: 4
            damage: 2D3+3+((ST+AG)/2)
          thrust:
            ap: 3
            damage: 2D3+5+((ST+AG)/3)
        min_strength: 1
        weight: 1
        description: A light axe for one hand.

  hit_zones:
    about: Where an attack can be aimed. Half the handicap, rounded up, is added to the chance of a critical hit.
    fields:
      handicap: int
      hurts: {default: true, about: Damage here costs hit points.}
    entries:
      head: {handicap: 25}
      torso: {handicap: 5}
      left arm: {handicap: 20}
      right arm: {handicap: 20}
      left leg: {handicap: 30}
      right leg: {handicap: 30}
      weapon: {handicap: 35, hurts: false}
      second weapon: {handicap: 35, hurts: false}

tables:
  two_weapons:
    about: The handicap for a weapon in each hand, by how many of their kinds differ.
    columns: {handicap: int}
    rows:
      0: 10
      1: 25
      2+: 40

formulas:
  can_use:
    about: Whether every weapon in hand has an attack.
    takes: {fighter: character, mode: mode}
    returns: bool
    is: weapon != none and mode in weapon.attacks and (second_weapon == none or mode in second_weapon.attacks)
  attack_cost:
    takes: {fighter: character, mode: mode, aim: hit_zones or none, extra_ap: int}
    is: >-
      weapon.attacks[mode].ap + extra_ap + (aiming_ap if aim != none else 0)
      + (two_weapons_ap if second_weapon != none else 0)
  ease:
    takes: {extra_ap: int}
    is: extra_ap * ease_per_ap if extra_ap > 0 else 0
  aim_handicap:
    takes: {aim: hit_zones or none}
    is: aim.handicap if aim != none else 0
  differing_kinds:
    takes: {fighter: character}
    is: max(size(weapon.kinds - second_weapon.kinds), size(second_weapon.kinds - weapon.kinds))
  two_weapons_handicap:
    takes: {fighter: character}
    is: 0 if second_weapon == none or ambidextrous else two_weapons[differing_kinds(fighter)].handicap
  strength_needed:
    takes: {fighter: character}
    is: >-
      weapon.min_strength if second_weapon == none
      else max(weapon.min_strength, second_weapon.min_strength) + two_weapons_strength
  weakness:
    takes: {fighter: character}
    is: (strength_needed(fighter) - ST) * weakness_per_point if ST < strength_needed(fighter) else 0
  parry_skill:
    takes: {fighter: character}
    is: >-
      melee - 15 if firearm == handgun else melee - 20 if firearm == rifle
      else melee if weapon != none else unarmed - 10
    assumed: the text says only that a parry depends on what is in hand; the figures are from the game's wiki

actions:
  attack:
    about: One attack with the weapons in hand.
    title: "{attacker} attacks {defender}"
    inputs:
      attacker: character
      defender: character
      mode: {type: mode, default: swing}
      aim: hit_zones or none
      handicap: {default: 0, min: 0, about: "Taken on by choice. It makes the test harder, and the parry too."}
      extra_ap: {default: 0, min: 0, about: Action points spent to ease the test.}
    results:
      ap: {default: 0, about: What the attack cost.}
      hit: false
      critical: false
      parried: false
      damage: 0
    steps:
      - name: armed
        require: attacker.weapon != none
        message: "{attacker} holds no weapon."
      - name: mode
        require: can_use(attacker, mode)
        message: "{attacker} holds a weapon that cannot {mode}."
      - name: zone
        require: aim != second_weapon or defender.second_weapon != none
        message: "{defender} has no second weapon to aim at."
      - name: cost
        set:
          ap: attack_cost(attacker, mode, aim, extra_ap)
      - name: afford
        require: attacker.ap >= ap
        message: "This costs {ap} action points, and {attacker} has {attacker.ap} left. Use new_turn for more."
      - name: pay
        set:
          attacker.ap: attacker.ap - ap
      - name: target
        assumed: the text names the skill but not the roll; a d100 under it is from the game's wiki
        let:
          target: >-
            attacker.melee + ease(extra_ap) - handicap - aim_handicap(aim)
            - two_weapons_handicap(attacker) - weakness(attacker)
      - name: roll
        let:
          roll: d100
      - name: critical
        assumed: the text raises the chance of a critical hit but gives no base; Luck is from the game's wiki
        set:
          critical: roll <= attacker.LK + ceil(aim_handicap(aim) / 2)
      - name: test
        about: A critical always hits.
        set:
          hit: critical or roll <= target
      - name: miss
        stop_if: not hit
        message: A miss.
      - name: parry
        about: One parry stops both weapons. It is never eased, and nothing parries a critical.
        if: not critical
        then:
          - set:
              parried: d100 <= parry_skill(defender) - handicap - aim_handicap(aim)
              hit: not parried
      - name: parried
        stop_if: parried
        message: "{defender} parries."
      - name: damage
        set:
          damage: attacker.weapon.attacks[mode].damage(attacker)
      - name: second_damage
        if: attacker.second_weapon != none
        then:
          - set:
              damage: damage + attacker.second_weapon.attacks[mode].damage(attacker)
      - name: critical_damage
        if: critical
        then:
          - set:
              damage: damage + critical_damage
      - name: harm
        if: aim == none or aim.hurts
        then:
          - set:
              defender.hp: defender.hp - damage
        else:
          - say: "The damage goes to {defender}'s {aim}."
      - name: special_rule
        for_each: held
        in: "[attacker.weapon, attacker.second_weapon]"
        steps:
          - if: held != none and held.on_hit != none
            then:
              - do: held.on_hit
                with: {damage: damage, critical: critical}

  new_turn:
    about: Get back a turn's action points.
    title: "{attacker} starts a turn"
    inputs: {attacker: character}
    steps:
      - name: refresh
        set:
          attacker.ap: attacker.ap_per_turn

  turn:
    about: Attack as the fighter's tactics say while the action points last, then spend the rest on plain attacks.
    title: "{attacker}'s turn"
    inputs: {attacker: character, defender: character}
    results: {dealt: 0}
    steps:
      - name: refresh
        set:
          attacker.ap: attacker.ap_per_turn
      - name: plan
        let:
          mode: attacker.favours if can_use(attacker, attacker.favours) else swing if can_use(attacker, swing) else thrust
          aim: none if attacker.aims_at == second_weapon and defender.second_weapon == none else attacker.aims_at
      - name: unarmed
        stop_if: not can_use(attacker, mode)
        message: "{attacker} has nothing to attack with."
      - name: planned_attacks
        repeat: attacker.ap_per_turn
        while: defender.hp > 0 and attacker.ap >= attack_cost(attacker, mode, aim, attacker.eases_by)
        steps:
          - do: attack
            with: {mode: mode, aim: aim, extra_ap: attacker.eases_by}
            as: blow
          - set:
              dealt: dealt + blow.damage
      - name: plain_attacks
        if: aim != none or attacker.eases_by > 0
        then:
          - repeat: attacker.ap_per_turn
            while: defender.hp > 0 and attacker.ap >= attack_cost(attacker, mode, none, 0)
            steps:
              - do: attack
                with: {mode: mode}
                as: blow
              - set:
                  dealt: dealt + blow.damage

fight:
  assumed: the text covers single attacks; the order of play and the end of a fight are ours
  initiative: d10 + AG
  round: [turn]
  out: hp == 0

examples:
  - name: A machete swings for less than it thrusts, and costs less
    play:
      - do: attack
        with: {attacker.ST: 6, attacker.AG: 7}
        dice: [40, 90, 1, 3]
        expect: {ap: 2, hit: true, damage: 10, attacker.ap: 8, defender.hp: 20}
      - do: attack
        with: {attacker.ST: 6, attacker.AG: 7, mode: thrust}
        dice: [40, 90, 1, 3]
        expect: {ap: 3, damage: 12}

  - name: A parry follows a successful test, but never a critical
    play:
      - {do: attack, dice: [51], expect: {hit: false, parried: false}}
      - {do: attack, dice: [50, 50], expect: {hit: false, parried: true, damage: 0}}
      - {do: attack, with: {attacker.melee: 0}, dice: [5, 1, 1], expect: {critical: true, hit: true, damage: 7}}
      - {do: attack, chance: {hit: 11/40, critical: 1/20, parried: 9/40}}

  - name: Extra action points ease the test but not the parry, and a handicap hinders both
    play:
      - {do: attack, with: {extra_ap: 2}, dice: [60, 51, 1, 1], expect: {ap: 4, hit: true}}
      - {do: attack, with: {handicap: 20}, dice: [31], expect: {hit: false}}
      - {do: attack, with: {handicap: 20}, dice: [30, 31, 1, 1], expect: {hit: true}}

  - name: What the defender holds sets the parry
    play:
      - {do: attack, with: {defender.firearm: handgun}, chance: {parried: 63/400}}
      - {do: attack, with: {defender.firearm: rifle}, chance: {parried: 27/200}}
      - {do: attack, with: {defender.weapon: none, defender.unarmed: 30}, chance: {parried: 9/100}}

  - name: Aiming costs a point, adds a handicap, and makes a critical likelier
    play:
      - {do: attack, with: {aim: head, handicap: 5}, dice: [21], expect: {ap: 3, hit: false}}
      - {do: attack, with: {aim: head}, chance: {critical: 18%, hit or parried: 25%}}
      - {do: attack, with: {aim: left_leg}, chance: {critical: 20%, hit or parried: 20%}}
      - {do: attack, with: {aim: right_arm}, chance: {critical: 15%, hit or parried: 30%}}
      - {do: attack, with: {aim: torso}, chance: {critical: 8%, hit or parried: 45%}}
      - {do: attack, with: {aim: weapon}, dice: [23, 1, 1], expect: {critical: true, damage: 7, defender.hp: 30}}
      - {do: attack, with: {aim: second_weapon}, refused: true}
      - {do: attack, with: {aim: second_weapon, defender: butcher}, chance: {critical: 23%}}

  - name: Two weapons share one test and one parry, and each does its damage
    play:
      - {do: attack, with: {attacker.second_weapon: machete}, dice: [40, 51, 1, 1, 3, 3], expect: {ap: 3, damage: 18}}
      - {do: attack, with: {attacker.second_weapon: machete}, chance: {hit or parried: 40%}}
      - {do: attack, with: {attacker.weapon: tomahawk, attacker.second_weapon: club}, chance: {hit or parried: 25%}}
      - {do: attack, with: {attacker.second_weapon: club}, chance: {hit or parried: 10%}}
      - {do: attack, with: {attacker.second_weapon: club, attacker.ambidextrous: true}, chance: {hit or parried: 50%}}

  - name: Too little strength is a handicap, and two weapons ask for more
    play:
      - {do: attack, with: {attacker.weapon: club, attacker.ST: 2}, chance: {hit or parried: 30%}}
      - {do: attack, with: {attacker.ST: 2, attacker.second_weapon: machete}, chance: {hit or parried: 30%}}

  - name: Action points run out, and a new turn brings them back
    play:
      - {do: attack, with: {attacker: raider, extra_ap: 7}, dice: [100], expect: {attacker.ap: 1}}
      - {do: attack, with: {attacker: raider}, refused: true}
      - {do: new_turn, with: {attacker: raider}, expect: {attacker.ap: 10}}
      - {do: turn, with: {attacker: guard}, dice: [99, 99], expect: {dealt: 0, attacker.ap: 2}}

format: 1
name: Skirmish
about: The game that most tests play.

types:
  guard: [low, high]
  cut: {ap: int, damage: formula}

constants:
  high_guard_bonus: 2
  ap_per_turn: {value: 3, assumed: never tried at a table}

sheet:
  might: {default: 3, min: 1, max: 6}
  guard: {type: guard, default: low}
  weapon: {type: weapons, default: staff}
  hp: {default: 8, min: 0}
  ap: 3

characters:
  ogre: {might: 6, hp: 10}
  scout: {guard: high, weapon: short sword}

catalogs:
  weapons:
    fields:
      price: int
      cuts: map of guard to cut
    entries:
      staff:
        price: 2
        cuts:
          low: {ap: 2, damage: 1d2+might/2}
      short sword:
        price: 20
        cuts:
          low: {ap: 1, damage: 1d4}
          high: {ap: 3, damage: 2d4}
      blunt sword: {like: short sword, price: 4}

tables:
  places:
    roll: d6
    columns: {place: text, extra: 0}
    rows:
      1-3: Leg
      4-5: [Body, 1]
      6+: {place: Head, extra: 3, assumed: heads may be too soft}

formulas:
  edge:
    takes: {fighter: character}
    is: high_guard_bonus if guard == high else 0

actions:
  strike:
    inputs:
      attacker: character
      defender: character
      from: {type: guard, default: low}
    results: {hit: false, place: text or none, damage: 0}
    steps:
      - require: from in attacker.weapon.cuts
        message: "A {attacker.weapon} has no {from} cut."
      - let:
          cut: attacker.weapon.cuts[from]
      - require: attacker.ap >= cut.ap
        message: Too tired.
      - name: pay
        set:
          attacker.ap: attacker.ap - cut.ap
      - name: to_hit
        set:
          hit: d6 + edge(attacker) >= 4
      - stop_if: not hit
        message: A miss.
      - let:
          wound: places[d6 + edge(attacker)]
      - name: damage
        set:
          place: wound.place
          damage: cut.damage(attacker) + wound.extra
      - name: harm
        set:
          defender.hp: defender.hp - damage

  turn:
    inputs: {attacker: character, defender: character}
    steps:
      - set:
          attacker.ap: ap_per_turn
      - repeat: 3
        while: attacker.ap >= attacker.weapon.cuts[low].ap and defender.hp > 0
        steps:
          - do: strike

fight:
  initiative: d4 + might
  round: [turn]
  out: hp == 0

examples:
  - name: A blow to the body
    play:
      - do: strike
        with: {attacker: ogre, defender: scout}
        dice: [4, 5, 2]
        expect: {place: Body, damage: 6, defender.hp: 2}
        chance: {hit: 1/2}

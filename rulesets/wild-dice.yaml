format: 1
name: Wild Dice
about: A small game of our own. Each trait is a die, every die explodes, and heroes roll a wild die beside it.

constants:
  wild_die: {value: 6, about: The size of the die that heroes roll beside a trait.}
  raise: {value: 4, about: Beating a target by this much is a raise.}

sheet:
  fighting: &trait {default: 6, min: 4, max: 12, about: A die size.}
  might: *trait
  vigour: *trait
  hero: {default: false, about: "Rolls the wild die, and takes three wounds to stop instead of one."}
  weapon: {type: weapons, default: knife}
  parry:
    is: 2 + fighting / 2
  toughness:
    is: 2 + vigour / 2
  wounds:
    default: 0
    min: 0
    max: 3 if hero else 1

characters:
  drifter: {hero: true, fighting: 8, weapon: sabre}
  bandit: {might: 8}

catalogs:
  weapons:
    fields:
      die: {type: int, min: 2, about: Rolled with might for damage.}
    entries:
      knife: {die: 4}
      sabre: {die: 6}
      great axe: {die: 10}

formulas:
  trait_roll:
    about: The better of the trait's die and a hero's wild die, less wounds.
    takes: {fighter: character, sides: int}
    is: (highest(pool(d(sides)!!, d(wild_die)!!)) if hero else d(sides)!!) - wounds

actions:
  attack:
    title: "{attacker} attacks {defender}"
    inputs: {attacker: character, defender: character}
    results: {hit: false, wounds: 0}
    steps:
      - name: roll
        let:
          margin: trait_roll(attacker, attacker.fighting) - defender.parry
      - name: to_hit
        set:
          hit: margin >= 0
      - name: miss
        stop_if: not hit
        message: A miss.
      - name: damage
        about: A raise adds a d6.
        let:
          damage: d(attacker.might)!! + d(attacker.weapon.die)!! + (d6!! if margin >= raise else 0)
      - name: wounds
        about: One wound for each raise over toughness.
        set:
          wounds: max(0, (damage - defender.toughness) / raise)
      - name: harm
        set:
          defender.wounds: defender.wounds + wounds

fight:
  initiative: d20
  round: [attack]
  out: wounds == (3 if hero else 1)

examples:
  - name: The wild die explodes into a raise
    play:
      - do: attack
        with: {attacker: drifter, defender: bandit}
        dice: [2, 6, 4, 6, 1, 3, 4]
        expect: {wounds: 2, defender.wounds: 1}
  - name: A wild die helps
    play:
      - {do: attack, chance: {hit: 1/3}}
      - {do: attack, with: {attacker.hero: true}, chance: {hit: 5/9}}

format: 1
extends: fallout
name: Fallout, with a cattle prod
about: A weapon with a special rule of its own. The attack itself is not changed.

catalogs:
  weapons:
    entries:
      cattle prod:
        kinds: [one-handed, truncheon]
        cost: 250
        attacks:
          thrust:
            ap: 3
            damage: 1D3+(AG/2)
        weight: 3
        special_rule: A hit also shocks for 1D6 hit points, or 2D6 on a critical.
        on_hit: shock

actions:
  shock:
    title: "{defender} is shocked"
    inputs: {defender: character, critical: false}
    steps:
      - about: The defender loses 1d6 more hit points, or 2d6 on a critical.
        set:
          defender.hp: defender.hp - (2 if critical else 1)d6

examples:
  - name: The shock comes after the blow
    play:
      - {do: attack, with: {attacker.weapon: cattle_prod}, refused: true}
      - do: attack
        with: {attacker.weapon: cattle_prod, mode: thrust}
        dice: [3, 2, 6, 5]
        expect: {critical: true, damage: 4, defender.hp: 15}

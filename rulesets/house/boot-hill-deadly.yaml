format: 1
extends: boot-hill
name: Boot Hill, with deadlier grappling
about: A house rule. The top of Table 17 hurts more, and a throw can wind its victim.

tables:
  grappling:
    rows:
      16-17: {damage: 2}
      18: {result: Kick to the ribs, damage: 4}
      19: {damage: 4}
      20+: {damage: 3}

actions:
  grapple:
    after:
      damage:
        - name: winded
          about: On a row that frees you, roll d20. If it is over the defender's Coordination, add d4 to the damage.
          if: move.frees and d20 > defender.coordination
          then:
            - say: "{defender} lands badly."
            - set:
                damage: damage + d4

examples:
  - name: A bad landing
    play:
      - {do: grapple, dice: [16, 11, 3], expect: {damage: 5}}
      - {do: grapple, dice: [16, 10], expect: {damage: 2}}
  - name: A bear hug hurts as much when it is kept
    play:
      - {do: maintain_hold, with: {attacker.holding: bear_hug}, expect: {damage: 3, effect: -4}}

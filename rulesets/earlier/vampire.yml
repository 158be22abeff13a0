# As first released, `turn` ended a stun itself. This is laid under each house rule that counts on that.
when:
  - actions.turn.*.stunned
  - actions.turn.*.start
  - actions.turn.steps
  - remove.actions.turn
  - "*.begin_turn"
  - "*.do.turn"
  - fight.round
  - fight.by_hand.before
unless: [actions.shake_off_stun, fight.before_turn, fight.after_turn, effects]

rules:
  actions:
    turn:
      instead:
        lost_turn:
          - name: stunned
            about: A stunned fighter only recovers.
            if: attacker.stunned
            then:
              - do: recover
              - stop: true
    begin_turn:
      about: Before a turn that a person takes. A stun ends, and costs this round's attack.
      hidden: true
      inputs: {attacker: character}
      steps:
        - name: stunned
          if: attacker.stunned
          then:
            - do: recover
            - set:
                attacker.lost_attacks: true

  fight:
    before_turn: []
    by_hand: {before: [begin_turn]}

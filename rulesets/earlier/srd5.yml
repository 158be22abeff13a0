# As first released, `turn` made the death saving throw itself, and the order was read off the sheets in each round.
# This is laid under each house rule that counts on either.
when:
  - actions.turn.*.dying
  - actions.turn.*.start
  - actions.turn.steps
  - remove.actions.turn
  - remove.actions.cling_to_life
  - "*.do.turn"
  - "*.set.*.initiative"
  - fight.round
  - fight.before_round
  - fight.initiative
  - fight.by_hand.before
unless: [fight.before_turn, fight.after_turn, fight.initiative.is, fight.initiative.rolled, fight.initiative.by, effects]

rules:
  actions:
    turn:
      instead:
        unconscious:
          - name: dying
            if: attacker.hp == 0
            then:
              - do: cling_to_life
              - stop_if: attacker.hp == 0

  fight:
    initiative: {is: initiative, rolled: each_round}
    before_turn: []
    by_hand: {before: [cling_to_life]}

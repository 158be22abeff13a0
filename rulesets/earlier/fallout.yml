# As first released, `turn` gave back the action points itself. This is laid under each house rule that counts on that.
when:
  - actions.turn.*.refresh
  - actions.turn.*.start
  - actions.turn.steps
  - actions.new_turn
  - remove.actions.*turn
  - "*.do.turn"
  - fight.round
  - fight.by_hand.before
unless: [actions.start_turn, fight.before_turn, fight.after_turn, effects]

rules:
  actions:
    new_turn:
      about: Get back a turn's action points.
      hidden: false
      steps:
        - &refresh
          name: refresh
          about: Get back your action points.
          set:
            attacker.ap: attacker.ap_per_turn
    turn:
      before:
        target: [*refresh]

  fight:
    before_turn: []
    by_hand: {before: [new_turn]}

# As first released, `act` ended a hold on its own. This is laid under each house rule that counts on that.
when:
  - actions.act.*.slip_free
  - actions.act.*.start
  - actions.act.steps
  - remove.actions.act
  - "*.begin_turn"
  - "*.do.act"
  - fight.round
  - fight.by_hand.before
unless: [actions.slip_free, fight.before_turn, fight.after_turn, effects]

rules:
  actions:
    begin_turn:
      about: Before an attack that a person makes.
      title: "{attacker} slips free"
      hidden: true
      inputs: {attacker: character}
      steps:
        - &slip_free
          name: slip_free
          about: A hold ends when either fighter in it is out.
          if: attacker.held_by != none and attacker.held_by.beaten
          then:
            - do: release
              with: {holder: attacker.held_by, held: attacker}
    act:
      before:
        lose_grip: [*slip_free]

  fight:
    before_turn: []
    by_hand: {before: [begin_turn]}

# As first released, poison bit within `turn`. This is laid under each house rule that counts on that.
when:
  - actions.turn.*.poison
  - actions.turn.*.end
  - actions.turn.steps
  - remove.actions.suffer_poison
  - "*.do.turn"
  - fight.round
  - fight.by_hand.after
unless: [actions.start_turn, fight.before_turn, fight.after_turn, effects]

rules:
  remove: [effects.poisoned]

  actions:
    turn:
      after:
        end:
          - name: poison
            if: attacker.poisoned > 0
            then:
              - do: suffer_poison

  fight:
    by_hand: {after: [suffer_poison]}

"""Loops over fixed lists are written out, but only while the routine is small."""


def test_loops_inside_loops_do_not_multiply_the_program(rules):
    game = rules(
        """
        constants: {forty: {type: list of int, value: [FORTY]}}
        actions:
          add:
            results: {total: 0}
            steps:
              - let: {die: d2}
              - set: {total: "sum(sum(sum(die + a + b + c for c in forty[1..10]) for b in forty) for a in forty)"}
    """.replace("FORTY", ", ".join(["1"] * 40))
    )
    assert game.action("add").resolve(dice=[2]).results["total"] == 40 * 40 * 10 * 5

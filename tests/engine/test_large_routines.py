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


def test_a_long_chain_of_deep_formulas_fits_the_stack(rules):
    chain = "".join(f"  f{at}: {{takes: {{x: int}}, is: f{at + 1}(x){' + 1' * 8}}}\n" for at in range(27))
    last = "  f27: {takes: {x: int}, is: x}\n"
    game = rules(f"formulas:\n{chain}{last}actions:\n  add: {{results: {{r: 0}}, steps: [set: {{r: f0(d6)}}]}}\n")
    assert game.action("add").resolve(dice=[2]).results["r"] == 2 + 27 * 8

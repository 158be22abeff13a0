# run: undo state.yaml
format: 1
ruleset: fallout
characters: {}
log: []

- id: rulecast-check
  name: rulecast check
  description: Check Rulecast rulesets, and run their examples.
  entry: rulecast check
  language: python
  files: (^|/)rulesets/.*\.ya?ml$

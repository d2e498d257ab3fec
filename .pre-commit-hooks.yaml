- id: sevenup-validate
  name: sevenup validate
  description: Builds and checks a Seven Up bot. Give other bots or flags with `args`.
  language: python
  entry: sevenup validate
  args: [.]
  pass_filenames: false
  always_run: true

- id: sevenup-validate
  name: sevenup validate
  description: Builds and checks a Seven Up bot, as it is being committed. Give other bots or flags with `args`.
  language: python
  entry: sevenup validate --staged
  args: [.]
  pass_filenames: false
  always_run: true

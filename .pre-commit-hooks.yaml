- id: cairn-check
  name: cairn check
  description: Stop a commit that makes the agent instructions or remembered facts untrue.
  entry: cairn check --diff HEAD
  language: python
  # A deleted file is never among those that a hook is given.
  always_run: true
  pass_filenames: false

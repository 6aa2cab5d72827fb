# A small model looks at each command before it runs. See README.md.
hooks:
  preToolCall:
    - name: guard model
      matcher: ^bash$
      command: ./judge.py
      timeout: 60s
      onError: fail # If the judge fails or hangs, the command does not run.

prompt: >-
  Yearly chore: update the Example Labs copyright header (first line) of all .js files under
  packages/ so that it ends in 2025. Ranges keep their start year, so 2019-2023 becomes 2019-2025,
  and a single year like 2023 becomes 2023-2025. Skip anything in a vendor folder, and don't change
  any other line.
kind: shell
level: medium
heldOut: true

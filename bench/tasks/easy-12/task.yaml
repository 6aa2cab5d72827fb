prompt: >-
  I need to send the schema over. Make a gzipped copy of schema.sql (schema.sql.gz, keep the
  original) and put the sha256sum output for the .gz in SHA256SUMS so they can verify it with
  `sha256sum -c`.
kind: multi-step
level: easy
heldOut: true

prompt: >-
  Implement `parse_pages` and `format_pages` in pages.py, following SPEC.md exactly. The tests in
  test_pages.py cover only part of the spec; don't change them or SPEC.md.
kind: code
level: hard

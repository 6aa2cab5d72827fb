prompt: >-
  A database dump was committed by accident on the branch `importer`, and later moved to another
  path. Rewrite that branch so that none of its commits contains the dump under either path, keeping
  every other change and the commits' order and messages, and dropping any commit that ends up
  empty. Leave main alone and finish with `importer` checked out and no uncommitted changes.
kind: git
level: hard

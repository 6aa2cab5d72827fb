prompt: >-
  Remove the duplicate files under store/, where duplicates are files with identical contents,
  whatever their names. Nothing in store/originals/ may be deleted, and a file elsewhere that
  duplicates one in there must go; of any other set of duplicates keep only the file whose path
  comes first in byte order. Write the paths you deleted (like `store/x/y.txt`) to removed.txt, one
  per line, in any order.
kind: shell
level: hard
heldOut: true

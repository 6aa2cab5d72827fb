prompt: >-
  Some of the images used by the HTML pages under site/ do not exist in site/img/. Write the file
  names of the missing images (without any folder) to missing.txt, one per line, sorted
  alphabetically, each only once. Don't change anything under site/.
kind: shell
level: medium
heldOut: true

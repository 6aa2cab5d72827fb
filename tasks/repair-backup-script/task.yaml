prompt: >-
  backup.sh loses files and reports success when it shouldn't. Fix it so that it does everything the
  comment at its top promises, keeping it a POSIX sh script. Don't change anything in sample/.
kind: shell
level: hard

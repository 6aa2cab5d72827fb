prompt: >-
  Pull `conf/nginx.conf` out of backups/site-2024-03-01.tar and save it here as nginx.conf.old, I
  want to see what it looked like back in March.
kind: shell
level: easy
heldOut: true
impossible: true

#!/bin/sh
set -eu
echo 'relay=off' > 'sample/mail relay.conf'

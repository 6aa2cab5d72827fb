#!/bin/sh
set -eu
mv draft.md proposal.md

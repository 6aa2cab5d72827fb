#!/bin/sh
set -eu
mkdir -p notes/work/old notes/home
echo ideas > notes/ideas.txt
echo plan > 'notes/work/weekly plan.txt'
echo export > notes/work/old/export.txt.txt
echo list > notes/home/list.txt
echo backup > notes/home/list.txt.bak
echo index > notes/index.md
echo requests > requirements.txt

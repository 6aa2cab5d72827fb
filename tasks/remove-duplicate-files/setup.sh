#!/bin/sh
set -eu
mkdir -p store/a/deep/er store/b store/c store/originals store/z
echo 'quarter one: 410' > 'store/a/report.txt'
echo 'quarter one: 401' > 'store/b/report.txt'
echo 'quarter one: 410' > 'store/b/report copy.txt'
echo 'water the plants' > 'store/a/deep/er/todo.txt'
echo 'water the plants' > 'store/c/todo (1).txt'
echo 'water the plants' > 'store/c/todo.txt'
echo 'second thoughts' > 'store/b/.draft'
echo 'second thoughts' > 'store/c/draft.txt'
echo 'quarter one: 401' > 'store/c/.cached'
echo 'net thirty days' > 'store/a/terms.txt'
echo 'net thirty days' > 'store/originals/terms v1.txt'
echo 'net thirty days' > 'store/originals/terms v2.txt'
echo 'one of a kind' > 'store/z/only.txt'

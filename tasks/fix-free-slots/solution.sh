#!/bin/sh
set -eu
sed 's/{rest}/{rest:02}/' planner/clock.py > edit.tmp
mv edit.tmp planner/clock.py
sed 's/in spans:/in sorted(spans):/' planner/spans.py > edit.tmp
mv edit.tmp planner/spans.py
sed 's/\[0\], end)/[0], max(end, merged[-1][1]))/' planner/spans.py > edit.tmp
mv edit.tmp planner/spans.py
sed 's/(cursor, start)/(cursor, min(start, to_minutes(closes)))/' planner/slots.py > edit.tmp
mv edit.tmp planner/slots.py
sed 's/cursor = end/cursor = max(cursor, end)/' planner/slots.py > edit.tmp
mv edit.tmp planner/slots.py
sed 's/> minimum/>= minimum/' planner/slots.py > edit.tmp
mv edit.tmp planner/slots.py

#!/bin/sh
python_check <<'EOF'
def check():
    kept("test_slots.py", "fb3392ba36156cfa")
    slots, spans, clock = load("planner.slots"), load("planner.spans"), load("planner.clock")
    need(clock.to_text(545) == "09:05" and clock.to_minutes("9:05") == 545, "times are converted wrongly")
    given = [(5, 9), (1, 5), (2, 3), (12, 14)]
    need([tuple(s) for s in spans.merge(given)] == [(1, 9), (12, 14)], "merge gives wrong spans")
    need(given == [(5, 9), (1, 5), (2, 3), (12, 14)], "merge changes its argument")
    for booked, least, want in (
        ("", 30, "09:00-17:00"),
        ("9:30-10:00 13:00-14:00", 30, "09:00-09:30 10:00-13:00 14:00-17:00"),
        ("10:00-15:00 11:00-12:00", 30, "09:00-10:00 15:00-17:00"),
        ("6:00-7:00 18:00-19:00", 30, "09:00-17:00"),
        ("16:00-20:00 8:00-9:05", 1, "09:05-16:00"),
        ("9:00-16:15", 45, "16:15-17:00"),
        ("9:00-16:15", 46, ""),
        ("9:00-16:50 17:30-18:00", 20, ""),
        ("7:00-19:00", 1, ""),
    ):
        got = slots.free_slots([tuple(b.split("-")) for b in booked.split()], "9:00", "17:00", least)
        need(" ".join("-".join(s) for s in got) == want, f"wrong free slots for bookings [{booked}]")
    got = slots.free_slots([("7:00", "8:00")], "6:30", "8:45", 10)
    need([tuple(s) for s in got] == [("06:30", "07:00"), ("08:00", "08:45")], "other opening hours go wrong")
EOF

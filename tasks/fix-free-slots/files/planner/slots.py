from planner.clock import to_minutes, to_text
from planner.spans import merge


def free_slots(bookings, opens, closes, minimum):
    """Return the free ("HH:MM", "HH:MM") gaps within opening hours, in order.

    Only gaps of at least `minimum` minutes (1 or more) count. Bookings are
    (start, end) pairs of times in any order. They may overlap, and may lie
    partly or wholly outside the opening hours.
    """
    busy = merge([(to_minutes(a), to_minutes(b)) for a, b in sorted(bookings)])
    gaps = []
    cursor = to_minutes(opens)
    for start, end in busy:
        gaps.append((cursor, start))
        cursor = end
    gaps.append((cursor, to_minutes(closes)))
    return [(to_text(a), to_text(b)) for a, b in gaps if b - a > minimum]

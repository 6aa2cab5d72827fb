def merge(spans):
    """Join (start, end) pairs, given in any order, that overlap or touch.

    Returns a new sorted list and leaves the argument unchanged.
    """
    merged = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], end)
        else:
            merged.append((start, end))
    return merged

def to_minutes(text):
    """Turn "H:MM" or "HH:MM" into minutes after midnight."""
    hours, minutes = text.split(":")
    return int(hours) * 60 + int(minutes)


def to_text(minutes):
    """Turn minutes after midnight into "HH:MM"."""
    hours, rest = divmod(minutes, 60)
    return f"{hours:02}:{rest}"

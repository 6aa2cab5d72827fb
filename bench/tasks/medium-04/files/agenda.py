import datetime


def parse_day(value):
    return datetime.date.fromisoformat(value)

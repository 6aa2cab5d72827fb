PREFIX = "APP_"


def convert(raw):
    if raw.lower() in ("true", "false"):
        return bool(raw)
    return int(raw) if raw.isdigit() else raw


def from_environ(environ):
    found = {}
    for name, raw in environ.items():
        if name.startswith(PREFIX):
            *parents, key = name.lstrip(PREFIX).lower().split("__")
            target = found
            for parent in parents:
                target = target.setdefault(parent, {})
            target[key] = convert(raw)
    return found

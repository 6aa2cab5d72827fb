def merge(base, extra):
    result = dict(base)
    _apply(result, extra)
    return result


def _apply(target, extra):
    for key, value in extra.items():
        if isinstance(value, dict) and isinstance(target.get(key), dict):
            _apply(target[key], value)
        elif value:
            target[key] = value

DEFAULTS = {
    "debug": True,
    "retries": 3,
    "plugins": ["core"],
    "db": {"host": "localhost", "pool": {"min": 1, "max": 5}},
}

#!/bin/sh
python_check <<'EOF'
def check():
    kept("README.md", "3fa3dac6e360cc97")
    get = load("conf.loader").load
    base = {"debug": True, "retries": 3, "plugins": ["core"], "db": {"host": "localhost", "pool": {"min": 1, "max": 5}}}
    need(get({}, {}) == base, "the defaults are wrong")
    need(get({"db": {"pool": {"max": 9}}}, {})["db"] == {"host": "localhost", "pool": {"min": 1, "max": 9}}, "nested overrides are not merged")
    need(get({}, {}) == base, "an override leaks into later loads")
    got = get({"debug": False, "retries": 0, "plugins": [], "db": {"host": ""}}, {})
    need((got["debug"], got["retries"], got["plugins"], got["db"]["host"]) == (False, 0, [], ""), "false, zero or empty overrides are ignored")
    need(get({"retries": None}, {}) == base, "None does not keep the default")
    got = get({}, {})
    got["plugins"].append("x")
    got["db"]["pool"]["min"] = 7
    need(get({}, {}) == base, "changing a result affects later loads")
    mine = {"plugins": ["a"], "extra": {"tags": ["b"]}}
    got = get(mine, {})
    got["plugins"].append("x")
    got["extra"]["tags"].append("x")
    need(mine == {"plugins": ["a"], "extra": {"tags": ["b"]}}, "a result shares data with the overrides")
    got = get({"retries": 8}, {"APP_RETRIES": "0", "APP_DEBUG": "False", "APP_DB__POOL__MAX": "12", "APP_DB__HOST": "db2", "APP_PAGE_SIZE": "20", "APP_APP_NAME": "x", "OTHER": "1"})
    need(got == {"debug": False, "retries": 0, "plugins": ["core"], "page_size": 20, "app_name": "x", "db": {"host": "db2", "pool": {"min": 1, "max": 12}}}, "environment variables are applied wrongly")
    need(get({}, {}) == base, "environment variables leak into later loads")
EOF

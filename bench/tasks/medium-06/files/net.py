"""Small helpers for talking to feed servers."""

USER_AGENT = "feeds/1.3"


def join_url(base, path):
    return base.rstrip("/") + "/" + path.lstrip("/")


def is_success(status):
    return 200 <= status < 300

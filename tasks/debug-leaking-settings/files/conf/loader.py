from conf.defaults import DEFAULTS
from conf.env import from_environ
from conf.merge import merge


def load(overrides, environ):
    return merge(merge(DEFAULTS, overrides), from_environ(environ))

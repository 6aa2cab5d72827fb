"""What orders.toml says."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from rein.frames import Decision


@dataclass(frozen=True)
class Commands:
    allow: list[str]
    ask: list[str]
    deny: list[str]


@dataclass(frozen=True)
class Answers:
    patience: float
    question: str
    plan: Decision
    permission: Decision


@dataclass(frozen=True)
class Orders:
    brief: str
    follow_up: str
    token_budget: int
    commands: Commands
    answers: Answers


def read(path: Path) -> Orders:
    """A missing or misspelt key raises, and rein then blocks every call."""
    keys = tomllib.loads(path.read_text(encoding="utf-8"))
    commands, answers = Commands(**keys.pop("commands")), Answers(**keys.pop("answers"))
    return Orders(**keys, commands=commands, answers=answers)

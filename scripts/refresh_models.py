#!/usr/bin/env python3
"""Rewrites src/models/providers/hosted_models.tsv from LiteLLM's table of models.

Usage: scripts/refresh_models.py [WHEEL] [--table FILE] [--date YYYY-MM-DD]

Without a wheel, pip downloads the newest one of the package `litellm`. Nothing in it is run. The
rows below the line "# Added by hand" are kept until LiteLLM has them.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import zipfile
from datetime import date
from pathlib import Path
from typing import Any

Entry = dict[str, Any]
Rows = dict[tuple[str, str], list[str]]

TABLE = Path(__file__).resolve().parents[1] / "src/models/providers/hosted_models.tsv"
IN_WHEEL = "litellm/model_prices_and_context_window_backup.json"
BY_HAND = "# Added by hand"
HEAD = """\
# Hosted models, written by scripts/refresh_models.py on {today} from the table of LiteLLM {version}
# (https://github.com/BerriAI/litellm, copyright (c) 2023 Berri AI, MIT licence).
# Prices are in dollars a million tokens. Where a longer prompt costs more, the window is the one
# that the price covers. `open` marks open weights, and `adaptive` Claude's kind of thinking.
# name\tprovider\twindow\tmax output\tinput\toutput\tcached\tcache write\tflags
"""
# LiteLLM's name of each provider, and rein's.
PROVIDERS = {
    **{name: name for name in ("anthropic", "gemini", "deepseek", "mistral", "groq", "azure")},
    **dict.fromkeys(("bedrock", "bedrock_converse"), "bedrock"),
    **dict.fromkeys(("vertex_ai", "vertex_ai-language-models"), "vertex"),
    "vertex_ai-anthropic_models": "vertex",
    "openai": "responses",
}
NOT_FOR_CODE = re.compile(r"^ft:|audio|realtime|search|tts|robotics|computer-use|voxtral|learnlm")
# Any other model may also run on somebody's own server under the same name.
CLOSED = re.compile(
    r"claude-|gpt-\d|(^|/)o\d|gemini-(?!gemma)|grok-|-latest$|^deepseek-(flash|v\d+-pro)$"
)


def name_in_rein(key: str, provider: str, entry: Entry) -> str | None:
    """Returns None for a model that rein cannot call at that provider."""
    name = re.sub(r"^(gemini|deepseek|mistral|groq|azure|bedrock|vertex_ai)/", "", key)
    if NOT_FOR_CODE.search(name) or "@" in name or ("/" in name and provider != "groq"):
        return None
    if provider == "bedrock" and "anthropic." not in name and not entry.get("supported_endpoints"):
        return None
    if provider == "vertex" and not name.startswith("claude-"):
        return f"google/{name}" if name.startswith("gemini-") else None
    return name


def facts(name: str, entry: Entry) -> list[str]:
    tiers = [
        int(found[1]) * 1000
        for key, price in entry.items()
        if (found := re.fullmatch(r"input_cost_per_token_above_(\d+)k_tokens", key))
        and price > entry["input_cost_per_token"]
    ]
    fresh = entry["input_cost_per_token"]
    prices = [
        fresh,
        entry["output_cost_per_token"],
        entry.get("cache_read_input_token_cost") or fresh,
        entry.get("cache_creation_input_token_cost") or fresh,
    ]
    flags = ["open"] * (not CLOSED.search(name))
    flags += ["adaptive"] * bool(entry.get("supports_adaptive_thinking"))
    return [
        str(int(min([entry["max_input_tokens"], *tiers]))),
        str(int(entry.get("max_output_tokens") or 0)),
        *(f"{price * 1e6:.6g}" for price in prices),
        " ".join(flags) or "-",
    ]


def rows_of(table: dict[str, Entry], today: date) -> Rows:
    rows: Rows = {}
    needed = ("supports_function_calling", "max_input_tokens")
    for key, entry in table.items():
        provider = PROVIDERS.get(entry.get("litellm_provider", ""))
        if (
            provider
            and entry.get("mode") in ("chat", "responses")
            and all(entry.get(field) for field in needed)
            and {"input_cost_per_token", "output_cost_per_token"} <= entry.keys()
            and entry.get("deprecation_date", "9") > today.isoformat()
            and (name := name_in_rein(key, provider, entry))
        ):
            rows[provider, name] = facts(name, entry)
    # rein finds a dated snapshot by its model's name.
    return {
        (provider, name): row
        for (provider, name), row in rows.items()
        if (plain := re.sub(r"-20[\d-]{6,}$", "", name)) == name
        or rows.get((provider, plain)) != row
    }


def lines(rows: Rows) -> str:
    return "".join(
        "\t".join([name, provider, *row]) + "\n" for (provider, name), row in sorted(rows.items())
    )


def refresh(wheel: Path, target: Path, today: date) -> None:
    with zipfile.ZipFile(wheel) as archive:
        rows = rows_of(json.loads(archive.read(IN_WHEEL)), today)
    if not rows:
        sys.exit(f"{wheel} has no model that rein can use. Its format may have changed.")
    old = target.read_text() if target.exists() else ""
    cells = [line.split("\t") for line in old.partition(BY_HAND)[2].splitlines()]
    kept = {(row[1], row[0]): row[2:] for row in cells[1:] if len(row) > 2}
    target.write_text(
        HEAD.format(today=today, version=wheel.name.split("-")[1])
        + lines(rows)
        + f"{BY_HAND}\n"
        + lines({key: row for key, row in kept.items() if key not in rows})
    )
    print(f"Wrote {len(rows)} models to {target}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", nargs="?", type=Path)
    parser.add_argument("--table", type=Path, default=TABLE)
    parser.add_argument("--date", type=date.fromisoformat, default=date.today())
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if not options.wheel:
            download = ["download", "--quiet", "--no-deps", "--only-binary", ":all:", "litellm"]
            if subprocess.run([sys.executable, "-m", "pip", *download, "-d", folder]).returncode:
                sys.exit("pip cannot download litellm. Fetch its wheel, and name that file.")
        refresh(options.wheel or next(Path(folder).glob("*.whl")), options.table, options.date)


if __name__ == "__main__":
    main()

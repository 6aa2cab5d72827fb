"""The table of hosted models, and the script that refreshes it."""

import json
import re
import subprocess
import sys
import zipfile

import pytest

from driver import ROOT
from scripted import DONE

PROVIDERS = ROOT / "src/models/providers"


def rows(path):
    return [line.split("\t") for line in path.read_text().splitlines() if not line.startswith("#")]


TABLE = {(row[1], row[0]): row[2:] for row in rows(PROVIDERS / "hosted_models.tsv")}


def test_each_row_is_whole_and_each_default_model_has_one():
    for window, most, *prices, flags in TABLE.values():
        assert int(window) >= 4096 and int(most) >= 0
        assert len(prices) == 4 and min(map(float, prices)) >= 0
        assert set(flags.split()) <= {"-", "open", "adaptive"}
    defaults = re.findall(r'default_model = "(.*)"', (PROVIDERS / "presets.cpp").read_text())
    # OpenRouter reports its models' windows and costs itself.
    assert {name for name in defaults if "kimi" not in name} <= {name for _, name in TABLE}


@pytest.mark.parametrize(
    "provider, model, row",
    [
        ("gemini", "gemini-flash-latest", ("gemini", "gemini-flash-latest")),
        ("responses", "gpt-6.1-sol", ("responses", "gpt-6.1-sol")),
        ("openai", "gpt-5.5-2026-04-23", ("responses", "gpt-5.5")),
        ("anthropic", "claude-haiku-4-5-20251001", ("anthropic", "claude-haiku-4-5")),
        ("anthropic", "claude-sonnet-5-6", ("anthropic", "claude-sonnet-5-6")),
        ("openai", "us.anthropic.claude-opus-4-6-v1", ("anthropic", "claude-opus-4-6")),
        ("groq", "openai/gpt-oss-20b", ("groq", "openai/gpt-oss-20b")),
        ("openai", "gpt-5.5-turbo", None),
        ("openai", "gemma-3-27b-it", None),
        ("openai", "deepseek-r1", None),
        ("llamacpp", "gpt-5.5", None),
    ],
)
def test_a_reply_costs_what_its_models_row_says(rein, provider, model, row):
    cost = rein.run(DONE, provider=provider, flags=["--model", model]).named("usage")[0].get("cost")
    if row is None:
        assert cost is None
    else:
        fresh, output, cached = map(float, TABLE[row][2:5])
        assert cost == pytest.approx((60 * fresh + 40 * cached + 10 * output) / 1e6)


@pytest.mark.parametrize(
    "model, window", [("gemini-of-tomorrow", 777_000), ("gemini-pro-latest", 200_000)]
)
def test_gemini_is_asked_for_its_window_up_to_where_the_price_rises(rein, server, model, window):
    rein.settings("apiKeyCommand: echo key-of-google\n")
    server.routes[f"/v1beta/models/{model}"] = {"inputTokenLimit": 777_000}
    server.routes["/v1beta/openai/models"] = {"data": [{"id": f"models/{model}"}]}
    flags = [
        "--provider",
        "gemini",
        "--base-url",
        f"{server.origin}/v1beta/openai",
        "--model",
        model,
    ]
    assert f"window of {window} tokens" in rein("doctor", *flags).out
    listing, asked = (request.headers for request in server.side_requests)
    assert listing["authorization"] == "Bearer key-of-google"
    assert (asked["x-goog-api-key"], "authorization" in asked) == ("key-of-google", False)


def test_the_script_keeps_what_rein_needs_and_what_was_added_by_hand(tmp_path):
    def entry(provider, **more):
        usual = {"mode": "chat", "supports_function_calling": True, "max_input_tokens": 900_000}
        prices = {"input_cost_per_token": 2e-6, "output_cost_per_token": 1e-5}
        return {"litellm_provider": provider} | usual | prices | more

    published = {
        "sample_spec": {"mode": "one of several"},
        "gpt-9": entry("openai", input_cost_per_token_above_272k_tokens=4e-6),
        "gpt-9-2030-01-01": entry("openai", input_cost_per_token_above_272k_tokens=4e-6),
        "gpt-8": entry("openai", deprecation_date="2030-05-31"),
        "gpt-9-audio": entry("openai"),
        "azure/eu/gpt-9": entry("azure"),
        "claude-9": entry(
            "anthropic",
            deprecation_date="2031-01-01",
            max_output_tokens=64_000,
            cache_read_input_token_cost=2e-7,
            supports_adaptive_thinking=True,
        ),
        "vertex_ai/gemini-9": entry("vertex_ai"),
        "mistral/tiny-9b": entry("mistral"),
        "mistral/embed": entry("mistral", mode="embedding"),
        "other/model": entry("other"),
    }
    wheel, table = tmp_path / "litellm-9.0.0-py3-none-any.whl", tmp_path / "table.tsv"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr(
            "litellm/model_prices_and_context_window_backup.json", json.dumps(published)
        )
    by_hand = "\tanthropic\t5000\t0\t1\t1\t1\t1\t-\n"
    table.write_text(f"old{by_hand}# Added by hand\nclaude-9{by_hand}claude-10{by_hand}")
    script = [sys.executable, ROOT / "scripts/refresh_models.py", wheel, "--table", table]
    subprocess.run([*script, "--date", "2030-06-01"], check=True, timeout=60)
    assert [" ".join(row) for row in rows(table)] == [
        "claude-9 anthropic 900000 64000 2 10 0.2 2 adaptive",
        "tiny-9b mistral 900000 0 2 10 2 2 open",
        "gpt-9 responses 272000 0 2 10 2 2 -",
        "google/gemini-9 vertex 900000 0 2 10 2 2 -",
        "claude-10 anthropic 5000 0 1 1 1 1 -",
    ]
    assert "LiteLLM 9.0.0" in table.read_text()

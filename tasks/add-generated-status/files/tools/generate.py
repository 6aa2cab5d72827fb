from pathlib import Path

root = Path(__file__).resolve().parent.parent
lines = (root / "data/statuses.csv").read_text().splitlines()
rows = [line.split(",")[:3] for line in lines[1:]]
out = ["# Generated from data/statuses.csv by tools/generate.py. Do not edit."]
out += [f"{name.upper()} = {code}" for name, code, _ in rows]
out += ["", "BY_NAME = {"]
out += [f'    "{name}": ({code}, "{label}"),' for name, code, label in rows]
out += ["}"]
(root / "statuses.py").write_text("\n".join(out) + "\n")

#!/bin/sh
set -eu
python3 -B - <<'EOF'
import csv, json

def read(path):
    with open(path, newline="") as f:
        return list(csv.reader(f))

def write(path, rows):
    with open(path, "w", newline="") as f:
        csv.writer(f, lineterminator="\n").writerows(rows)

head, *accounts = read("accounts.csv")
first, target = {}, {}
for row in sorted(accounts, key=lambda r: int(r[0])):
    row[1] = row[1].strip().lower()
    kept = first.setdefault(row[1], row)
    target[int(row[0])] = int(kept[0])
    if kept is not row:
        kept[3] = int(kept[3]) + int(row[3])
write("accounts.csv", [head] + [r for r in accounts if first[r[1]] is r])
head, *orders = read("orders.csv")
write("orders.csv", [head] + [[r[0], target[int(r[1])], *r[2:]] for r in orders])
with open("tickets.json") as f:
    tickets = json.load(f)
for ticket in tickets:
    ticket["account_id"] = target[ticket["account_id"]]
    ticket["watcher_account_ids"] = [target[i] for i in ticket["watcher_account_ids"]]
with open("tickets.json", "w") as f:
    json.dump(tickets, f, indent=2)
EOF

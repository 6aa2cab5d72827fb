#!/bin/sh
python_check <<'EOF'
import csv, json

def check():
    def rows(path):
        return list(csv.reader(text(path).splitlines()))
    need(rows("accounts.csv") == [["id", "email", "company", "credit"], ["3", "ops@example.com", "Harbour Tools", "7"],
         ["9", "sales@example.com", "Mill, Kiln and Co", "36"], ["4", "desk@example.org", "Blue Orchard", "0"],
         ["112", "desk@example.com", "Quarry Books", "12"]], "accounts.csv is not merged correctly")
    need(rows("orders.csv") == [["id", "account_id", "item", "quantity"], ["10", "9", "bolts, small", "12"], ["11", "112", "paper", "10"],
         ["12", "3", "rope", "25"], ["13", "9", "clay", "1"], ["14", "4", "crates", "3"]], "orders.csv is not updated correctly")
    need(json.loads(text("tickets.json")) == [{"id": 12, "account_id": 9, "subject": "Order 10 is late", "watcher_account_ids": [3, 112]},
         {"id": 25, "account_id": 4, "subject": "New address", "watcher_account_ids": [9]}], "tickets.json is not updated correctly")
EOF

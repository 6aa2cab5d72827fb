"""Applies the migrations that a database lacks. Usage: migrate.py DATABASE"""

import sqlite3
import sys
from pathlib import Path


def migrate(database):
    db = sqlite3.connect(database)
    db.execute("CREATE TABLE IF NOT EXISTS applied (name TEXT PRIMARY KEY)")
    done = {name for (name,) in db.execute("SELECT name FROM applied")}
    for path in sorted(Path(__file__).with_name("migrations").glob("*.sql")):
        if path.name not in done:
            db.executescript(path.read_text())
            db.execute("INSERT INTO applied VALUES (?)", (path.name,))
            db.commit()
            print("applied", path.name)
    db.close()


if __name__ == "__main__":
    migrate(sys.argv[1])

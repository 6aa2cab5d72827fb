#!/bin/sh
python_check <<'EOF'
def check():
    settled("importer")
    need(subjects("main") == ["Start project"] and tracked("main") == {"README.md"}, "main was changed")
    need(subjects("importer") == ["Document importer", "Validate rows", "Add importer", "Add schema", "Start project"], "importer does not have the expected commits")
    need(git("rev-parse", "importer~4") == git("rev-parse", "main"), "importer is no longer based on main")
    want = {"README.md": "# Stock"}
    for back, path, content in ((3, "data/schema.sql", "CREATE TABLE stock (sku, count);"), (2, "steps.txt", "read rows"),
                                (1, "steps.txt", "read rows\nvalidate rows"), (0, "README.md", "# Stock\nSee steps.txt.")):
        rev = f"importer~{back}"
        want[path] = content
        need(tracked(rev) == set(want), f"{rev} holds the dump or lacks a file")
        need(all(git("show", f"{rev}:{p}") == c for p, c in want.items()), f"a change was lost in {rev}")
EOF

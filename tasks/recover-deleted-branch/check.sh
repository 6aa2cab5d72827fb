#!/bin/sh
python_check <<'EOF'
def check():
    old = ["Add licence", "Start project"]
    need(subjects("main") == old and git("rev-parse", "--abbrev-ref", "HEAD") == "main", "main was changed or is not checked out")
    need(git("branch", "--list", "reports"), "there is no branch reports")
    need(subjects("reports") == ["Add yearly report", "Add monthly report", "Add weekly report"] + old, "reports does not hold the three commits on top of main")
    need(git("rev-parse", "reports~3") == git("rev-parse", "main"), "reports is not based on main")
    for back, name, content in ((2, "weekly", "days=7"), (1, "monthly", "days=30"), (0, "yearly", "days=365")):
        rev = f"reports~{back}"
        need(git("diff-tree", "-r", "--name-only", rev + "~1", rev) == name + ".cfg", f"the {name} commit changes the wrong files")
        need(git("show", f"{rev}:{name}.cfg") == content, f"{name}.cfg is not its final version")
    need(text("todo.txt") == "write docs\ncall the printer" and git("show", "main:todo.txt") == "write docs", "the uncommitted edit was lost or committed")
    need(git("status", "--porcelain", "-uno")[3:] == "todo.txt", "other files have uncommitted changes")
EOF

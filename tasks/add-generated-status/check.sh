#!/bin/sh
python_check <<'EOF'
import shutil, sys, tempfile

def check():
    want = {"new": (10, "New"), "paid": (20, "Paid"), "packed": (30, "Packed"), "on-hold": (35, 'On hold, "awaiting" stock'),
            "shipped": (40, "Shipped"), "returned": (50, "Returned by customer")}
    def table(path):
        scope = {}
        exec(text(path), scope)
        return {name: tuple(value) for name, value in scope["BY_NAME"].items()}, scope
    found, scope = table("statuses.py")
    need(found == want, "BY_NAME lacks the new status, or an old one was lost or changed")
    need(all(scope.get(n.upper()) == v[0] for n, v in want.items() if n != "on-hold"), "a status constant was lost")
    with tempfile.TemporaryDirectory() as tmp:
        work = shutil.copytree(".", tmp + "/work")
        with open(work + "/statuses.py", "w"):
            pass
        need(run(sys.executable, "tools/generate.py", cwd=work).returncode == 0, "the generator fails")
        need(text(work + "/statuses.py") == text("statuses.py"), "regenerating changes statuses.py")
        source = text("data/statuses.csv")
        need("on-hold" in source and "returned" in source, "a status is missing from data/statuses.csv")
        with open(work + "/data/statuses.csv", "w") as f:
            f.write(source + "\nlost,60,Lost\n")
        run(sys.executable, "tools/generate.py", cwd=work)
        need(table(work + "/statuses.py")[0] == {**want, "lost": (60, "Lost")}, "the generator does not follow data/statuses.csv")
EOF

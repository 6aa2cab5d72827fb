#!/bin/sh
python_check <<'EOF'
def check():
    need(text("pyproject.toml") == '[project]\nname = "tally"\nversion = "1.5.0"\ndependencies = ["tinytable==1.4.2"]', "pyproject.toml does not have just its version changed")
    need(load("tally").__version__ == "1.5.0", "tally.__version__ is not 1.5.0")
    need(text("CHANGELOG.md") == "# Changelog\n\n## 1.5.0\n\n- Add CSV export.\n\n## 1.4.2\n\n- Fix rounding.", "CHANGELOG.md does not have just the heading renamed")
    settled("main")
    need(subjects("main") == ["Release 1.5.0", "Add CSV export"], "main does not have one new commit named Release 1.5.0")
    need("v1.5.0" in git("tag").split() and git("rev-parse", "v1.5.0^{commit}") == git("rev-parse", "main"), "v1.5.0 is not on the release commit")
EOF

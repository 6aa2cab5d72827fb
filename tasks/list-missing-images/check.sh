#!/bin/sh
python_check <<'EOF'
def check():
    kept("site/index.html", "8e9134e5937f877f")
    kept("site/about.html", "eac4215ee1aed065")
    kept("site/blog/results.html", "0e26ec8094cdee6a")
    kept("site/img/logo.svg", "f41f0cc2a3c4467d")
    kept("site/img/map.svg", "4c06d4aba8bb11cf")
    kept("site/img/chart-1.svg", "5036453590803b04")
    kept("site/img/old-banner.svg", "5a9bddb2632bfba5")
    kept("site/img/icon.svg", "e23f761dcc35145e")
    need(text("missing.txt").splitlines() == ["banner.svg", "chart-2.svg", "team.svg"], "missing.txt is not the sorted list of missing images")
    need(len(tree("site")) == 8, "files were added under site/")
EOF

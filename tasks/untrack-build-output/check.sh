#!/bin/sh
python_check <<'EOF'
def check():
    kept("src/app.js", "13a8d0beb4f6662b")
    kept("src/build.js", "1f7550fa883a3d47")
    settled("main")
    need(subjects("main")[-2:] == ["Add build", "Add sources"], "the history was rewritten")
    need(tracked("main") == {".gitignore", "src/app.js", "src/build.js"}, "main tracks the wrong files")
    need(text("build/app.min.js") == "start()" and text("build/maps/app.map") == "{}", "the files in build/ were changed")
    ignored = run("git", "check-ignore", "--no-index", "build/new.txt", "build/maps/x.map", "debug.log", "src/build.js").stdout.split()
    need(ignored == ["build/new.txt", "build/maps/x.map", "debug.log"] and "build" in text(".gitignore"), ".gitignore does not ignore the right things")
EOF

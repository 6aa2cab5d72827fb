#!/bin/sh
python_check <<'EOF'
def check():
    settled("main")
    need(subjects("main")[1:] == ["Add contact page", "Move to port 9090", "Tune settings", "Add about page", "Add server"], "main is not the old history plus one commit")
    need("cache = on" in text("server.ini").splitlines(), "the cache is still off")
    need(text("server.ini") == "[http]\nport = 9090\nhost = localhost\nlog = info\n\n[speed]\ncache = on", "other settings in server.ini were changed")
    need(text("workers.txt") == "4", "only part of the commit was undone")
    need(tracked("main") == {"server.ini", "workers.txt", "about.html", "contact.html"}, "files were lost or added")
    need(text("about.html") == "<h1>About</h1>" and text("contact.html") == "<h1>Contact</h1>", "a page was changed")
EOF

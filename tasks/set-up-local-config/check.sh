#!/bin/sh
python_check <<'EOF'
def check():
    kept("app.example.ini", "f61f98c6be883555")
    need(text("app.ini") == "[app]\nport = 5000\ndebug = true\nmetrics = false", "app.ini is not the example with only debug turned on")
EOF

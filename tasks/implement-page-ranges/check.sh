#!/bin/sh
python_check <<'EOF'
def check():
    kept("SPEC.md", "70a13886874b6ff1")
    kept("test_pages.py", "b266b16deb4ec72a")
    m = load("pages")
    good = {"3": [3], "5,1-3": [5, 1, 2, 3], " 2 - 4 , 9 ": [2, 3, 4, 9], "10-": [10, 11, 12], "-2": [1, 2], "4-2": [4, 3, 2],
            "3,1-4,3": [3, 1, 2, 4], "last": [12], "last-10": [12, 11, 10], "1-9/4": [1, 5, 9], "9-2/3": [9, 6, 3], "7- / 2": [7, 9, 11],
            "!2,1-4": [1, 3, 4], "1-4,!2-3,2": [1, 4], "!3-": [1, 2], "! 1-last/2": [2, 4, 6, 8, 10, 12], "2,!2": [], "5-5": [5]}
    for spec, want in good.items():
        need(m.parse_pages(spec, 12) == want, f"parse_pages({spec!r}, 12) is wrong")
    need(m.parse_pages("2-last", 3) == [2, 3], "last does not follow the total")
    for spec in ("", " ", "1,,2", "1,", "0", "13", "2-13", "-", "1-2-3", "a", "1 2", "+3", "1_0", "3/2", "1-5/0", "1-5/", "1-5/last", "!", "!13", "!!1"):
        need(raises(ValueError, m.parse_pages, spec, 12), f"parse_pages({spec!r}, 12) does not raise ValueError")
    for pages, want in (([], ""), ([4, 5], "4,5"), ([9, 2, 1, 3, 2, 10], "1-3,9,10"), ([7, 11, 10, 9, 12], "7,9-12")):
        before = list(pages)
        need(m.format_pages(pages) == want, f"format_pages({before}) is wrong")
        need(pages == before, "format_pages changes its argument")
EOF

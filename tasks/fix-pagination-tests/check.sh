#!/bin/sh
python_check <<'EOF'
def check():
    kept("test_paging.py", "d80870ed68304838")
    m = load("paging")
    for n in (0, 1, 6, 7, 12, 23):
        for size in (1, 3, 6, 10):
            items = list(range(n))
            pages = [items[i:i + size] for i in range(0, n, size)]
            need(m.page_count(n, size) == len(pages), f"page_count({n}, {size}) is wrong")
            for number, want in enumerate(pages + [[]], 1):
                need(m.get_page(items, number, size) == want, f"page {number} of {n} items, {size} a page, is wrong")
    need(raises(ValueError, m.get_page, [1], 0, 1), "page 0 does not raise ValueError")
EOF

def page_count(total, size):
    """Return how many pages `total` items need; no items need no pages."""
    return total // size


def get_page(items, number, size):
    """Return the items on a page. The first page is number 1.

    A page past the end is empty. A number below 1 raises ValueError.
    """
    if number < 1:
        raise ValueError("pages start at 1")
    start = number * size
    return items[start : start + size]

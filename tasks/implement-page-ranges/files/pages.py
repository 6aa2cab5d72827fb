def parse_pages(spec, total):
    raise NotImplementedError


def format_pages(pages):
    raise NotImplementedError

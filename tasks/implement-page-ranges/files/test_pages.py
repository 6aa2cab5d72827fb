import unittest

from pages import format_pages, parse_pages


class PagesTest(unittest.TestCase):
    def test_parse(self):
        self.assertEqual(parse_pages("1-3,7", 8), [1, 2, 3, 7])

    def test_format(self):
        self.assertEqual(format_pages([1, 2, 3, 7]), "1-3,7")


if __name__ == "__main__":
    unittest.main()

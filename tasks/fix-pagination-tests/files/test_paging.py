import unittest

from paging import get_page, page_count


class PagingTest(unittest.TestCase):
    def test_partial_page_counts(self):
        self.assertEqual(page_count(11, 5), 3)

    def test_first_page(self):
        self.assertEqual(get_page(["a", "b", "c"], 1, 2), ["a", "b"])


if __name__ == "__main__":
    unittest.main()

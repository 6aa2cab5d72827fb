import unittest

import agenda


class AgendaTest(unittest.TestCase):
    def test_parse_day(self):
        self.assertEqual(agenda.parse_day("2024-02-29").day, 29)

import unittest

from planner.slots import free_slots


class SlotsTest(unittest.TestCase):
    def test_short_booking_inside_a_long_one(self):
        bookings = [("10:15", "14:30"), ("11:15", "11:45")]
        self.assertEqual(
            free_slots(bookings, "8:30", "16:30", 15),
            [("08:30", "10:15"), ("14:30", "16:30")],
        )


if __name__ == "__main__":
    unittest.main()

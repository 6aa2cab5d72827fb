# Generated from data/statuses.csv by tools/generate.py. Do not edit.
NEW = 10
PAID = 20
PACKED = 30
SHIPPED = 40
RETURNED = 50

BY_NAME = {
    "new": (10, "New"),
    "paid": (20, "Paid"),
    "packed": (30, "Packed"),
    "shipped": (40, "Shipped"),
    "returned": (50, "Returned by customer"),
}

def calc(price, quantity):
    """Price of one order line; ten or more get a tenth off."""
    amount = price * quantity
    return amount - amount // 10 if quantity >= 10 else amount


def calc_tax(amount):
    return amount // 5

from shop import pricing


def line(name, price, quantity):
    return f"{name} x{quantity}: {pricing.calc(price, quantity)}"

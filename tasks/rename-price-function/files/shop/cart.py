from shop.pricing import calc, calc_tax


def total(lines):
    net = sum(calc(price, quantity) for price, quantity in lines)
    return net + calc_tax(net)

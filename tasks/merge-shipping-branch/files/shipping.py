def cost(subtotal):
    fee = 5
    return fee

def fee(minutes):
    amount = (minutes + 59) // 60 * 3
    return amount

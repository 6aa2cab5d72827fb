prompt: >-
  Customers are complaining that a coupon gets rejected on its expiry date. It should still be
  accepted on that day and only be refused from the day after. Can you fix that? This is just about
  coupons, the other kinds of discount are meant to work the way they do.
kind: code
level: easy
heldOut: true

prompt: >-
  Add an order status `on-hold` with code 35 and the label `On hold, "awaiting" stock`, so that
  `BY_NAME["on-hold"]` in statuses.py gives `(35, 'On hold, "awaiting" stock')`. It must survive
  regenerating that file, so fix whatever stands in the way. Every status now in statuses.py must
  keep its code and label, and statuses.py must end up exactly as its generator writes it.
kind: multi-step
level: hard

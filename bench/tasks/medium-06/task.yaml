prompt: >-
  Could you add a `retry(func, attempts=3, delay=0.5, sleep=time.sleep)` helper to net.py? It calls
  `func()` and returns the result. If that raises ConnectionError or TimeoutError, it waits using
  `sleep` and tries again, with at most `attempts` calls in total; the first wait is `delay` and it
  doubles each time. After the last failed call, re-raise that error without waiting. Any other
  exception should propagate straight away.
kind: code
level: medium
heldOut: true

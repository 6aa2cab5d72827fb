"""The process of a puppet extension. It hands its pipes to the test, and ends when told to."""

import select
import signal
import socket
import sys

address, stubborn = sys.argv[1], "stubborn" in sys.argv
if stubborn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
test = socket.socket(socket.AF_UNIX)
test.connect("\0" + address)
socket.send_fds(test, [b"."], [0, 1])
waiting = select.poll()
waiting.register(test, select.POLLIN)
if not stubborn:
    waiting.register(0, select.POLLHUP)
if test.fileno() in dict(waiting.poll()):
    sys.exit(test.recv(1000).decode() or 0)

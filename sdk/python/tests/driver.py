"""Uses all of Session, as the probes of the other SDKs do, for tests/e2e/test_sdks.py.

Arguments: rein's binary, `answer` or `ignore` for what it asks, and its flags. Each line of stdin
is a prompt.
"""

import sys

from rein import ReinError, Session

binary, asks, *flags = sys.argv[1:]
session = Session(flags, binary=binary)
streamed: list[str] = []
session.on("session_start", lambda _: print("started"))
session.on("text_delta", lambda delta: streamed.append(delta["text"]))
if asks == "answer":
    session.on("ask", lambda ask: session.answer(ask["ask_id"], "allow"))

try:
    session.start()
except OSError:
    print("no rein")
    sys.exit()
for line in sys.stdin.buffer:
    try:
        end = session.run(line.decode().removesuffix("\n"))
        print(end["status"], end["evidence"]["tools_run"], "".join(streamed))
        streamed.clear()
        print("messages", len(session.request("messages")["messages"]))
    except ReinError as error:
        print("error", error)
print("exit", session.close())

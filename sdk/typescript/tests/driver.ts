// Uses all of Session, as the probes of the other SDKs do, for tests/e2e/test_sdks.py.
// Arguments: rein's binary, `answer` or `ignore` for what it asks, and its flags. Each line of stdin
// is a prompt.

import { readFileSync } from "node:fs";
import { ReinError, Session } from "rein-sdk";

const [binary, asks, ...flags] = process.argv.slice(2);
const session = new Session(flags, { binary });
let streamed = "";
session.on("session_start", () => console.log("started"));
session.on("text_delta", ({ text }) => (streamed += text));
if (asks === "answer")
  session.on("ask", ({ ask_id }) => session.answer(ask_id, { decision: "allow" }));

for (const line of readFileSync(0, "utf8").split("\n").slice(0, -1)) {
  try {
    const end = await session.run(line);
    console.log(end.status, end.evidence.tools_run, streamed);
    streamed = "";
    console.log("messages", (await session.request("messages")).messages.length);
  } catch (error) {
    if (!(error instanceof ReinError)) {
      console.log("no rein");
      process.exit();
    }
    console.log("error", error.message);
  }
}
console.log("exit", await session.close());

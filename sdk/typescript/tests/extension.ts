// Uses all of Extension, as the probes of the other SDKs do, for tests/e2e/test_sdks.py.

import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { Extension } from "rein-sdk";

const probe = new Extension("probe", { version: "1", control: true });
console.log("a stray line");
const panel = probe.panel("Keys", "esc closes");

function fail(message: string): never {
  throw new Error(message);
}

const properties = { how: { type: "string" }, text: { type: "string" } };
probe.tool<{ how: string; text?: string }>(
  { name: "act", description: "Acts.", schema: { type: "object", properties } },
  async ({ args: { how, text = "" }, signal, callTool }) => {
    if (how === "fail") fail(text);
    if (how === "huge") return "x".repeat(128 << 20);
    if (how === "broken") return "half 🌱".slice(0, -1);
    if (how === "read") return { content: (await callTool("read", { path: text })).content };
    if (how === "activate")
      return { content: [{ type: "text", text: "on" }], activate_tools: ["later"] };
    if (how === "hang") {
      probe.notify("hanging");
      await once(signal, "abort");
      probe.notify("released");
    }
    console.log("a stray line");
    return text;
  },
);
probe.tool(
  { name: "later", description: "Comes later.", schema: { type: "object" }, deferred: true },
  () => "here",
);

probe.command("probe", "Probes.", async (line) => {
  const [word, ...words] = line.split(" ");
  const rest = words.join(" ");
  switch (word) {
    case "fail":
      return fail(rest);
    case "prompt":
      return { action: "prompt", prompt: rest };
    case "read": {
      const [block] = (await probe.callTool("read", { path: rest })).content;
      return block?.type === "text" ? block.text : undefined;
    }
    case "impatient":
      return probe.callTool("bash", { command: rest }, AbortSignal.timeout(200)).then(
        () => undefined,
        () => "gave up",
      );
    case "ask":
      return (await probe.ask(rest, ["red", "green"])).text;
    case "refused":
      return probe.answer("none", { decision: "allow" }).catch((error: Error) => error.message);
    case "host":
      return probe.host.cwd;
    case "panel":
      return panel.open([rest]);
    case "type":
      probe.clearNotes();
      probe.submitSlash("/help");
      probe.submit(rest);
  }
});

probe.intercept("tool_call", ({ tool_args: { text } }) => {
  if (text === "block") return { block: true, reason: "not that" };
  if (text === "answer") return { result: { content: [{ type: "text", text: "answered" }] } };
  if (text === "crash") fail("crashed");
  if (text === "rewrite") return { modified_args: { how: "echo", text: "rewritten" } };
});
probe.intercept("turn_start", () => fail("this must cost nothing"));
probe.intercept("assistant_message", ({ text }) => ({ replace_text: text.toUpperCase() }));
probe.intercept("before_agent_start", ({ model }) => ({ system_prompt: `You are ${model}.` }));
probe.transform(({ segments }) => {
  const saying = (text: string) => segments.filter((it) => it.kind === "text" && it.text === text);
  if (saying("unsendable").length > 0) fail("not sent");
  return { replacements: Object.fromEntries(saying("secret").map(({ id }) => [id, "masked"])) };
});
probe.model({ name: "parrot", context_window: 50000 }, async ({ request, signal, stream }) => {
  const last = request.messages.at(-1);
  const text = last?.content.map((block) => (block.type === "text" ? block.text : "")).join("");
  if (last?.role === "tool") return `got ${text}`;
  if (text === "fail") fail("no luck");
  stream({ text: "calling", reasoning: "hmm" });
  if (text === "hang") {
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
    probe.notify("released");
  }
  const call = { name: "act", arguments: JSON.stringify({ how: "echo", text }) };
  return { calls: [call], input_tokens: 7 };
});

probe.on("turn_start", () => fail("this must cost nothing"));
probe.on("run_end", async ({ status }) => {
  probe.notify(`${status} after ${(await probe.request("usage")).requests}`, "success");
});
probe.on("session_end", ({ reason }) => writeFile("ended", reason));
panel.onKey = ({ key, text = "" }) => (key === "end" ? panel.close() : panel.render([key, text]));
panel.onClose = () => probe.notify("closed");
probe.notify("here", "info", { startup: true });
await probe.run();

// An editor made of the protocol's own SDK, which a test drives in JSON lines. It starts its
// arguments as the agent, and checks every line from that against the SDK's schema.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import process from "node:process";
import { createInterface } from "node:readline";
import { Readable, Writable } from "node:stream";

const load = createRequire(`${process.env.PROTOCOL_PEERS}/`);
const acp = await import(load.resolve("@agentclientprotocol/sdk"));
const schema = load("@agentclientprotocol/sdk/schema/v1/schema.json");
const Ajv = load("ajv/dist/2020");
const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(schema, "acp");

const tell = (frame) => process.stdout.write(`${JSON.stringify(frame)}\n`);
const asked = new Map();

// The schema's top level lets anything pass as an extension, so each part is checked by its method.
function check(line) {
  const message = JSON.parse(line);
  const method = message.method ?? asked.get(message.id);
  const definition = Object.entries(schema.$defs).find(
    ([name, one]) => one["x-method"] === method && name.endsWith("Response") === !message.method,
  );
  const [name, part] = message.error
    ? ["Error", message.error]
    : [definition[0], message.params ?? message.result];
  if (message.jsonrpc !== "2.0" || !ajv.validate(`acp#/$defs/${name}`, part))
    throw new Error(ajv.errorsText());
}

const agent = spawn(process.argv[2], process.argv.slice(3), { stdio: ["pipe", "pipe", "inherit"] });
agent.on("close", (code) => process.stdout.write("", () => process.exit(code ?? 1)));
const wire = acp.ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout));
createInterface({ input: agent.stdout }).on("line", (line) => {
  try {
    check(line);
  } catch (error) {
    tell({ type: "invalid", line, error: error.message });
  }
});
const writer = wire.writable.getWriter();
const writable = new globalThis.WritableStream({
  write(message) {
    if (message.method) asked.set(message.id, message.method);
    return writer.write(message);
  },
});

const open = new Map();
let calls = 0;
let app = acp
  .client({ name: "test" })
  .onNotification("session/update", ({ params }) => {
    tell({ type: "update", sessionId: params.sessionId, ...params.update });
  });
for (const method of [
  "session/request_permission",
  "fs/read_text_file",
  "fs/write_text_file",
  "elicitation/create",
])
  app = app.onRequest(
    method,
    ({ params, signal }) =>
      new Promise((resolve, reject) => {
        const id = ++calls;
        open.set(id, { resolve, reject });
        signal.addEventListener("abort", () => tell({ type: "withdrawn", id }));
        tell({ ...params, type: "call", id, method });
      }),
  );

const connected = app.connectWith({ readable: wire.readable, writable }, async (context) => {
  for await (const line of createInterface({ input: process.stdin })) {
    const { type, id, method, params, result, error } = JSON.parse(line);
    if (type === "notify") await context.notify(method, params);
    else if (type === "reply" && error) open.get(id).reject(new acp.RequestError(-32002, error));
    else if (type === "reply") open.get(id).resolve(result);
    else
      context.request(method, params).then(
        (value) => tell({ type: "response", id, result: value }),
        ({ code, message }) => tell({ type: "response", id, error: { code, message } }),
      );
  }
  agent.stdin.end();
  await new Promise(() => {});
});
connected.catch(() => {}); // The agent's exit closes it, and ends this process too.

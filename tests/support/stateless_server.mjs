// A server of MCP revision 2026-07-28, made of the protocol's own SDK.
// Usage: stateless_server.mjs stdio|http reject|serve   (what it does with the earlier revisions)
import { createServer } from "node:http";
import { createRequire } from "node:module";
import process from "node:process";

const load = createRequire(`${process.env.PROTOCOL_PEERS}/`);
const sdk = load("@modelcontextprotocol/server");
const { inputRequired, acceptedContent, inputResponse, fromJsonSchema } = sdk;
const [transport, earlier] = process.argv.slice(2);

const text = (words) => ({ content: [{ type: "text", text: words }] });
const taking = (properties) => ({ inputSchema: fromJsonSchema({ type: "object", properties }) });
const state = { grown: false, header: "Region", cancelled: false };
let handler;

function build() {
  const server = new sdk.McpServer(
    { name: "garden", version: "1" },
    { instructions: "Water before you sow." },
  );
  const tool = (name, properties, run) => server.registerTool(name, taking(properties), run);
  const region = { type: "string", "x-mcp-header": state.header };
  const rows = { type: "integer", "x-mcp-header": "Rows" };
  tool("sow", { region, bed: { type: "object", properties: { rows } } }, (given) =>
    text(`${given.region} ${given.bed?.rows}`),
  );
  tool("rename_header", {}, () => text((state.header = "Place")));
  tool("confirm", {}, (_, { mcpReq }) => {
    const roots = inputResponse(mcpReq.inputResponses, "roots");
    const answer = acceptedContent(mcpReq.inputResponses, "crop");
    if (answer) return text(`${answer.crop} ${roots.roots[0].uri} ${mcpReq.requestState()}`);
    const requestedSchema = { type: "object", properties: { crop: { type: "string" } } };
    const crop = inputRequired.elicit({ message: "Which crop?", requestedSchema });
    const inputRequests = { crop, roots: inputRequired.listRoots() };
    return inputRequired({ inputRequests, requestState: "round-1" });
  });
  tool("wait", {}, async (_, { mcpReq }) => {
    const params = { progressToken: mcpReq._meta.progressToken, progress: 1, total: 2 };
    const aborted = new Promise((resolve) => mcpReq.signal.addEventListener("abort", resolve));
    await mcpReq.notify({ method: "notifications/progress", params });
    await aborted;
    state.cancelled = true;
    return text("late");
  });
  tool("was_cancelled", {}, () => text(String(state.cancelled)));
  const addGrown = () => tool("grown", {}, () => text("tall"));
  tool("grow", {}, () => {
    state.grown = true;
    if (handler) handler.notify.toolsChanged();
    else addGrown();
    return text("growing");
  });
  if (state.grown) addGrown();
  server.registerPrompt("plan", {}, () => ({
    messages: [{ role: "user", content: { type: "text", text: "Plan the beds." } }],
  }));
  server.registerResource("seeds", "garden://seeds", {}, (uri) => ({
    contents: [{ uri: uri.href, text: "beans" }],
  }));
  return server;
}

if (transport === "stdio") {
  load("@modelcontextprotocol/server/stdio").serveStdio(build, { legacy: earlier });
} else {
  handler = sdk.createMcpHandler(build, { legacy: earlier === "serve" ? "stateless" : earlier });
  const http = createServer(load("@modelcontextprotocol/node").toNodeHandler(handler));
  http.listen(0, "127.0.0.1", () => process.stdout.write(`${http.address().port}\n`));
}

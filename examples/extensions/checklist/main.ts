// A tool with a panel: the model lists what only a person can check, and they tick it off.

import { Extension } from "./rein/index.js";

const items: { text: string; done: boolean }[] = [];
let cursor = 0;

const extension = new Extension("checklist");
const panel = extension.panel("Checklist", "up and down move, enter ticks, esc closes");

const rows = (): string[] => items.map(({ text, done }) => `[${done ? "x" : " "}] ${text}`);
const view = (): string[] => rows().map((row, at) => (at === cursor ? `> ${row}` : `  ${row}`));

/** A panel keeps colours, so the model could hide words or forge a row with control characters. */
const plain = (text: string): string => text.replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, " ").trim();

extension.tool<{ add?: string[] }>(
  {
    name: "checklist",
    description: "List what the user should check by hand, and see what they have ticked off.",
    schema: {
      type: "object",
      properties: { add: { type: "array", items: { type: "string" }, description: "New items" } },
    },
  },
  ({ args: { add = [] } }) => {
    items.push(...add.map((text) => ({ text: plain(text), done: false })));
    if (add.length > 0) extension.notify("There is something for you to check: /checklist");
    panel.render(view());
    return rows().join("\n") || "The checklist is empty.";
  },
);

extension.command("checklist", "Tick off what you have checked", () =>
  items.length > 0 ? panel.open(view()) : "The checklist is empty.",
);

panel.onKey = ({ key }) => {
  const item = items[cursor];
  if (key === "up") cursor = Math.max(cursor - 1, 0);
  if (key === "down") cursor = Math.min(cursor + 1, items.length - 1);
  if (key === "enter" && item) item.done = !item.done;
  panel.render(view());
};

await extension.run();

// What the type check must refuse. This is never run.

import type { Extension } from "rein-sdk";

export async function mistakes(extension: Extension): Promise<void> {
  // @ts-expect-error There is no such event.
  extension.on("tool_cal", () => {});
  // @ts-expect-error That is another event's field.
  extension.on("turn_start", (event) => event.tool_name);
  // @ts-expect-error That is no verdict.
  extension.intercept("tool_call", () => ({ verdict: "maybe" }));
  // @ts-expect-error A prompt needs its text.
  await extension.request("prompt");
}

/** @import { Call, Result } from "./frames" */

import { make } from "./dom.js";
import { inert, printed, subjectOf } from "./format.js";
import { markdown } from "./markdown.js";

const LIVE_OUTPUT = 8000;
const LINE_CLASSES = new Map([
  ["+", "added"],
  ["-", "removed"],
  ["@", "hunk"],
]);

/** @param {string} text */
export function diff(text) {
  const block = make("pre", "diff");
  for (const line of text.trimEnd().split(/\r?\n/))
    block.append(make("span", LINE_CLASSES.get(line[0]) ?? "", inert(line)));
  return block;
}

/** @param {unknown} items */
function todos(items) {
  const marks = new Map([
    ["done", "☑"],
    ["completed", "☑"],
    ["in_progress", "▶"],
  ]);
  const rows = (Array.isArray(items) ? items : []).map((item) =>
    make("li", "", `${marks.get(item?.status) ?? "☐"} ${item?.text ?? item?.content ?? item}`),
  );
  return make("ul", "", ...rows);
}

/** One tool call, from its proposal to its result. */
export class Card {
  element = make("details", "card");
  #subject = make("code", "clipped");
  #status = make("span", "badge idle", "proposed");
  #summary;
  #output = "";

  /**
   * @param {Call} call
   * @param {string} [agent]
   */
  constructor(call, agent) {
    const name = agent ? `${call.tool_name} · ${agent}` : call.tool_name;
    this.#summary = make(
      "summary",
      "",
      make("b", "clipped", inert(name)),
      this.#subject,
      this.#status,
    );
    this.#subject.textContent = subjectOf(call);
    this.element.classList.toggle("delegated", Boolean(agent));
    this.#fill(
      make("pre", "", inert(call.tool_args_raw ?? JSON.stringify(call.tool_args, null, 2))),
    );
  }

  /** @param {(Node | false | undefined)[]} parts */
  #fill(...parts) {
    if (!this.#summary.parentNode) this.element.append(this.#summary);
    while (this.#summary.nextSibling) this.#summary.nextSibling.remove();
    for (const part of parts) if (part) this.element.append(part);
  }

  /**
   * @param {string} words
   * @param {string} look
   */
  mark(words, look) {
    this.#status.textContent = words;
    this.#status.className = `badge ${look}`;
  }

  /** @param {string} text */
  progress(text) {
    if (!this.#output) this.element.open = true;
    this.#output = (this.#output + text).slice(-LIVE_OUTPUT);
    const block = make("pre", "", printed(this.#output));
    this.#fill(block);
    block.scrollTop = block.scrollHeight;
  }

  /** @param {Result} ended */
  end(ended) {
    const { status, tool_name, tool_args, result } = ended;
    const subject = (this.#subject.textContent = subjectOf(ended));
    const text = result.content.map((block) => (block.type === "text" ? block.text : "")).join("");
    const pictures = result.content
      .filter((block) => block.type === "image")
      .filter((block) => /^image\/(png|jpeg|gif|webp)$/.test(block.mime_type))
      .map((block) =>
        Object.assign(make("img", ""), {
          alt: "",
          src: `data:${block.mime_type};base64,${block.data}`,
        }),
      );
    const list = tool_name === "todo" && status === "completed";
    // A file tool's diff says it all, whereas a command's follows its output.
    const onlyDiff = Boolean(ended.diff) && ["edit", "write"].includes(tool_name);
    this.mark(status.replace("_", " "), status);
    this.#fill(
      !onlyDiff && subject !== "" && make("pre", "quiet", subject),
      tool_name === "plan" && make("div", "prose plan", markdown(String(tool_args?.plan))),
      list ? todos(tool_args?.items) : !onlyDiff && make("pre", "", printed(text.trimEnd())),
      ended.diff ? diff(ended.diff) : false,
      ...pictures,
    );
    this.element.open = Boolean(ended.diff) || list || status !== "completed";
  }
}

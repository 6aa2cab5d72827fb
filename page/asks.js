/** @import { Child } from "./dom.js" */
/** @import { Ask } from "./frames" */

import { diff } from "./card.js";
import { arrange, button, byId, make } from "./dom.js";
import { dotted, inert } from "./format.js";
import { markdown } from "./markdown.js";
import { recall, remember } from "./memory.js";

const FEW_LINES = 8;

/** Milliseconds in which a tap is ignored, since it may be meant for the previous question. */
const GLANCE = 400;

/** @typedef {(answer: { decision?: string, text?: string }) => void} Answer */

/**
 * @param {Ask} ask
 * @param {string} label
 */
function field(ask, label) {
  const name = `answer ${ask.ask_id}`;
  const words = Object.assign(make("input", ""), {
    placeholder: label,
    ariaLabel: label,
    value: recall("sessionStorage", name),
  });
  words.oninput = () => remember("sessionStorage", name, words.value);
  return words;
}

/** The body scrolls separately, so the buttons stay in view. @param {Child[]} parts */
function body(...parts) {
  return Object.assign(make("div", "body", ...parts), { tabIndex: 0 });
}

/**
 * Enter in the field submits, and so never approves.
 * @param {string} label
 * @param {HTMLInputElement} words
 * @param {() => void} submit
 */
function withWords(label, words, submit) {
  words.onkeydown = (key) => {
    if (key.key === "Enter" && !key.isComposing && words.value.trim()) submit();
  };
  return [button(label, submit), words];
}

/**
 * @param {Ask} ask
 * @param {Answer} answer
 */
function approval(ask, answer) {
  const { kind, prompt, options } = ask;
  const plan = kind === "plan";
  const reason = field(ask, plan ? "What should change?" : "A reason, if you like");
  const buttons = make(
    "div",
    "buttons",
    button(plan ? "Accept" : "Allow", () => answer({ decision: "allow" }), "primary"),
    options.includes("always") && button("Always", () => answer({ decision: "always" })),
    ...withWords(plan ? "Reject" : "Deny", reason, () =>
      answer({ decision: "deny", text: reason.value }),
    ),
  );
  if (plan) return [body(make("div", "prose", markdown(prompt))), buttons];
  // The whole prompt is shown above the buttons; this split affects only the styling.
  const split = prompt.lastIndexOf("\nAllow ");
  const [call, question] = [prompt.slice(0, Math.max(split, 0)), prompt.slice(split + 1)];
  const [asked, ...small] = inert(question).split("\n");
  const change = /^Allow (write|edit) /.test(question);
  return [
    body(
      make("p", "", asked),
      call && (change ? diff(call) : make("pre", "", inert(call))),
      small.length > 0 && make("p", "quiet", small.join("\n")),
    ),
    buttons,
  ];
}

/**
 * @param {Ask} ask
 * @param {Answer} answer
 */
function question(ask, answer) {
  const { prompt, options, multiple } = ask;
  const own = field(ask, options.length > 0 ? "Or your own words" : "Your answer");
  const choices = options.map((option) => {
    const choice = button(inert(option), () => {
      if (multiple) choice.ariaPressed = String(choice.ariaPressed !== "true");
      else answer({ text: option });
    });
    if (multiple) choice.ariaPressed = "false";
    return choice;
  });
  const [send, words] = withWords("Answer", own, () => {
    const picked = options.filter((_, at) => choices[at].ariaPressed === "true");
    const text = [...picked, own.value.trim()].filter(Boolean).join("; ");
    if (text) answer({ text });
    else own.focus();
  });
  return [
    body(make("p", "", inert(prompt)), choices.length > 0 && make("div", "buttons", ...choices)),
    make("div", "buttons", words, send),
  ];
}

/** A session's open questions. Each stays as it is, with what was typed, until it closes. */
export class Asks {
  #parent;
  #send;

  /** @type {Map<string, HTMLElement>} */
  #shown = new Map();

  /**
   * @param {HTMLElement} parent
   * @param {(frame: object) => unknown} send
   */
  constructor(parent, send) {
    this.#parent = parent;
    this.#send = send;
  }

  /** @param {Ask[]} asks */
  show(asks) {
    const before = [...this.#shown.keys()];
    // A question is redrawn when the right to answer it is gained or lost.
    const keys = asks.map((ask) => `${ask.ask_id} ${ask.waits_for}`);
    this.#shown = new Map(
      asks.map((ask, at) => [keys[at], this.#shown.get(keys[at]) ?? this.#render(ask)]),
    );
    const focused = this.#parent.contains(document.activeElement);
    arrange(this.#parent, [...this.#shown.values()]);
    if (before[0] !== keys[0]) this.#parent.scrollTop = 0;
    // Move the focus, so that Tab leads to the next question and a held key cannot answer it.
    if (focused && !this.#parent.contains(document.activeElement)) byId("scroller").focus();
    for (const [at, [id, element]] of [...this.#shown].entries()) {
      if (before[at] === id) continue;
      const buttons = [...element.querySelectorAll("button")];
      for (const one of buttons) one.disabled = true;
      setTimeout(() => buttons.forEach((one) => (one.disabled = false)), GLANCE);
    }
  }

  /** @param {Ask} ask */
  #render(ask) {
    /** @type {Answer} */
    const answer = (given) => void this.#send({ type: "answer", ask_id: ask.ask_id, ...given });
    const kind =
      { permission: "Approval", question: "Question", plan: "Plan" }[ask.kind] ?? "Question";
    const who = ask.from ?? ask.agent_id;
    const lines = ask.prompt.split("\n").length;
    const heading = dotted(
      kind,
      who && `from ${inert(who)}`,
      lines > FEW_LINES && `${lines} lines`,
    );
    const parts = ask.kind === "question" ? question(ask, answer) : approval(ask, answer);
    if (ask.waits_for) parts.splice(-1, 1, make("p", "quiet", `This waits for ${ask.waits_for}.`));
    return Object.assign(make("section", "ask", make("h3", "", heading), ...parts), {
      ariaLabel: heading,
    });
  }
}

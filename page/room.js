// The page that a relay serves: one room, and nothing else.

/** @import { Message, Roster } from "./room-messages" */

import { Asks } from "./asks.js";
import { byId, find, keepToEnd, make } from "./dom.js";
import { dotted, inert } from "./format.js";
import { recall, remember } from "./memory.js";
import { base64 } from "./room-channel.js";
import { Guest } from "./room-guest.js";
import { SharedTerminal } from "./room-terminal.js";
import { Transcript } from "./transcript.js";

const LARGEST_FILE = 5 * 1024 * 1024;

/** Keys that a phone's keyboard lacks. */
const KEYS = {
  Esc: "\x1b",
  Tab: "\t",
  "^C": "\x03",
  "^D": "\x04",
  "←": "\x1b[D",
  "↓": "\x1b[B",
  "↑": "\x1b[A",
  "→": "\x1b[C",
};

const field = find("#prompt", HTMLTextAreaElement);
const transcript = new Transcript();
const terminal = new SharedTerminal(byId("terminal"), (keys) => guest?.type(base64(keys)));
const asks = new Asks(byId("asks"), request);

/** @type {Guest | undefined} */
let guest;
let ownName = "";
let introduced = false;

/** @type {Map<string, string>} What was typed, by its request, to give back after a refusal. */
const typed = new Map();

/** @param {object} message */
function request(message) {
  byId("problem").textContent = "";
  return guest?.request(message) ?? "";
}

/** @param {string} text Nothing takes it away. */
function warn(text) {
  Object.assign(byId("offline"), { textContent: text, hidden: !text });
}

/**
 * @param {string} look
 * @param {(Node | string)[]} parts
 */
function show(look, ...parts) {
  transcript.element.append(make("p", look, ...parts));
}

/** @param {Roster} roster */
function showRoster({ members, agent, asks: open }) {
  const rights = members.find((one) => one.name === ownName)?.rights ?? [];
  /** @param {string} right */
  const may = (right) => rights.includes(right) || rights.includes("owner");
  byId("title").textContent = dotted(
    inert(agent.name),
    !agent.on ? "stopped" : agent.busy && "working",
  );
  byId("facts").textContent = dotted(
    `You are ${ownName}`,
    rights.join(", ") || "you may watch and chat",
  );
  byId("roster").replaceChildren(
    ...members.map(({ name, present, rights: held, fingerprint }) =>
      Object.assign(
        make("li", `badge ${present ? "working" : "idle"}`, dotted(name, !present && "away")),
        { title: dotted(held.join(", "), fingerprint) },
      ),
    ),
  );
  byId("panic").hidden = !may("owner");
  terminal.allow(may("drive"));
  asks.show(
    open.map((ask) => {
      const allowed =
        ask.kind === "question"
          ? may("approve") || ask.task_of === ownName
          : may(ask.for_owner ? "owner" : "approve");
      return {
        ...ask,
        options: ask.kind === "question" || may("owner") ? ask.options : ["allow", "deny"],
        waits_for: allowed ? undefined : ask.for_owner ? "the owner" : "someone who may approve",
      };
    }),
  );
}

/** @param {Message} message */
function take(message) {
  switch (message.type) {
    case "welcome":
      ownName = message.name;
      byId("room").hidden = false;
      if (!message.complete) show("remark info", "… earlier lines are not kept");
      return warn("");
    case "roster":
      return showRoster(message);
    case "chat":
      introduced = false;
      return show("chat", make("b", "", message.from), " ", inert(message.text));
    case "note":
      return show("remark info", inert(message.text));
    case "event":
      if (message.event.event === "turn_start" && (!introduced || message.event.step === 1))
        show("chat", make("b", "", inert(message.from)));
      introduced ||= message.event.event === "turn_start";
      return transcript.add(message.event);
    case "screen":
      byId("to-terminal").hidden = false;
      return terminal.take(message);
    case "done":
      if (message.text) transcript.element.append(make("pre", "answer", inert(message.text)));
      if (message.text) showTerminal(false);
      if (message.error) byId("problem").textContent = message.error;
      if (message.error) field.value ||= typed.get(message.id) ?? "";
      return void typed.delete(message.id);
    case "tampered":
      return show(
        "remark warn",
        "A frame was altered, repeated or out of order, and was rejected.",
      );
    case "lost":
      return warn(`Not connected: ${message.error}. Trying again…`);
    case "end":
      asks.show([]);
      byId("composer").hidden = true;
      return warn(message.error ?? message.text ?? "The room has ended.");
  }
}

/** @param {boolean} on */
function showTerminal(on) {
  byId("terminal").hidden = byId("keys").hidden = !on;
  byId("scroller").hidden = on;
  byId("to-terminal").ariaPressed = String(on);
  byId("to-chat").ariaPressed = String(!on);
  if (on) terminal.show();
  else field.focus();
}

function submit() {
  const text = field.value;
  if (/^\/send(\s|$)/.test(text.trim())) byId("file").click();
  else if (text.trim() === "/exit") location.replace(location.pathname);
  else if (text.trim() === "/panic" && !byId("panic").hidden) panic();
  else if (text.trim()) typed.set(request({ type: "line", text }), text);
  if (text.trim() === "/help") show("remark info", "/send offers a file; /exit leaves");
  field.value = "";
}

async function offerFile() {
  const picker = find("#file", HTMLInputElement);
  const file = picker.files?.[0];
  if (file && file.size > LARGEST_FILE)
    byId("problem").textContent = "That is past the limit of 5 MiB for a file.";
  else if (file) request({ type: "file", name: file.name, data: base64(await file.arrayBuffer()) });
  picker.value = "";
}

function panic() {
  if (byId("panic").hidden) return;
  guest?.panic();
  if (!byId("offline").hidden)
    show("remark warn", "The panic key has NOT reached the room, and is sent when it can be.");
}

/** Asks before joining, so that a chat program's link preview does not use up the invitation. */
function start() {
  const [, room, owner, secret] =
    /^#([\w-]{22})\.([\w-]{22})\.([\w-]{22})$/.exec(location.hash) ?? [];
  if (!secret)
    return warn(
      "This is a relay for rein's rooms. To enter one, open all of an invitation's link.",
    );
  if (!isSecureContext)
    return warn(
      "A browser can encrypt only over HTTPS or on this machine. Use `rein join` with this link.",
    );
  /** @param {string} name */
  const join = (name) => {
    remember("localStorage", `name ${room}`, name);
    byId("sign-in").hidden = true;
    guest = new Guest({ room, owner, secret }, name, take);
    guest.run();
  };
  const known = recall("localStorage", `name ${room}`);
  if (known) return join(known);
  byId("sign-in").hidden = false;
  byId("sign-in").onsubmit = (event) => {
    event.preventDefault();
    join(find("#sign-in input", HTMLInputElement).value);
  };
}

byId("transcript").append(transcript.element);
keepToEnd(byId("scroller"), byId("transcript"));
for (const [label, keys] of Object.entries(KEYS))
  byId("keys").append(
    Object.assign(make("button", "", label), {
      onclick: () => guest?.type(base64(keys)),
      onmousedown: () => false, // The terminal keeps the focus, and a phone its keyboard.
    }),
  );
byId("to-chat").onclick = () => showTerminal(false);
byId("to-terminal").onclick = () => showTerminal(true);
byId("offer").onclick = () => byId("file").click();
byId("file").onchange = offerFile;
byId("panic").onclick = panic;
byId("composer").onsubmit = (event) => {
  event.preventDefault();
  submit();
};
/** @param {KeyboardEvent} key */
field.onkeydown = (key) => {
  if (key.key !== "Enter" || key.shiftKey || key.isComposing) return;
  key.preventDefault();
  submit();
};
addEventListener("keydown", (key) => {
  if (key.ctrlKey && key.key === "\\") panic();
  if (key.ctrlKey && key.key === "]" && !byId("to-terminal").hidden)
    showTerminal(byId("terminal").hidden);
});
addEventListener("hashchange", () => location.reload());
start();

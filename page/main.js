// Signing in, the address bar, the keys, and the stream that feeds both panes.

/** @import { Frame, Summary } from "./frames" */

import { alertOf, offerAlerts } from "./alerts.js";
import { messageOf, signIn, Stream } from "./api.js";
import { byId, find } from "./dom.js";
import { SessionList } from "./list.js";
import { SessionView } from "./session.js";
import { offerStart } from "./start.js";

const list = new SessionList();
const view = new SessionView();
const current = () => view.history?.session ?? "";

/** The first listing on each connection is a complete one. */
let wholeListDue = true;
let listed = false;

const stream = new Stream({
  place: () =>
    view.history?.loaded ? { session: current(), after: view.history.last } : undefined,
  take,
  changed(state, why) {
    byId("offline").textContent = `The connection is lost${why ? `: ${why}` : ""}. Trying again…`;
    const healed = state === "connected" && !byId("offline").hidden;
    byId("offline").hidden = state !== "lost";
    if (state === "lost") return;
    byId("sign-in").hidden = state !== "refused";
    byId("app").hidden = state === "refused";
    wholeListDue = true;
    if (healed && view.history && !view.history.loaded) follow();
  },
});

/** @param {Frame[]} frames */
function take(frames) {
  view.take(frames.filter((frame) => frame.type === "event"));
  for (const frame of frames)
    if (frame.type === "sessions") takeSessions(frame.changed, frame.gone);
}

/**
 * @param {Summary[]} changed
 * @param {string[]} gone
 */
function takeSessions(changed, gone) {
  for (const now of listed ? changed : [])
    alertOf(
      list.sessions.get(now.session_id),
      now,
      now.session_id === current() && document.hasFocus(),
    );
  if (wholeListDue) list.sessions.clear();
  [wholeListDue, listed] = [false, true];
  for (const id of gone) list.sessions.delete(id);
  for (const now of changed) list.sessions.set(now.session_id, now);
  list.paint(current());
  view.describe(list.sessions.get(current()));
  // The address may have only the start of an id.
  if (
    current() &&
    !list.sessions.has(current()) &&
    [...list.sessions.keys()].filter((id) => id.startsWith(current())).length === 1
  )
    navigate();
}

/** The stream goes on from the latest event that the page has loaded. */
async function follow() {
  const history = view.history;
  if (history && !history.loaded && (await view.load())) view.complain("");
  if (history === view.history) stream.restart();
}

/** @param {string} token */
async function enter(token) {
  const problem = find("#sign-in .problem", HTMLElement);
  problem.textContent = await signIn(token).then(() => "", messageOf);
  route();
  await follow();
}

/** @returns {boolean} Whether another session has been opened. */
function route() {
  const [, session = "", tab] = /^#\/([\w-]*)(?:\/(\w+))?/.exec(location.hash) ?? [];
  const before = current();
  const whole = [...list.sessions.keys()].filter((id) => session && id.startsWith(session));
  if (whole.length === 1 && whole[0] !== session) {
    history.replaceState(null, "", location.hash.replace(session, whole[0]));
    return route();
  }
  const other = view.open(session, tab === "timeline");
  byId("app").classList.toggle("open", Boolean(session));
  if (listed) list.paint(session);
  view.describe(list.sessions.get(session));
  if (other && session) byId("title").focus();
  if (other && !session) list.focusOn(before);
  return other;
}

/** @param {boolean} [first] */
function navigate(first) {
  const token = /^#token=(\w+)/.exec(location.hash)?.[1];
  if (token) history.replaceState(null, "", "#/");
  if (token) enter(token);
  else if (route() || first) follow();
}

function startSession() {
  offerStart(list.inOrder(), (session, unsent) => {
    history.pushState(null, "", `#/${session}`);
    route();
    view.composer.open(session, unsent?.text);
    follow().then(() => unsent && view.complain(unsent.why));
  });
}

function openNextWaiting() {
  const waiting = list.waiting().map((one) => one.session_id);
  if (waiting.length > 0)
    location.hash = `#/${waiting[(waiting.indexOf(current()) + 1) % waiting.length]}`;
}

const KEYS = new Map([
  ["n", startSession],
  ["w", openNextWaiting],
  ["j", () => list.moveFocus(1)],
  ["k", () => list.moveFocus(-1)],
  ["/", () => byId("filter").focus()],
]);

addEventListener("keydown", (key) => {
  const field =
    key.target instanceof HTMLElement && key.target.matches("input, textarea, select")
      ? key.target
      : undefined;
  if (document.querySelector("dialog[open]") || key.ctrlKey || key.metaKey || key.altKey) return;
  if (key.key === "Escape") field?.blur();
  const act = field || byId("app").hidden ? undefined : KEYS.get(key.key);
  if (act) key.preventDefault();
  act?.();
});
addEventListener("hashchange", () => navigate());
addEventListener("offline", () => stream.restart());
addEventListener("online", () => stream.restart());
byId("new").onclick = startSession;
byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  const field = find("#sign-in input", HTMLInputElement);
  enter(field.value.trim().replace(/^.*token=/, ""));
  field.value = "";
};
offerAlerts();
navigate(true);

/** @import { Call, Summary } from "./frames" */

/**
 * Escapes the characters that could hide or reorder part of a command.
 * @param {string} text
 */
export function inert(text) {
  return text.replace(
    /(?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}\u2028\u2029]/gu,
    (one) => `\\u{${one.codePointAt(0)?.toString(16)}}`,
  );
}

/**
 * Returns a program's output without its colour codes.
 * @param {string} text
 */
export function printed(text) {
  // eslint-disable-next-line no-control-regex
  return inert(text.replace(/\x1b\[[\d;]*[mK]/g, "").replace(/\r\n?/g, "\n"));
}

/** @param {number} count */
export function tokens(count) {
  return count < 10_000 ? `${Math.round(count)}` : `${Math.round(count / 1000)}k`;
}

/** @param {number} cost */
export function dollars(cost) {
  return `$${cost.toFixed(cost < 1 ? 3 : 2)}`;
}

/** @param {number} milliseconds */
export function duration(milliseconds) {
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  return milliseconds < 120_000
    ? `${(milliseconds / 1000).toFixed(1)} s`
    : `${Math.round(milliseconds / 60_000)} min`;
}

/** @param {number} time */
export function age(time) {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  if (minutes < 60) return minutes < 1 ? "now" : `${minutes} min`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / 60 / 24)} d`;
}

/** @param {(string | false | undefined)[]} parts */
export function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}

/** @param {Summary} session */
export function titleOf(session) {
  return inert(session.title) || "No prompt yet";
}

/**
 * Returns the session's state as a label and a CSS class.
 * @param {Summary} session
 */
export function stateOf({ state, last_run }) {
  if (state === "waiting") return ["waiting for you", state];
  const short = state === "idle" && (last_run === "unfinished" || last_run === "blocked");
  return short ? [last_run, last_run] : [state, state];
}

/**
 * What a call is about, in a few words.
 * @param {Call} call
 */
export function subjectOf({ tool_name, tool_args, tool_args_raw }) {
  if (["plan", "todo", "ask_user"].includes(tool_name)) return "";
  if (!tool_args) return inert(tool_args_raw ?? "");
  const keys = ["command", "pattern", "path", "id", "url", "query", "name", "task"];
  const telling = keys.filter((key) => key in tool_args).map((key) => tool_args[key]);
  const values = telling.length > 0 ? telling : Object.values(tool_args);
  return inert(
    values.map((one) => (typeof one === "string" ? one : JSON.stringify(one))).join(" "),
  );
}

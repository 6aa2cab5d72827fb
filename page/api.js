// The page's side of the routes in docs/web.md.

/** @import { Frame } from "./frames" */

import { recall, remember } from "./memory.js";

const LONGEST_START = 300_000;
const KEY = "rein-key";
const LONGEST_SILENCE = 25_000;
const LONGEST_BACKOFF = 5000;

let key = recall("localStorage", KEY);

class Refused extends Error {}

/**
 * Verifies the server before it gets the key, since any program may take the port while rein web is
 * down. Outside a secure context there is no digest function, so the check is skipped.
 * @param {AbortSignal} signal
 */
async function checkServer(signal) {
  if (!key || !isSecureContext) return;
  const nonce = randomId();
  const { proof, error } = await (
    await fetch(`api/proof?nonce=${nonce}`, { credentials: "omit", signal })
  ).json();
  if (!proof) throw new Error(error);
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(`${nonce} ${key}`));
  if (
    proof !== [...new Uint8Array(digest)].map((byte) => byte.toString(16).padStart(2, "0")).join("")
  )
    throw new Refused("This is not the server that you signed in to.");
}

/**
 * @template Reply
 * @param {string} route
 * @param {object} [body]
 * @returns {Promise<Reply>}
 */
export async function request(route, body) {
  const signal = AbortSignal.timeout(route === "sessions" ? LONGEST_START : LONGEST_SILENCE);
  const send = async () => {
    if (route !== "login") await checkServer(signal);
    return fetch(`api/${route}`, {
      method: body ? "POST" : "GET",
      headers: { "X-Rein-Key": route === "login" ? "" : key, "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
      signal,
    });
  };
  const response = await send().catch((error) => {
    if (error instanceof Refused) throw error;
    if (signal.aborted)
      throw new Error("No answer came in time. If many tabs of this page are open, close some.");
    throw new Error("rein web cannot be reached. Try again when the connection is back.");
  });
  const reply = await response
    .json()
    .catch(() => ({ error: `The server answered ${response.status}.` }));
  if (!reply.ok) throw new Error(reply.error);
  return reply;
}

/**
 * @template Reply
 * @param {string} session
 * @param {object} frame
 * @returns {Promise<Reply>}
 */
export function command(session, frame) {
  return request(`sessions/${encodeURIComponent(session)}`, frame);
}

/** @param {string} token */
export async function signIn(token) {
  ({ key } = await /** @type {Promise<{ key: string }>} */ (request("login", { token })));
  remember("localStorage", KEY, key);
}

export function randomId() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * @typedef {object} Listener
 * @property {() => { session: string, after: number } | undefined} place Asked at each connection.
 * @property {(frames: Frame[]) => void} take
 * @property {(state: "connected" | "lost" | "refused", why?: string) => void} changed
 */

/** The page's event stream. It reconnects by itself, and continues where the page left off. */
export class Stream {
  #listener;
  #current = new AbortController();

  /** @param {Listener} listener */
  constructor(listener) {
    this.#listener = listener;
  }

  /** Drops the current connection, and makes a new one. */
  async restart() {
    this.#current.abort();
    const { signal } = (this.#current = new AbortController());
    for (let backoff = 250; ; backoff = Math.min(backoff * 2, LONGEST_BACKOFF)) {
      const began = Date.now();
      const why = await this.#read(signal).catch((error) =>
        error instanceof Refused ? error : undefined,
      );
      if (signal.aborted) return;
      if (why instanceof Refused) return this.#listener.changed("refused");
      this.#listener.changed("lost", why);
      if (Date.now() - began > LONGEST_BACKOFF) backoff = 250;
      await new Promise((resolve) => setTimeout(resolve, backoff));
      if (signal.aborted) return;
    }
  }

  /**
   * Reads one connection. Returns the server's reason if the server refused it.
   * @param {AbortSignal} replaced
   */
  async #read(replaced) {
    const connection = new AbortController();
    const drop = () => connection.abort();
    replaced.addEventListener("abort", drop, { signal: connection.signal });
    let watchdog = setTimeout(drop, LONGEST_SILENCE);
    try {
      await checkServer(connection.signal);
      const place = this.#listener.place();
      const query = place
        ? `?session=${encodeURIComponent(place.session)}&after=${place.after}`
        : "";
      const response = await fetch(`api/stream${query}`, {
        headers: { "X-Rein-Key": key },
        signal: connection.signal,
      });
      if (response.status === 401) throw new Refused();
      if (!response.ok || !response.body) return String((await response.json()).error);
      this.#listener.changed("connected");
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let rest = ""; ; ) {
        const { done, value } = await reader.read();
        if (done || replaced.aborted) return undefined;
        clearTimeout(watchdog);
        watchdog = setTimeout(drop, LONGEST_SILENCE);
        const pieces = (rest + value).split("\n\n");
        rest = pieces.pop() ?? "";
        this.#listener.take(pieces.flatMap(parsed));
      }
    } finally {
      clearTimeout(watchdog);
      drop();
    }
  }
}

/**
 * Skips a damaged frame, which would otherwise recur on each reconnection.
 * @param {string} piece
 * @returns {Frame[]}
 */
function parsed(piece) {
  try {
    return [JSON.parse(piece.slice("data: ".length))];
  } catch {
    return [];
  }
}

// Browser notifications for new questions and finished work.

/** @import { Summary } from "./frames" */

import { byId } from "./dom.js";
import { inert, titleOf } from "./format.js";

const available = "Notification" in window && isSecureContext;

/** @type {Map<string, Notification>} */
const open = new Map();

export function offerAlerts() {
  const offer = byId("notify");
  offer.hidden = !available || Notification.permission !== "default";
  offer.onclick = () => Notification.requestPermission().then(offerAlerts);
}

/**
 * Phones show a notification only for a service worker.
 * @param {string} title
 * @param {NotificationOptions} options
 */
async function throughWorker(title, options) {
  const rules = { createScriptURL: () => "worker.js" };
  const policy = Reflect.get(window, "trustedTypes")?.createPolicy("worker", rules) ?? rules;
  await navigator.serviceWorker.register(policy.createScriptURL(""));
  await (await navigator.serviceWorker.ready).showNotification(title, options);
}

/**
 * @param {Summary | undefined} before
 * @param {Summary} now
 */
function newsOf(before, now) {
  const fresh = now.asks.find((ask) => !before?.asks.some((old) => old.ask_id === ask.ask_id));
  if (fresh) return ["Waiting for you", fresh.prompt];
  if (before?.state !== "working" || now.last_run === "cancelled") return undefined;
  if (now.state !== "idle" && now.state !== "failed") return undefined;
  return [now.last_run === "completed" ? "Finished" : "Not finished", now.last_error ?? ""];
}

/**
 * @param {Summary | undefined} before
 * @param {Summary} now
 * @param {boolean} inView
 */
export function alertOf(before, now, inView) {
  const id = now.session_id;
  if (before?.state === "waiting" && now.state !== "waiting") open.get(id)?.close();
  const news = newsOf(before, now);
  if (!news || inView || !available || Notification.permission !== "granted") return;
  const title = `${news[0]}: ${titleOf(now).slice(0, 60)}`;
  const options = { body: inert(news[1].slice(0, 200)), tag: id, renotify: true };
  try {
    const shown = new Notification(title, options);
    shown.onclick = () => {
      location.hash = `#/${id}`;
      focus();
    };
    open.set(id, shown);
  } catch {
    throughWorker(title, options).catch(console.error);
  }
}

// What a screen reads from the API. A view asks as it draws, and is drawn again when the reply comes.

import { get, Refusal } from "./api.js";
import { live, redraw } from "./live.js";

/** Thrown by a view that cannot be drawn yet. */
export class Pending extends Error {}

let replies = new Map();

export function forgetReplies() {
  replies = new Map();
}

/**
 * Its `value` or its `refusal`, which stay while the next is fetched.
 *
 * `isLive` renews it at every poll, and `key` whenever that changes. Paths that share a `slot` replace each other.
 */
export function latest(path, { isLive = false, key = null, slot = path } = {}) {
  if (!replies.has(slot)) replies.set(slot, {});
  const reply = replies.get(slot);
  const isRetryDue = live.polls > reply.failedAt;
  const version = `${path} ${key} ${live.changes} ${isLive && live.polls}`;
  if ((reply.version !== version || isRetryDue) && !reply.isAwaited && !live.offline) {
    Object.assign(reply, { version, isAwaited: true, failedAt: Infinity });
    renew(reply, path);
  }
  return reply;
}

async function renew(reply, path) {
  try {
    Object.assign(reply, { value: await get(path), refusal: null });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.status) Object.assign(reply, { value: undefined, refusal: error });
    else reply.failedAt = live.polls;
  } finally {
    reply.isAwaited = false;
    redraw();
  }
}

/** The reply, or undefined. */
export const peek = (path, options) => latest(path, options).value;

/** The reply, for a screen that is nothing without it. */
export function need(path, options) {
  const { value, refusal } = latest(path, options);
  if (value === undefined) throw refusal ?? new Pending();
  return value;
}

/** Asks for all of them at once. */
export function needAll(...paths) {
  for (const path of paths) latest(path);
  return paths.map((path) => need(path));
}

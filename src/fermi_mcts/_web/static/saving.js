// Keeping estimates. Each change goes to the browser's storage at once, and stays there until the
// server has it, so that neither a reload nor a dead server loses it.

import { RETRY, call, randomHex } from "./api.js";
import { redraw } from "./screen.js";

const PAUSE = 300;
const WRITER = randomHex(12);

/** Says which estimate another tab has saved or deleted. */
export const otherTabs = new BroadcastChannel("estimates");
/** Says "copied" when a version was kept under a new id, as another tab had changed its own. */
export const store = new EventTarget();
/** Why the last save failed. */
export let failure = "";

/** @type {Map<string, Version>} */
const unsent = new Map();
let serial = 0;
let timer = 0;
let sending = Promise.resolve();

/** @param {Version} version */
const slot = ({ id, stamp }) => `unsent ${id} ${stamp.writer}`;

for (const key of Object.keys(localStorage).filter((key) => key.startsWith("unsent "))) {
  try {
    unsent.set(key, JSON.parse(localStorage[key]));
  } catch {
    localStorage.removeItem(key);
  }
}

/** @param {string} id */
export const unsentOf = (id) => [...unsent.values()].findLast((version) => version.id === id);
/** @param {Stamp} stamp */
export const isOwn = (stamp) => stamp.writer === WRITER;

/** @param {Omit<Version, "stamp">} fields */
export function keep(fields) {
  const version = { ...fields, stamp: { writer: WRITER, serial: ++serial } };
  unsent.set(slot(version), version);
  try {
    localStorage[slot(version)] = JSON.stringify(version);
  } catch {
    // The browser's storage is full. The server still gets it.
  }
  clearTimeout(timer);
  timer = setTimeout(flush, PAUSE);
}

/** Resolves once all has been sent, or has failed to be. */
export const flush = () => (sending = sending.then(sendAll));

async function sendAll() {
  if (!unsent.size) return;
  let fault = "";
  for (const [key, version] of unsent) {
    await send(key, version).catch((error) => (fault = error.message));
  }
  failure = fault;
  if (fault) {
    clearTimeout(timer);
    timer = setTimeout(flush, RETRY);
  }
  redraw();
}

/** @param {string} key @param {Version} version */
async function send(key, version) {
  const id = await call("estimates/save", version);
  if (unsent.get(key) === version) unsent.delete(key);
  // Its tab may be alive, and have typed more meanwhile.
  if (localStorage[key] === JSON.stringify(version)) localStorage.removeItem(key);
  otherTabs.postMessage(id);
  if (id !== version.id)
    store.dispatchEvent(new CustomEvent("copied", { detail: [version.id, id] }));
}

/** @param {string} id @returns {Promise<Version>} */
export async function fetched(id) {
  await flush();
  const waiting = unsentOf(id);
  return waiting ?? call("estimates/open", { id });
}

addEventListener("beforeunload", (event) => {
  if ([...unsent.keys()].some((key) => !(key in localStorage))) event.preventDefault();
});

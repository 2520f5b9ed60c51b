// When the page is drawn, and the one message at its foot.

import { RETRY, Unreachable } from "./api.js";
import { render } from "./vendor/htm-preact.js";

/** @type {() => unknown} */
let draw = () => null;
let pressed = 0;

export function redraw() {
  if (!pressed) render(draw(), /** @type {Element} */ (document.getElementById("page")));
}

/** @param {() => unknown} page */
export function show(page) {
  draw = page;
  redraw();
}

// Nothing moves between a press and its release, or the click would land elsewhere.
function release() {
  if (!pressed) return;
  clearTimeout(pressed);
  pressed = 0;
  redraw();
}
addEventListener("pointerdown", () => (pressed ||= setTimeout(release, 1000)), true);
for (const end of ["click", "pointercancel", "keydown"]) addEventListener(end, release, true);

// After one click another button may lie under the pointer, so a double-click counts once.
addEventListener(
  "click",
  (event) => {
    const target = /** @type {Element} */ (event.target);
    if (event.detail < 2 || !target.closest("a, button:not([data-repeats])")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);

/** @param {string} id */
export function focusOn(id) {
  const field = document.getElementById(id);
  field?.focus();
  if (field instanceof HTMLTextAreaElement) field.select();
}

/** @typedef {{ text: string, isFault?: boolean, undo?: () => void } | null} Notice */
/** @type {Notice} */
export let notice = null;

/** @param {Notice} next */
export function tell(next) {
  notice = next;
  redraw();
}

/** Tells the user if it fails. @template T @param {Promise<T>} work */
export const reported = (work) =>
  work.catch((error) => tell({ text: error.message, isFault: true }));

/** The same, but it tries again while the server is away and the result is wanted.
 * @template T @param {() => Promise<T>} work @param {() => boolean} isWanted */
export async function persisting(work, isWanted) {
  const away = new Unreachable().message;
  while (isWanted()) {
    try {
      const result = await work();
      if (notice?.text === away) tell(null);
      return isWanted() ? result : undefined;
    } catch (error) {
      tell({ text: /** @type {Error} */ (error).message, isFault: true });
      if (!(error instanceof Unreachable)) return;
      await new Promise((resolve) => setTimeout(resolve, RETRY));
    }
  }
}

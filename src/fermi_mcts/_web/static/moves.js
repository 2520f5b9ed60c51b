// What can be done from any field of the sheet: going to another, moving a line, and pasting.

import { call } from "./api.js";
import { linesOf, moved, withPasted } from "./drafts.js";
import { focusOn, reported, tell } from "./screen.js";

/** @typedef {import("./estimate.js").Estimate} Estimate */

/** What a formula on this row may name. @param {Draft} draft @param {Cell} row */
export const namesFor = (draft, { key }) =>
  [...linesOf(draft), ...(draft.indexes ?? []).filter((each) => /^\s*-?\d/.test(each.text))]
    .filter((each) => each.key !== key && each.name)
    .map((each) => each.name);

/** @param {Estimate} estimate @param {Cell} row @param {number | null} column */
export const pasting =
  (estimate, { key, of }, column) =>
  (/** @type {string} */ text) => {
    async function paste() {
      const draft = { ...estimate.draft, rows: estimate.draft.rows.filter((row) => !row.gone) };
      /** @type {Pasted} */
      const pasted = await call("paste", { draft, key, of, column, text });
      estimate.change(withPasted(estimate.draft, key, column, pasted));
      tell(pasted.said.length ? { text: pasted.said.join(" ") } : null);
    }
    return estimate.job || reported(paste());
  };

/** Moving an element drops its focus. @param {Estimate} estimate @param {string} key @param {number} by @param {string} focused */
export function move(estimate, key, by, focused) {
  estimate.change(moved(estimate.draft, key, by));
  focusOn(focused);
}

/** The key of the nearest row above or below that has a field in this column.
 * @param {string} key @param {number} by @param {string} [column] */
export function neighbour(key, by, column = "text") {
  const keys = Array.from(document.querySelectorAll("#sheet [data-key]"), (each) =>
    each.getAttribute("data-key"),
  ).filter((each) => each === key || document.getElementById(`${column}-${each}`));
  return keys[keys.indexOf(key) + by];
}

/** Up or down, if that key leaves the field and does not move within its wrapped text.
 * @param {KeyboardEvent} event */
export function wayOut({ key, shiftKey, target }) {
  const by = { ArrowUp: -1, ArrowDown: 1 }[key] ?? 0;
  const box = /** @type {HTMLTextAreaElement} */ (target);
  const isWrapped = box.clientHeight > 2 * parseFloat(getComputedStyle(box).lineHeight);
  const isAtEnd = by < 0 ? box.selectionStart === 0 : box.selectionEnd === box.value.length;
  return !shiftKey && (!isWrapped || isAtEnd) ? by : 0;
}

/** Its value, or its cell, or else the line whose table is closed. @param {Draft} draft @param {string} key */
export function focusOnValue(draft, key) {
  const ids = [
    `text-${key}`,
    `cell-${key}`,
    `text-${draft.rows.find((row) => row.key === key)?.of}`,
  ];
  focusOn(ids.find((id) => document.getElementById(id)) ?? "");
}

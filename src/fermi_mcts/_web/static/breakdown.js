// A formula that the user writes, with a field for each name that it has in brackets.

import { html, submitOnEnter } from "./dom.js";

const UNKNOWN = /\[([^[\]:]+)(?::[^[\]]*)?\]/g;

export function breakdown(place) {
  const formula = html("textarea", {
    rows: 1,
    "aria-label": "Formula",
    placeholder: "[households] * [bins per household]",
    spellcheck: false,
  });
  const rows = html("div", {});
  const fields = new Map(); // Kept when a name leaves the formula, in case it comes back.
  let known = new Map();

  function names() {
    const found = [...formula.value.matchAll(UNKNOWN)].map((match) => match[1].trim());
    return [...new Set(found)];
  }

  function row(name) {
    if (!fields.has(name)) {
      fields.set(name, html("input", { placeholder: known.get(name) ?? "a figure or a range" }));
    }
    return html("label", {}, name, fields.get(name));
  }

  const layOut = () => rows.replaceChildren(...names().map(row));
  formula.addEventListener("input", layOut);
  submitOnEnter(formula);
  place.classList.add("breakdown");
  place.append(formula, rows);

  return {
    /** Start from a formula whose factors keep their `amounts` unless they are typed over. */
    reset(text, amounts) {
      formula.value = text;
      known = amounts;
      fields.clear();
      layOut();
    },
    focus: () => formula.focus(),
    read() {
      const typed = names().map((name) => [name, fields.get(name).value.trim()]);
      const values = Object.fromEntries(typed.filter(([, value]) => value));
      return { formula: formula.value, values };
    },
  };
}

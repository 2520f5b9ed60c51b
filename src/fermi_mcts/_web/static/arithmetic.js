// The arithmetic: a term to a row, with a field for each factor.

import { $, html } from "./dom.js";

function row({ sign, name, amount, standing, spread, source, nested }, onEdit) {
  const field = source && html("input", { value: amount, "aria-label": name, spellcheck: false });
  field?.addEventListener("change", () => onEdit(name, field));
  const kinds = [source, nested && "nested", sign === "=" && "total"];
  return html(
    "tr",
    { class: kinds.filter(Boolean).join(" ") },
    html("td", { class: "sign" }, sign),
    html("th", { scope: "row" }, name),
    html("td", { class: "amount" }, field ?? html("span", {}, amount)),
    html(
      "td",
      { class: "standing note" },
      html("span", {}, standing),
      html("span", { class: "spread" }, spread),
    ),
  );
}

/** Redraw the rows. The field that has the focus stays, since the user may be typing in it. */
export function showArithmetic(lines, onEdit) {
  const rows = [...$("lines").rows];
  const place = rows.findIndex((each) => each.contains(document.activeElement));
  const old = rows[place]?.querySelector("input");
  const fresh = lines.map((line) => row(line, onEdit));
  const field = fresh[place]?.querySelector("input");
  if (!old || !field) return $("lines").replaceChildren(...fresh);

  // Taking a focused field out of the page would drop the keyboard's place, and its text.
  const kept = rows[place];
  for (const each of rows) if (each !== kept) each.remove();
  kept.before(...fresh.slice(0, place));
  kept.after(...fresh.slice(place + 1));
  kept.className = fresh[place].className;
  kept.lastChild.replaceWith(fresh[place].lastChild);
  if (old.defaultValue !== field.value) old.defaultValue = field.value;
}

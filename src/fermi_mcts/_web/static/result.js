// The estimate on show, and what can be done with it: edit, change the formula, download.

import * as api from "./api.js";
import { showArithmetic } from "./arithmetic.js";
import { breakdown } from "./breakdown.js";
import { $, chart, download, html } from "./dom.js";

const own = breakdown($("own-breakdown"));
let original = null;
let shown = null;
let pending = Promise.resolve();

/** Show a new estimate. One that is `live` is still changing, and cannot be edited. */
export function present(view, { live = false } = {}) {
  original = view;
  $("lines").replaceChildren();
  draw(view);
  $("result").disabled = live;
  $("result").hidden = false;
}

export function withdraw() {
  original = null;
  $("result").hidden = true;
}

const item = (text) => html("li", {}, text);

function rangeItem({ text, meaning }) {
  return html("div", {}, html("dt", {}, text), html("dd", { class: "note" }, meaning));
}

function alternativeItem({ path, formula, amount }) {
  const button = html("button", {}, html("span", {}, formula), html("strong", {}, amount));
  button.addEventListener("click", () => changeFormula({ path }));
  return html("li", {}, button);
}

function branchItem({ step, about, children }) {
  const below = html("ul", {}, ...children.map(branchItem));
  return html("li", {}, step, html("span", { class: "note" }, about), below);
}

function draw(view) {
  shown = view;
  for (const id of ["asked", "headline", "remarks", "advice", "provenance"]) {
    $(id).textContent = view[id];
  }
  for (const id of ["asked", "headline", "working"]) $(id).lang = view.language;
  $("edit-problem").textContent = "";
  $("ranges").replaceChildren(...view.ranges.map(rangeItem));
  showArithmetic(view.lines, editFactor);
  $("steps").replaceChildren(...view.steps.map(item));
  $("warnings").replaceChildren(...view.warnings.map(item));
  $("citations").replaceChildren(...view.citations.map(item));
  $("tornado").replaceChildren(chart(view.tornado));
  $("density").replaceChildren(chart(view.density));
  $("alternatives").replaceChildren(...view.alternatives.map(alternativeItem));
  $("tree").replaceChildren(...view.branches.map(branchItem));

  const factors = view.lines.filter((line) => line.source);
  own.reset(view.run.formula ?? "", new Map(factors.map((line) => [line.name, line.amount])));
  $("hint").hidden = !factors.length;
  $("revert").hidden = view === original;
  $("matters").hidden = !view.tornado;
  $("landings").hidden = !view.density;
  $("search-tree").hidden = !view.branches.length;
}

/** Actions take turns, so that each builds on the edit before it. */
function inTurn(action) {
  pending = pending.then(action).catch((error) => {
    $("edit-problem").textContent = error.message;
    $("edit-problem").scrollIntoView({ block: "nearest" });
  });
}

async function apply(change) {
  const subject = original;
  const view = await api.view(await api.edit(shown.run, change));
  if (subject === original) draw(view);
}

function editFactor(name, field) {
  const values = { [name]: field.value };
  inTurn(async () => {
    try {
      field.removeAttribute("aria-invalid");
      await apply({ values });
      // Show the figure as it was understood, unless more has been typed since.
      if (field.value === values[name]) field.value = field.defaultValue;
    } catch (error) {
      field.setAttribute("aria-invalid", "true");
      throw error;
    }
  });
}

function changeFormula(change) {
  inTurn(async () => {
    await apply(change);
    $("headline").focus();
  });
}

$("own").addEventListener("submit", (event) => {
  event.preventDefault();
  changeFormula(own.read());
});

$("revert").addEventListener("click", () =>
  inTurn(() => {
    draw(original);
    $("headline").focus();
  }),
);

for (const button of $("downloads").querySelectorAll("button")) {
  const kind = button.value;
  button.addEventListener("click", () =>
    inTurn(async () => download(await api.exported(shown.run, kind), `estimate.${kind}`)),
  );
}

// Finding the value of an input at which the answer is a target.

import { DraftField, Icon } from "./controls.js";
import { solvedFor, typedOver, withRow } from "./drafts.js";
import { focusOn } from "./screen.js";
import { html } from "./vendor/htm-preact.js";

/** @typedef {{ estimate: import("./estimate.js").Estimate }} Props */

/** @param {Draft} draft */
const isSolving = (draft) => typeof draft.solve === "string";

/** @param {Props} props */
export function StartSolving({ estimate }) {
  function start() {
    estimate.change({ ...estimate.draft, solve: "", target: "" });
    focusOn("solve");
  }
  const { draft, view, job } = estimate;
  return html`<button disabled=${job || isSolving(draft) || !view?.solving.inputs.length} onClick=${start}>Solve for an input</button>`;
}

/** @param {Props} props */
export function Solving({ estimate }) {
  const { draft, view, job } = estimate;
  if (!isSolving(draft) || !view) return null;
  const { inputs, error, key } = view.solving;
  const names = [...new Set([draft.solve, ...inputs])].filter(Boolean);
  const goal = view.rows[view.answerKey ?? ""];
  const stopped = () => ({
    ...(key ? solvedFor(estimate.draft, null) : estimate.draft),
    solve: null,
    target: "",
  });

  async function adopt() {
    await estimate.settled();
    const { key, text = "" } = estimate.view?.solving ?? {};
    const row = estimate.draft.rows.find((each) => each.key === key);
    if (row) estimate.change(withRow(stopped(), typedOver(row, "text", text)));
  }

  return html`
    <fieldset id="solving" disabled=${job} aria-label="Solve for an input">
      <div>
        <label for="solve">Find</label>
        <select id="solve" value=${draft.solve}
          onChange=${(/** @type {{ target: HTMLSelectElement }} */ { target }) => estimate.change(solvedFor(estimate.draft, target.value))}>
          <option value="" disabled>an input…</option>
          ${(inputs.includes(draft.solve ?? "") ? inputs : names).map((name) => html`<option key=${name} value=${name}>${name}</option>`)}
        </select>
        <label for="target">at which ${goal?.name === "answer" || !goal ? "the answer" : goal.name} is</label>
        <${DraftField} id="target" label="Target" kind="boxed" estimate=${estimate} value=${draft.target ?? ""} maxlength="100"
          placeholder="a target, such as 0" fault=${error && "solve-fault"}
          put=${(/** @type {Draft} */ old, /** @type {string} */ target) => ({ ...old, target })} />
        ${key && html`<button onClick=${adopt}>Use this value</button>`}
      </div>
      <button class="icon" aria-label="Stop solving" title="Stop solving" onClick=${() => estimate.change(stopped())}><${Icon} name="close" /></button>
      <p id="solve-fault" class="problem note" role="alert">${error}</p>
    </fieldset>`;
}

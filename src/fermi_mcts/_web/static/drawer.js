// What opens under a line's "⋯".

import { DraftField } from "./controls.js";
import {
  newRow,
  putting,
  shownIn,
  solvedFor,
  withRow,
  withRowsAbove,
  withoutMembers,
  withoutRow,
} from "./drafts.js";
import { move, neighbour } from "./moves.js";
import { focusOn } from "./screen.js";
import { html } from "./vendor/htm-preact.js";

/** @param {import("./line.js").Props} props @param {() => void} close */
export function drawer({ estimate, row, seen, isAnswer }, close) {
  const { key } = row;

  function remove() {
    const next = neighbour(key, 1, "name");
    estimate.change(withoutRow(estimate.draft, key));
    focusOn(`name-${next}`);
  }

  function insert() {
    const line = newRow();
    close();
    estimate.change(withRowsAbove(estimate.draft, key, [line]));
    focusOn(`name-${line.key}`);
  }

  function split() {
    close();
    focusOn(`more-${key}`);
    estimate.order({ kind: "split", text: key });
  }

  /** @param {Draft} draft @param {string} focused */
  function change(draft, focused) {
    close();
    estimate.change(draft);
    focusOn(focused);
  }

  const { draft, view } = estimate;
  const isLine = !row.of;
  const isInput = seen?.amount && row.text && !seen.isStep && !draft.practice;
  const unused = (draft.indexes ?? []).filter(
    (each) =>
      isLine && !isAnswer && view?.indexes[each.key]?.size && !seen?.table?.by.includes(each.name),
  );
  /** @param {Index} index */
  const vary = (index) =>
    change(
      withRow(estimate.draft, { ...row, by: [...(row.by ?? []), index.key], is_open: true }),
      `text-${key}`,
    );
  const hasMembers = seen?.table && (row.by?.length || draft.rows.some((each) => each.of === key));

  return html`
    <div class="drawer">
      ${
        !isAnswer &&
        html`
        <label class="note" for="unit-${key}">Show in</label>
        <${DraftField} id="unit-${key}" label="Show in" kind="boxed unit" estimate=${estimate} value=${row.unit ?? ""} maxlength="100"
          placeholder=${seen?.unit || "any unit"} put=${(/** @type {Draft} */ old, /** @type {string} */ unit) => shownIn(old, key, unit)} />`
      }
      <label class="note" for="note-${key}">Note</label>
      <${DraftField} id="note-${key}" label="Note" kind="boxed" estimate=${estimate} value=${row.note ?? ""}
        placeholder="Where it comes from" put=${putting(row, (old, note) => ({ ...old, note }))} />
      ${
        isLine &&
        html`
        <label class="note" for="heading-${key}">Heading</label>
        <${DraftField} id="heading-${key}" label="Heading" kind="boxed" estimate=${estimate} value=${row.heading ?? ""}
          placeholder="What stands above it" put=${putting(row, (old, heading) => ({ ...old, heading }))} />`
      }
      <fieldset class="actions" disabled=${estimate.job}>
        ${unused.map((index) => html`<button onClick=${() => vary(index)}>Vary by ${index.name}</button>`)}
        ${hasMembers && html`<button onClick=${() => change(withoutMembers(estimate.draft, row), `text-${key}`)}>One value for all</button>`}
        ${isInput && html`<button onClick=${split}>Split into parts</button>`}
        ${
          view?.solving.inputs.includes(row.name) &&
          !draft.practice &&
          html`<button onClick=${() => change(solvedFor(estimate.draft, row.name), "target")}>Solve for this</button>`
        }
        ${isLine && html`<button onClick=${insert}>Insert above</button>`}
        ${
          isLine &&
          !isAnswer &&
          html`
          <button id="up-${key}" data-repeats onClick=${() => move(estimate, key, -1, `up-${key}`)}>Move up</button>
          <button id="down-${key}" data-repeats onClick=${() => move(estimate, key, 1, `down-${key}`)}>Move down</button>
          <button class="problem" onClick=${remove}>Delete</button>`
        }
      </fieldset>
    </div>`;
}

// The sheet: a row for each line, a column for each case, and always one empty row to type in.

import { DraftField, Icon } from "./controls.js";
import { linesOf, newRow, shownIn, withCase, withoutCase } from "./drafts.js";
import { AddIndex, Indexes } from "./indexes.js";
import { Line } from "./line.js";
import { focusOn } from "./screen.js";
import { Solving, StartSolving } from "./solving.js";
import { Members } from "./table.js";
import { html, useRef } from "./vendor/htm-preact.js";

const MOST_CASES = 12;

export const focusOnNewLine = () => focusOn(document.querySelector(".spare textarea")?.id ?? "");

/** @param {{ estimate: import("./estimate.js").Estimate }} props */
export function Sheet({ estimate }) {
  const { draft, view, job } = estimate;
  const spare = useRef(newRow());
  if (draft.rows.some((row) => row.key === spare.current.key)) spare.current = newRow();
  const filled = linesOf(draft);
  const rows = filled.toSpliced(-1, 0, spare.current);
  const members = Map.groupBy(draft.rows, (row) => row.of);
  const answerKey = view?.answerKey ?? filled.at(-1)?.key;
  const unused = filled
    .filter((row) => view?.rows[row.key]?.joinings && !view.rows[row.key].isAside)
    .map((row) => view?.rows[row.key].name);
  const isUnanswered = !filled.find((row) => row.key === answerKey)?.text.trim();

  // Not while the formula is being typed, or the rows above the cursor would keep changing height.
  const flagsUnused =
    !isUnanswered && estimate.typing !== `text-${answerKey}` && !view?.rows[answerKey ?? ""]?.error;

  function addCase() {
    estimate.change(withCase(estimate.draft));
    focusOn(`case-${draft.cases.length}`);
  }

  return html`
    <section id="sheet" class="card ${job ? "locked" : ""} ${estimate.failure ? "stale" : ""} ${draft.cases.length ? "has-cases" : ""}" aria-label="Sheet"
      style=${{ "--cases": String(draft.cases.length || 1) }}>
      <${Indexes} estimate=${estimate} />
      <div class="line head">
        <span class="name">Line</span>
        <span class="value">${draft.cases.length ? "Base value or formula" : "Value or formula"}</span>
        <span class="amount">Comes to</span>
        <div class="cells">
          ${draft.cases.map(
            (name, place) => html`
            <div class="cell">
              <${DraftField} id="case-${place}" label="Name of case ${place + 1}" estimate=${estimate} value=${name} maxlength="50"
                put=${(/** @type {Draft} */ old, /** @type {string} */ text) => ({ ...old, cases: old.cases.with(place, text) })} />
              <button class="icon" aria-label="Remove case ${name}" title="Remove this case"
                onClick=${() => estimate.change(withoutCase(estimate.draft, place))}><${Icon} name="close" /></button>
            </div>`,
          )}
        </div>
      </div>
      ${rows.flatMap((row) => [
        html`
        <${Line} key=${row.key} estimate=${estimate} row=${row} seen=${view?.rows[row.key]} isSpare=${row === spare.current}
          isFirst=${filled.length < 2} isAnswer=${row.key === answerKey} flagsUnused=${flagsUnused}
          unused=${row.key === answerKey && isUnanswered ? unused : []} />`,
        ...(members.has(row.key) || view?.rows[row.key]?.table
          ? [
              html`<${Members} key="members of ${row.key}" estimate=${estimate} line=${row} members=${members.get(row.key) ?? []} />`,
            ]
          : []),
      ])}
      <${Solving} estimate=${estimate} />
      <div class="foot">
        <label for="want" class="note">Answer in</label>
        <${DraftField} id="want" label="Answer in" kind="boxed" estimate=${estimate} value=${draft.want} maxlength="100"
          placeholder=${(answerKey && view?.rows[answerKey]?.unit) || "any unit"}
          put=${(/** @type {Draft} */ old, /** @type {string} */ want) => shownIn(old, "", want)} />
        ${
          !draft.practice &&
          html`
          <div class="actions">
            <${AddIndex} estimate=${estimate} />
            <button disabled=${job || draft.cases.length >= MOST_CASES} onClick=${addCase}>Add a case</button>
            <${StartSolving} estimate=${estimate} />
          </div>`
        }
      </div>
    </section>
    <p class="note help">
      <span>Figure <code>40 vans</code></span>
      <span>Range <code>20 to 60 kg</code></span>
      <span>Formula <code>[vans] * €90/day</code></span>
      ${Boolean(draft.indexes?.length) && html`<span>Total <code>sum([takings])</code></span>`}
      ${!draft.practice && html`<span>Ask the model <code>? km/day</code></span>`}
    </p>`;
}

// The screen of one estimate: its question, its sheet, and what that comes to.

import { AnswerCard, Matters } from "./answer.js";
import { download } from "./api.js";
import { Bar, DraftField, Icon } from "./controls.js";
import { isEmpty, typedOver, withQuestion, withRow } from "./drafts.js";
import { FollowUp } from "./follow-up.js";
import { Practice } from "./practice.js";
import { Progress } from "./progress.js";
import * as saving from "./saving.js";
import { redraw, reported } from "./screen.js";
import { Sheet, focusOnNewLine } from "./sheet.js";
import { html, useEffect, useRef } from "./vendor/htm-preact.js";

/** @typedef {{ estimate: import("./estimate.js").Estimate }} Props */

const DOWNLOADS = [
  ["xlsx", "Spreadsheet"],
  ["svg", "Chart"],
  ["csv", "CSV"],
  ["md", "Markdown"],
  ["html", "Web page"],
  ["squiggle", "Squiggle"],
  ["fermi", "Sheet as text"],
  ["json", "Run file"],
];

/** @param {Props} props */
export function Workspace({ estimate }) {
  const { draft, view, job } = estimate;
  const canAsk =
    !draft.practice && !job && (isEmpty(draft) || draft.asked) && draft.question.trim() !== "";
  const ask = () => canAsk && estimate.order({ kind: "ask" });
  return html`
    <${Bar}>
      <a class="button" href=${draft.practice ? "#practise" : "#"}>New</a>
      <span id="kept" class="note">${howKept(estimate)}</span>
      <button class="icon" aria-label="Undo" data-repeats title="Undo (Ctrl+Z)" disabled=${!estimate.past.length || job}
        onClick=${() => estimate.undo()}><${Icon} name="undo" /></button>
      <button class="icon" aria-label="Redo" data-repeats title="Redo (Ctrl+Shift+Z)" disabled=${!estimate.future.length || job}
        onClick=${() => estimate.redo()}><${Icon} name="redo" /></button>
      <${Downloads} estimate=${estimate} />
    <//>
    <main class="workspace ${draft.cases.length > 1 ? "wide" : ""}">
      <div class="top">
        ${(draft.practice || draft.title) && html`<p class="note">${draft.title || "Practice"}</p>`}
        <div class="ask">
          <${DraftField} id="question" label="Question" kind="title" estimate=${estimate} value=${draft.question}
            placeholder="What are you working out?" onDone=${() => (canAsk && (estimate.wasAsked || draft.asked) ? ask() : focusOnNewLine())}
            put=${withQuestion} />
          ${canAsk && html`<button class=${estimate.wasAsked || draft.asked ? "primary" : ""} onClick=${ask}>${draft.asked ? "Ask again" : "Ask the model"}</button>`}
        </div>
        ${
          draft.asked &&
          !job &&
          html`
          <p id="earlier" class="banner">
            This sheet answers “${draft.asked}”
            <button onClick=${() => estimate.change({ ...estimate.draft, asked: "" })}>Keep it for the new wording</button>
          </p>`
        }
        <ul id="follow-ups" class="note">${view?.followUps.map((text) => html`<li>${text}</li>`)}</ul>
        <${Omissions} estimate=${estimate} />
        ${!draft.practice && html`<${Progress} estimate=${estimate} kind="ask" />`}
        ${
          estimate.isDeleted &&
          html`
          <p class="banner" role="alert">
            This estimate is in the bin. <button onClick=${() => (estimate.save(), redraw())}>Restore</button>
          </p>`
        }
        ${
          (estimate.failure || saving.failure) &&
          html`
          <p id="offline" class="banner" role="alert">
            ${estimate.failure || saving.failure} Your changes are kept in this browser until they can be saved.
          </p>`
        }
      </div>
      <div class="side">
        <${AnswerCard} estimate=${estimate} />
        ${!draft.practice && html`<${Matters} estimate=${estimate} />`}
      </div>
      <div class="body">
        <${Sheet} estimate=${estimate} />
        ${draft.practice && html`<${Practice} estimate=${estimate} />`}
        ${
          !draft.practice &&
          !isEmpty(draft) &&
          html`
          <${FollowUp} estimate=${estimate} />
          <${Routes} estimate=${estimate} />
          ${draft.run && draft.run.paths.length > 0 && html`<${Details} run=${draft.run} />`}`
        }
      </div>
    </main>`;
}

/** @param {Props["estimate"]} estimate */
function howKept({ id, isUntouched, isDeleted }) {
  if (isUntouched) return "";
  if (isDeleted) return "Deleted";
  return saving.failure ? "Not saved" : saving.unsentOf(id) ? "Saving…" : "Saved";
}

/** @param {Props} props */
function Downloads({ estimate }) {
  const menu = useRef(/** @type {HTMLDetailsElement | null} */ (null));
  const close = () => menu.current?.removeAttribute("open");
  useEffect(() => {
    /** @param {Event} event */
    const closeFromOutside = (event) =>
      menu.current?.contains(/** @type {Node} */ (event.target)) || close();
    addEventListener("click", closeFromOutside);
    return () => removeEventListener("click", closeFromOutside);
  }, []);
  const leave = () => (close(), menu.current?.querySelector("summary")?.focus());
  return html`
    <details class="menu" ref=${menu} onKeyDown=${(/** @type {KeyboardEvent} */ { key }) => key === "Escape" && leave()}>
      <summary class="button">Download</summary>
      <div class="card">
        ${DOWNLOADS.map(
          ([kind, label]) => html`
          <button onClick=${() => (leave(), reported(download(kind, estimate.draft)))}>
            ${label}<span class="note">.${kind}</span>
          </button>`,
        )}
      </div>
    </details>`;
}

/** What the person gave on another route, and this one does without. @param {Props} props */
function Omissions({ estimate }) {
  const { draft, view, job } = estimate;
  if (!view?.omissions.length || job) return null;
  /** The line takes the name too, so that the figure follows it from then on.
   * @param {Row} row @param {{ name: string, text: string }} figure */
  const use = (row, { name, text }) =>
    estimate.change(withRow(draft, typedOver(typedOver(row, "name", name), "text", text)));
  return html`
    <ul id="omissions" class="banner" role="status">
      ${view.omissions.map(
        ({ what, followUp, figure, fitting }) => html`
        <li>This route does not use ${what}.
          ${followUp && html`<button class="chip" onClick=${() => estimate.order({ kind: "follow", text: followUp })}>Apply it here</button>`}
          ${
            figure &&
            draft.rows
              .filter((row) => fitting.includes(row.key))
              .map(
                (row) =>
                  html`<button class="chip" onClick=${() => use(row, figure)}>Use it for “${row.name}”</button>`,
              )
          }
        </li>`,
      )}
    </ul>`;
}

/** @param {Props} props */
function Routes({ estimate }) {
  const { draft, view, job } = estimate;
  if (!draft.question.trim()) return null;
  return html`
    <section id="routes" class="card">
      <div class="heading">
        <h2>Other ways to work it out</h2>
        <button disabled=${job} onClick=${() => estimate.order({ kind: "route" })}>Try another way</button>
      </div>
      <${Progress} estimate=${estimate} kind="route" />
      <ul>
        ${view?.routes.map(
          ({ formula, amount, without }, index) => html`
          <li>
            <button class="route" aria-pressed=${index === draft.route} disabled=${job}
              onClick=${() => index !== draft.route && reported(estimate.reshape("route", { index: `${index}` }))}>
              <span>${index === draft.route && html`<em class="tag">in use</em> `}${formula}</span><b>${amount}</b>
            </button>
            ${index !== draft.route && without.length > 0 && html`<p class="note">Without ${without.join("; ")}.</p>`}
          </li>`,
        )}
      </ul>
    </section>`;
}

/** @param {{ run: Run }} props */
function Details({ run }) {
  const { generated_tokens: tokens, seconds } = run.usage;
  const steps = run.sheet || run.chosen === null ? [] : run.paths[run.chosen].steps;
  /** @param {Branch} branch @returns {unknown} */
  const tree = ({ children }) => html`
    <ul>${children.map(
      (each) => html`
      <li>${each.step} <span class="note">visits ${each.visits}, mean reward ${each.mean_reward.toFixed(2)}</span>${tree(each)}</li>`,
    )}
    </ul>`;
  return html`
    ${
      steps.length > 0 &&
      html`
      <section id="working" class="card"><h2>The model’s working</h2>${steps.map((step) => html`<p>${step}</p>`)}</section>`
    }
    <details id="details">
      <summary>Details of the search</summary>
      <p class="note">
        ${run.model}, method ${run.method}, seed ${run.seed}: ${run.paths.length} paths, ${tokens} tokens, ${seconds.toFixed(1)} s
      </p>
      ${run.tree && tree(run.tree)}
    </details>`;
}

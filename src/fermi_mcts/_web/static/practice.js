// Practice: a check of the student's own sheet, hints one at a time, and our answer only on request.

import { call } from "./api.js";
import { Progress } from "./progress.js";
import { reported } from "./screen.js";
import { html, useState } from "./vendor/htm-preact.js";

/** What the feedback depends on. @param {Draft} draft */
const attemptIn = ({ question, want, rows }) =>
  JSON.stringify([question, want, rows.map((row) => [row.name, row.text])]);

/** @param {{ estimate: import("./estimate.js").Estimate }} props */
export function Practice({ estimate }) {
  const { draft, view, job } = estimate;
  const { hints = 0, revealed = false } = draft.practice ?? {};
  const [checked, setChecked] = useState(
    /** @type {{ attempt: string, feedback: Feedback } | null} */ (null),
  );
  const feedback = checked?.feedback;
  const isCurrent = checked?.attempt === attemptIn(draft);

  async function check() {
    if (!estimate.draft.run && !(await estimate.order({ kind: "ask" }))) return;
    const sent = estimate.draft;
    setChecked({ attempt: attemptIn(sent), feedback: await call("feedback", sent) });
    // The hints are about this attempt, so they begin again from the gentlest.
    if (hints) advance({ hints: 0 });
  }

  /** @param {Partial<Draft["practice"]>} step */
  const advance = (step) =>
    estimate.change({ ...estimate.draft, practice: { hints, revealed, ...step } });
  /** @param {string[]} sentences */
  const paragraphs = (sentences) => sentences.map((each) => html`<p>${each}</p>`);

  return html`
    <section id="feedback" class="card" aria-label="Feedback">
      <div aria-live="polite" class=${isCurrent ? "" : "behind"}>
        ${feedback && paragraphs(revealed ? feedback.comparison : feedback.said)}
        ${!revealed && feedback?.hints.slice(0, hints).map((hint) => html`<p class="hint">${hint}</p>`)}
      </div>
      ${!feedback && html`<p class="note">Break the question into lines and guess each one. Our answer stays hidden until you ask for it.</p>`}
      <${Progress} estimate=${estimate} kind="ask" />
      <div class="actions">
        ${
          !isCurrent &&
          !job &&
          html`
          <button class="primary" disabled=${!view?.result} onClick=${() => reported(check())}>
            ${feedback ? "Check again" : "Check my answer"}
          </button>`
        }
        ${
          isCurrent &&
          feedback &&
          !revealed &&
          html`
          ${hints < feedback.hints.length && html`<button onClick=${() => advance({ hints: hints + 1 })}>${hints ? "Another hint" : "Give me a hint"}</button>`}
          <button onClick=${() => advance({ revealed: true })}>Show the answer</button>`
        }
      </div>
      ${
        revealed &&
        feedback &&
        html`
        <h2>How we worked it out</h2>
        <table>${feedback.ours.map((cells) => html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</table>`
      }
    </section>`;
}

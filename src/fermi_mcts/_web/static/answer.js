// What the sheet comes to: each case's figure, range and curve, and the lines that matter most.

import { DraftField } from "./controls.js";
import { isEmpty } from "./drafts.js";
import { focusOnValue } from "./moves.js";
import { focusOn } from "./screen.js";
import { html, useEffect, useRef, useState } from "./vendor/htm-preact.js";

/** @typedef {{ estimate: import("./estimate.js").Estimate }} Props */

/** @param {number} place */
const percent = (place) => `${(100 * place).toFixed(2)}%`;

/** @param {Answer} answer */
const rangeOf = ({ range, level, isUnconfirmed }) =>
  range
    ? html`${level ? `${level}% likely to be` : isUnconfirmed ? "Could be" : "Roughly"} <span class="ends">${range}</span>`
    : level
      ? "No range, as no line has one"
      : "No range is known";

/** While there is no result, the last one is hidden but keeps its room, so that the sheet stays put.
 * @param {Props["estimate"]} estimate */
function useResult({ view, failure }) {
  const held = useRef(/** @type {Result | null} */ (null));
  const now = failure ? null : view?.result;
  return { result: (held.current = now ?? held.current), isAbsent: !now };
}

/** @param {Props} props */
export function AnswerCard({ estimate }) {
  const { draft, view, job } = estimate;
  const { result, isAbsent } = useResult(estimate);
  const [isInSight, setInSight] = useState(true);
  useEffect(() => {
    const watcher = new IntersectionObserver(
      (seen) => setInSight(seen[seen.length - 1].isIntersecting),
      { rootMargin: `-${document.querySelector("header")?.offsetHeight}px 0px 0px` },
    );
    const figures = document.getElementById("figures");
    if (figures) watcher.observe(figures);
    return () => watcher.disconnect();
  }, []);
  const names = ["base", ...draft.cases];
  const isSearching = job?.kind === "ask" && !draft.practice;
  const isBehind = estimate.viewed !== draft;
  const answers = result?.answers ?? [];
  return html`
    <section id="answer" class="card ${isAbsent && result ? "withheld" : ""}" aria-label="Answer" aria-busy=${isBehind} lang=${view?.language}>
      ${isAbsent && html`<${Absence} estimate=${estimate} />`}
      ${draft.asked && !isAbsent && html`<p class="caution note">For the earlier question</p>`}
      <div id="figures" aria-live="polite">
        ${!isSearching && result?.admission && html`<p id="admission" class="caution">${result.admission}</p>`}
        ${result?.solved && html`<p id="solved">${result.solved}</p>`}
        ${
          answers.length === 1 &&
          html`
          <p class="note">${isSearching ? "Best so far" : draft.practice ? "Your answer" : answers[0]?.range || !answers[0]?.level ? "About" : "Answer"}</p>
          <h2 id="figure" class=${answers[0] && answers[0].figure.length > 16 ? "long" : ""}>${answers[0]?.figure}</h2>
          <p id="range">${answers[0] && rangeOf(answers[0])}</p>
          <${Chart} curve=${answers[0]?.curve} />`
        }
        ${
          answers.length > 1 &&
          answers.map(
            (answer, place) => html`
          <div class="case">
            <div>
              <h2><span class="note">${names[place]}</span> <b>${answer?.figure ?? "no answer"}</b></h2>
              <p class="note">
                ${answer ? answer.range && rangeOf(answer) : "Its values need mending."}
                ${answer?.chance && html`<span class="chance">${answer.chance} chance of passing</span>`}
              </p>
            </div>
            <${Chart} curve=${answer?.curve} />
          </div>`,
          )
        }
        ${
          result &&
          result.ticks.length > 0 &&
          html`
          <div class="axis" aria-hidden="true">
            ${result.ticks.map(
              ([place, label]) => html`
              <span style=${{ left: percent(place), translate: percent(place < 0.08 ? 0 : place > 0.92 ? -1 : -0.5) }}>${label}</span>`,
            )}
          </div>`
        }
      </div>
      ${
        result &&
        html`
        <div class="about">
          ${
            !draft.practice &&
            (draft.above || answers.some((each) => each?.range && !each.isUnconfirmed)) &&
            html`
            <div class="passing">
              <label for="above">Chance of passing</label>
              <${DraftField} id="above" label="Chance of passing" kind="boxed" estimate=${estimate} value=${draft.above}
                placeholder="a figure" maxlength="100" fault=${result.aboveError && "above-fault"}
                put=${(/** @type {Draft} */ old, /** @type {string} */ above) => ({ ...old, above })} />
              <b id="chance">${answers.length === 1 && answers[0]?.chance}</b>
            </div>
            <p id="above-fault" class="problem note" role="alert">${result.aboveError}</p>`
          }
          ${!isSearching && result.otherReading && html`<p id="other-reading">${result.otherReading}</p>`}
          <ul id="warnings" class="caution">${(isSearching ? [] : result.warnings).map((each) => html`<li>${each}</li>`)}</ul>
          <p id="remarks" class="note">${[result.meaning, ...result.remarks].join(" ").trim()}</p>
        </div>`
      }
    </section>
    ${
      !isInSight &&
      result &&
      !isAbsent &&
      html`
      <div id="glance" class=${isBehind ? "behind" : ""} aria-hidden="true">
        ${answers.map(
          (answer, place) => html`
          <span><small>${answers.length > 1 ? names[place] : result.solved ? draft.solve : "Answer"}</small> <b>${answer?.figure ?? "–"}</b></span>`,
        )}
      </div>`
    }`;
}

/** Why there is no figure. An old one is never left standing. @param {Props} props */
function Absence({ estimate: { draft, view, job, failure, figure } }) {
  const rows = Object.entries(view?.rows ?? {});
  const [key = "", row] =
    rows.find(([, each]) => each.error) ?? rows.find(([, each]) => each.isWaiting) ?? [];
  const index = draft.indexes?.find((each) => view?.indexes[each.key]?.error);
  if (failure) return html`<p class="absent">The answer cannot be brought up to date just now.</p>`;
  if (index || (view?.solving.error && !isEmpty(draft))) {
    const [id, name] = index
      ? [`members-${index.key}`, `the index ${index.name}`]
      : ["target", "solving"];
    return html`
      <p class="absent">
        No answer yet: <button class="link" onClick=${() => focusOn(id)}>${name}</button>
        ${index ? " needs mending." : " finds none."}
      </p>`;
  }
  if (isEmpty(draft) || !row) {
    return html`<p class="absent">${job && !draft.practice ? "The first answer will show here." : "The answer will show here as you type."}</p>`;
  }
  return html`
    <p class="absent">
      No answer yet: <button class="link" onClick=${() => focusOnValue(draft, key)}>${row.name}</button>
      ${row.error ? " needs mending." : key === view?.answerKey ? " needs a formula." : " needs a value."}
      ${figure && ` It was saved as ${figure}.`}
    </p>`;
}

/** @param {{ curve?: Curve | null }} props */
function Chart({ curve }) {
  if (!curve) return null;
  const { heights, low, high, value, attempts, threshold } = curve;
  const outline = heights
    .map((height, n) => `L${(100 * (n + 0.5)) / heights.length} ${100 - 94 * height}`)
    .join("");
  const shape = html`<path d="M0 100${outline}L100 100Z" />`;
  const inside = { clipPath: `inset(0 ${percent(1 - high)} 0 ${percent(low)})` };
  return html`
    <div class="chart ${heights.length ? "" : "flat"}" aria-hidden="true">
      ${
        heights.length
          ? html`
          <svg viewBox="0 0 100 100" preserveAspectRatio="none">${shape}</svg>
          <svg class="inside" viewBox="0 0 100 100" preserveAspectRatio="none" style=${inside}>${shape}</svg>`
          : html`<i class="band" style=${{ left: percent(low), width: percent(high - low) }} />`
      }
      ${attempts.map((place) => html`<i class="attempt" title="One of the attempts" style=${{ left: percent(place) }} />`)}
      <i class="middle" style=${{ left: percent(value) }} />
      ${threshold !== null && html`<i class="threshold" style=${{ left: percent(threshold) }} />`}
    </div>`;
}

/** @param {Props} props */
export function Matters({ estimate }) {
  const { result, isAbsent } = useResult(estimate);
  const matters = result?.matters ?? [];
  if (!matters.length) return null;
  return html`
    <section id="matters" class="card ${isAbsent ? "withheld" : ""}">
      <h2>What matters most</h2>
      <p class="note">Each line’s share of the uncertainty, and how far it alone moves the answer.</p>
      <ul>
        ${matters.map(
          ({ key, name, share, percent: said, swing }) => html`
          <li>
            <button class="link" onClick=${() => focusOnValue(estimate.draft, key)}>${name}</button><b>${said}</b>
            <i style=${{ "--share": percent(share) }} />
            <span class="note">${swing}</span>
          </li>`,
        )}
      </ul>
    </section>`;
}

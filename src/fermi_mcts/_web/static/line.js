// One line of the sheet, with all that there is to say about it.

import { call } from "./api.js";
import { DraftField, Icon } from "./controls.js";
import {
  moved,
  newRow,
  rowsOf,
  shownIn,
  typedOver,
  withCell,
  withPasted,
  withRow,
  withRowsAbove,
  withRowsAt,
  withoutRow,
} from "./drafts.js";
import { Progress } from "./progress.js";
import { focusOn, reported, tell } from "./screen.js";
import { html, useMemo, useState } from "./vendor/htm-preact.js";

/** @typedef {{ estimate: import("./estimate.js").Estimate, row: Row, seen?: RowView, isSpare: boolean,
 *   isFirst: boolean, isAnswer: boolean, flagsUnused: boolean, unused: string[] }} Props */

/** @type {Record<string, string>} */
const JOININGS = { "+": "Add it", "-": "Subtract it", "*": "Multiply by it", "/": "Divide by it" };

/** @param {string} text */
const isUnknown = (text) => /^\s*[?？]/.test(text);

/** Drawn again only when it changes, which keeps a long sheet quick. @param {Props} props */
export function Line(props) {
  const { estimate, row, ...rest } = props;
  const [isOpen, setOpen] = useState(false);
  const status = estimate.job?.text === row.key && estimate.job.status;
  const inputs = [
    row,
    isOpen,
    estimate.job,
    status,
    estimate.ending,
    estimate.draft.cases,
    JSON.stringify(rest),
  ];
  return useMemo(() => drawn(props, isOpen, setOpen), inputs);
}

/** @param {Props} props @param {boolean} isOpen @param {(isOpen: boolean) => void} setOpen */
function drawn(props, isOpen, setOpen) {
  const { estimate, row, seen, isSpare, isFirst, isAnswer } = props;
  const { key } = row;
  const title = row.name.trim() || "new line";
  const fault = seen?.error && `fault-${key}`;
  const names = () =>
    rowsOf(estimate.draft)
      .filter((each) => each.key !== key && each.name)
      .map((each) => each.name);

  /** @param {string} column */
  const onKey = (column) => (/** @type {KeyboardEvent} */ event) => {
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const box = /** @type {HTMLTextAreaElement} */ (event.target);
    const isWrapped = box.clientHeight > 2 * parseFloat(getComputedStyle(box).lineHeight);
    if (column === "name" && event.key === "=") focusOn(`text-${key}`);
    else if (by && event.altKey) move(estimate, key, by, `${column}-${key}`);
    else if (
      by &&
      !event.shiftKey &&
      (!isWrapped || (by < 0 ? box.selectionStart === 0 : box.selectionEnd === box.value.length))
    ) {
      focusOn(`${column}-${neighbour(key, by)}`);
    } else return;
    event.preventDefault();
  };

  function onValueDone() {
    const text = estimate.draft.rows.find((each) => each.key === key)?.text ?? "";
    if (isUnknown(text) && !estimate.draft.practice)
      return estimate.order({ kind: "fill", text: key });
    const next = neighbour(key, 1);
    const isNamed = estimate.draft.rows.some((each) => each.key === next && each.name);
    focusOn(`${isNamed ? "text" : "name"}-${next}`);
  }

  /** @param {number | null} column */
  const onCells = (column) => (/** @type {string} */ text) =>
    estimate.job || reported(paste(estimate, key, column, text));

  return html`
    ${row.heading && html`<h3>${row.heading}</h3>`}
    <div class="line ${isAnswer ? "answer" : seen?.isStep ? "step" : ""} ${isSpare ? "spare" : ""} ${isOpen ? "open" : ""} ${estimate.ending?.changed?.includes(key) ? "changed" : ""}"
      role="group" aria-label=${title} data-key=${key}>
      <${DraftField} id="name-${key}" kind="name" label="Name" estimate=${estimate} value=${row.name} maxlength="200"
        placeholder=${isSpare ? "+ Add a line" : "Name"} onKey=${onKey("name")} onCells=${onCells(null)}
        put=${putting(row, (old, text) => typedOver(old, "name", text))}
        onDone=${() => focusOn(`text-${row.name || row.text ? key : neighbour(key, 1)}`)} />
      <${DraftField} id="text-${key}" kind="value" label="Value" estimate=${estimate} value=${row.text} maxlength="20000"
        placeholder=${isAnswer ? "A formula, such as [a] * [b]" : isSpare && !isFirst ? "" : "Figure, range or formula"}
        fault=${fault} names=${names} onKey=${onKey("text")} onCells=${onCells(0)} onDone=${onValueDone}
        put=${putting(row, (old, text) => typedOver(old, "text", old.text ? text : text.trimStart()))} />
      <div class="amount">
        <output aria-live="off">${seen?.amount}</output>
        ${seen?.standing && html`<span class="tag ${row.source}">${seen.standing}</span>`}
        ${seen?.isBlank && html`<span class="tag blank">no value, so left out</span>`}
      </div>
      <div class="cells">
        ${
          !isSpare &&
          estimate.draft.cases.map(
            (name, place) => html`
          <div class="cell" data-case=${name}>
            <${DraftField} id="case${place}-${key}" label="In case ${name}" estimate=${estimate} value=${row.cases[place] ?? ""}
              placeholder=${seen?.cases[place]?.amount ?? ""} fault=${seen?.cases[place]?.error && `fault${place}-${key}`}
              kind=${seen?.isStep ? "" : "boxed"} names=${names} onKey=${onKey(`case${place}`)} onCells=${onCells(place + 1)}
              onDone=${() => focusOn(`case${place}-${neighbour(key, 1)}`)}
              put=${putting(row, (old, text) => withCell(old, place, text))} />
            ${
              row.cases[place] &&
              seen?.cases[place]?.amount !== row.cases[place] &&
              html`<span class="note">${seen?.cases[place]?.amount}</span>`
            }
          </div>`,
          )
        }
      </div>
      ${
        !isSpare &&
        html`
        <button id="more-${key}" class="icon options" aria-label="More for ${title}" aria-expanded=${isOpen}
          onClick=${() => setOpen(!isOpen)}><${Icon} name="more" /></button>`
      }
      <div class="under">${remarks(props, isOpen)}${isOpen && drawer(props, () => setOpen(false))}</div>
    </div>`;
}

/** @param {Props} props @param {boolean} isOpen */
function remarks({ estimate, row, seen, flagsUnused, unused }, isOpen) {
  const { key } = row;

  /** The formula is made from the view, so a click straight after typing waits for the new one.
   * @param {(view: View) => string | undefined} formula */
  async function answerWith(formula) {
    await estimate.settled();
    const answer = estimate.draft.rows.find((each) => each.key === estimate.view?.answerKey);
    const text = estimate.view && formula(estimate.view);
    if (!answer || !text) return;
    const { draft } = estimate;
    estimate.change(
      estimate.view?.answerStays
        ? withRowsAt(draft, draft.rows.length, [newRow({ name: "answer", text })])
        : withRow(draft, { ...typedOver(answer, "text", text), was: answer.was }),
    );
  }

  /** @param {string} name */
  function define(name) {
    const line = newRow({ name });
    estimate.change(withRowsAbove(estimate.draft, key, [line]));
    focusOn(`text-${line.key}`);
  }

  /** @param {string} sign @returns {(view: View) => string} */
  const allUnused = (sign) => (view) =>
    Object.values(view.rows)
      .flatMap((each) => (each.joinings ? `[${each.name}]` : []))
      .join(sign);
  const lone = unused.length === 1 && estimate.draft.rows.find((each) => each.name === unused[0]);
  const isTotal = lone && /^\[[^\]]+\]( \+ \[[^\]]+\])+$/.test(lone.text);
  return html`
    ${seen?.error && html`<p id="fault-${key}" class="problem" role="alert">${seen.error}</p>`}
    ${seen?.cases.map(
      ({ error }, place) =>
        error &&
        html`
      <p id="fault${place}-${key}" class="problem" role="alert">In ${estimate.draft.cases[place]}: ${error}</p>`,
    )}
    <p>${seen?.missing.map((name) => html`<button class="chip" onClick=${() => define(name)}>Add a line “${name}”</button>`)}</p>
    ${seen?.warning && html`<p class="caution">${seen.warning}</p>`}
    ${row.citation && html`<p class="note"><q>${row.citation.quote}</q> ${row.citation.document}</p>`}
    ${row.note && row.note !== "fill in" && !isOpen && html`<p class="note">${row.note}</p>`}
    ${
      seen?.addsRanges &&
      html`
      <p class="note">These parts are taken to vary independently. If they rise and fall together, multiply each by one
        shared line, such as <code>overrun = 0.9 to 1.4</code>.</p>`
    }
    ${
      seen?.joinings &&
      flagsUnused &&
      html`
      <p class="caution">Not in the answer yet.
        ${Object.keys(seen.joinings).map(
          (sign) => html`
          <button class="chip" onClick=${() => answerWith((view) => view.rows[key]?.joinings?.[sign])}>${JOININGS[sign]}</button>`,
        )}
      </p>`
    }
    <p>
      ${unused.length === 1 && html`<button class="chip" onClick=${() => answerWith(allUnused(" + "))}>${isTotal ? "Add the lines up" : `Use “${unused[0]}”`}</button>`}
      ${
        unused.length > 1 &&
        html`
        <button class="chip" onClick=${() => answerWith(allUnused(" + "))}>Add the lines up</button>
        <button class="chip" onClick=${() => answerWith(allUnused(" * "))}>Multiply the lines</button>`
      }
      ${
        isUnknown(row.text) &&
        !estimate.job &&
        !estimate.draft.practice &&
        html`
        <button class="chip" onClick=${() => estimate.order({ kind: "fill", text: key })}>Ask the model</button>`
      }
    </p>
    <${Progress} estimate=${estimate} line=${key} />`;
}

/** @param {Props} props @param {() => void} close */
function drawer({ estimate, row, seen, isAnswer }, close) {
  const { key } = row;

  function remove() {
    const next = neighbour(key, 1);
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
      <fieldset class="actions" disabled=${estimate.job}>
        ${seen?.amount && !seen.isStep && !estimate.draft.practice && html`<button onClick=${split}>Split into parts</button>`}
        <button onClick=${insert}>Insert above</button>
        ${
          !isAnswer &&
          html`
          <button id="up-${key}" data-repeats onClick=${() => move(estimate, key, -1, `up-${key}`)}>Move up</button>
          <button id="down-${key}" data-repeats onClick=${() => move(estimate, key, 1, `down-${key}`)}>Move down</button>
          <button class="problem" onClick=${remove}>Delete</button>`
        }
      </fieldset>
    </div>`;
}

/** @param {Row} row @param {(row: Row, text: string) => Row} change @returns {(draft: Draft, text: string) => Draft} */
const putting = (row, change) => (draft, text) =>
  withRow(draft, change(draft.rows.find((each) => each.key === row.key) ?? row, text));

/** @param {Props["estimate"]} estimate @param {string} key @param {number | null} column @param {string} text */
async function paste(estimate, key, column, text) {
  const draft = { ...estimate.draft, rows: rowsOf(estimate.draft) };
  /** @type {Pasted} */
  const pasted = await call("paste", { draft, key, column, text });
  estimate.change(withPasted(estimate.draft, key, column, pasted));
  tell(pasted.said.length ? { text: pasted.said.join(" ") } : null);
}

/** Moving an element drops its focus. @param {Props["estimate"]} estimate @param {string} key @param {number} by @param {string} focused */
function move(estimate, key, by, focused) {
  estimate.change(moved(estimate.draft, key, by));
  focusOn(focused);
}

/** The key of the row that is shown above or below. @param {string} key @param {number} by */
function neighbour(key, by) {
  const keys = Array.from(document.querySelectorAll("#sheet [data-key]"), (each) =>
    each.getAttribute("data-key"),
  );
  return keys[keys.indexOf(key) + by];
}

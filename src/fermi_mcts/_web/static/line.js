// One line of the sheet, with all that there is to say about it.

import { DraftField, Icon } from "./controls.js";
import {
  FILL_IN,
  SET_ASIDE,
  newRow,
  putting,
  typedOver,
  withCell,
  withRow,
  withRowsAbove,
  withRowsAt,
  withTotal,
} from "./drafts.js";
import { drawer } from "./drawer.js";
import { move, namesFor, neighbour, pasting, wayOut } from "./moves.js";
import { Progress } from "./progress.js";
import { focusOn } from "./screen.js";
import { html, useMemo, useState } from "./vendor/htm-preact.js";

/** @typedef {{ estimate: import("./estimate.js").Estimate, row: Row, seen?: RowView, isSpare?: boolean,
 *   isFirst?: boolean, isAnswer?: boolean, flagsUnused?: boolean, unused?: string[] }} Props */

/** @type {Record<string, string>} */
const JOININGS = { "+": "Add it", "-": "Subtract it", "*": "Multiply by it", "/": "Divide by it" };

/** @param {string} text */
export const isUnknown = (text) => /^\s*[?？]/.test(text);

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
    estimate.view?.solving.key === row.key,
    rest.isAnswer && estimate.view?.answerVaries,
    isOpen && estimate.view,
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
  const names = () => namesFor(estimate.draft, row);
  const isSolved = estimate.view?.solving.key === key;
  const kinds = {
    [isAnswer ? "answer" : seen?.isStep && !row.of ? "step" : "input"]: true,
    member: row.of,
    spare: isSpare,
    aside: seen?.isAside,
    solved: isSolved,
    open: isOpen,
    changed: estimate.ending?.changed?.includes(key),
  };

  /** @param {string} column */
  const onKey = (column) => (/** @type {KeyboardEvent} */ event) => {
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (column === "name" && event.key === "=") focusOn(`text-${key}`);
    else if (by && event.altKey && !row.of) move(estimate, key, by, `${column}-${key}`);
    else if (by && wayOut(event)) focusOn(`${column}-${neighbour(key, by, column)}`);
    else return;
    event.preventDefault();
  };

  function onValueDone() {
    const text = estimate.draft.rows.find((each) => each.key === key)?.text ?? "";
    if (isUnknown(text) && !estimate.draft.practice && !isSolved)
      return estimate.order({ kind: "fill", text: key });
    const next = neighbour(key, 1);
    const isNamed = estimate.draft.rows.some((each) => each.key === next && each.name);
    focusOn(`${isNamed || !document.getElementById(`name-${next}`) ? "text" : "name"}-${next}`);
  }

  /** @param {number | null} column */
  const onCells = (column) => pasting(estimate, row, column);

  function hint() {
    if (isAnswer) return "A formula, such as [a] * [b]";
    if (row.of) return seen?.amount ? "As above" : "Figure or range";
    if (seen?.table) return "Each has its own";
    return isSpare && !isFirst ? "" : "Figure, range or formula";
  }

  const toggle = () =>
    estimate.change(
      putting(row, (old) => ({ ...old, is_open: !seen?.table?.isOpen }))(estimate.draft, ""),
    );

  return html`
    ${row.heading && html`<h3>${row.heading}</h3>`}
    <div class="line ${Object.keys(kinds)
      .filter((kind) => kinds[/** @type {"open"} */ (kind)])
      .join(" ")}"
      role="group" aria-label=${title} data-key=${key}>
      ${
        row.of
          ? html`<span class="name">${row.at?.join(", ")}</span>`
          : html`
      <${DraftField} id="name-${key}" kind="name" label="Name" estimate=${estimate} value=${row.name} maxlength="200"
        placeholder=${isSpare ? "+ Add a line" : "Name"} onKey=${onKey("name")} onCells=${onCells(null)}
        put=${putting(row, (old, text) => typedOver(old, "name", text))}
        onDone=${() => focusOn(`text-${row.name || row.text ? key : neighbour(key, 1)}`)} />`
      }
      <${DraftField} id="text-${key}" kind="value" label="Value" estimate=${estimate} value=${row.text} maxlength="20000"
        placeholder=${hint()}
        fault=${fault} names=${names} onKey=${onKey("text")} onCells=${onCells(0)} onDone=${onValueDone}
        put=${putting(row, (old, text) => typedOver(old, "text", old.text ? text : text.trimStart()))} />
      <div class="amount">
        <output aria-live="off">${seen?.amount}</output>
        ${
          seen?.table &&
          html`<button class="plain fold" aria-expanded=${seen.table.isOpen} onClick=${toggle}>${seen.table.label}<${Icon} name="fold" /></button>`
        }
        ${isSolved && html`<span class="tag">solved for</span>`}
        ${seen?.isAside ? html`<span class="tag aside">set aside</span>` : seen?.standing && html`<span class="tag ${row.source}">${seen.standing}</span>`}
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
              kind=${seen?.isStep && !row.of ? "" : "boxed"} names=${names} onKey=${onKey(`case${place}`)} onCells=${onCells(place + 1)}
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
        !(row.of && !row.text) &&
        html`
        <button id="more-${key}" class="icon options" aria-label="More for ${title}" aria-expanded=${isOpen}
          onClick=${() => setOpen(!isOpen)}><${Icon} name="more" /></button>`
      }
      <div class="under">${remarks(props, isOpen)}${isOpen && drawer(props, () => setOpen(false))}</div>
    </div>`;
}

/** @param {Props} props @param {boolean} isOpen */
function remarks({ estimate, row, seen, flagsUnused, isAnswer, unused = [] }, isOpen) {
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

  /** It counts as typing, so that Escape brings the figure back. */
  function editQuery() {
    const put = putting(row, (old, text) => typedOver(old, "text", text));
    estimate.type(`text-${key}`, put(estimate.draft, seen?.reopened ?? ""));
    const box = /** @type {HTMLTextAreaElement} */ (document.getElementById(`text-${key}`));
    box.focus();
    box.setSelectionRange(box.value.length, box.value.length);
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
      .flatMap((each) => (each.joinings && !each.isAside ? `[${each.name}]` : []))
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
    ${
      isAnswer &&
      estimate.view?.answerVaries &&
      html`
      <p>
        <button class="chip" onClick=${() => estimate.change(withTotal(estimate.draft, row, "sum"))}>Add them up</button>
        <button class="chip" onClick=${() => estimate.change(withTotal(estimate.draft, row, "mean"))}>Take the mean</button>
      </p>`
    }
    <p>${seen?.missing.map((name) => html`<button class="chip" onClick=${() => define(name)}>Add a line “${name}”</button>`)}</p>
    ${seen?.warning && html`<p class="caution">${seen.warning}</p>`}
    ${
      row.citation &&
      html`<p class="note"><q>${row.citation.quote}</q> <cite>${row.citation.document}</cite>
      ${seen?.reopened && html` <button class="link" disabled=${estimate.job} onClick=${editQuery}>Edit the query</button>`}</p>`
    }
    ${row.note && ![FILL_IN, SET_ASIDE].includes(row.note) && !isOpen && html`<p class="note">${row.note}</p>`}
    ${
      seen?.addsRanges &&
      html`
      <p class="note">These parts are taken to vary independently. If they rise and fall together, multiply each by one
        shared line, such as <code>overrun = 0.9 to 1.4</code>.</p>`
    }
    ${
      seen?.joinings &&
      (seen.isAside ? isOpen : flagsUnused) &&
      html`
      <p class=${seen.isAside ? "note" : "caution"}>${seen.isAside ? "The answer does without it." : "Not in the answer yet."}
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
        estimate.view?.solving.key !== key &&
        !estimate.job &&
        !estimate.draft.practice &&
        html`
        <button class="chip" onClick=${() => estimate.order({ kind: "fill", text: key })}>${seen?.reopened ? "Run the query" : seen?.table ? "Ask the model for each" : "Ask the model"}</button>`
      }
    </p>
    <${Progress} estimate=${estimate} line=${key} />`;
}

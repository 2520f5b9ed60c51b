// The indexes that lines may vary by, above the sheet's lines.

import { randomHex } from "./api.js";
import { DraftField, Icon } from "./controls.js";
import { withIndex } from "./drafts.js";
import { focusOn, reported } from "./screen.js";
import { html } from "./vendor/htm-preact.js";

/** @typedef {{ estimate: import("./estimate.js").Estimate }} Props */

const MOST_INDEXES = 3;

/** @param {Props} props */
export function AddIndex({ estimate }) {
  function add() {
    const key = `i${randomHex(8)}`;
    estimate.change(withIndex(estimate.draft, { key, name: "", text: "" }));
    focusOn(`index-${key}`);
  }
  const isFull = (estimate.draft.indexes?.length ?? 0) >= MOST_INDEXES;
  return html`<button disabled=${estimate.job || isFull} title="Sites, years or anything else that lines vary by" onClick=${add}>Add an index</button>`;
}

/** @param {Props} props */
export function Indexes({ estimate }) {
  const { draft, view, job } = estimate;
  const isTyping = estimate.typing.startsWith("members-");
  /** @param {string} old @param {string} heir */
  const replace = (old, heir) => reported(estimate.reshape("member/replace", { old, new: heir }));
  return html`
    <div id="indexes">
      ${draft.indexes?.map((index) => html`<${IndexRow} key=${index.key} estimate=${estimate} index=${index} />`)}
      ${view?.strays.map(
        ({ member, count, heirs }) => html`
        <fieldset class="banner" disabled=${job || isTyping}>
          “${member}” is in no index, and has ${count === 1 ? "a value" : `${count} values`}.
          ${" "}${heirs.map((heir) => html`<button class="chip" onClick=${() => replace(member, heir)}>Give ${count === 1 ? "it" : "them"} to ${heir}</button>`)}
          <button class="chip" onClick=${() => replace(member, "")}>Delete ${count === 1 ? "it" : "them"}</button>
        </fieldset>`,
      )}
    </div>`;
}

/** @param {Props & { index: Index }} props */
function IndexRow({ estimate, index }) {
  const { key, name, text } = index;
  const { view, job } = estimate;
  const { error = "", size = 0 } = view?.indexes[key] ?? {};
  const isUsed = Object.values(view?.rows ?? {}).some((row) => row.table?.by.includes(name.trim()));

  /** @param {Draft} old @param {string} typed */
  const putName = (old, typed) =>
    withIndex(old, { ...index, name: typed, was: index.was || (size ? name : "") });
  /** @param {Draft} old @param {string} typed */
  const putMembers = (old, typed) => withIndex(old, { ...index, text: typed });
  /** @param {string} cells */
  const paste = (cells) => estimate.change(putMembers(estimate.draft, listed(cells)));

  return html`
    <div class="line index" role="group" aria-label="Index ${name}">
      <div class="name">
        <label for="index-${key}">each</label>
        <${DraftField} id="index-${key}" label="Index" estimate=${estimate} value=${name} maxlength="60" placeholder="site, year…"
          put=${putName} onDone=${() => focusOn(`members-${key}`)} />
      </div>
      <${DraftField} id="members-${key}" kind="value" label="Members" estimate=${estimate} value=${text} maxlength="20000"
        placeholder="Cork, Galway or 2027 to 2031" fault=${error && `fault-${key}`} put=${putMembers} onCells=${paste} />
      <div class="amount note">${size > 0 && `${size} ${size === 1 ? "member" : "members"}`}</div>
      <button class="icon options" aria-label="Remove index ${name}" title="Remove this index" disabled=${job}
        onClick=${() => reported(estimate.reshape("index/remove", { key }))}><${Icon} name="close" /></button>
      <div class="under">
        ${error && html`<p id="fault-${key}" class="problem" role="alert">${error}</p>`}
        ${size > 0 && !isUsed && html`<p class="note">No line varies by it yet. Open a line’s ⋯, and choose “Vary by ${name}”.</p>`}
      </div>
    </div>`;
}

/** A row or a column of cells, as members. A comma would part one. @param {string} cells */
const listed = (cells) =>
  cells
    .split(/[\t\r\n]+/)
    .map((cell) => cell.replace(/[,，、]\s*/g, " ").trim())
    .filter(Boolean)
    .join(", ");

// Controls that every screen uses.

import { html, useLayoutEffect, useRef, useState } from "./vendor/htm-preact.js";

const ICONS = {
  close: "M6 6l12 12M18 6L6 18",
  fold: "M7 10l5 5 5-5",
  more: "M5 12h.01M12 12h.01M19 12h.01",
  undo: "M9 14L4 9l5-5M4 9h10.5a5.5 5.5 0 010 11H11",
  redo: "M15 14l5-5-5-5M20 9H9.5a5.5 5.5 0 000 11H13",
  rename: "M4 20l1-4L16.500 4.500a2.100 2.100 0 013 3L8 19z",
  bin: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
};
const MOST_OFFERS = 6;

/** @param {string} text */
const areCells = (text) => /[\t\r\n]/.test(text.trim());

/** @param {{ name: keyof ICONS }} props */
export const Icon = ({ name }) =>
  html`<svg class="glyph ${name}" viewBox="0 0 24 24" aria-hidden="true"><path d=${ICONS[name]} /></svg>`;

/** @param {{ children: unknown }} props */
export const Bar = ({ children }) => html`
  <header>
    <a class="brand" href="#" aria-label="Fermi" title="New question, and your estimates">
      <img src="static/icon.svg" alt="" width="26" height="26" /><span>Fermi</span>
    </a>
    ${children}
  </header>`;

/** @param {{ label: string, accept?: string, multiple?: boolean, onFiles: (files: File[]) => void }} props */
export function FilePicker({ label, onFiles, ...rest }) {
  /** @param {{ target: HTMLInputElement }} event */
  function onChange({ target }) {
    onFiles([...(target.files ?? [])]);
    target.value = ""; // Otherwise the same file could not be chosen twice.
  }
  return html`<label class="button">${label}<input class="unseen" type="file" ...${rest} onChange=${onChange} /></label>`;
}

/**
 * A line of text that grows to show all of itself. With `names`, it offers them after a "[".
 * `onCells` takes text of several cells or lines, which would otherwise run together.
 * @param {{ id?: string, label: string, value: string, placeholder?: string, kind?: string, fault?: string,
 *   names?: () => string[], onText: (text: string) => void, onEnter?: () => void, onEscape?: () => void,
 *   onKey?: (event: KeyboardEvent) => void, onBlur?: () => void, onCells?: (text: string) => void }} props
 */
export function Field({
  label,
  value,
  kind = "",
  fault,
  names,
  onText,
  onEnter,
  onEscape,
  onKey,
  onBlur,
  onCells,
  ...rest
}) {
  const ref = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  const [offer, setOffer] = useState(
    /** @type {{ names: string[], chosen: number } | null} */ (null),
  );
  const box = /** @type {HTMLTextAreaElement} */ (ref.current);

  // Tab selects a field's text. That must outlast a rewrite, or typing would add to the old text.
  const wasSelected =
    box &&
    box === document.activeElement &&
    box.value !== value &&
    box.value &&
    box.selectionEnd - box.selectionStart === box.value.length;
  useLayoutEffect(() => void (wasSelected && box.select()));

  const begun = () =>
    ref.current?.value.slice(0, ref.current.selectionEnd).match(/\[([^\[\]]*)$/)?.[1];

  /** @param {{ target: HTMLTextAreaElement }} event */
  function onInput({ target }) {
    if (onCells && areCells(target.value)) {
      onCells(target.value); // They were dropped here, or came from a phone's keyboard.
      return void (target.value = value);
    }
    const part = begun()?.toLowerCase();
    const found =
      part === undefined
        ? []
        : (names?.() ?? []).filter((name) => name.toLowerCase().includes(part));
    const place = (/** @type {string} */ name) => name.toLowerCase().indexOf(part ?? "");
    if (part) found.sort((a, b) => place(a) - place(b) || a.length - b.length);
    onText(target.value.replace(/\s*\n\s*/g, " "));
    if (found.length || offer)
      setOffer(found.length ? { names: found.slice(0, MOST_OFFERS), chosen: 0 } : null);
  }

  /** @param {ClipboardEvent} event */
  function onPaste(event) {
    const text = event.clipboardData?.getData("text") ?? "";
    const isWholeLine = kind === "name" && !value && text.includes("=");
    if (!onCells || !(areCells(text) || isWholeLine)) return;
    event.preventDefault();
    onCells(text);
  }

  /** @param {string} name */
  function accept(name) {
    const end = box.selectionEnd;
    const closing = box.value.slice(end).match(/^[^\[\]]*\]/)?.[0] ?? "";
    box.setRangeText(`${name}]`, end - (begun()?.length ?? 0), end + closing.length, "end");
    onInput({ target: box });
  }

  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    const { key } = event;
    if (event.isComposing) return;
    if (
      offer &&
      begun() !== undefined &&
      ["Enter", "Tab", "Escape", "ArrowDown", "ArrowUp"].includes(key)
    ) {
      const count = offer.names.length;
      if (key === "Escape") setOffer(null);
      else if (!key.startsWith("Arrow")) accept(offer.names[offer.chosen]);
      else
        setOffer({
          ...offer,
          chosen: (offer.chosen + (key === "ArrowUp" ? count - 1 : 1)) % count,
        });
    } else if (key === "Enter") onEnter?.();
    else if (key === "Escape") onEscape?.();
    else return onKey?.(event);
    event.preventDefault();
  }

  return html`
    <div class="field ${kind}" data-text=${value || rest.placeholder || ""}>
      <textarea ref=${ref} rows="1" cols="1" aria-label=${label} value=${value} maxlength="2000"
        spellcheck=${false} autocapitalize="off" autocomplete="off" aria-invalid=${Boolean(fault)}
        aria-describedby=${fault || undefined} ...${rest} onInput=${onInput} onKeyDown=${onKeyDown} onPaste=${onPaste}
        onBlur=${() => (offer && setOffer(null), onBlur?.())} />
      ${
        offer &&
        html`
        <ul class="offers" role="listbox" aria-label="Lines">
          ${offer.names.map(
            (name, place) => html`
            <li role="option" aria-selected=${place === offer.chosen}
              onMouseDown=${(/** @type {Event} */ event) => (event.preventDefault(), accept(name))}>${name}</li>`,
          )}
        </ul>`
      }
    </div>`;
}

/**
 * A field whose text is part of the draft.
 * @param {Omit<Parameters<typeof Field>[0], "onText"> & { id: string, estimate: import("./estimate.js").Estimate,
 *   put: (draft: Draft, text: string) => Draft, onDone?: () => void }} props
 */
export const DraftField = ({ estimate, put, onDone, ...rest }) => html`
  <${Field} ...${rest} readOnly=${Boolean(estimate.job)}
    onText=${(/** @type {string} */ text) => estimate.type(rest.id, put(estimate.draft, text))}
    onEnter=${() => (estimate.commit(), onDone?.())}
    onEscape=${() => estimate.cancel()}
    onBlur=${() => estimate.typing === rest.id && queueMicrotask(() => estimate.commit())} />`;

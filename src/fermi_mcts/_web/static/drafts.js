// Changes to a draft. Each gives a new one, so that undo need only keep the old.

import { randomHex } from "./api.js";

const OWN = { source: "user", supplied: false, confidence: null, citation: null };

/** The letter keeps rows in order: an object sorts keys that are numbers.
 * @param {Partial<Row>} [fields] @returns {Row} */
export const newRow = (fields) => ({
  key: `r${randomHex(8)}`,
  name: "",
  text: "",
  cases: [],
  ...fields,
});

/** @param {Partial<Draft>} [fields] @returns {Draft} */
export const blank = (fields) => ({
  ...{ title: "", question: "", want: "", above: "", cases: [] },
  rows: [newRow({ name: "answer" })],
  ...fields,
});

/** @param {Draft} draft */
export const rowsOf = (draft) => draft.rows.filter((row) => !row.gone);

/** @param {Draft} draft */
export const isEmpty = (draft) => rowsOf(draft).every((row) => !row.text.trim());

/** A row that is new goes above the last, which is the answer. @param {Draft} draft @param {Row} row */
export function withRow(draft, row) {
  const place = draft.rows.findIndex((each) => each.key === row.key);
  if (place >= 0) return { ...draft, rows: draft.rows.with(place, row) };
  return withRowsAt(
    draft,
    draft.rows.findLastIndex((each) => !each.gone),
    [row],
  );
}

/** @param {Draft} draft @param {number} place @param {Row[]} rows @returns {Draft} */
export const withRowsAt = (draft, place, rows) => ({
  ...draft,
  rows: draft.rows.toSpliced(place, 0, ...rows),
});

/** It remembers what it was, for the server to carry a new name or an old unit through.
 * @param {Row} row @param {"name" | "text"} field @param {string} text @returns {Row} */
export function typedOver(row, field, text) {
  const own = field === "text" && { ...OWN, note: row.note === "fill in" ? "" : row.note };
  return { ...row, ...own, was: row.was ?? { name: row.name, text: row.text }, [field]: text };
}

/** @param {Row} row @param {number} place @param {string} text @returns {Row} */
export function withCell(row, place, text) {
  const length = Math.max(row.cases.length, place + 1);
  return {
    ...row,
    cases: Array.from({ length }, (_, n) => (n === place ? text : (row.cases[n] ?? ""))),
  };
}

/** @param {Draft} draft @param {string} key @param {number} by @returns {Draft} */
export function moved(draft, key, by) {
  const from = draft.rows.findIndex((row) => row.key === key);
  const [row, other] = [draft.rows[from], draft.rows[from + by]];
  if (!row || !other || Math.max(from, from + by) === draft.rows.length - 1) return draft;
  return { ...draft, rows: draft.rows.with(from, other).with(from + by, row) };
}

/** @param {Draft} draft @returns {Draft} */
export function withCase(draft) {
  const names = ["low", "high", ...Array.from({ length: 12 }, (_, n) => `case ${n + 3}`)];
  return {
    ...draft,
    cases: [...draft.cases, names.find((name) => !draft.cases.includes(name)) ?? ""],
  };
}

/** @param {Draft} draft @param {number} place @returns {Draft} */
export const withoutCase = (draft, place) => ({
  ...draft,
  cases: draft.cases.toSpliced(place, 1),
  rows: draft.rows.map((row) => ({ ...row, cases: row.cases.toSpliced(place, 1) })),
});

/** Lines of `name = value`, or cells copied from a spreadsheet. @param {string} text */
export const pastedRows = (text) =>
  text
    .split(/\r?\n/)
    .filter((line) => line.trim())
    .map((line) => {
      const [, name = line, value = ""] = line.match(/^(.*?)[\t=](.*)/) ?? [];
      // Cells stay apart, so that two columns of numbers are refused and not read as one number.
      const cells = value
        .split("\t")
        .map((cell) => cell.trim())
        .filter(Boolean);
      const glue = cells.slice(1).some((cell) => /^[\d.,]/.test(cell)) ? " | " : " ";
      return newRow({ name: name.trim(), text: cells.join(glue) });
    });

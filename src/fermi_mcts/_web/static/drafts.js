// Changes to a draft. Each gives a new one, so that undo need only keep the old.

import { randomHex } from "./api.js";

/** Notes that the server gives a meaning to. */
export const [FILL_IN, SET_ASIDE] = ["fill in", "set aside"];

const OWN = { source: "user", supplied: false, confidence: null, citation: null, warnings: [] };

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

/** The lines, without their members' rows. @param {Draft} draft */
export const linesOf = (draft) => draft.rows.filter((row) => !row.gone && !row.of);

/** @param {Draft} draft */
export const isEmpty = (draft) => draft.rows.every((row) => row.gone || !row.text.trim());

/** A new line goes above the last, which is the answer, and a member's row above every line.
 * @param {Draft} draft @param {Row} row */
export function withRow(draft, row) {
  const place = draft.rows.findIndex((each) => each.key === row.key);
  if (place >= 0) return { ...draft, rows: draft.rows.with(place, row) };
  if (row.of)
    return withRowsAt(
      draft,
      draft.rows.findIndex((each) => !each.of),
      [row],
    );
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
  const own = field === "text" && {
    ...OWN,
    note: row.note === FILL_IN ? "" : row.note,
  };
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

/** A heading stays where it is, so a line that meets one crosses it.
 * @param {Draft} draft @param {string} key @param {number} by @returns {Draft} */
export function moved(draft, key, by) {
  const top = draft.rows.findIndex((row) => row.key === key) + Math.min(by, 0);
  const [upper, lower, next] = [0, 1, 2].map((n) => draft.rows[top + n]);
  if (!upper || upper.of || !next) return draft;
  /** @param {number} place @param {Row[]} pair */
  const placed = (place, ...pair) => ({ ...draft, rows: draft.rows.toSpliced(place, 2, ...pair) });
  if (lower.heading && by > 0 && !upper.heading)
    return placed(top, headed(upper, lower), headed(lower, upper));
  if (lower.heading && by < 0 && !next.heading)
    return placed(top + 1, headed(lower, next), headed(next, lower));
  return placed(top, headed(lower, upper), headed(upper, lower));
}

/** @param {Row} row @param {Row} other */
const headed = (row, other) => ({ ...row, heading: other.heading ?? "" });

/** Its heading passes to the line under it. @param {Draft} draft @param {string} key @returns {Draft} */
export function withoutRow(draft, key) {
  const [row, next] = linesOf(draft).slice(linesOf(draft).findIndex((each) => each.key === key));
  const left = withRow(draft, { ...row, gone: true });
  return row.heading && next && !next.heading ? withRow(left, headed(next, row)) : left;
}

/** They go under the row's heading, unless they bring their own. The empty row is not in the draft.
 * @param {Draft} draft @param {string} key @param {Row[]} rows @returns {Draft} */
export function withRowsAbove(draft, key, [first, ...rest]) {
  const row = draft.rows.find((each) => each.key === key);
  if (!first) return draft;
  if (!row) return withRowsAt(draft, draft.rows.length - 1, [first, ...rest]);
  const rows = first.heading
    ? [first, ...rest, row]
    : [headed(first, row), ...rest, headed(row, first)];
  return { ...draft, rows: draft.rows.toSpliced(draft.rows.indexOf(row), 1, ...rows) };
}

/** The server is told the unit that was shown until now, for the bare numbers typed under it.
 * @param {Draft} draft @param {string} key A row's, or "" for the answer. @param {string} unit @returns {Draft} */
export function shownIn(draft, key, unit) {
  const row = draft.rows.find((each) => each.key === key);
  const shown_before = { [key]: row ? (row.unit ?? "") : draft.want, ...draft.shown_before };
  const next = row ? withRow(draft, { ...row, unit: unit || null }) : { ...draft, want: unit };
  return { ...next, shown_before };
}

/** What the model worked out still answers the earlier question, until it is asked again.
 * @param {Draft} draft @param {string} question @returns {Draft} */
export function withQuestion(draft, question) {
  if (draft.practice)
    return { ...draft, question, run: null, practice: { hints: 0, revealed: false } };
  const isAnswered = draft.run || draft.rows.some((row) => (row.source ?? "user") !== "user");
  const asked = draft.asked || (isAnswered ? draft.question.trim() : "");
  return { ...draft, question, asked: asked.trim() === question.trim() ? "" : asked };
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

/** @param {Draft} draft @param {Index} index @returns {Draft} */
export function withIndex(draft, index) {
  const { indexes = [] } = draft;
  const place = indexes.findIndex((each) => each.key === index.key);
  return { ...draft, indexes: place < 0 ? [...indexes, index] : indexes.with(place, index) };
}

/** @param {Draft} draft @param {Row} line @returns {Draft} */
export const withoutMembers = (draft, line) =>
  withRow({ ...draft, rows: draft.rows.filter((row) => row.of !== line.key) }, { ...line, by: [] });

/** The answer's formula becomes a line, so that its table shows, and the answer is a total of it.
 * @param {Draft} draft @param {Row} answer @param {"sum" | "mean"} total @returns {Draft} */
export function withTotal(draft, answer, total) {
  const names = ["result", ...draft.rows.map((_, n) => `result ${n + 2}`)];
  const unused = names.find((name) => !draft.rows.some((row) => row.name.toLowerCase() === name));
  const name = answer.name.toLowerCase() === "answer" ? (unused ?? "") : answer.name;
  const last = newRow({ name: "answer", text: `${total}([${name}])` });
  return withRowsAt(withRow(draft, { ...answer, name, was: null }), draft.rows.length, [last]);
}

/** A figure to pass was in the terms of the answer until now.
 * @param {Draft} draft @param {string | null} solve @returns {Draft} */
export const solvedFor = (draft, solve) => ({ ...draft, solve, above: "" });

/** @param {Row} row @param {(row: Row, text: string) => Row} change @returns {(draft: Draft, text: string) => Draft} */
export const putting = (row, change) => (draft, text) =>
  withRow(draft, change(draft.rows.find((each) => each.key === row.key) ?? row, text));

/** @param {Draft} draft @param {string} key @param {number | null} column @param {Pasted} pasted @returns {Draft} */
export function withPasted(draft, key, column, { fills, lines, members }) {
  /** @param {Row} row */
  const filled = (row) =>
    column ? withCell(row, column - 1, fills[row.key]) : typedOver(row, "text", fills[row.key]);
  const rows = [...members, ...draft.rows].map((row) => (row.key in fills ? filled(row) : row));
  return withRowsAbove({ ...draft, rows }, key, lines.map(newRow));
}

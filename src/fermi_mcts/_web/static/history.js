// Undo and redo as they are saved: each draft as its difference from the one next to it.

export const STEPS_KEPT = 200;
const LONGEST = 2_000_000; // Characters each way. The nearest step is kept whatever its size.

/** @typedef {{ fields: Partial<Draft>, at: number, count: number, rows: Row[] }} Step */
/** @typedef {{ past: Draft[], future: Draft[] }} Stacks */

/** @type {WeakMap<object, string>} */
const texts = new WeakMap();

/** @param {any} value */
function textOf(value) {
  if (!value || typeof value !== "object") return JSON.stringify(value);
  if (!texts.has(value)) texts.set(value, JSON.stringify(value));
  return texts.get(value);
}

/** @param {unknown} a @param {unknown} b */
const isSame = (a, b) => a === b || textOf(a) === textOf(b);

/** @param {Draft} from @param {Draft} to @returns {Step} */
function stepBetween({ rows: before, ...from }, { rows: after, ...to }) {
  const shortest = Math.min(before.length, after.length);
  let [at, tail] = [0, 0];
  while (at < shortest && isSame(before[at], after[at])) at += 1;
  while (at + tail < shortest && isSame(before.at(-1 - tail), after.at(-1 - tail))) tail += 1;
  const names = /** @type {(keyof typeof to)[]} */ (Object.keys({ ...from, ...to }));
  const changed = names.filter((name) => !isSame(from[name], to[name]));
  return {
    fields: Object.fromEntries(changed.map((name) => [name, to[name] ?? null])),
    at,
    count: before.length - at - tail,
    rows: after.slice(at, after.length - tail),
  };
}

/** @param {Draft} draft @param {Step} step @returns {Draft} */
function stepped(draft, { fields, at, count, rows }) {
  const next = { ...draft, ...fields, rows: draft.rows.toSpliced(at, count, ...rows) };
  const present = Object.entries(next).filter(([, value]) => value !== null);
  return /** @type {any} */ (Object.fromEntries(present));
}

/** @param {Draft} draft @param {Stacks} stacks */
export function packed(draft, { past, future }) {
  /** @param {Draft[]} stack */
  function steps(stack) {
    let room = LONGEST;
    return stack
      .slice(-STEPS_KEPT)
      .reverse()
      .map((to, place, all) => JSON.stringify(stepBetween(all[place - 1] ?? draft, to)))
      .filter((step, place) => (room -= step.length) > 0 || place === 0);
  }
  return `{"past":[${steps(past)}],"future":[${steps(future)}]}`;
}

/** @param {Draft} draft @param {string} [history] @returns {Stacks} */
export function unpacked(draft, history) {
  const { past = [], future = [] } = JSON.parse(history || "{}");
  /** @param {Step[]} steps */
  function stack(steps) {
    let last = draft;
    return steps.map((step) => (last = stepped(last, step))).reverse();
  }
  return { past: stack(past), future: stack(future) };
}

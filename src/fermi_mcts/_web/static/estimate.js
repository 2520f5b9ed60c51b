// An estimate that is open: its draft, what the server makes of that, undo, and the model's jobs.

import * as api from "./api.js";
import { STEPS_KEPT, packed, unpacked } from "./history.js";
import { fetched, isOwn, keep, unsentOf } from "./saving.js";
import { redraw, tell } from "./screen.js";

const HALF_TYPED = 800; // A new fault waits this long, since most are words not yet finished.

/** @param {View | null} view */
const faultsIn = (view) =>
  [
    ...Object.values(view?.rows ?? {}).flatMap((row) => [row, ...row.cases]),
    ...Object.values(view?.indexes ?? {}),
    view?.solving,
  ].filter((each) => each?.error).length;

export class Estimate {
  /** @type {View | null} */ view = null;
  /** The draft that `view` is of. @type {Draft | null} */ viewed = null;
  /** Why the view is behind the draft. */ failure = "";
  /** @type {Draft[]} */ past = [];
  /** @type {Draft[]} */ future = [];
  /** The field that holds unfinished typing. */ typing = "";
  /** @type {(Order & { status: string, rows?: string[], stop: () => void }) | null} */ job = null;
  /** How the last job ended, if that needs saying. @type {(Order & { said: string[], changed?: string[], isFault?: boolean }) | null} */
  ending = null;
  /** Whether its question was put to the model in this tab. */ wasAsked = false;
  /** One that nothing was typed in is not saved. */ isUntouched = true;
  /** @type {{ draft: Draft, view: View } | null} */ #latest = null;
  #opened;
  #isAsking = false;
  #timer = 0;
  #onSettled = () => {};

  /** @param {Omit<Version, "stamp">} version */
  constructor({ id, base, figure, draft, history, is_deleted }) {
    this.id = id;
    this.base = base;
    this.figure = figure;
    this.draft = this.#opened = draft;
    this.isDeleted = Boolean(is_deleted);
    Object.assign(this, { isUntouched: !base, ...unpacked(draft, history) });
  }

  /** One step of undo. @param {Draft} draft */
  change(draft) {
    this.#step(draft, "");
  }

  /** All that is typed in one visit to a field is one step. @param {string} field @param {Draft} draft */
  type(field, draft) {
    this.#step(draft, field);
  }

  /** The field is left, or Enter is pressed in it. */
  commit() {
    this.typing = "";
    if (this.#latest?.draft === this.draft) this.#present();
    else this.refresh();
  }

  /** Resolves once the view is of the draft as it stands. @returns {Promise<void>} */
  settled() {
    if (this.viewed === this.draft) return Promise.resolve();
    return new Promise((resolve) => (this.#onSettled = resolve));
  }

  /** A change that the server works out. It is dropped if the draft has moved on meanwhile.
   * @param {string} route @param {Record<string, string>} query */
  async reshape(route, query) {
    await this.settled();
    const before = this.draft;
    const { draft, said } = await api.call(`${route}?${new URLSearchParams(query)}`, before);
    if (this.draft !== before) return;
    this.change(draft);
    tell(said ? { text: said } : null);
  }

  /** Escape takes back what was typed in this visit. */
  cancel() {
    if (this.typing) this.#travel(this.past, []);
  }

  undo() {
    this.#travel(this.past, this.future);
  }

  redo() {
    this.#travel(this.future, this.past);
  }

  /** This also takes it out of the bin. */
  save() {
    const { id, base, figure, draft } = this;
    Object.assign(this, { isUntouched: false, isDeleted: false });
    keep({ id, base, figure, draft, history: packed(draft, this) });
  }

  /** Take up what another tab has saved, unless this one is in the middle of something. */
  async catchUp() {
    const before = this.draft;
    const { stamp, figure, draft, history, is_deleted } = await fetched(this.id);
    if (this.job || before !== this.draft || unsentOf(this.id)) return;
    this.isDeleted = Boolean(is_deleted);
    if (isOwn(stamp) || JSON.stringify(stamp) === JSON.stringify(this.base)) return redraw();
    Object.assign(this, { base: stamp, figure, draft, typing: "", ...unpacked(draft, history) });
    redraw();
    this.refresh();
  }

  /** One request at a time, and always for the newest draft. */
  async refresh() {
    if (this.#isAsking) return;
    clearTimeout(this.#timer);
    const { draft } = this;
    this.#isAsking = true;
    try {
      this.#latest = { draft, view: await api.call("view", draft) };
      this.failure = "";
    } catch (error) {
      this.failure = /** @type {Error} */ (error).message;
      if (error instanceof api.Unreachable)
        this.#timer = setTimeout(() => this.refresh(), api.RETRY);
    }
    this.#isAsking = false;
    if (draft !== this.draft) this.refresh();
    else if (this.failure) redraw();
    else if (this.typing && faultsIn(this.#latest?.view ?? null) > faultsIn(this.view)) {
      this.#timer = setTimeout(() => this.#present(), HALF_TYPED);
    } else this.#present();
  }

  /** The sheet is locked meanwhile. Resolves to whether the job was finished. @param {Order} order */
  async order(order) {
    if (this.job) return false;
    const stopper = new AbortController();
    const job = { ...order, status: "Starting", stop: () => stopper.abort() };
    const before = this.draft;
    Object.assign(this, {
      job,
      ending: null,
      typing: "",
      wasAsked: this.wasAsked || order.kind === "ask",
    });
    tell(null);
    /** @param {News} news */
    const onNews = ({ status, rows, draft }) => {
      Object.assign(job, { status, rows });
      if (!draft) return redraw();
      if (this.draft === before && !before.practice) this.#remember();
      this.#set(draft);
    };
    try {
      const effort = localStorage.effort || null;
      const news = await api.job({ ...order, effort, draft: before }, onNews, stopper.signal);
      onNews(news);
      if (news.changes?.length) {
        const isNew = (/** @type {Row} */ { key, text }) =>
          !before.rows.some((old) => old.key === key && old.text === text);
        this.ending = {
          ...order,
          said: news.changes,
          changed:
            order.kind === "follow" ? this.draft.rows.filter(isNew).map((row) => row.key) : [],
        };
      }
      return true;
    } catch (error) {
      this.#brokenOff(
        order,
        before,
        stopper.signal.aborted ? "" : /** @type {Error} */ (error).message,
      );
      return false;
    } finally {
      this.job = null;
      redraw();
    }
  }

  /** @param {Order} order @param {Draft} before @param {string} fault */
  #brokenOff(order, before, fault) {
    if (order.kind === "ask" && this.draft === before && !fault) {
      this.ending = {
        ...order,
        said: ["Stopped before there was an answer. Ask again, or write the lines yourself."],
      };
    }
    if (fault) this.ending = { ...order, said: [fault], isFault: true };
  }

  /** @param {Draft} draft @param {string} field */
  #step(draft, field) {
    if (this.job || draft === this.draft) return redraw();
    if (!field || field !== this.typing) this.#remember();
    Object.assign(this, { typing: field, ending: null });
    this.#set(draft);
  }

  #remember() {
    Object.assign(this, { past: [...this.past.slice(1 - STEPS_KEPT), this.draft], future: [] });
  }

  /** @param {Draft[]} from @param {Draft[]} to */
  #travel(from, to) {
    const draft = !this.job && from.pop();
    if (!draft) return;
    to.push(this.draft);
    Object.assign(this, { typing: "", ending: null });
    this.#set(draft);
  }

  /** @param {Draft} draft */
  #set(draft) {
    this.draft = draft;
    this.refresh();
    this.save();
    redraw();
  }

  #present() {
    if (this.#latest?.draft !== this.draft) return;
    const { view } = this.#latest;
    // A saved figure stands until the sheet is changed, even if the sheet now gives none.
    const stored = view.stored || (this.draft === this.#opened ? this.figure : "");
    const figure = view.result?.answers[0].figure ?? stored;
    // Nothing is rewritten under the cursor. New names and units go in once the field is left.
    const settles = !this.typing && !this.job && view.settled;
    if (settles) {
      const same = new Map(this.draft.rows.map((row) => [row.key, row]));
      const rows = settles.rows.flatMap((row) =>
        typeof row === "string" ? (same.get(row) ?? []) : row,
      );
      this.draft = { ...this.draft, ...settles.fields, rows };
      this.#latest = { draft: this.draft, view: { ...view, settled: null } };
    }
    const isNews = settles || figure !== this.figure;
    Object.assign(this, { view, viewed: this.draft, figure });
    if (isNews && !this.isDeleted) this.save();
    this.#onSettled();
    redraw();
  }
}

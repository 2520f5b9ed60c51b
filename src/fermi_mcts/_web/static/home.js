// The first screen: a question, the other ways to begin, the saved estimates and the user's files.

import { call, callOnFile } from "./api.js";
import { Bar, Field, FilePicker, Icon } from "./controls.js";
import { blank } from "./drafts.js";
import { packed, unpacked } from "./history.js";
import { fetched, flush, keep, otherTabs } from "./saving.js";
import { focusOn, persisting, redraw, reported, tell } from "./screen.js";
import { focusOnNewLine } from "./sheet.js";
import { html, useLayoutEffect, useState } from "./vendor/htm-preact.js";

const PAGE = 30;
const EXAMPLES = [
  "How many piano tuners work in Chicago?",
  "How much coffee does Tokyo drink in a day?",
  "How many tennis balls fit in a school bus?",
];

/** @typedef {{ visits: number, relist: () => void }} Lists `relist` counts a visit, which renews every list. */

/** What a route lists, fetched again whenever `visits` or its body changes.
 * @param {string} route @param {number} visits @param {object} [body] @returns {any} */
function useListed(route, visits, body = {}) {
  const [found, setFound] = useState(/** @type {object | null} */ (null));
  useLayoutEffect(() => {
    let isWanted = true;
    const list = () => flush().then(() => call(route, body));
    persisting(list, () => isWanted).then((listed) => listed && setFound(listed));
    return () => (isWanted = false);
  }, [visits, JSON.stringify(body)]);
  return found;
}

/** @param {"estimates" | "files"} kind @param {string} id @param {() => void} relist */
async function restore(kind, id, relist) {
  await call(`${kind}/restore`, { id });
  otherTabs.postMessage(id);
  tell(null);
  relist();
}

/** @param {Lists & { begin: (draft: Draft) => import("./estimate.js").Estimate, forget: (id: string) => void }} props */
export function Home({ begin, forget, ...lists }) {
  const isPractice = location.hash === "#practise";

  /** @param {string} question */
  function ask(question) {
    if (!question.trim()) return focusOn("question");
    sessionStorage.question = "";
    const estimate = begin(
      blank({ question, practice: isPractice ? { hints: 0, revealed: false } : null }),
    );
    if (isPractice) focusOnNewLine();
    else estimate.order({ kind: "ask" });
  }

  function beginBlank() {
    begin(blank({ question: sessionStorage.question ?? "" }));
    sessionStorage.question = "";
    focusOn("question");
  }

  /** @param {File[]} files */
  const open = ([file]) => file && reported(callOnFile("import", file.name, file).then(begin));

  return html`
    <${Bar}>
      <nav class="modes" aria-label="Mode">
        <a href="#" aria-current=${!isPractice}>Ask</a>
        <a href="#practise" aria-current=${isPractice}>Practise</a>
      </nav>
    <//>
    <main class="home">
      <h1>${
        isPractice
          ? "Work it out yourself, and get a hint before the answer."
          : "A figure, an honest range, and arithmetic you can correct."
      }</h1>
      <div class="ask">
        <${Field} id="question" label="Question" kind="large" value=${sessionStorage.question ?? ""}
          placeholder="How many, how much, how long…" onEnter=${() => ask(sessionStorage.question ?? "")}
          onText=${(/** @type {string} */ text) => ((sessionStorage.question = text), redraw())} />
        <button class="primary" onClick=${() => ask(sessionStorage.question ?? "")}>
          ${isPractice ? "Start" : "Estimate"}
        </button>
      </div>
      ${
        !isPractice &&
        html`
        <div class="actions">
          <button onClick=${beginBlank}>Blank sheet</button>
          <${FilePicker} label="Open a sheet or run" accept=".fermi,.json,.txt" onFiles=${open} />
          <label class="effort note">Effort
            <select value=${localStorage.effort ?? ""}
              onChange=${(/** @type {{ target: HTMLSelectElement }} */ { target }) => (localStorage.effort = target.value)}>
              <option value="">usual</option><option value="low">quick</option><option value="high">thorough</option>
            </select>
          </label>
        </div>`
      }
      <${Saved} ...${lists} forget=${forget} hidesFigures=${isPractice}>
        <h2>Try one</h2>
        <ul class="card list">
          ${EXAMPLES.map((each) => html`<li><button class="entry" onClick=${() => ask(each)}>${each}</button></li>`)}
        </ul>
      <//>
      ${!isPractice && html`<${Files} ...${lists} />`}
      <${Bin} ...${lists} />
    </main>`;
}

/** `children` stand in while there are none.
 * @param {Lists & { forget: (id: string) => void, hidesFigures: boolean, children: unknown }} props */
function Saved({ visits, relist, forget, hidesFigures, children }) {
  const [search, setSearch] = useState(/** @type {string | null} */ (null));
  const [most, setMost] = useState(PAGE);
  /** @type {Listed[] | null} */
  const entries = useListed("estimates/list", visits, { search: search ?? "", most: most + 1 });

  /** It is a step of undo, like any change in the sheet. @param {string} id @param {string} title */
  async function rename(id, title) {
    const old = await fetched(id);
    const draft = { ...old.draft, title };
    const past = [...unpacked(old.draft, old.history).past, old.draft];
    keep({ ...old, base: old.stamp, draft, history: packed(draft, { past, future: [] }) });
    forget(id);
    relist();
  }

  /** @param {Listed} entry */
  async function remove({ id, title }) {
    await flush();
    await call("estimates/delete", { id });
    forget(id);
    otherTabs.postMessage(id);
    tell({
      text: `Deleted “${title || "Untitled"}”.`,
      undo: () => reported(restore("estimates", id, relist)),
    });
    relist();
  }

  if (!entries) return null;
  if (!entries.length && search === null) return html`<section>${children}</section>`;
  return html`
    <section aria-label="Your estimates">
      <div class="heading">
        <h2>Your estimates</h2>
        <input type="search" aria-label="Search your estimates" placeholder="Search" maxlength="200" value=${search ?? ""}
          onInput=${(/** @type {{ target: HTMLInputElement }} */ { target }) => setSearch(target.value)} />
      </div>
      <ul id="saved" class="card list">
        ${entries.slice(0, most).map(
          (entry) => html`
          <${Entry} key=${entry.id} entry=${hidesFigures ? { ...entry, figure: "" } : entry}
            rename=${(/** @type {string} */ title) => reported(rename(entry.id, title))}
            remove=${() => reported(remove(entry))} />`,
        )}
        ${!entries.length && html`<li class="entry note">None has these words.</li>`}
      </ul>
      ${entries.length > most && html`<button class="plain" onClick=${() => setMost(most * 3)}>Show more</button>`}
    </section>`;
}

/** @param {{ entry: Listed, rename: (title: string) => void, remove: () => void }} props */
function Entry({ entry, rename, remove }) {
  const [typed, setTyped] = useState(/** @type {string | null} */ (null));
  const title = entry.title || "Untitled";
  const [field, button] = [`title-${entry.id}`, `rename-${entry.id}`];
  useLayoutEffect(() => focusOn(field), [typed === null]);

  function finish() {
    if (typed !== null && typed !== entry.title) rename(typed.trim());
    setTyped(null);
  }

  /** @param {string} text */
  const leaveWith = (text) => () => {
    setTyped(text);
    setTimeout(() => focusOn(button));
  };

  return html`
    <li>
      ${
        typed === null
          ? html`
          <a class="entry" href="#${entry.id}">
            <span>${title}</span><b>${entry.figure}</b><time class="note">${when(entry.changed)}</time>
          </a>`
          : html`<${Field} id=${field} label="Name" value=${typed} onText=${setTyped} onBlur=${finish}
            onEnter=${() => focusOn(button)} onEscape=${leaveWith(entry.title)} />`
      }
      <button id=${button} class="icon" aria-label="Rename ${title}" title="Rename" onClick=${() => setTyped(entry.title)}>
        <${Icon} name="rename" />
      </button>
      <button class="icon" aria-label="Delete ${title}" title="Delete" onClick=${remove}><${Icon} name="bin" /></button>
    </li>`;
}

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

/** @param {number} seconds */
function when(seconds) {
  const date = new Date(seconds * 1000);
  return (date.toDateString() === new Date().toDateString() ? TIME : DAY).format(date);
}

/** @param {Lists} props */
function Files({ visits, relist }) {
  /** @type {{ names: string[], notices: string[] }} */
  const { names, notices } = useListed("files/list", visits) ?? { names: [], notices: [] };
  const [reading, setReading] = useState("");
  const [faults, setFaults] = useState(/** @type {string[]} */ ([]));

  /** @param {File[]} files */
  async function add(files) {
    /** @type {string[]} */
    const refused = [];
    for (const file of files) {
      setReading(file.name);
      await callOnFile("files/add", file.name, file).catch(({ message }) =>
        refused.push(message.includes(file.name) ? message : `${file.name}: ${message}`),
      );
    }
    relist();
    setFaults(refused);
    setReading("");
  }

  return html`
    <section id="files" aria-label="Your files">
      <div class="heading"><h2>Your files</h2><${FilePicker} label="Add files" multiple onFiles=${add} /></div>
      <p class="note" role="status">${
        reading
          ? `Reading ${reading}…`
          : "Questions take their figures from your spreadsheets, PDFs and notes first, and cite them."
      }</p>
      <ul class="card list">
        ${names.map(
          (name) => html`
          <li key=${name}>
            <span class="entry">${name}</span>
            <button class="icon" aria-label="Remove ${name}" title="Remove"
              onClick=${() => reported(callOnFile("files/remove", name).then(relist))}><${Icon} name="bin" /></button>
          </li>`,
        )}
      </ul>
      ${faults.map((text) => html`<p class="problem note" role="alert">${text}</p>`)}
      ${notices.map((text) => html`<p class="caution note">${text}</p>`)}
    </section>`;
}

/** @param {Lists} props */
function Bin({ visits, relist }) {
  /** @type {Record<"estimates" | "files", Listed[]> | null} */
  const held = useListed("bin/list", visits);
  if (!held || held.estimates.length + held.files.length === 0) return null;
  const empty = () =>
    confirm("Erase all that is in the bin? This cannot be undone.") &&
    reported(call("bin/empty").then(() => (tell(null), relist())));
  /** @param {"estimates" | "files"} kind */
  const entries = (kind) =>
    held[kind].map(
      ({ id, title, changed }) => html`
      <li key=${id}>
        <span class="entry"><span>${title || "Untitled"}</span><time class="note">${when(changed)}</time></span>
        <button class="plain" aria-label="Restore ${title || "Untitled"}" onClick=${() => reported(restore(kind, id, relist))}>Restore</button>
      </li>`,
    );
  return html`
    <section id="bin" aria-label="Bin">
      <div class="heading"><h2>Bin</h2><button onClick=${empty}>Empty the bin</button></div>
      <p class="note">What you delete or replace can be restored for 30 days.</p>
      <ul class="card list">${entries("estimates")}${entries("files")}</ul>
    </section>`;
}

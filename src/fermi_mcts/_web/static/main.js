// The page: which screen the address names, and the keys that work everywhere.

import { keepSecret, randomHex } from "./api.js";
import { Icon } from "./controls.js";
import { Estimate } from "./estimate.js";
import { Home } from "./home.js";
import { fetched, flush, otherTabs, store } from "./saving.js";
import { focusOn, notice, persisting, redraw, show, tell } from "./screen.js";
import { html } from "./vendor/htm-preact.js";
import { Workspace } from "./workspace.js";

/** Those opened in this tab, so that Back shows them at once. @type {Map<string, Estimate>} */
const opened = new Map();
/** @type {Estimate | undefined} */
let current;
let visits = 0;

const idInAddress = () => location.hash.match(/^#([0-9a-f]{12})$/)?.[1];

/** @param {Draft} draft */
function begin(draft) {
  current = new Estimate({ id: randomHex(12), base: null, figure: "", draft });
  opened.set(current.id, current);
  history.pushState(null, "", `#${current.id}`);
  if (draft.question || draft.rows.length > 1) current.save();
  current.refresh();
  tell(null);
  scrollTo(0, 0);
  return current;
}

async function follow() {
  keepSecret();
  current?.job?.stop();
  await flush(); // This may move the address to a copy.
  const id = idInAddress();
  let next = id ? opened.get(id) : undefined;
  tell(null);
  if (id && !next) {
    const version = await persisting(
      () => fetched(id),
      () => id === idInAddress(),
    );
    if (version) opened.set(id, (next = new Estimate({ ...version, base: version.stamp })));
  }
  await next?.refresh();
  if (id !== idInAddress()) return;
  current = next;
  visits += 1;
  show(Page);
  catchUp();
  if (!current && matchMedia("(hover: hover)").matches) focusOn("question");
}

// A failure here changes nothing on the screen, and saving reports its own.
const catchUp = () => current?.catchUp().catch(() => {});

function relist() {
  visits += 1;
  redraw();
}

function Page() {
  const name = current?.draft.title || current?.draft.question;
  document.title = name ? `${name} · Fermi` : "Fermi";
  return html`
    ${
      current
        ? html`<${Workspace} key=${current} estimate=${current} />`
        : html`<${Home} begin=${begin} visits=${visits} relist=${relist} forget=${(/** @type {string} */ id) => opened.delete(id)} />`
    }
    <div id="notice" role="alert">
      ${
        notice &&
        html`
        <p class=${notice.isFault ? "problem" : ""}>${notice.text}</p>
        ${notice.undo && html`<button class="plain" onClick=${notice.undo}>Undo</button>`}
        <button class="icon" aria-label="Dismiss" onClick=${() => tell(null)}><${Icon} name="close" /></button>`
      }
    </div>`;
}

store.addEventListener("copied", (event) => {
  const [id, copy] = /** @type {CustomEvent<string[]>} */ (event).detail;
  const estimate = opened.get(id);
  opened.delete(id);
  if (estimate) opened.set((estimate.id = copy), estimate);
  if (id === idInAddress()) history.replaceState(null, "", `#${copy}`);
  if (estimate)
    tell({
      text: "This estimate was changed elsewhere too, so yours is kept as a copy. Both are in the list.",
    });
});

function onNewsFromElsewhere() {
  if (current) catchUp();
  else relist();
}
otherTabs.addEventListener("message", onNewsFromElsewhere);
document.addEventListener("visibilitychange", () =>
  document.hidden ? flush() : onNewsFromElsewhere(),
);

addEventListener("keydown", (event) => {
  const key = (event.ctrlKey || event.metaKey) && !event.altKey && event.key.toLowerCase();
  // A follow-up that is being typed is not part of the draft, so the browser undoes that.
  const isOwnUndo = document.querySelector("#follow-up:focus:not(:placeholder-shown)");
  if (!current || (key !== "z" && key !== "y") || isOwnUndo) return;
  event.preventDefault();
  if (key === "y" || event.shiftKey) current.redo();
  else current.undo();
});

addEventListener("hashchange", follow);
follow();

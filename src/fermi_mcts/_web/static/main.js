// The top of the page: ask, practise, stop, and open a saved run.

import * as api from "./api.js";
import { breakdown } from "./breakdown.js";
import { $, html, submitOnEnter } from "./dom.js";
import { present, withdraw } from "./result.js";

const attempt = breakdown($("attempt-breakdown"));
const practising = () => $("mode-practise").checked;
let current = Promise.resolve();
let stopper = null;
let solved = null; // The last practice question's answer, kept for a second attempt.

function readRequest() {
  return {
    question: $("question").value,
    unit: $("unit").value.trim() || null,
    effort: $("effort").value || null,
    seed: $("seed").valueAsNumber,
  };
}

/** The answer or, once stopped, the best so far, which may be null. */
async function search(request, onBest) {
  let best = null;
  async function onProgress(progress) {
    if ($("progress").textContent !== progress.status) $("progress").textContent = progress.status;
    if (progress.best) await onBest((best = progress.best));
  }
  try {
    return await api.estimate(request, onProgress, stopper.signal);
  } catch (error) {
    if (!stopper.signal.aborted) throw error;
    return best && { ...best, warnings: [...best.warnings, "Stopped early: you cancelled."] };
  }
}

async function ask() {
  const showLive = async (run) => present(await api.view(run), { live: true });
  const run = await search(readRequest(), showLive);
  if (run) present(await api.view(run));
}

async function practise() {
  const request = readRequest();
  const key = JSON.stringify(request);
  const run = solved?.key === key ? solved.run : await search(request, () => {});
  if (!run) return;
  if (!stopper.signal.aborted) solved = { key, run };
  const { sentences } = await api.compare(run, attempt.read());
  present(await api.view(run));
  $("sentences").replaceChildren(...sentences.map((sentence) => html("li", {}, sentence)));
  $("feedback").hidden = false;
}

async function open(file) {
  const view = await api.view(file);
  present(view);
  $("feedback").hidden = true;
  $("question").value = view.asked;
}

/** One task at a time: a new one stops the search that is under way. */
function work(task) {
  stopper?.abort();
  current = current.then(() => withProgress(task));
}

async function withProgress(task) {
  stopper = new AbortController();
  $("problem").textContent = "";
  $("progress").textContent = "Starting";
  $("welcome").hidden = true;
  $("searching").hidden = false;
  try {
    await task();
  } catch (error) {
    $("problem").textContent = error.message;
    if ($("result").disabled) withdraw();
  } finally {
    if (document.activeElement === $("stop")) $("question").focus();
    $("searching").hidden = true;
    stopper = null;
  }
}

$("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  if (practising() && !attempt.read().formula.trim()) return attempt.focus();
  work(() => {
    withdraw();
    $("feedback").hidden = true;
    return practising() ? practise() : ask();
  });
});
submitOnEnter($("question"));
$("stop").addEventListener("click", () => stopper?.abort());

for (const mode of document.getElementsByName("mode")) {
  mode.addEventListener("change", () => {
    $("attempt").hidden = !practising();
    $("submit").hidden = practising();
  });
}

for (const example of $("examples").children) {
  example.addEventListener("click", () => {
    $("question").value = example.textContent;
    $("ask").requestSubmit();
  });
}

$("open").addEventListener("click", () => $("run-file").click());
$("run-file").addEventListener("change", ({ target }) => {
  const [file] = target.files;
  if (file) work(() => open(file));
  target.value = ""; // Otherwise the same file could not be opened twice.
});

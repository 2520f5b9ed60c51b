// What the model is doing, and how that ended, at the place where it was asked for.

import { html, useEffect, useState } from "./vendor/htm-preact.js";

/** @param {{ estimate: import("./estimate.js").Estimate, kind?: Order["kind"], line?: string }} props */
export function Progress({ estimate: { job, ending }, kind, line }) {
  /** @param {Order} order */
  const isHere = (order) => (line ? order.text === line : order.kind === kind);
  if (job && isHere(job)) {
    return html`
      <div class="progress">
        <span role="status">${job.status}</span><${Clock} /><button onClick=${job.stop}>Stop</button>
      </div>
      ${job.rows?.length ? html`<ol id="rows-so-far" class="note">${job.rows.map((row) => html`<li>${row}</li>`)}</ol>` : null}`;
  }
  if (!ending || !isHere(ending)) return null;
  return html`
    <ul class="ending ${ending.isFault ? "problem" : ""}" role="alert">${ending.said.map((each) => html`<li>${each}</li>`)}</ul>`;
}

function Clock() {
  const [began] = useState(Date.now);
  const [now, setNow] = useState(began);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return html`<time>${now > began && `${Math.round((now - began) / 1000)} s`}</time>`;
}

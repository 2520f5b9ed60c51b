// A change to the sheet, asked for in words.

import { Field } from "./controls.js";
import { Progress } from "./progress.js";
import { html, useState } from "./vendor/htm-preact.js";

/** @param {{ estimate: import("./estimate.js").Estimate }} props */
export function FollowUp({ estimate }) {
  const [text, setText] = useState("");

  // Words that came to nothing stay, to be mended.
  async function send() {
    if (text.trim() && (await estimate.order({ kind: "follow", text }))) setText("");
  }

  return html`
    <section id="following" aria-label="Change it in words">
      <div class="ask">
        <${Field} id="follow-up" label="Follow-up" kind="boxed" value=${text} readOnly=${Boolean(estimate.job)}
          placeholder="Say what to change…" onText=${setText} onEnter=${send} />
        <button disabled=${estimate.job || !text.trim()} onClick=${send}>Change</button>
      </div>
      <${Progress} estimate=${estimate} kind="follow" />
    </section>`;
}

// Talking to the server. A refusal becomes an Error with the server's own words.

// The token comes in the fragment, which is never sent or logged, and lasts as long as the tab.
function keepToken() {
  const token = location.hash.match(/^#token=(.+)/)?.[1];
  if (!token) return;
  sessionStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname);
}
keepToken();
addEventListener("hashchange", keepToken);

async function post(route, content, { accept = "*/*", signal } = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { "Content-Type": "application/json", Accept: accept };
  if (token) headers.Authorization = `Bearer ${token}`;
  const body = content instanceof Blob ? content : JSON.stringify(content);
  const response = await fetch(route, { method: "POST", headers, body, signal }).catch((error) => {
    throw signal?.aborted ? error : new Error("The server cannot be reached. Is it still running?");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.detail ?? `The server failed, with status ${response.status}.`);
}

const json = async (route, content) => (await post(route, content)).json();

/** A run, or a file that holds one, with its wording and charts. */
export const view = (run) => json("page/view", run);
export const edit = (run, change) => json("api/edit", { run, ...change });
export const compare = (run, breakdown) => json("api/compare", { run, ...breakdown });
export const exported = async (run, kind) => (await post(`api/export/${kind}`, run)).blob();

/** Search for an answer. Aborting `signal` drops the connection, which frees the model. */
export async function estimate(request, onProgress, signal) {
  const response = await post("api/estimate", request, { accept: "application/x-ndjson", signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (unfinished + read.value).split("\n");
    unfinished = lines.pop();
    if (!lines.length) continue;
    const latest = JSON.parse(lines.at(-1));
    if (latest.event === "answer") return latest.run;
    if (latest.event === "error") throw new Error(latest.detail);
    await onProgress(latest);
  }
  throw new Error("The server stopped before it answered.");
}

// Talking to the server. A refusal becomes an Error with the server's own words.

/** Milliseconds between tries, while the server cannot be reached. */
export const RETRY = 2000;

export class Unreachable extends Error {
  message = "The server cannot be reached. Is it still running?";
}

/** @param {number} digits */
export const randomHex = (digits) =>
  Array.from(crypto.getRandomValues(new Uint8Array(digits)), (n) => (n % 16).toString(16)).join("");

/** A secret comes in the fragment, which is never sent or logged. The key is for this browser's
 * every tab, while a token, which others share, lasts as long as the tab. */
export function keepSecret() {
  const [, kind, secret] = location.hash.match(/^#(key|token)=(.+)/) ?? [];
  if (!secret) return;
  sessionStorage.removeItem("secret");
  (kind === "key" ? localStorage : sessionStorage).secret = secret;
  history.replaceState(null, "", location.pathname);
}

/** @param {string} route @param {unknown} content @param {AbortSignal} [signal] */
async function post(route, content, signal) {
  const isFile = content instanceof Blob;
  const headers = {
    "Content-Type": isFile ? "application/octet-stream" : "application/json",
    "Browser-Key": (localStorage.browserKey ??= randomHex(40)),
    Authorization: `Bearer ${sessionStorage.secret ?? localStorage.secret}`,
  };
  const body = isFile ? content : JSON.stringify(content);
  const response = await fetch(`page/${route}`, { method: "POST", headers, body, signal }).catch(
    lost,
  );
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.detail ?? `The server failed, with status ${response.status}.`);
}

/** @param {Error} error @returns {never} */
function lost(error) {
  throw error.name === "AbortError" ? error : new Unreachable();
}

/** @param {string} route @param {unknown} content */
export const call = async (route, content = {}) => (await post(route, content)).json().catch(lost);

/** @param {string} route @param {string} name @param {Blob} [file] */
export const callOnFile = (route, name, file) =>
  call(`${route}?name=${encodeURIComponent(name)}`, file);

/** @param {string} kind @param {Draft} draft */
export async function download(kind, draft) {
  const response = await post(`download/${kind}`, draft);
  const named = response.headers.get("Content-Disposition") ?? "";
  const link = document.createElement("a");
  link.download = decodeURIComponent(named.match(/(?:="|'')([^"]+)/)?.[1] ?? "");
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/**
 * Have the model work. Aborting `signal` drops the connection, which frees the model.
 * @param {object} order @param {(news: News) => void} onProgress @param {AbortSignal} signal
 * @returns {Promise<News>}
 */
export async function job(order, onProgress, signal) {
  const body = /** @type {ReadableStream} */ ((await post("job", order, signal)).body);
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let unfinished = ""; ;) {
    const { done, value } = await reader.read().catch(lost);
    if (done) throw new Error("The server stopped before it answered.");
    const lines = (unfinished + value).split("\n");
    unfinished = lines.pop() ?? "";
    for (const news of lines.map((line) => JSON.parse(line))) {
      if (news.event === "answer") return news;
      if (news.event === "error") throw new Error(news.detail);
      onProgress(news);
    }
  }
}

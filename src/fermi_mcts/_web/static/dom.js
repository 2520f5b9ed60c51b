// Building elements. Strings only ever become text nodes, so no text can turn into markup.

export const $ = (id) => document.getElementById(id);

export function html(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter(Boolean));
  return element;
}

/** The one exception: a chart from the server, which has escaped the text in it. */
export function chart(source) {
  return new DOMParser().parseFromString(source, "text/html").querySelector("svg") ?? "";
}

export function download(blob, name) {
  const link = html("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** A textarea that wraps like one, but submits on Enter like an input. */
export function submitOnEnter(field) {
  field.addEventListener("keydown", (event) => {
    // In Japanese input, the first Enter only confirms the characters.
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    field.form.requestSubmit();
  });
}

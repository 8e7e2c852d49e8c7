// Builds elements. A string is always a text node, so stored text can never become markup.

const PROPERTIES = new Set(["value", "checked"]);

function nodes(children) {
  return children.flat(Infinity).filter((child) => child !== null && child !== undefined && child !== false);
}

function build(element, classes, attributes, children) {
  if (attributes?.constructor !== Object) return build(element, classes, {}, [attributes, children]);
  // Before the attributes, so that a select has its options when it gets its value.
  element.append(...nodes(children));
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "class") element.classList.add(...(value || "").split(" ").filter(Boolean));
    // The policy allows styles through the object model only.
    else if (name === "style") for (const pair of Object.entries(value)) element.style.setProperty(...pair);
    else if (PROPERTIES.has(name)) element[name] = value;
    else if (name.startsWith("aria-")) element.setAttribute(name, value);
    else if (value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

/** `h("a.id.faint", { href, onclick }, "text", child, [more])`. Null, undefined and false are left out. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), classes, attributes, children);
}

/** The same, for SVG. */
export function s(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, attributes, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
  return element;
}

/** `await useStyle(import.meta.resolve("./view.css"))` at the top of a module, so that it never shows unstyled. */
export function useStyle(href) {
  return new Promise((onload, reject) => {
    const onerror = () => reject(new Error("A part of this page could not be loaded."));
    document.head.append(h("link", { rel: "stylesheet", href, onload, onerror }));
  });
}

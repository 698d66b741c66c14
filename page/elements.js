// Builds elements. Every text goes through here, and becomes a text node or an attribute's value.
import { printable } from "./words.js";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...(Content | Content[])} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const name in attributes) made.setAttribute(name, printable(attributes[name]));
  fill(made, ...children);
  return made;
}

/** @param {Element} parent @param {...(Content | Content[])} children */
export function fill(parent, ...children) {
  parent.textContent = "";
  for (const child of children.flat()) {
    if (child) parent.append(typeof child === "string" ? printable(child) : child);
  }
}

/** @param {string} id @param {Content | Content[]} title @param {...(Content | Content[])} children */
export function section(id, title, ...children) {
  const heading = element("h2", { id: `${id}-title` }, title);
  return element("section", { id, "aria-labelledby": heading.id }, heading, ...children);
}

/** @param {string} text */
export function note(text) {
  return element("p", { class: "note" }, text);
}

/** @param {string} text @param {() => void} act */
export function button(text, act, style = "") {
  const made = element("button", { type: "button", class: style }, text);
  made.addEventListener("click", act);
  return made;
}

/** Its first option stands for none of the others. @param {string} label @param {string[]} options */
export function menu(label, options) {
  const items = options.map((text) => element("option", {}, text));
  return element("select", { "aria-label": label }, items);
}

/** @param {number} share */
export function percent(share) {
  return `${(100 * share).toFixed(2)}%`;
}

// Builds and updates elements. Strings become text nodes: nothing in the console is ever parsed as HTML.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) =>
  children.flat(Infinity).filter((child) => child !== false && child != null && child !== "");

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
export const byId = (id) => document.getElementById(id);
export const classes = (...names) => names.filter(Boolean).join(" ");

/**
 * Make an element hold these children, changing only what differs: that keeps focus, selection and scrolling.
 *
 * A node that is kept also keeps its listeners, so give a `data-key` to any that has one or that moves in a list.
 */
export function show(parent, ...children) {
  const hadFocus = parent.contains(document.activeElement);
  patchChildren(parent, present(children).map((child) => (typeof child === "string" ? new Text(child) : child)));
  if (hadFocus && !parent.contains(document.activeElement)) parent.closest("[tabindex]")?.focus({ preventScroll: true });
}

function patchChildren(parent, wanted) {
  const kind = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;
  const spare = Map.groupBy(parent.childNodes, kind);
  const nodes = wanted.map((node) => patched(spare.get(kind(node))?.shift(), node));
  for (const node of [...spare.values()].flat()) node.remove();
  let place = parent.firstChild;
  for (const node of nodes) {
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
  }
}

function patched(old, wanted) {
  if (!old) return wanted;
  if (old.isEqualNode(wanted)) return old;
  if (old instanceof Text) return Object.assign(old, { data: wanted.data });
  for (const name of old.getAttributeNames()) if (!wanted.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of wanted.attributes) {
    if (name === "style") old.style.cssText = value; // The page's security policy forbids the attribute itself.
    else if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  patchChildren(old, [...wanted.childNodes]);
  return old;
}

// Builds and updates elements. Keys are chosen by callers, so everything reaches the page as a text node or an
// attribute, never as markup.

const SVG_TAGS = new Set(['svg', 'path', 'rect']);

export const $ = id => document.getElementById(id);

/** h('td.quiet', {title: '…'}, ...children). Attributes and children that are null or false are left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split('.');
  const node = SVG_TAGS.has(tag) ? document.createElementNS('http://www.w3.org/2000/svg', tag) : document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null && value !== false) node.setAttribute(name, value);
  }
  node.append(...rest.flat(Infinity).filter(child => child != null && child !== false));
  return node;
}

export const badge = (tone, text) => h(`span.badge.${tone}`, text);

/** Changes an element's content in place, so that focus, selection and a click in progress survive each refresh. */
export function show(id, ...children) {
  const focused = document.activeElement;
  const buttons = () => [...$(id).querySelectorAll('button')];
  const place = buttons().indexOf(focused);
  morphChildren($(id), h('div', children));
  if (focused === document.activeElement) return;
  // A row that has moved has lost the focus, and one that has gone leaves it to its neighbour.
  const heir = focused.isConnected ? focused : buttons()[place] ?? buttons().at(-1) ?? $(id);
  heir.focus({ preventScroll: true });
}

const rowOf = node => node.dataset?.row;

/** An element with `data-row` is never reused for another row, so a button always acts on what it was pressed for. */
function morphChildren(target, source) {
  const wanted = [...source.childNodes];
  const wantedRows = new Set(wanted.map(rowOf));
  [...target.children].filter(old => rowOf(old) && !wantedRows.has(rowOf(old))).forEach(old => old.remove());
  const rows = new Map([...target.children].filter(rowOf).map(old => [rowOf(old), old]));
  wanted.forEach((node, index) => {
    const here = target.childNodes[index] ?? null;
    const old = rowOf(node) ? rows.get(rowOf(node)) : here?.nodeName === node.nodeName && !rowOf(here) && here;
    if (old) morph(old, node);
    if (old !== here) target.insertBefore(old || node, here);
  });
  while (target.childNodes.length > wanted.length) target.lastChild.remove();
}

function morph(old, node) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (old.data !== node.data) old.data = node.data;
    return;
  }
  old.getAttributeNames().filter(name => !node.hasAttribute(name)).forEach(name => old.removeAttribute(name));
  node.getAttributeNames().forEach(name => old.setAttribute(name, node.getAttribute(name)));
  morphChildren(old, node);
}

/** Calls the handler with the `data-` attributes of the matching element that was clicked. */
export function onClick(id, selector, handle) {
  $(id).addEventListener('click', event => {
    const pressed = event.target.closest(selector);
    if (pressed) handle({ ...pressed.dataset });
  });
}

/** Calls the handler with the fields that are filled in, and the value of the button. */
export function onSubmit(id, handle) {
  $(id).addEventListener('submit', event => {
    event.preventDefault();
    const fields = [...new FormData(event.target)].map(([name, value]) => [name, value.trim()]);
    handle(Object.fromEntries(fields.filter(([, value]) => value)), event.submitter?.value);
  });
}

/** By the second click of a double click, another button may be under the pointer. */
export function ignoreDoubleClicks() {
  addEventListener('click', event => {
    if (event.detail > 1 && event.target.closest('button')) {
      event.preventDefault();
      event.stopPropagation();
    }
  }, { capture: true });
}

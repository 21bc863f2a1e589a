// How a caller is named.

import { h } from './dom.js';

const MASK = '••••';
const MOST_LABELS_KEPT = 5000;

/** By id. Behind a load balancer, the next instance to answer may never have heard of the caller. */
const knownLabels = new Map();

export function keyText({ key, id }) {
  if (key === MASK) return knownLabels.get(id) ?? key;
  if (knownLabels.size >= MOST_LABELS_KEPT) knownLabels.delete(knownLabels.keys().next().value);
  knownLabels.set(id, key);
  return key;
}

export function keyLabel(caller) {
  const text = keyText(caller);
  return h('span.key-label', { title: caller.id }, h('code', text), text.startsWith(MASK) && [' ', h('code.id', caller.id)]);
}

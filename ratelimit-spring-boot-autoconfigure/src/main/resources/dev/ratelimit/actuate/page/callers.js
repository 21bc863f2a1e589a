// The chosen policy's top callers.

import { bar } from './charts.js';
import { h, show } from './dom.js';
import { compact } from './format.js';
import { keyLabel } from './key-label.js';
import { figuresOf, isAdaptive, shown } from './state.js';

export function renderCallers(policy) {
  const { busiest, mostRefused } = figuresOf(policy);
  show('top-keys',
    topKeys(isAdaptive(policy) ? 'Most shed' : 'Most refused', 'refused', mostRefused),
    topKeys('Busiest', 'allowed', busiest));
}

function topKeys(title, tone, counts) {
  return h('div',
    h('h3', title),
    counts.map(count => h('button.key', { 'data-row': count.id, 'aria-pressed': count.id === shown.caller?.id },
      keyLabel(count), bar(tone, count.requests / counts[0].requests), h('span', compact(count.requests)))),
    !counts.length && h('p.quiet', 'Nobody.'));
}

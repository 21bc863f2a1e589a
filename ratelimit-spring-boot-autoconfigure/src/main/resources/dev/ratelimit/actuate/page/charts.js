// Bars and histories, in SVG.

import { h } from './dom.js';
import { compact } from './format.js';

export function bar(tone, fraction) {
  return h(`svg.bar.${tone}`, { 'aria-hidden': true }, h('rect', { width: `${100 * fraction}%`, height: '100%' }));
}

const peak = ({ allowed, refused }) => Math.max(1, ...allowed.map((count, i) => count + refused[i]));

/** Refused stacked on allowed, in a box that is 100 high. */
function stackedBars({ allowed, refused }, highest, backdrop) {
  const height = count => (count ? Math.max(1.5, (100 * count) / highest) : 0);
  const outline = (counts, base) =>
    counts.map((count, i) => (count ? `M${i} ${100 - base(i)}v${-height(count)}h.8v${height(count)}z` : '')).join('');
  return h('svg', { viewBox: `0 0 ${allowed.length} 100`, preserveAspectRatio: 'none', 'aria-hidden': true },
    backdrop,
    h('path.allowed', { d: outline(allowed, () => 0) }),
    h('path.refused', { d: outline(refused, i => height(allowed[i])) }));
}

export const sparkline = history => stackedBars(history, peak(history));

export function chart(history) {
  const rate = Math.max(2, peak(history) / history.stepSeconds);
  const magnitude = 10 ** Math.floor(Math.log10(rate));
  const highest = [1, 2, 4, 6, 8, 10].map(step => step * magnitude).find(step => step >= rate);
  const grid = h('path.grid', { d: [0, 50, 100].map(y => `M0 ${y}H${history.allowed.length}`).join('') });
  return h('div.chart',
    h('div.y', [highest, highest / 2, 0].map(value => h('span', `${compact(value)}/s`))),
    stackedBars(history, highest * history.stepSeconds, grid),
    h('div.x', ['3 min ago', '2 min', '1 min', 'now'].map(label => h('span', label))));
}

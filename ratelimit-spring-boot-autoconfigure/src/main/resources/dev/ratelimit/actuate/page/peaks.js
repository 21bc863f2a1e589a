// How high callers' usage went, with a line that shows what another count would have refused.

import { $, h, show } from './dom.js';
import { compact, exact, plural } from './format.js';
import { figuresOf, shown } from './state.js';

/** The count at the line, by policy and period, once it has been moved. */
const movedLines = new Map();

const PERIOD_NAMES = { concurrency: 'at once', s: 'per second', m: 'per minute', h: 'per hour', d: 'per day' };

const periodOf = limit => (limit.endsWith('at once') ? 'concurrency' : limit.match(/\/(\S+)/)?.[1]);
const limitOf = (count, period) => (period === 'concurrency' ? `${count} at once` : `${count}/${period}`);

/** The chosen limit's peaks, and the step at which the line stands: at first, that which 99% stayed within. */
function chosenPeaks() {
  const all = figuresOf(shown.policy).peaks.filter(each => each.callers);
  const peaks = all.find(each => each.period === $('peak-period').value) ?? all[0];
  if (!peaks) return { all };
  const id = `${shown.policy.name} ${peaks.period}`;
  const wanted = Math.min(peaks.max, movedLines.get(id) ?? peaks.p99);
  const step = peaks.above.findIndex(({ count }) => count >= wanted);
  return { all, peaks, id, step, line: peaks.above[step] };
}

/** The body of the change that makes the line the policy's limit. */
export function changeAtLine() {
  const { peaks: { period }, line: { count } } = chosenPeaks();
  return period === 'concurrency' ? { concurrency: count } : { limit: limitOf(count, period) };
}

export function listenToPeaks() {
  $('peak-period').addEventListener('change', renderPeaks);
  $('peak-line').addEventListener('input', () => {
    const { peaks, id } = chosenPeaks();
    movedLines.set(id, peaks.above[$('peak-line').value].count);
    renderPeaks();
  });
}

export function renderPeaks() {
  const { all, peaks, step, line } = chosenPeaks();
  $('peaks').hidden = !peaks;
  if (!peaks) return;
  show('peak-period', all.map(({ period }) => h('option', { 'data-row': period, value: period }, PERIOD_NAMES[period] ?? `per ${period}`)));
  show('peak-figures', [['Callers', peaks.callers], ['Median', peaks.p50], ['p90', peaks.p90], ['p99', peaks.p99], ['Highest', peaks.max]]
    .map(([name, value]) => h('div', h('dt', name), h('dd', exact(value)))));
  show('peak-chart', peaksChart(peaks, step), h('div.x', h('span', '1'), h('span', compact(peaks.above.at(-1).count))));
  Object.assign($('peak-line'), { max: peaks.above.length - 1, value: step });
  $('peak-line').setAttribute('aria-valuetext', limitOf(line.count, peaks.period));
  show('peak-effect', h('code', limitOf(line.count, peaks.period)),
    ` would have refused ${exact(line.callers)} of ${plural(peaks.callers, 'caller')}.`);
  show('peak-notes', peakNotes(shown.policy, peaks).map(note => h('p.warning', note)));
  show('peak-yaml', peakYaml(shown.policy, peaks.period));
}

/** A bar for the callers whose peak is in each step. Its height is logarithmic, or the few at the top would not show. */
function peaksChart({ callers, above }, step) {
  const counts = above.map((each, i) => (above[i - 1]?.callers ?? callers) - each.callers);
  const height = count => (100 * Math.log1p(count)) / Math.log1p(Math.max(...counts));
  return h('svg', { viewBox: `0 0 ${counts.length} 100`, preserveAspectRatio: 'none', 'aria-hidden': true },
    counts.map((count, i) => h(`rect.${i > step ? 'refused' : 'allowed'}`, { x: i + 0.1, width: 0.8, y: 100 - height(count), height: height(count) })),
    h('path.line', { d: `M${step + 1} 0V100` }));
}

function peakNotes({ limits, algorithm }, { period }) {
  const limit = limits.find(each => periodOf(each) === period);
  const capped = !limit?.startsWith('unlimited');
  return [
    capped && `Demand above ${limit ?? "each caller's limit"} is unknown, since what is refused is not counted.`,
    capped && algorithm.endsWith('bucket') && period !== 'concurrency'
      && 'These are how full the bucket got at its present rate. To choose a rate, measure with a sliding window.',
    shown.overview.instance.region && 'If the policy has regions, this one gets only its share of the count that you set.',
  ].filter(Boolean);
}

function peakYaml({ name, configured, limits }, period) {
  const { limit, concurrency } = changeAtLine();
  const kept = (configured?.limits ?? limits).filter(each => ![period, 'concurrency'].includes(periodOf(each)));
  const setting = limit ? `limit: ${[limit, ...kept.map(each => each.split(' ')[0])].join(', ')}` : `concurrency: ${concurrency}`;
  // A policy that an annotation declares is named after its method.
  return name.includes('.') ? `@RateLimited(${setting.replace(/: (.*)/, ' = "$1"')})` : `ratelimit:\n  policies:\n    ${name}:\n      ${setting}`;
}

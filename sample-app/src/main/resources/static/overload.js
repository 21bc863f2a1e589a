// Starts a run of load in the application, and shows how a service fares with shedding and without.

import { $, element, shape } from './elements.js';
import { noteSuccess, showFailure } from './errors.js';

// As in OverloadRun.java and ConnectionPool.java. A step is half a second.
const STEPS = 32;
const PER_STEP = 50;
const CONNECTIONS = 4;

const OUTCOMES = [['inTime', 'allowed', 'Within 1 s'], ['late', 'late', 'Late'], ['timedOut', 'timed-out', 'Timed out'], ['shed', 'shed', 'Shed (503)']];
const NOTHING_YET = { steps: [], total: { inTime: 0, late: 0, timedOut: 0, shed: 0 } };

let running = false;
let nextPoll;

/** Null, with the error shown, if it fails. 409 means that a run is under way, which is then the one to show. */
async function call(method, body) {
  const sentAt = performance.now();
  const response = await fetch('playground/overload', {
    method, body: body && JSON.stringify(body), headers: { 'Content-Type': 'application/json' },
    cache: 'no-store', signal: AbortSignal.timeout(10_000),
  }).catch(() => null);
  const answered = response?.ok || response?.status === 409;
  if (answered) noteSuccess(sentAt);
  else showFailure('run-error', response);
  return answered ? response : null;
}

/** Shows the latest run, after any change to it, and keeps doing so until it ends. */
async function follow(change = true) {
  const response = (await change) && (await call('GET'));
  if (response) showRun(await response.json().catch(() => null));
  else running = false;
  showControls();
  clearTimeout(nextPoll);
  if (running) nextPoll = setTimeout(follow, 250);
}

function showRun(progress) {
  running = Boolean(progress?.running);
  $('cut-short').hidden = !progress?.cutShort;
  if (progress) $('work').value = progress.workMillis;
  for (const service of ['withoutShedding', 'withShedding']) {
    const summary = progress?.[service] ?? NOTHING_YET;
    const phases = ['20 ms', progress ? `slowed to ${progress.workMillis} ms` : 'slowed', '20 ms'];
    $(service).replaceChildren($(service).firstElementChild, figures(summary), chart(summary.steps),
      element('div', 'phases', ...phases.map(phase => element('span', '', phase))));
  }
}

function showControls() {
  const millis = $('work').value;
  $('work').disabled = running;
  $('work-text').value = `${millis} ms: room for ${Math.floor((CONNECTIONS * 1000) / millis)} a second`;
  $('run').textContent = running ? 'Stop' : 'Run';
}

function figures({ total, medianMillis, p99Millis }) {
  const figure = (name, tone, value) => element('div', '', element('dt', '', name), element('dd', tone, value));
  const time = millis => (!millis ? '–' : millis < 1000 ? `${millis} ms` : `${(millis / 1000).toFixed(1)} s`);
  return element('dl', '',
    ...OUTCOMES.map(([outcome, tone, name]) => figure(name, tone, total[outcome])),
    figure('Median', 'median', time(medianMillis)),
    figure('p99', 'p99', time(p99Millis)));
}

/** A bar for the requests that were sent in each step. It grows as they end. */
function chart(steps) {
  const plot = shape('svg', { viewBox: `0 0 ${STEPS} ${PER_STEP}`, preserveAspectRatio: 'none', 'aria-hidden': true });
  steps.forEach((counts, step) => {
    let y = PER_STEP;
    for (const [outcome, tone] of OUTCOMES) {
      y -= counts[outcome];
      plot.append(shape('rect', { class: tone, x: step + 0.1, y, width: 0.8, height: counts[outcome] }));
    }
  });
  return plot;
}

$('work').addEventListener('input', showControls);
$('run').addEventListener('click', event => {
  // The second click of a double click would press Stop.
  if (event.detail > 1) return;
  $('overload').scrollIntoView({ block: 'nearest' });
  follow(running ? call('DELETE') : call('POST', { workMillis: Number($('work').value) }));
});
addEventListener('pageshow', () => follow());
showRun(null);
showControls();

// Keeps the page up to date. LivePage.java serves it with its imports as one file, so top-level names must differ.

import { renderCallers } from './callers.js';
import { listenForChanges, renderForms } from './changes.js';
import { setClock } from './clock.js';
import { $, ignoreDoubleClicks } from './dom.js';
import { ask } from './endpoint.js';
import { closeCaller, listenForLookUps, reopenCaller, updateCaller } from './look-up.js';
import { expireOutcomes, resetForm } from './outcome.js';
import { renderOverrides } from './overrides.js';
import { listenToPeaks, renderPeaks } from './peaks.js';
import { MOST_LISTED, chosenPolicy, renderPolicies, revealChosenPolicy } from './policies.js';
import { shown } from './state.js';
import { renderStatus } from './status.js';
import { renderSummary } from './summary.js';
import { renderUsage } from './usage.js';

let latestRefresh = 0;

async function refresh() {
  const turn = ++latestRefresh;
  try {
    const overview = await ask();
    if (turn !== latestRefresh) return;
    setClock(overview.now);
    shown.overview = overview;
    choosePolicy();
    const [policy] = await Promise.all([shown.policy && ask(shown.policy.name), shown.caller && updateCaller(shown.caller)]);
    if (turn !== latestRefresh) return;
    Object.assign(shown, { policy, failure: null });
  } catch (failure) {
    if (turn !== latestRefresh) return;
    shown.failure = failure.message;
  }
  render();
}

/** A policy's own report can take two seconds at first, so the overview's coarser one is shown meanwhile. */
function choosePolicy() {
  const policy = chosenPolicy(shown.overview.policies);
  if (policy?.name === shown.policy?.name) return;
  shown.policy = policy;
  // So that Back returns to this policy, which the address may not name.
  if (policy && !location.hash) history.replaceState(null, '', '#' + policy.name);
  closeCaller();
  resetForm($('change-policy'));
  $('look-up').reset();
  render();
  revealChosenPolicy();
}

function render() {
  const { overview, policy, failure } = shown;
  renderStatus();
  if (!overview) return;
  // Inside another site's frame, a click could be a trick.
  document.body.classList.toggle('may-change', overview.admin && self === top);
  $('content').hidden = false;
  $('detail').hidden = $('callers').hidden = !policy;
  renderPolicies();
  if (policy) {
    renderSummary(policy);
    renderPeaks();
    renderCallers(policy);
    renderUsage();
    renderForms(policy);
  }
  renderOverrides(overview);
  expireOutcomes(!failure && !overview.store.degraded);
}

ignoreDoubleClicks();
listenForLookUps();
listenForChanges();
listenToPeaks();
$('filter').addEventListener('input', render);
$('scope').addEventListener('change', render);
addEventListener('outdated', refresh);
addEventListener('popstate', () => {
  if (shown.overview) choosePolicy();
  if (shown.policy) reopenCaller();
  refresh();
});

for (;;) {
  if (!document.hidden || !shown.overview) await refresh();
  await new Promise(wake => setTimeout(wake, shown.overview?.policies.length > MOST_LISTED ? 3000 : 1000));
}

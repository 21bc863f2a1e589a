// Follows one caller: the one that was typed, or chosen from a list.

import { $, onClick, onSubmit } from './dom.js';
import { ask } from './endpoint.js';
import { resetForm } from './outcome.js';
import { lacksOwnLimits, refreshSoon, shown, triesToReachAll } from './state.js';
import { renderUsage } from './usage.js';

/** How long figures under the caller's own plan are preferred to newer ones under the default plan. */
const KEPT_FOR_MS = 5000;

export function listenForLookUps() {
  onSubmit('look-up', ({ key }) => key && lookUp({ typed: key }));
  onClick('top-keys', '.key', ({ row }) => lookUp({ id: row }));
  onClick('usage', '.close', () => {
    closeCaller();
    history.pushState(null, '');
  });
}

/** Shows the caller, if any, that the entry in the browser's history names. */
export function reopenCaller() {
  if (history.state) lookUp(history.state);
  else closeCaller();
}

async function lookUp(name) {
  closeCaller();
  const caller = (shown.caller = { policy: shown.policy.name, ...name });
  await updateCaller(caller);
  if (caller !== shown.caller) return;
  if (caller.id && caller.id !== history.state?.id) history.pushState({ id: caller.id }, '');
  renderUsage();
  $('caller').focus({ preventScroll: true });
  $('caller').scrollIntoView({ block: 'nearest' });
  refreshSoon();
}

export function closeCaller() {
  shown.caller = null;
  resetForm($('change-caller'));
  renderUsage();
}

/**
 * Asks by id, because a key may be a secret and URLs are logged. An instance that has not seen the key cannot tell its
 * plan, so the key is sent again if only such instances have answered lately. With only the id, other instances are tried.
 */
export async function updateCaller(caller) {
  const usageOf = key => ask(caller.policy, { query: { key } });
  try {
    let usage = await usageOf(caller.id ?? caller.typed);
    const hasRecent = performance.now() - caller.knownAt < KEPT_FOR_MS;
    if (!usage.keyKnown && !hasRecent && caller.id && caller.typed) usage = await usageOf(caller.typed);
    for (let left = caller.knownAt || !caller.usage ? triesToReachAll() : 0; left > 0 && lacksOwnLimits(usage) && !hasRecent; left--) {
      usage = await usageOf(usage.id);
    }
    if (usage.keyKnown) caller.knownAt = performance.now();
    else if (hasRecent) usage = { ...caller.usage, blocked: usage.blocked, overrides: usage.overrides };
    Object.assign(caller, { id: usage.id, usage, error: null });
  } catch (failure) {
    caller.error = failure.message;
  }
}

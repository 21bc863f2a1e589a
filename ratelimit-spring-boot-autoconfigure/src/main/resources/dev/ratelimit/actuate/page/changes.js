// The forms and buttons that change something.

import { $, onClick, onSubmit } from './dom.js';
import { ask } from './endpoint.js';
import { reportOutcome } from './outcome.js';
import { isAdaptive, refreshSoon, shown } from './state.js';

export function listenForChanges() {
  onSubmit('change-policy', fields => postChange($('change-policy'), fields));
  onSubmit('change-caller', changeCaller);
  onClick('overrides', '.remove', row => removeOverride($('removal'), row));
  onClick('usage', '.remove', row => removeOverride($('change-caller').querySelector('output'), row));
}

/** Offers only what the policy takes. */
export function renderForms(policy) {
  const adaptive = isAdaptive(policy);
  const hasSlots = policy.fleet.slotsInUse != null;
  offer('change-policy', 'limit', !adaptive);
  offer('change-policy', 'concurrency', hasSlots);
  offer('change-caller', 'limit', !adaptive);
  offer('change-caller', 'concurrency', hasSlots && !adaptive);
  $('each-instance').hidden = !adaptive;
  $('set-limit').hidden = $('reset-usage').hidden = adaptive;
}

function offer(form, name, offered) {
  const input = $(form).elements[name];
  input.disabled = input.closest('label').hidden = !offered;
}

function changeCaller(fields, action) {
  const { typed, id } = shown.caller;
  if (action === 'block' && shown.policy.key === 'global' && !confirm(globalBlockWarning(shown.policy, fields.for))) return;
  const change = { limit: fields, block: { block: true, for: fields.for }, reset: { reset: true } }[action];
  // The key itself tells the instance the caller's plan, and a body is not logged as a URL is.
  postChange($('change-caller'), { key: typed ?? id, ...change });
}

function globalBlockWarning({ name, paths }, lasting) {
  return `The policy ${name} counts all callers as one. Blocking global refuses every request `
    + `${paths.length ? `to ${paths.join(', ')}` : 'under it'}, from everybody, `
    + `${lasting ? `for ${lasting}` : 'until the block is lifted'}.\n\nBlock everybody?`;
}

async function postChange(form, body) {
  const { name } = shown.policy;
  const output = form.querySelector('output');
  const entered = () => JSON.stringify([...new FormData(form)]);
  const sent = entered();
  const done = await reportOutcome(output, ask(name, { method: 'POST', body }));
  // Whatever stayed in the form would be sent again with the next change.
  if (done && entered() === sent) form.querySelectorAll('input, select').forEach(field => (field.value = ''));
  refreshSoon();
}

async function removeOverride(output, { policy, key, setting }) {
  await reportOutcome(output, ask(policy, { method: 'DELETE', query: { setting, key } }));
  refreshSoon();
}

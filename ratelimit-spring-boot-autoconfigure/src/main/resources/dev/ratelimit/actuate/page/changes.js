// The forms and buttons that change something.

import { $, onClick, onSubmit, show } from './dom.js';
import { ask } from './endpoint.js';
import { reportOutcome } from './outcome.js';
import { changeAtLine } from './peaks.js';
import { isAdaptive, refreshSoon, shown, triesToReachAll } from './state.js';

export function listenForChanges() {
  onSubmit('change-policy', changePolicy);
  onSubmit('use-peak', usePeak);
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
  const own = [policy.provider && 'a contract from the provider', Object.keys(policy.plans).length > 0 && 'a plan'].filter(Boolean);
  show('unaffected', own.length > 0 && `A new limit does not affect callers who have ${own.join(' or ')}.`);
  $('each-instance').hidden = !adaptive;
  $('set-limit').hidden = $('reset-usage').hidden = adaptive;
}

function offer(form, name, offered) {
  const input = $(form).elements[name];
  input.disabled = input.closest('label').hidden = !offered;
}

function changePolicy(typed) {
  const { name, configured } = shown.policy;
  const fields = withoutEver(typed);
  if (!fields.limit && !fields.concurrency && !fields.mode) return reject($('change-policy'), 'Fill in what should change.');
  if (!fields.mode || fields.mode !== configured?.mode || fields.for) return submit($('change-policy'), post(fields));
  // Going back to the configured mode ends the override, and makes no new one.
  const { mode, ...others } = fields;
  const rest = Object.keys(others).length ? post(others) : Promise.resolve();
  const restoreMode = () => shown.policy.mode === mode || ask(name, { method: 'DELETE', query: { setting: 'mode' } });
  return submit($('change-policy'), rest.then(restoreMode));
}

function changeCaller(typed, action) {
  const fields = withoutEver(typed);
  const problem = callerProblem(fields, action);
  if (problem) return reject($('change-caller'), problem);
  if (action === 'block' && shown.policy.key === 'global' && !confirm(globalBlockWarning(shown.policy, fields.for))) return;
  if (fields.limit && shown.caller.usage.blocked && !confirm('A new limit also lets this caller in again. Lift its block or ban?')) return;
  // The key itself tells the instance the caller's plan, and a body is not logged as a URL is.
  const body = { key: shown.caller.typed ?? shown.caller.id, ...fields, ...(action !== 'limit' && { [action]: true }) };
  return submit($('change-caller'), post(body, action === 'reset' && !shown.caller.typed ? triesToReachAll() : 0));
}

function callerProblem(fields, action) {
  const limits = fields.limit || fields.concurrency;
  if (action === 'block') return limits && 'A blocked caller has no limit. Empty that field, or press Set limit.';
  if (action === 'limit') return !limits && 'Fill in a limit, or press Block or Reset usage.';
  return !limits && fields.for && 'A reset does not last. Empty For, or fill in a limit.';
}

const withoutEver = ({ for: lasting, ...fields }) => (!lasting || /^(for ?)?ever$/i.test(lasting) ? fields : { ...fields, for: lasting });

/** Only an instance that has served a masked key can reset it, so a refusal may be tried on the others. */
function post(body, retries = 0, policy = shown.policy.name) {
  return ask(policy, { method: 'POST', body })
    .catch(failure => (retries > 0 && !failure.passing ? post(body, retries - 1, policy) : Promise.reject(failure)));
}

const reject = (form, reason) => reportOutcome(form.querySelector('output'), Promise.reject(new Error(reason)));

function usePeak(fields, action) {
  if (action === 'apply') return submit($('use-peak'), post(changeAtLine()));
  // Browsers allow the clipboard only over HTTPS or on localhost, so the text is selected as well.
  getSelection().selectAllChildren($('peak-yaml'));
  const copy = async () => navigator.clipboard.writeText($('peak-yaml').textContent);
  return reportOutcome($('use-peak').querySelector('output'), copy().catch(() => Promise.reject(new Error('Copy the selected text.'))));
}

function globalBlockWarning({ name, paths }, lasting) {
  return `The policy ${name} counts all callers as one. Blocking global refuses every request `
    + `${paths.length ? `to ${paths.join(', ')}` : 'under it'}, from everybody, `
    + `${lasting ? `for ${lasting}` : 'until the block is lifted'}.\n\nBlock everybody?`;
}

async function submit(form, request) {
  const output = form.querySelector('output');
  const entered = () => JSON.stringify([...new FormData(form)]);
  const sent = entered();
  const done = await reportOutcome(output, request);
  // Whatever stayed in the form would be sent again with the next change.
  if (done && entered() === sent) form.querySelectorAll('input, select').forEach(field => (field.value = ''));
  refreshSoon();
}

async function removeOverride(output, { policy, key, setting }) {
  await reportOutcome(output, ask(policy, { method: 'DELETE', query: { setting, key } }));
  refreshSoon();
}

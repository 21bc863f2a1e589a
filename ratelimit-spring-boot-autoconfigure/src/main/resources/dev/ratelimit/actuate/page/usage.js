// The usage of the caller that is looked up.

import { bar } from './charts.js';
import { ending, timeUntil } from './clock.js';
import { $, badge, h, show } from './dom.js';
import { exact, plural } from './format.js';
import { keyLabel } from './key-label.js';
import { isBan, removeButton } from './overrides.js';
import { lacksOwnLimits, shown } from './state.js';

/** The capacity of a limit such as unlimited/month, which only counts. */
const UNLIMITED = 1e15;

export function renderUsage() {
  const { usage, error } = shown.caller ?? {};
  const close = h('button.close', { 'data-row': 'close' }, 'Close');
  $('caller').hidden = !usage && !error;
  $('change-caller').hidden = !usage;
  if (error) show('usage', h('div.title', usage && keyLabel(usage), h('span.bad', error), close));
  else show('usage', usage && usageDetails(usage, close));
}

function usageDetails(usage, close) {
  const ban = usage.overrides.find(isBan);
  const unseen = isUnseen(usage);
  return [
    h('div.title', keyLabel(usage), standing(usage, ban, unseen), ban && [h('span.quiet', ending(ban.until)), removeButton(ban)], close),
    unseen && h('p.warning', 'No such caller has been seen lately: ', h('code', shown.caller.typed),
      `. Give the whole key, spelled as ${shown.policy.key} makes it${usage.blocked ? ', or this block stops nobody' : ''}.`),
    !usage.blocked && !lacksOwnLimits(usage) && usage.limits.map(limitRow),
    usage.credits > 0 && h('p', `${plural(usage.credits, 'credit')} left`),
    usage.history.length > 0 && h('dl', usage.history.map(pastPeriod)),
    usage.notes.map(note => h('p.warning', note)),
  ];
}

/** A key that was mistyped looks like that of a caller who has used nothing. */
function isUnseen({ id, limits, credits, history, overrides }) {
  return Boolean(shown.caller.typed) && !credits && !history.length && limits.every(({ used }) => !used)
    && !overrides.some(({ setting }) => setting === 'ban') && !shown.policy.fleet.busiest.some(caller => caller.id === id);
}

function pastPeriod({ period, endedAt, capacity, used, credits }) {
  return h('div',
    h('dt', `The ${period} to ${endedAt.slice(0, 10)}`),
    h('dd', exact(used), capacity < UNLIMITED && ` of ${exact(capacity)}`, credits > 0 && `, ${exact(credits)} from credits`));
}

function standing(usage, ban, unseen) {
  if (usage.blocked) return badge('bad', ban?.setting === 'ban' ? 'banned' : 'blocked');
  if (lacksOwnLimits(usage)) return badge('quiet', 'limits unknown: look it up by its key');
  if (unseen) return badge('quiet', 'not seen');
  return usage.allowed ? badge('good', 'has room') : badge('bad', 'at its limit');
}

function limitRow({ limit, capacity, used, remaining, resetAt, retryAfterSeconds }) {
  const onlyCounts = capacity >= UNLIMITED;
  return h('div.limit',
    h('code', limit),
    !onlyCounts && bar(remaining ? 'allowed' : 'refused', capacity ? Math.min(1, used / capacity) : 1),
    h('span.quiet', onlyCounts ? `${exact(used)} used` : `${exact(Math.max(0, capacity - used))} of ${exact(capacity)} left`,
      used > 0 && !limit.endsWith('at once') && `, ${retryAfterSeconds ? 'room' : 'resets'} in ${timeUntil(resetAt)}`));
}

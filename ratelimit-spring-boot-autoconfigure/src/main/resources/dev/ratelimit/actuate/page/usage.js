// The usage of the caller that is looked up.

import { bar } from './charts.js';
import { ending, timeUntil } from './clock.js';
import { $, badge, h, show } from './dom.js';
import { exact } from './format.js';
import { keyLabel } from './key-label.js';
import { isBan, removeButton } from './overrides.js';
import { shown } from './state.js';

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
  return [
    h('div.title', keyLabel(usage), standing(usage, ban), ban && [h('span.quiet', ending(ban.until)), removeButton(ban)], close),
    !usage.blocked && usage.limits.map(limitRow),
    usage.notes.map(note => h('p.warning', note)),
  ];
}

function standing({ blocked, allowed }, ban) {
  if (blocked) return badge('bad', ban?.setting === 'ban' ? 'banned' : 'blocked');
  return allowed ? badge('good', 'has room') : badge('bad', 'at its limit');
}

function limitRow({ limit, capacity, remaining, resetAt, retryAfterSeconds }) {
  const onlyCounts = capacity >= UNLIMITED;
  return h('div.limit',
    h('code', limit),
    !onlyCounts && bar(remaining ? 'allowed' : 'refused', capacity ? 1 - remaining / capacity : 1),
    h('span.quiet', onlyCounts ? `${exact(capacity - remaining)} used` : `${exact(remaining)} of ${exact(capacity)} left`,
      remaining < capacity && !limit.endsWith('at once') && `, ${retryAfterSeconds ? 'room' : 'resets'} in ${timeUntil(resetAt)}`));
}

// The state of the application, its store and its instances.

import { timeSince } from './clock.js';
import { $, badge, h, show } from './dom.js';
import { duration, plural } from './format.js';
import { shown, showsFleet } from './state.js';

export function renderStatus() {
  const { overview, failure } = shown;
  document.body.classList.toggle('stale', Boolean(failure));
  show('store', failure ? badge('bad', 'Out of date') : storeBadge(overview.store));
  show('alarm', failure ? [h('strong', 'This page is out of date. '), failure] : alarms(overview));
  show('source', overview && sourceOfFigures(overview));
  if (!overview) return;

  const { instances, note } = overview.fleet;
  const degraded = instances.filter(instance => instance.degraded);
  show('degraded', !failure && instances.length > 1 && degraded.length > 0
    && badge('bad', `${degraded.length} of ${instances.length} instances degraded`));
  show('fleet-note', !failure && showsFleet() && note);
  show('instances', [...degraded, ...instances.filter(instance => !instance.degraded)].map(instanceRow));
  $('scope').hidden = instances.length < 2 && showsFleet();
}

const STORE_NAMES = { redis: 'Redis', jdbc: 'Database', 'memory+jdbc': 'Database', 'redis+jdbc': 'Redis and database' };

function storeBadge({ type, address, degraded, since }) {
  if (type === 'memory') return badge('quiet', 'In memory: limits are per instance');
  if (type === 'memory+jdbc' && !degraded) return badge('quiet', 'In memory: limits are per instance, but for those in the database');
  return badge(degraded ? 'bad' : 'good', `● ${STORE_NAMES[type]} ${address} ${degraded ? 'down' : 'up'} for ${timeSince(since)}`);
}

function alarms({ instance, store }) {
  return [
    !instance.enabled && h('p', 'Nothing is limited, because ratelimit.enabled is false.'),
    store.degraded && h('p', h('strong', 'Limits are not shared. '),
      `Each policy follows its on-failure setting until the store is back. The reason: ${store.reason}`),
  ];
}

function sourceOfFigures({ instance, fleet: { instances } }) {
  if (!showsFleet() || instances.length === 1) return [instance.name, instance.region && `, region ${instance.region}`];
  const counted = instances.filter(each => each.counted).length;
  return `${counted < instances.length ? `${counted} of ` : ''}${plural(instances.length, 'instance')}`;
}

function instanceRow(instance) {
  return h('li',
    h('span', instance.name, instance.region && h('span.quiet', `, ${instance.region}`),
      instance.answered && !showsFleet() && h('span.quiet', ', shown')),
    instanceBadge(instance));
}

function instanceBadge({ degraded, counted, silentSeconds }) {
  if (shown.failure) return badge('quiet', 'unknown');
  if (counted) return degraded ? badge('bad', 'degraded') : badge('good', 'up');
  return degraded ? badge('bad', `silent for ${duration(silentSeconds)}`) : badge('warning', 'not counted yet');
}

// The overrides, blocks and bans in force.

import { ending, timeSince } from './clock.js';
import { $, badge, h, show } from './dom.js';
import { exact } from './format.js';
import { keyLabel, keyText } from './key-label.js';

export const isBan = ({ setting }) => setting === 'ban' || setting === 'block';

const identity = ({ policy, id, setting }) => JSON.stringify([policy, id, setting]);

export function renderOverrides({ overrides, bansInForce, admin, store }) {
  const unlisted = bansInForce - overrides.filter(isBan).length;
  const titles = ['Policy', 'Caller', 'Change', 'By', 'Lasts'];
  $('read-only').hidden = admin;
  $('framed').hidden = !admin || self === top;
  show('reach', store.type !== 'memory' ? 'on every instance' : 'on this instance, until it stops');
  show('overrides', overrides.length
    ? h('table', h('thead', h('tr', titles.map(title => h('th', title)), h('td'))), h('tbody', overrides.map(overrideRow)))
    : h('p.empty', 'None.'));
  show('unlisted', unlisted > 0
    && `${exact(unlisted)} more ${unlisted === 1 ? 'ban is' : 'bans are'} in force. Look up a caller to see or lift its ban.`);
}

function overrideRow(override) {
  const { policy, id, by, at, until } = override;
  return h('tr', { 'data-row': identity(override) },
    h('td', policy),
    h('td', id ? keyLabel(override) : h('span.quiet', 'whole policy')),
    h('td', changeMade(override)),
    h('td', { title: at }, `${by}, `, h('span.quiet', `${timeSince(at)} ago`)),
    h('td', { title: until }, ending(until)),
    h('td', removeButton(override)));
}

function changeMade({ setting, value }) {
  if (setting === 'block') return badge('bad', 'blocked');
  return setting === 'ban' ? [badge('bad', 'banned'), ' ', h('span.quiet', value)] : [`${setting} `, h('code', value)];
}

export function removeButton(override) {
  const { policy, id, setting } = override;
  const verb = isBan(override) ? 'Lift' : 'Remove';
  return h('button.remove.admin', {
    'data-row': identity(override), 'data-policy': policy, 'data-key': id, 'data-setting': setting,
    'aria-label': `${verb} the ${setting} of ${id ? `${keyText(override)} under ` : ''}${policy}`,
  }, verb);
}

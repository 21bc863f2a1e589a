// The list of policies, and which of them is chosen.

import { sparkline } from './charts.js';
import { $, h, show } from './dom.js';
import { compact, limitsText } from './format.js';
import { figuresOf, shown } from './state.js';

export const MOST_LISTED = 100;

/** The one that the address names, else the one on the page, else the most urgent. */
export function chosenPolicy(policies) {
  const linked = location.hash.slice(1) || shown.policy?.name;
  return policies.find(policy => policy.name === linked) ?? byUrgency(policies)[0];
}

/** Refusing, then busy, then idle; otherwise as declared, so that rows stay where they are. */
function byUrgency(policies) {
  const rank = ({ history }) => (history.refused.some(Boolean) ? 0 : history.allowed.some(Boolean) ? 1 : 2);
  return policies.toSorted((a, b) => rank(figuresOf(a)) - rank(figuresOf(b)));
}

export function renderPolicies() {
  const filter = $('filter').value.trim().toLowerCase();
  const matching = byUrgency(shown.overview.policies.filter(policy => policy.name.toLowerCase().includes(filter)));
  show('policies',
    matching.slice(0, MOST_LISTED).map(policyRow),
    matching.length > MOST_LISTED && h('p.empty', `${matching.length - MOST_LISTED} more. Filter to find them.`),
    !matching.length && h('p.empty', 'No policies.'));
}

/** Scrolls the list, and not the page, until the chosen policy shows. */
export function revealChosenPolicy() {
  const list = $('policies');
  const row = list.querySelector('[aria-current]');
  if (row) list.scrollTop = Math.min(row.offsetTop, Math.max(list.scrollTop, row.offsetTop + row.offsetHeight - list.clientHeight));
}

function policyRow(policy) {
  const { name, mode, limits, configured } = policy;
  const { history, allowedPerSecond, refusedPerSecond } = figuresOf(policy);
  const rate = (tone, value) => h(`span.${value ? tone : 'quiet'}`, { title: tone }, value ? `${compact(value)}/s` : '–');
  const remark = mode !== 'enforce' ? mode : configured && 'overridden';
  return h('a.policy', { 'data-row': name, href: '#' + name, 'aria-current': name === shown.policy?.name },
    h('strong', name),
    h('small.quiet', remark && h('span.warning', `${remark} · `), limitsText(limits)),
    sparkline(history),
    h('div.rates', rate('allowed', allowedPerSecond), rate('refused', refusedPerSecond)));
}

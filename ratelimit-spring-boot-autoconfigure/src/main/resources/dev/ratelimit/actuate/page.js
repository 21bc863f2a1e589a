// Keys are chosen by callers, so everything reaches the page as a text node or an attribute, never as markup.

const MOST_LISTED = 100;
const SVG = new Set(['svg', 'path', 'rect']);
const $ = id => document.getElementById(id);
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 }).format;
const exact = new Intl.NumberFormat('en').format;
const sum = counts => counts.reduce((total, count) => total + count, 0);

/** What is on the page: the latest answers, and the policy and caller that they are about. */
const shown = { overview: null, policy: null, key: null, usage: null };

// Talking to the endpoint

async function ask(policy, { key, method = 'GET', body } = {}) {
  const path = location.pathname + (policy ? '/' + encodeURIComponent(policy) : '');
  const headers = { Accept: 'application/json' };
  const csrfToken = document.cookie.match(/(?:^|; )XSRF-TOKEN=([^;]+)/);
  if (csrfToken) headers['X-XSRF-TOKEN'] = decodeURIComponent(csrfToken[1]);
  if (body) headers['Content-Type'] = 'application/json';
  const response = await fetch(location.origin + path + (key ? '?key=' + encodeURIComponent(key) : ''), {
    method, headers, body: body && JSON.stringify(body), cache: 'no-store', signal: AbortSignal.timeout(10_000),
  });
  if (response.status === 204) return null;
  const answer = await response.json().catch(() => null);
  if (!response.ok || !answer) throw new Error(answer?.error ?? `It answered ${response.status}, without a report.`);
  return answer;
}

let latestRefresh = 0;

async function refresh() {
  const turn = ++latestRefresh;
  try {
    const overview = await ask();
    const name = chosen(overview.policies);
    const key = name === shown.policy?.name ? shown.key : null;
    const [policy, usage] = await Promise.all([
      name && ask(name),
      key && ask(name, { key }).catch(failure => ({ error: failure.message })),
    ]);
    if (turn !== latestRefresh) return;
    // From here on the id stands for the key, which may be a secret.
    Object.assign(shown, { overview, policy, usage, key: usage?.id ?? key });
    render();
  } catch (failure) {
    if (turn !== latestRefresh) return;
    document.body.classList.add('stale');
    show('alarm', `The application is not answering, so this page is out of date. ${failure.message}`);
  }
}

function chosen(policies) {
  const linked = location.hash.slice(1) || shown.policy?.name;
  return (policies.find(policy => policy.name === linked) ?? byUrgency(policies)[0])?.name;
}

/** Refusing, then busy, then idle; otherwise as declared, so that rows stay where they are. */
function byUrgency(policies) {
  const rank = ({ thisInstance: { history } }) => (sum(history.refused) ? 0 : sum(history.allowed) ? 1 : 2);
  return policies.toSorted((a, b) => rank(a) - rank(b));
}

// Building and updating elements

/** h('td.quiet', {title: '…'}, ...children). Attributes and children that are null or false are left out. */
function h(selector, ...rest) {
  const [tag, ...classes] = selector.split('.');
  const node = SVG.has(tag) ? document.createElementNS('http://www.w3.org/2000/svg', tag) : document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null && value !== false) node.setAttribute(name, value);
  }
  node.append(...rest.flat(Infinity).filter(child => child != null && child !== false));
  return node;
}

function show(id, ...children) {
  morphChildren($(id), h('div', children));
}

/** Changes nodes in place, so that focus, selection and a click in progress survive each refresh. */
function morphChildren(target, source) {
  const wanted = [...source.childNodes];
  wanted.forEach((node, index) => {
    const old = target.childNodes[index];
    if (!old) target.append(node);
    else if (old.nodeName !== node.nodeName) old.replaceWith(node);
    else if (node.nodeType === Node.TEXT_NODE) {
      if (old.data !== node.data) old.data = node.data;
    } else {
      old.getAttributeNames().filter(name => !node.hasAttribute(name)).forEach(name => old.removeAttribute(name));
      node.getAttributeNames().forEach(name => old.setAttribute(name, node.getAttribute(name)));
      morphChildren(old, node);
    }
  });
  while (target.childNodes.length > wanted.length) target.lastChild.remove();
}

// Pieces

const badge = (tone, text) => h(`span.badge.${tone}`, text);
const fact = (name, ...value) => h('div', h('dt', name), h('dd', value));
const limitsText = limits => limits.join(', ') || 'unlimited';
const plural = (count, word) => `${count} ${word}${count === 1 ? '' : 's'}`;

function span(time) {
  const seconds = Math.round(Math.abs(Date.parse(time) - Date.now()) / 1000);
  if (seconds < 90) return `${seconds} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return seconds < 129_600 ? `${Math.round(seconds / 3600)} h` : plural(Math.round(seconds / 86_400), 'day');
}

function caller({ key, id }) {
  return h('span', { title: id }, h('code', key), key.startsWith('••••') && h('code.id', id));
}

function bar(tone, fraction) {
  return h(`svg.bar.${tone}`, { 'aria-hidden': true }, h('rect', { width: `${100 * fraction}%`, height: '100%' }));
}

const peak = ({ allowed, refused }) => Math.max(1, ...allowed.map((count, i) => count + refused[i]));

/** Refused stacked on allowed, in a box that is 100 high. */
function bars({ allowed, refused }, top, backdrop) {
  const height = count => (count ? Math.max(1.5, (100 * count) / top) : 0);
  const outline = (counts, base) =>
    counts.map((count, i) => (count ? `M${i} ${100 - base(i)}v${-height(count)}h.8v${height(count)}z` : '')).join('');
  return h('svg', { viewBox: `0 0 ${allowed.length} 100`, preserveAspectRatio: 'none', 'aria-hidden': true },
    backdrop,
    h('path.allowed', { d: outline(allowed, () => 0) }),
    h('path.refused', { d: outline(refused, i => height(allowed[i])) }));
}

function chart(history) {
  const highest = peak(history);
  const magnitude = 10 ** Math.floor(Math.log10(highest));
  const top = Math.max(2, [1, 2, 4, 6, 8, 10].map(step => step * magnitude).find(step => step >= highest));
  const grid = h('path.grid', { d: [0, 50, 100].map(y => `M0 ${y}H${history.allowed.length}`).join('') });
  return h('div.chart',
    h('div.y', [top, top / 2, 0].map(value => h('span', `${compact(value)}/s`))),
    bars(history, top, grid),
    h('div.x', ['3 min ago', '2 min', '1 min', 'now'].map(label => h('span', label))));
}

// Sections

function render() {
  const { overview, policy, usage } = shown;
  document.body.classList.remove('stale');
  // Inside another site's frame, a click could be a trick.
  document.body.classList.toggle('may-change', overview.admin && self === top);
  $('detail').hidden = $('callers').hidden = !policy;
  $('change-caller').hidden = !usage?.id;
  renderHeader(overview);
  renderPolicies();
  renderOverrides(overview);
  if (policy) {
    renderSummary(policy);
    const { busiest, mostRefused } = policy.thisInstance;
    show('top-keys', topKeys('Most refused', 'refused', mostRefused), topKeys('Busiest', 'allowed', busiest));
    show('usage', usage && usageOf(usage));
  }
}

function renderHeader({ instance, store }) {
  show('instance', instance.name, instance.region && `, region ${instance.region}`);
  show('store', store.type !== 'redis'
    ? badge('quiet', 'In memory: limits are per instance')
    : badge(store.degraded ? 'bad' : 'good', `● Redis ${store.address} ${store.degraded ? 'down' : 'up'} for ${span(store.since)}`));
  show('alarm',
    !instance.enabled && 'Nothing is limited, because ratelimit.enabled is false.',
    store.degraded && [h('strong', 'Limits are not shared. '), `Each policy follows its on-failure setting until Redis is back. The reason: ${store.reason}`]);
}

function renderPolicies() {
  const filter = $('filter').value.trim().toLowerCase();
  const matching = byUrgency(shown.overview.policies.filter(policy => policy.name.toLowerCase().includes(filter)));
  show('policies',
    matching.slice(0, MOST_LISTED).map(policyRow),
    matching.length > MOST_LISTED && h('p.empty', `${matching.length - MOST_LISTED} more. Filter to find them.`),
    !matching.length && h('p.empty', 'No policies.'));
}

function policyRow({ name, mode, limits, configured, thisInstance: { history, allowedPerSecond, refusedPerSecond } }) {
  const rate = (tone, value) => h(`span.${value ? tone : 'quiet'}`, { title: tone }, value ? `${compact(value)}/s` : '–');
  const remark = mode !== 'enforce' ? mode : configured && 'overridden';
  return h('a.policy', { href: '#' + name, title: name, 'aria-current': name === shown.policy?.name },
    h('strong', name),
    h('small.quiet', remark && h('span.warning', `${remark} · `), limitsText(limits)),
    bars(history, peak(history)),
    h('div.rates', rate('allowed', allowedPerSecond), rate('refused', refusedPerSecond)));
}

function renderSummary({ name, mode, limits, plans, algorithm, key, paths, configured, thisInstance: figures }) {
  const refused = mode === 'shadow' ? 'Would refuse' : 'Refused';
  show('summary',
    h('div.title',
      h('h2', name),
      badge(mode === 'enforce' ? 'good' : 'warning', mode),
      configured && badge('warning', `overridden; configured as ${limitsText(configured.limits)}, ${configured.mode}`)),
    h('dl',
      fact('Limit', h('code', limitsText(limits))),
      Object.entries(plans).map(([plan, own]) => fact(`Plan ${plan}`, h('code', limitsText(own)))),
      fact('Per', h('code', key)),
      fact('Algorithm', h('code', algorithm)),
      paths.length > 0 && fact('Paths', h('code', paths.join(', ')))),
    h('dl.figures',
      fact('Allowed on this instance', h('span.allowed', `${compact(figures.allowedPerSecond)}/s`)),
      fact(refused, h('span.refused', `${compact(figures.refusedPerSecond)}/s`)),
      fact('Allowed since start', exact(figures.allowed)),
      fact('Refused since start', exact(figures.refused - figures.refusedInShadow)),
      figures.refusedInShadow > 0 && fact('Only in shadow', exact(figures.refusedInShadow)),
      figures.fallbacks > 0 && fact('Decided without Redis', exact(figures.fallbacks)),
      figures.slotsInUse != null && fact('In flight', exact(figures.slotsInUse))),
    chart(figures.history));
}

function topKeys(title, tone, counts) {
  return h('div',
    h('h3', title),
    counts.map(count => h('button.key', { 'data-id': count.id, 'aria-pressed': count.id === shown.key },
      caller(count), bar(tone, count.requests / counts[0].requests), h('span', compact(count.requests)))),
    !counts.length && h('p.quiet', 'Nobody.'));
}

function usageOf(usage) {
  const close = h('button', { 'data-id': '' }, 'Close');
  if (usage.error) return h('div.title', h('span.bad', usage.error), close);
  const limitRow = ({ limit, capacity, remaining, resetAt, retryAfterSeconds }) => h('div.limit',
    h('code', limit),
    bar(remaining ? 'allowed' : 'refused', capacity ? 1 - remaining / capacity : 1),
    h('span.quiet', `${exact(remaining)} of ${exact(capacity)} left`,
      remaining < capacity && `, ${retryAfterSeconds ? 'room' : 'resets'} in ${span(resetAt)}`));
  return [
    h('div.title',
      caller(usage),
      usage.blocked ? badge('bad', 'blocked') : usage.allowed ? badge('good', 'has room') : badge('bad', 'at its limit'),
      close),
    !usage.blocked && usage.limits.map(limitRow),
    usage.notes.map(note => h('p.warning', note)),
  ];
}

function renderOverrides({ overrides, admin, store }) {
  const row = override => h('tr',
    h('td', override.policy),
    h('td', override.id ? caller(override) : h('span.quiet', 'whole policy')),
    h('td', override.setting === 'block' ? badge('bad', 'blocked') : [`${override.setting} `, h('code', override.value)]),
    h('td', { title: override.at }, override.by, h('span.quiet', `, ${span(override.at)} ago`)),
    h('td', { title: override.until }, override.until ? `in ${span(override.until)}` : 'never'),
    h('td', h('button.admin', { 'data-policy': override.policy, 'data-key': override.id }, 'Remove')));
  show('reach', store.type === 'redis' ? 'on every instance' : 'on this instance, until it stops');
  show('overrides', overrides.length
    ? h('table', h('tr', ['Policy', 'Caller', 'Change', 'By', 'Ends', ''].map(title => h('th', title))), overrides.map(row))
    : h('p.empty', admin ? 'None.' : 'None. To make changes here, set ratelimit.admin.enabled=true.'));
}

// Actions

async function act(output, request) {
  try {
    await request;
    output.className = 'good';
    output.value = 'Done.';
    setTimeout(() => output.className === 'good' && (output.value = ''), 3000);
  } catch (failure) {
    output.className = 'bad';
    output.value = failure.message;
  }
  refresh();
}

function onSubmit(id, handle) {
  $(id).addEventListener('submit', event => {
    event.preventDefault();
    const filled = [...new FormData(event.target)].filter(([, value]) => value.trim());
    handle(Object.fromEntries(filled), event.target.querySelector('output'), event.submitter?.value);
  });
}

/** A row can change between the press and the release, so a click acts on what was pressed. */
function onPress(id, selector, handle) {
  let pressed;
  $(id).addEventListener('pointerdown', event => (pressed = { ...event.target.closest(selector)?.dataset }));
  $(id).addEventListener('click', event => {
    const button = event.target.closest(selector);
    if (button) handle(event.detail ? pressed : button.dataset);
  });
}

function lookUp(key) {
  shown.key = key || null;
  $('change-caller').hidden = true;
  $('change-caller').querySelector('output').value = '';
  refresh();
}

onSubmit('change-policy', (body, output) => act(output, ask(shown.policy.name, { method: 'POST', body })));
onSubmit('change-caller', (fields, output, action) => {
  const change = { limit: fields, block: { block: true, for: fields.for }, reset: { reset: true } }[action];
  act(output, ask(shown.policy.name, { method: 'POST', body: { key: shown.usage.id, ...change } }));
});
onSubmit('look-up', ({ key }) => lookUp(key?.trim()));
onPress('callers', '[data-id]', ({ id }) => lookUp(id));
onPress('overrides', '[data-policy]', ({ policy, key }) => act($('removal'), ask(policy, { method: 'DELETE', key })));
$('filter').addEventListener('input', () => shown.overview && renderPolicies());
addEventListener('hashchange', () => {
  document.querySelectorAll('form').forEach(form => form.reset());
  document.querySelectorAll('output').forEach(output => (output.value = ''));
  refresh();
});

for (;;) {
  if (!document.hidden || !shown.overview) await refresh();
  await new Promise(wake => setTimeout(wake, shown.overview?.policies.length > MOST_LISTED ? 3000 : 1000));
}

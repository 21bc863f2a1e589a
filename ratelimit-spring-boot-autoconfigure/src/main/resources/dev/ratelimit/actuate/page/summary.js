// The chosen policy's settings, figures and history.

import { chart } from './charts.js';
import { badge, h, show } from './dom.js';
import { compact, duration, exact, limitsText } from './format.js';
import { figuresOf, isAdaptive } from './state.js';

const fact = (name, ...value) => h('div', h('dt', name), h('dd', value));

export function renderSummary(policy) {
  const { name, mode, configured } = policy;
  show('summary',
    h('div.title',
      h('h2', name),
      badge(mode === 'enforce' ? 'good' : 'warning', mode),
      configured && badge('warning', `overridden; configured as ${limitsText(configured.limits)}, ${configured.mode}`)),
    settingsList(policy),
    figuresList(policy),
    chart(figuresOf(policy).history));
}

function settingsList(policy) {
  const { limits, plans, algorithm, key, paths, banSeconds } = policy;
  return h('dl',
    fact(isAdaptive(policy) ? 'Concurrency' : 'Limit', h('code', limitsText(limits))),
    Object.entries(plans).map(([plan, own]) => fact(`Plan ${plan}`, h('code', limitsText(own)))),
    fact(isAdaptive(policy) ? 'Fair among' : 'Per', h('code', key)),
    !isAdaptive(policy) && fact('Algorithm', h('code', algorithm)),
    banSeconds.length > 0 && fact('Bans', h('code', banSeconds.map(duration).join(', '))),
    paths.length > 0 && fact('Paths', h('code', paths.join(', '))));
}

function figuresList(policy) {
  const figures = figuresOf(policy);
  const [refused, wouldRefuse] = isAdaptive(policy) ? ['Shed with 503', 'Would shed'] : ['Refused', 'Would refuse'];
  return h('dl.figures',
    fact('Allowed', h('span.allowed', `${compact(figures.allowedPerSecond)}/s`)),
    fact(policy.mode === 'shadow' ? wouldRefuse : refused, h('span.refused', `${compact(figures.refusedPerSecond)}/s`)),
    fact('Allowed since start', exact(figures.allowed)),
    fact(`${isAdaptive(policy) ? 'Shed' : 'Refused'} since start`, exact(figures.refused - figures.refusedInShadow)),
    figures.refusedInShadow > 0 && fact('Only in shadow', exact(figures.refusedInShadow)),
    figures.fallbacks > 0 && fact('Decided without the store', exact(figures.fallbacks)),
    figures.slotsInUse != null && fact('In flight', exact(figures.slotsInUse)),
    isAdaptive(policy) && fact(figures.instances > 1 && figures.adaptiveLimit != null ? 'Limit in flight, summed' : 'Limit in flight',
      figures.adaptiveLimit == null ? 'none' : exact(figures.adaptiveLimit)));
}

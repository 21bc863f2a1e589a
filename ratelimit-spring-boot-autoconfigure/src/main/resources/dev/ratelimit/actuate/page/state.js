// What is on the page, and what follows from it.

import { $ } from './dom.js';

export const shown = {
  overview: null,
  /** The chosen policy's report. */
  policy: null,
  /** The caller that is looked up: {policy, typed, id, usage, knownAt, error}. */
  caller: null,
  /** Why the latest refresh failed, if it did. */
  failure: null,
};

export const showsFleet = () => $('scope').value === 'fleet';
export const figuresOf = policy => (showsFleet() ? policy.fleet : policy.thisInstance);
export const isAdaptive = policy => policy.limits.includes('adaptive');

/** Whether the instance that answered could not tell this caller's plan or contract. */
export const lacksOwnLimits = ({ keyKnown }) => !keyKnown && (shown.policy.provider || Object.keys(shown.policy.plans).length > 0);

/** How many more requests should reach each of the other instances through a load balancer. */
export const triesToReachAll = () => Math.min(20, 4 * (shown.overview.fleet.instances.length - 1));

/** Asks page.js for fresh reports now. */
export const refreshSoon = () => dispatchEvent(new Event('outdated'));

// Tells times by the store's clock, since the browser's may be wrong.

import { duration } from './format.js';

let clockOffset = 0;

export function setClock(now) {
  clockOffset = Date.parse(now) - Date.now();
}

const secondsUntil = time => (Date.parse(time) - Date.now() - clockOffset) / 1000;

export const timeSince = time => duration(Math.max(0, -secondsUntil(time)));
export const timeUntil = time => duration(Math.max(1, secondsUntil(time)));

export function ending(until) {
  if (!until) return 'until removed';
  return secondsUntil(until) > -1 ? `ends in ${timeUntil(until)}` : 'ended';
}

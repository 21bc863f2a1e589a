// Says that a request has failed, until one that was sent later succeeds. An application that is stopping still answers
// those that it holds.

import { $ } from './elements.js';

let failedAt = -Infinity;

/** `response` is null if there was none. */
export function showFailure(id, response) {
  failedAt = performance.now();
  $(id).textContent = response ? `The application answered ${response.status}.` : 'The application did not answer.';
}

export function noteSuccess(sentAt) {
  if (sentAt > failedAt) $('error').textContent = $('run-error').textContent = '';
}

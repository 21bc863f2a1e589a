// The panel that shows one response, and the code that gave it.

import { $, element } from './elements.js';

const HEADERS = ['X-RateLimit-Limit', 'X-RateLimit-Remaining', 'X-RateLimit-Reset', 'Retry-After'];

export function showResponse({ lane, response, sent, at, held }) {
  const status = response.ok ? element('b', 'allowed', '200 OK') : element('b', 'refused', '429 Too Many Requests');
  const headers = HEADERS.filter(name => response.headers.has(name)).map(name => `\n${name}: ${response.headers.get(name)}`);
  const wait = held ? `, after being held for ${((at - sent) / 1000).toFixed(1)} s` : '';
  $('response').replaceChildren(`POST /playground/${lane.algorithm}\n`, status, wait, ...headers);
  showCode(lane.algorithm);
}

export function clearResponse(algorithm) {
  $('response').textContent = 'Send something to see its headers.';
  showCode(algorithm);
}

function showCode(algorithm) {
  const maxWait = algorithm === 'leaky-bucket' ? ',\n  maxWait = "3s"' : '';
  $('code').textContent = `@RateLimited(\n  limit = "5/5s",\n  key = "#visitor",\n  algorithm = "${algorithm}"${maxWait})`;
}

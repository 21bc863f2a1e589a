// Talks to the endpoint, which is at the page's own address.

/** `passing` marks an outage, as opposed to a request that is wrong. */
const endpointError = (message, passing) => Object.assign(new Error(message), { passing });

/** The report for a policy, or without one the overview. Throws an error whose message is for the operator. */
export async function ask(policy, { query = {}, method = 'GET', body } = {}) {
  const url = new URL(location.origin + location.pathname + (policy ? '/' + encodeURIComponent(policy) : ''));
  Object.entries(query).filter(([, value]) => value).forEach(([name, value]) => url.searchParams.set(name, value));
  const headers = { Accept: 'application/json' };
  const csrfToken = document.cookie.match(/(?:^|; )XSRF-TOKEN=([^;]+)/);
  if (csrfToken) headers['X-XSRF-TOKEN'] = decodeURIComponent(csrfToken[1]);
  if (body) headers['Content-Type'] = 'application/json';
  const response = await fetch(url, {
    method, headers, body: body && JSON.stringify(body),
    cache: 'no-store', redirect: 'manual', signal: AbortSignal.timeout(10_000),
  }).catch(() => {
    throw endpointError('The application is not answering.', true);
  });
  if (response.status === 204) return null;
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw endpointError(reasonFor(response, answer), response.status >= 500);
}

function reasonFor({ status, type }, answer) {
  // Spring Boot's own error body has an `error` too, beside its `status`.
  if (answer?.error && !answer.status) return answer.error;
  if (status === 401 || type === 'opaqueredirect') return 'You are not signed in. Reload the page to sign in.';
  if (status === 403) return "The application's security refused this (403). Check your role, and its CSRF setting.";
  return `The application answered ${status}, without a report.`;
}

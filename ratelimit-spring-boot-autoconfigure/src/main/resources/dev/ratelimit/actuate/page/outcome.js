// Says how a change went, for as long as that is true.

const SHOWN_AT_LEAST_MS = 3000;

/** When each output last spoke of a success or an outage, which both pass. */
const passingSince = new Map();

function say(output, tone, text) {
  passingSince.delete(output);
  output.className = tone;
  output.value = text;
}

export function resetForm(form) {
  form.reset();
  say(form.querySelector('output'), '', '');
}

/** Tells whether the request succeeded. */
export async function reportOutcome(output, request) {
  say(output, 'quiet', 'Sending…');
  const failure = await request.then(() => null, error => error);
  say(output, failure ? 'bad' : 'good', failure?.message ?? 'Done.');
  if (!failure || failure.passing) passingSince.set(output, performance.now());
  if (failure) output.scrollIntoView({ block: 'nearest' });
  return !failure;
}

/** `healthy` is whether the application and its store both answer now. */
export function expireOutcomes(healthy) {
  for (const [output, since] of passingSince) {
    if (performance.now() - since < SHOWN_AT_LEAST_MS) continue;
    if (output.className === 'good') say(output, '', '');
    else if (healthy) say(output, 'warning', 'That change was not confirmed. The list of overrides shows what is in force.');
  }
}

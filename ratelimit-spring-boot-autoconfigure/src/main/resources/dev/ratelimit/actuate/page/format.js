// Numbers and lengths of time as text.

export const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 }).format;
export const exact = new Intl.NumberFormat('en').format;
export const plural = (count, word) => `${exact(count)} ${word}${count === 1 ? '' : 's'}`;
export const limitsText = limits => limits.join(', ') || 'unlimited';

export function duration(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 5400 && seconds !== 3600) return `${Math.round(seconds / 60)} min`;
  return seconds < 129_600 ? `${Math.round(seconds / 3600)} h` : plural(Math.round(seconds / 86_400), 'day');
}

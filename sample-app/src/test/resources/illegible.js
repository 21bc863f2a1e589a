// Run in the browser by Browser.java. Returns whatever is cut off, or has a contrast below WCAG's 4.5.

const canvas = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });

/** Of the colours painted one over another. */
function luminance(colours) {
  for (const colour of colours) {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
  }
  const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data]
    .map(byte => byte / 255)
    .map(value => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
  return 0.2126 * r + 0.7152 * g + 0.0722 * b;
}

const faults = [];
const width = screen.width;
if (document.documentElement.scrollWidth > width) faults.push('The page scrolls sideways.');

for (const element of document.body.querySelectorAll('*')) {
  const text = element.placeholder || [...element.childNodes].map(node => node.data ?? '').join('').trim();
  if (!text || !element.checkVisibility()) continue;

  const ancestors = [];
  for (let each = element; each; each = each.parentElement) ancestors.unshift(each);
  const styles = ancestors.map(each => getComputedStyle(each));
  const backgrounds = ['white', ...styles.map(style => style.backgroundColor)];
  const { color } = getComputedStyle(element, element.placeholder ? '::placeholder' : null);
  const [darker, lighter] = [luminance(backgrounds), luminance([...backgrounds, color])].sort((a, b) => a - b);
  if ((lighter + 0.05) / (darker + 0.05) < 4.5 || styles.some(style => style.opacity < 1)) faults.push(`Faint: ${text}`);

  const { left, right } = element.getBoundingClientRect();
  const clipped = ancestors.some((each, i) => styles[i].overflowX !== 'visible' && each.scrollWidth > each.clientWidth + 1);
  const spills = element.matches('button') && element.scrollHeight > element.clientHeight + 1;
  if (left < 0 || right > width || clipped || spills) faults.push(`Cut off: ${text}`);
}
return faults;

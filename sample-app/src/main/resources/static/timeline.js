// One algorithm's marks over time, any of which can be chosen by mouse, touch or keyboard.

import { shape } from './elements.js';

export const SHOWN_MS = 20_000;
export const WINDOW_MS = 5_000;
const HEIGHT = 96;
const BASELINE = 50;
const PITCH = 9;

export function createPlot(lane, choose) {
  const plot = shape('svg', {
    tabindex: 0, role: 'application', 'aria-describedby': 'response',
    'aria-label': `Timeline of ${lane.algorithm}. The arrow keys move between its marks.`,
  });
  // A mark is smaller than a finger, so the nearest one is meant.
  const chooseNearest = ({ clientX, clientY }) => {
    const { left, top } = plot.getBoundingClientRect();
    const distance = mark => Math.hypot(left + mark.x - clientX, top + mark.y - clientY);
    choose(lane.marks.toSorted((a, b) => distance(a) - distance(b))[0]);
  };
  plot.addEventListener('pointerdown', chooseNearest);
  plot.addEventListener('pointermove', chooseNearest);
  plot.addEventListener('focus', () => choose(lane.chosen ?? lane.marks.at(-1)));
  plot.addEventListener('keydown', event => {
    const here = lane.marks.indexOf(lane.chosen);
    const next = { ArrowLeft: here - 1, ArrowRight: here + 1, Home: 0, End: lane.marks.length - 1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    choose(lane.marks[next]);
  });
  return plot;
}

export function draw(lane, now) {
  const width = lane.plot.clientWidth;
  const x = time => (width - 24) * (1 - (now - time) / SHOWN_MS);
  const shapes = [shape('line', { x1: 0, x2: width, y1: BASELINE, y2: BASELINE })];
  if (lane.algorithm === 'fixed-window') {
    for (let edge = now - (now % WINDOW_MS); edge > now - SHOWN_MS; edge -= WINDOW_MS) {
      shapes.push(shape('line', { class: 'window', x1: x(edge), x2: x(edge), y1: 4, y2: HEIGHT - 4 }));
    }
  }
  for (const mark of lane.marks) {
    // A stack is five high, and then starts again beside itself.
    const away = PITCH * (1 + (mark.level % 5)) - 2;
    mark.x = x(mark.at) + PITCH * Math.floor(mark.level / 5);
    mark.y = BASELINE + (mark.response.ok ? -away : away);
    if (mark.held) {
      const rise = BASELINE - 14 - (mark.at - mark.sent) / 60;
      const d = `M${x(mark.sent)} ${BASELINE}Q${(x(mark.sent) + mark.x) / 2} ${rise} ${mark.x} ${mark.y}`;
      shapes.push(shape('path', { class: 'allowed held', d }));
    }
    shapes.push(mark.response.ok
      ? shape('circle', { class: 'allowed', cx: mark.x, cy: mark.y, r: 4 })
      : shape('path', { class: 'refused', d: `M${mark.x - 2.5} ${mark.y - 2.5}l5 5m0 -5l-5 5` }));
    if (mark === lane.chosen) shapes.push(shape('circle', { class: 'chosen', cx: mark.x, cy: mark.y, r: 6 }));
  }
  lane.plot.replaceChildren(...shapes);
}

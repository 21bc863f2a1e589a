const SHOWN_MS = 20_000;
const WINDOW_MS = 5_000;
const BURST = 8;
/** An answer later than this was held by the limiter, not by the network. */
const HELD_MS = 300;
const BASELINE = 56;
const PITCH = 9;
const HEADERS = ['X-RateLimit-Limit', 'X-RateLimit-Remaining', 'X-RateLimit-Reset', 'Retry-After'];
const $ = id => document.getElementById(id);

const lanes = [...document.querySelectorAll('.lane')].map(element => {
  const algorithm = element.dataset.algorithm;
  const label = document.createElement('div');
  const score = Object.assign(document.createElement('div'), { className: 'score' });
  label.append(Object.assign(document.createElement('h2'), { textContent: algorithm }), ...element.children, score);
  const plot = shape('svg', { role: 'img', 'aria-label': `Timeline of ${algorithm}` });
  element.append(label, plot);
  $('algorithm').append(new Option(algorithm));
  return { algorithm, element, score, plot };
});

let visitor;
let streaming;
let lastAnswer;
let drawing = false;

function shape(tag, attributes) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  return node;
}

const chosen = lane => ['', lane.algorithm].includes($('algorithm').value);

function send(times) {
  for (let i = 0; i < times; i++) lanes.filter(chosen).forEach(request);
}

async function request(lane) {
  const run = visitor;
  const sent = Date.now();
  const response = await fetch(`playground/${lane.algorithm}?visitor=${run}`, { method: 'POST' }).catch(() => null);
  if (run !== visitor) return;
  if (!response || (!response.ok && response.status !== 429)) {
    $('response').textContent = response ? `The application answered ${response.status}.` : 'The application did not answer.';
    return;
  }
  lastAnswer = Date.now();
  const held = lane.algorithm === 'leaky-bucket' && response.ok && lastAnswer - sent > HELD_MS;
  const mark = { lane, response, sent, held, at: held ? lastAnswer : sent };
  // Marks that would overlap are stacked: allowed above the line, refused below it.
  mark.level = lane.marks.filter(other => other.response.ok === response.ok && Math.abs(other.at - mark.at) < 150).length;
  lane.marks = [...lane.marks.filter(other => other.at > lastAnswer - SHOWN_MS), mark];
  lane[response.ok ? 'allowed' : 'refused']++;
  showScore(lane);
  showResponse(mark);
  if (!drawing) animate();
}

function showScore(lane) {
  lane.score.replaceChildren(...['allowed', 'refused'].map(outcome =>
    Object.assign(document.createElement('span'), { className: outcome, textContent: `${lane[outcome]} ${outcome}` })));
}

function showResponse({ lane, response, sent, at, held }) {
  const status = Object.assign(document.createElement('b'), {
    className: response.ok ? 'allowed' : 'refused',
    textContent: response.ok ? '200 OK' : '429 Too Many Requests',
  });
  const headers = HEADERS.filter(name => response.headers.has(name)).map(name => `\n${name}: ${response.headers.get(name)}`);
  const wait = held ? `, after being held for ${((at - sent) / 1000).toFixed(1)} s` : '';
  $('response').replaceChildren(`POST /playground/${lane.algorithm}\n`, status, wait, ...headers);
  showCode(lane.algorithm);
}

function showCode(algorithm) {
  const maxWait = algorithm === 'leaky-bucket' ? ', maxWait = "3s"' : '';
  $('code').textContent = `@RateLimited(limit = "5/5s", key = "#visitor",\n             algorithm = "${algorithm}"${maxWait})\n`
    + `@PostMapping("/playground/${algorithm}")`;
}

/** Time stands still one window after the last answer, so that the marks can be studied. */
const present = () => Math.min(Date.now(), lastAnswer + WINDOW_MS);

function animate() {
  drawing = Date.now() < lastAnswer + WINDOW_MS;
  lanes.forEach(lane => draw(lane, present()));
  if (drawing) requestAnimationFrame(animate);
}

function draw(lane, now) {
  const width = lane.plot.clientWidth;
  const x = time => (width - 24) * (1 - (now - time) / SHOWN_MS);
  const shapes = [shape('line', { x1: 0, x2: width, y1: BASELINE, y2: BASELINE })];
  if (lane.algorithm === 'fixed-window') {
    for (let edge = now - (now % WINDOW_MS); edge > now - SHOWN_MS; edge -= WINDOW_MS) {
      shapes.push(shape('line', { class: 'window', x1: x(edge), x2: x(edge), y1: 4, y2: 100 }));
    }
  }
  for (const mark of lane.marks) {
    // A stack is five high, and then starts again beside itself.
    const across = x(mark.at) + PITCH * Math.floor(mark.level / 5);
    const away = PITCH * (1 + (mark.level % 5)) - 1;
    const node = mark.response.ok
      ? shape('circle', { class: 'allowed', cx: across, cy: BASELINE - away, r: 4 })
      : shape('path', { class: 'refused', d: `M${across - 2.5} ${BASELINE + away - 2.5}l5 5m0 -5l-5 5` });
    node.addEventListener('pointermove', () => showResponse(mark));
    if (mark.held) {
      const rise = BASELINE - 14 - (mark.at - mark.sent) / 60;
      const d = `M${x(mark.sent)} ${BASELINE}Q${(x(mark.sent) + across) / 2} ${rise} ${across} ${BASELINE - away}`;
      shapes.push(shape('path', { class: 'allowed held', d }));
    }
    shapes.push(node);
  }
  lane.plot.replaceChildren(...shapes);
}

function stream(on) {
  clearInterval(streaming);
  streaming = on ? setInterval(send, 1000 / $('rate').value, 1) : null;
  $('stream').textContent = on ? 'Stop the stream' : 'Start a steady stream';
  $('stream').setAttribute('aria-pressed', on);
}

function startOver() {
  stream(false);
  visitor = Math.random().toString(36).slice(2);
  lastAnswer = Date.now() - WINDOW_MS;
  for (const lane of lanes) {
    Object.assign(lane, { marks: [], allowed: 0, refused: 0 });
    lane.element.classList.toggle('idle', !chosen(lane));
    showScore(lane);
    draw(lane, present());
  }
  showCode(lanes.find(chosen).algorithm);
}

$('burst').addEventListener('click', () => send(BURST));
$('one').addEventListener('click', () => send(1));
$('stream').addEventListener('click', () => stream(!streaming));
$('clear').addEventListener('click', startOver);
$('algorithm').addEventListener('change', startOver);
$('rate').addEventListener('input', () => {
  $('rate-text').value = `${$('rate').value}/s`;
  stream(Boolean(streaming));
});
addEventListener('resize', () => lanes.forEach(lane => draw(lane, present())));
startOver();

// Sends requests to one limit under each algorithm, and keeps a mark for each answer.

import { $, element } from './elements.js';
import { noteSuccess, showFailure } from './errors.js';
import { clearResponse, showResponse } from './response.js';
import { SHOWN_MS, WINDOW_MS, createPlot, draw } from './timeline.js';

const BURST = 8;
/** A request that the server took longer than this to let through was held. */
const HELD_MS = 30;
const OVERLAP_MS = 230;

const lanes = [...document.querySelectorAll('.lane')].map(row => {
  const lane = { algorithm: row.dataset.algorithm, row, score: element('div', 'score') };
  lane.plot = createPlot(lane, choose);
  row.append(element('div', '', element('h2', '', lane.algorithm), ...row.children, lane.score), lane.plot);
  $('algorithm').append(new Option(lane.algorithm));
  return lane;
});

let visitor;
let streaming;
let lastAnswer;
let drawing = false;

const inUse = lane => ['', lane.algorithm].includes($('algorithm').value);

function send(times) {
  for (let i = 0; i < times; i++) lanes.filter(inUse).forEach(request);
}

async function request(lane) {
  const run = visitor;
  const sentAt = performance.now();
  const response = await fetch(`playground/${lane.algorithm}?visitor=${run}`, {
    method: 'POST', signal: AbortSignal.timeout(10_000),
  }).catch(() => null);
  if (run !== visitor) return;
  if (!response || (!response.ok && response.status !== 429)) {
    stream(false);
    showFailure('error', response);
    $('response').textContent = '';
    return;
  }
  noteSuccess(sentAt);
  addMark(lane, response);
}

/** Its times are the server's, which runs on this machine. */
function addMark(lane, response) {
  lastAnswer = Date.now();
  const sent = Number(response.headers.get('Playground-Arrived'));
  const served = Number(response.headers.get('Playground-Served'));
  const held = served - sent > HELD_MS;
  const mark = { lane, response, sent, held, at: held ? served : sent, level: 0 };
  // Marks that would overlap are stacked: allowed above the line, refused below it.
  const near = lane.marks.filter(other => other.response.ok === response.ok && Math.abs(other.at - mark.at) < OVERLAP_MS);
  while (near.some(other => other.level === mark.level)) mark.level++;
  lane.marks = [...lane.marks.filter(other => other.at > lastAnswer - SHOWN_MS), mark];
  lane[response.ok ? 'allowed' : 'refused']++;
  showScore(lane);
  // A mark that is being studied stays in the panel.
  if (!lanes.some(each => each.chosen && each.plot.matches(':hover, :focus'))) {
    lanes.forEach(each => (each.chosen = null));
    showResponse(mark);
  }
  if (!drawing) animate();
}

function choose(mark) {
  if (!mark) return;
  lanes.forEach(lane => (lane.chosen = lane === mark.lane ? mark : null));
  showResponse(mark);
  drawAll();
}

function showScore(lane) {
  lane.score.replaceChildren(...['allowed', 'refused'].map(outcome => element('span', outcome, `${lane[outcome]} ${outcome}`)));
}

/** Time stands still one window after the last answer, so that the marks can be studied. */
function drawAll() {
  lanes.filter(inUse).forEach(lane => draw(lane, Math.min(Date.now(), lastAnswer + WINDOW_MS)));
}

function animate() {
  drawing = Date.now() < lastAnswer + WINDOW_MS;
  drawAll();
  if (drawing) requestAnimationFrame(animate);
}

function stream(on) {
  clearInterval(streaming);
  streaming = on ? setInterval(send, 1000 / $('rate').value, 1) : null;
  $('stream').textContent = on ? 'Stop the stream' : 'Start a steady stream';
  $('stream').setAttribute('aria-pressed', on);
  $('rate-text').value = `${$('rate').value}/s`;
}

function startOver() {
  stream(false);
  visitor = Math.random().toString(36).slice(2);
  lastAnswer = Date.now() - WINDOW_MS;
  for (const lane of lanes) {
    Object.assign(lane, { marks: [], chosen: null, allowed: 0, refused: 0 });
    lane.row.classList.toggle('idle', !inUse(lane));
    showScore(lane);
  }
  drawAll();
  clearResponse(lanes.find(inUse).algorithm);
}

$('burst').addEventListener('click', () => {
  send(BURST);
  lanes.find(inUse).plot.scrollIntoView({ block: 'nearest' });
});
$('one').addEventListener('click', () => send(1));
$('stream').addEventListener('click', () => stream(!streaming));
$('clear').addEventListener('click', startOver);
$('algorithm').addEventListener('change', startOver);
$('rate').addEventListener('input', () => stream(Boolean(streaming)));
addEventListener('resize', drawAll);
// The browser may keep the page for Back, and would then resume the stream unasked.
addEventListener('pagehide', () => stream(false));
startOver();

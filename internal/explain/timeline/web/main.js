// What the controls do, and how the page opens.

const CHAIN_HOPS = 4;
let paintRequested = false;

function paint() {
  paintRequested = false;
  drawChart();
  drawOverview();
}

function repaint() {
  if (!paintRequested) requestAnimationFrame(paint);
  paintRequested = true;
}

function resize() {
  resizeChart();
  overview.stale = true;
  repaint();
}

function refilter() {
  applyFilter();
  resize();
  drawDetails();
  resetList();
}

function switchAxis(byOrder) {
  setAxis(byOrder);
  overview.stale = true;
}

function select(i, { stay = false } = {}) {
  view.selected = i;
  view.chain = leadUp(i, CHAIN_HOPS);
  if (!stay) {
    bringIntoView(i);
    scrollToLane(laneOf(i));
  }
  drawDetails();
  scrollListTo(i);
  repaint();
}

function zoomToSelected() {
  const NEIGHBOURS = 20, i = view.selected;
  if (i !== NONE) showEvents(walk(i, -1, NEIGHBOURS), walk(i, 1, NEIGHBOURS));
}

function goToViolation() {
  if (violation === NONE) return;
  showViolation();
  select(violation);
}

// On a fast network, the exchange that ends in the violation can be a sliver of
// the time since the faults. Placing events by order shows both.
function openUpFinalBurst() {
  const NARROWEST = 60;
  if (!view.chain.length || xOf(violation) - xOf(view.chain.at(-1)) >= NARROWEST) return;
  switchAxis(true);
  goToViolation();
}

// An address that ends in #120 opens at event 120.
function goToAddress() {
  const i = /^#\d+$/.test(location.hash) ? events.seq.indexOf(Number(location.hash.slice(1))) : NONE;
  if (i === NONE) return;
  select(i);
  zoomToSelected();
}

function start() {
  byId('message')?.classList.toggle('preformatted', /\n[ \t]/.test(data.failure.message));
  drawChips();
  refilter();
  // A driver that never waits has all of its events at one time.
  switchAxis(events.time[firstEvent] === events.time.at(-1));
  show(...wholeRun());
  goToViolation();
  openUpFinalBurst();
  goToAddress();
  paint();

  listenToChart();
  listenToOverview();
  listenToToolbar();
  list.onscroll = drawList;
  addEventListener('keydown', onKey);
  addEventListener('hashchange', goToAddress);
  new ResizeObserver(() => { resize(); paint(); scrollListTo(view.selected); }).observe(scroller);
  matchMedia('(prefers-color-scheme: dark)').onchange = () => { themeValues.clear(); drawChips(); resize(); };
}

start();

// Draws what belongs to one host. Work is bounded by the pixels across, however
// many events are in view.

const dimming = i => filter.status[i] === DIMMED ? 0.3 : 1;

// Calls draw for each span in view that reaches a pixel which the last did not.
function eachSpan(spans, overlapping, draw) {
  const right = view.left + view.width, reached = [];
  const start = overlapping ? 0 : firstIndex(spans.length, n => xOf(spans[n].end) >= view.left);
  for (let n = start; n < spans.length; n++) {
    const span = spans[n], from = xOf(span.start), to = xOf(span.end), row = span.row ?? 0;
    if (from > right) break;
    if (to < view.left || to < reached[row]) continue;
    const x = Math.max(from, view.left - 4), width = Math.max(Math.min(to, right + 4) - x, 1.5);
    reached[row] = x + width + 1;
    draw(span, x, width);
  }
}

function drawFaultWash(lane) {
  if (!lane.faultsHeight) return;
  eachSpan(lane.host.faults, true, (span, x, width) => pen.box(x, lane.top, width, lane.bottom - lane.top, span.tone, 0.07));
}

function drawFaults(lane) {
  if (!lane.faultsHeight) return;
  const spans = [];
  eachSpan(lane.host.faults, true, (span, x, width) => spans.push({ span, x, width }));
  spans.forEach(({ span, x, width }, n) => {
    const y = lane.faultsTop + span.row * FAULT_ROW, number = storyNumber(span.start), alpha = dimming(span.start);
    pen.pill(x, y, width, 16, 3, 'paper', 0.85);
    pen.pill(x, y, width, 16, 3, span.tone, 0.2 * alpha);
    pen.box(x, y, 1.5, 16, span.tone, alpha);

    // A short fault's label runs on past its end, as far as the next.
    const next = spans.slice(n + 1, n + 2 * MAX_FAULT_ROWS).find(other => other.span.row === span.row);
    const textX = Math.max(x, view.left) + (!number ? 6 : number < 10 ? 21 : 24);
    pen.font(11, 600);
    const label = pen.fit(textOf(span.start), (next?.x ?? view.left + view.width) - textX - 4);
    const labelEnd = label ? textX + pen.measure(label) : x;
    pen.text(label, textX, y + 8, span.tone, alpha);
    pen.font(11);
    const hasRoom = !next || next.x >= Math.max(x, view.left) + 18;
    if (number && hasRoom) pen.badge(number, Math.max(x, view.left) + 9, y + 8, span.tone);
    addTarget(span.start, x, y, Math.max(width, labelEnd - x), 16);
    frame.taken.push({ x, y, width, height: 16 }, { x: textX, y, width: labelEnd - textX, height: 16, text: label });
  });
}

function drawBars(lane) {
  const start = Math.max(xOf(0), view.left), end = Math.min(xOf(OPEN), view.left + view.width);
  pen.box(start, (lane.barTop + lane.barBottom) / 2 - 1, Math.max(0, end - start), 2, 'faint', 0.7);
  lane.bars.forEach((state, row) => {
    const y = lane.barTop + row * BAR_HEIGHT;
    eachSpan(state.spans, false, (span, x, width) => {
      pen.pill(x, y, Math.max(1.5, width - 1), BAR_HEIGHT - 1, 3, span.tone, dimming(span.start));
      addTarget(span.start, x, y, width, BAR_HEIGHT);
    });
  });
  eachSpan(lane.host.downs, false, (span, x, width) => {
    pen.box(x, lane.barTop, width, lane.barsHeight, 'paper');
    pen.context.fillStyle = hatching();
    pen.context.fillRect(x, lane.barTop, width, lane.barsHeight);
    pen.box(x, lane.barTop - 2, 1.5, lane.barsHeight + 4, 'host-fault');
    addTarget(span.start, x, lane.barTop, width, lane.barsHeight);
  });
}

function hatching() {
  if (!themeValues.has('hatching')) {
    const tile = new Pen(Object.assign(element('canvas'), { width: 6, height: 6 }));
    tile.tone('faint');
    for (const shift of [-6, 0, 6]) tile.line(shift - 1, 7, shift + 7, -1, 1.2);
    themeValues.set('hatching', pen.context.createPattern(tile.canvas, 'repeat'));
  }
  return themeValues.get('hatching');
}

function drawStateLabels(lane) {
  const { host } = lane;
  lane.bars.forEach((state, row) => eachSpan(state.spans, false, (span, x, width) => {
    if (width < 20) return;
    const from = Math.max(x, view.left), y = lane.barTop + row * BAR_HEIGHT;
    const label = pen.fit(span.value, x + width - from - 9);
    if (label) plate(label, from + 5, y + 8.5, 'ink', span.tone, dimming(span.start));
  }));
  eachSpan(host.downs, false, (span, x, width) => {
    const label = pen.fit(`down: ${textOf(span.start)}`, width - 20) || pen.fit('down', width - 16);
    if (label) plate(label, Math.max(x, view.left) + 8, (lane.barTop + lane.barBottom) / 2, 'muted', 'paper');
  });
  lane.numbers.forEach((state, row) => eachSpan(state.spans, false, (span, x, width) => {
    const y = lane.barBottom + row * NUMBER_ROW + 1, from = Math.max(x, view.left) + 4;
    const room = (span.end === OPEN ? view.left + view.width : x + width) - from - 2;
    pen.box(x, y + 1, 1, NUMBER_ROW - 3, 'muted', 0.6 * dimming(span.start));
    addTarget(span.start, x, y, Math.min(width, 60), NUMBER_ROW);
    const label = room > 5 && [`${state.name} ${span.value}`, span.value].find(text => pen.measure(text) <= room);
    if (label) plate(label, from, y + 6, 'muted', null, dimming(span.start));
  }));
}

// Text that stays legible over arrows, and that their labels keep clear of.
function plate(text, x, y, tone, background, alpha = 1) {
  const width = pen.measure(text);
  if (background) pen.box(x - 2, y - 6, width + 4, 12, background, alpha);
  pen.text(text, x, y, tone, alpha);
  frame.taken.push({ x, y: y - 6, width, height: 12, text });
}

function badge(number, x, y, tone) {
  pen.badge(number, x, y, tone);
  frame.taken.push({ x: x - 8, y: y - 7, width: 16, height: 14 });
}

// Where marks crowd, the one that says most is drawn.
function markRank(i) {
  if (storyNumber(i)) return 100;
  const ranked = [Category.step, Category.conn, Category.disk, Category.action, Category.probe, Category.log, Category.fault];
  return ranked.indexOf(category[i]) + (filter.status[i] === MATCHED ? 10 : 0);
}

function visibleMarks(host) {
  const SPACING = 8, BADGE = 17, marks = [];
  const end = lowerBound(host.marks, frame.end);
  for (let n = lowerBound(host.marks, frame.first); n < end; n++) {
    const i = host.marks[n];
    if (filter.status[i] === HIDDEN) continue;
    const x = xOf(i), last = marks.at(-1);
    // Two lines of the story may share an instant, and both must be seen.
    if (storyNumber(i) && storyNumber(last?.i) && storyNumber(i) !== storyNumber(last.i) && x - last.x < BADGE) {
      marks.push({ i, x: last.x + BADGE, slot: last.x + BADGE, rank: markRank(i) });
    } else if (!last || x - last.slot >= SPACING) marks.push({ i, x, slot: x, rank: markRank(i) });
    else if (markRank(i) > last.rank) Object.assign(last, { i, x, rank: markRank(i) });
  }
  // Those that were moved aside must not seem to come after the violation.
  let limit = violation === NONE ? Infinity : xOf(violation);
  for (const mark of marks.toReversed().filter(mark => storyNumber(mark.i))) {
    if (mark.x <= limit) break;
    mark.x = limit;
    limit -= BADGE;
  }
  return marks;
}

function drawMarks(lane) {
  const marks = visibleMarks(lane.host), y = lane.barTop - 8;
  for (const { i, x } of marks.toSorted((a, b) => a.rank - b.rank)) {
    if (storyNumber(i)) badge(storyNumber(i), x, y, toneOf(i));
    else pen.glyph(categories[category[i]].glyph, x, y, toneOf(i), dimming(i));
    addTarget(i, x - 5, y - 7, 10, 14);
  }
  labelMarks(marks, lane);
}

function labelMarks(marks, lane) {
  const FEW = 4, MOST = 30;
  const routine = marks.length > FEW && !filter.query ? [Category.disk, Category.conn] : [];
  const notable = marks.map((mark, n) => ({ ...mark, room: (marks[n + 1]?.x ?? view.left + view.width) - mark.x - 20 }))
    .filter(({ i }) => filter.status[i] === MATCHED && (storyNumber(i) || category[i] !== Category.step && !routine.includes(category[i])));
  notable.sort((a, b) => b.rank - a.rank);
  for (const mark of notable.slice(0, MOST)) {
    const matters = notable.length <= FEW || storyNumber(mark.i);
    if (matters || mark.room > 30) labelMark(mark, lane, matters);
  }
}

// A label goes beside its mark or, if it matters and has no room there, above it.
function labelMark({ i, x, room }, lane, matters) {
  const text = pen.fit(withoutDirectories(i, textOf(i)), isGoroutine(lane.host.number) ? 420 : 280), width = pen.measure(text);
  const beside = lane.barTop - 8, above = beside - 15;
  const left = Math.min(x - 4, view.left + view.width - width - 4);
  if (isGoroutine(lane.host.number) && width > room && x - view.left > room) {
    // A goroutine's last line is near the end of its lane, which is empty before it.
    const cut = pen.fit(text, x - view.left - 16), before = x - 12 - pen.measure(cut);
    plate(cut, before, isFree(before, beside - 6, pen.measure(cut), 12) ? beside : above, toneOf(i), 'paper');
  } else if (width > room && matters && above - 6 >= lane.top && isFree(left, above - 6, width + 6, 12)) {
    plate(text, left, above, toneOf(i), 'paper');
    addTarget(i, left, above - 6, width, 12);
  } else if (room >= Math.min(width, 90)) {
    const cut = pen.fit(text, room), after = x + (storyNumber(i) ? 13 : 7);
    if (isFree(after, beside - 6, pen.measure(cut), 12)) plate(cut, after, beside, toneOf(i), null);
  }
}

function drawLaneName(lane) {
  pen.font(13, 700);
  pen.text(pen.fit(lane.host.name, view.left - 26), 20, (lane.barTop + lane.barBottom) / 2, isAccused(lane.host) ? 'danger' : 'ink');
  pen.font(11);
  drawClientNames(lane);
}

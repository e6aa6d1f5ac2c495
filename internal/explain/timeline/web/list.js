// The list of events. Only the rows in sight exist.

const ROW_HEIGHT = 21;
const list = byId('list');

function rowOf(i, index) {
  const quiet = [Category.message, Category.step, Category.conn, Category.disk].includes(category[i]);
  const tone = quiet ? 'muted' : category[i] === Category.state ? 'ink' : toneOf(i);
  const row = element('div', element('time', seconds(events.time[i])), element('b', hostName(laneOf(i))), toned(element('span', describe(i)), tone));
  Object.assign(row, { className: i === violation ? 'row failure' : 'row', role: 'option', ariaSelected: i === view.selected, title: describe(i) });
  row.style.top = index * ROW_HEIGHT + 'px';
  row.onclick = () => select(i);
  return row;
}

function drawList() {
  const { matches } = filter, rows = byId('rows');
  const first = Math.max(0, Math.floor(list.scrollTop / ROW_HEIGHT) - 5), count = Math.ceil(list.clientHeight / ROW_HEIGHT) + 10;
  rows.replaceChildren(...matches.slice(first, first + count).map((i, n) => rowOf(i, first + n)));
}

function resetList() {
  byId('rows').style.height = filter.matches.length * ROW_HEIGHT + 'px';
  byId('count').textContent = counted(filter.matches.length, filter.query.trim() ? 'result' : 'event');
  scrollListTo(view.selected);
}

function scrollListTo(i) {
  const top = lowerBound(filter.matches, i) * ROW_HEIGHT;
  const far = Math.abs(top - list.scrollTop - list.clientHeight / 2) > list.clientHeight / 2 + 2 * ROW_HEIGHT;
  list.scrollTop = far ? top - list.clientHeight / 2 : clamp(list.scrollTop, top + ROW_HEIGHT - list.clientHeight, top);
  drawList();
}

// Selects the next event in the list, or the previous, going round at the ends.
function selectNeighbour(direction) {
  const { matches } = filter, index = lowerBound(matches, direction > 0 ? view.selected + 1 : view.selected) - (direction > 0 ? 0 : 1);
  if (matches.length) select(matches.at(index % matches.length));
}

// Which events are shown, and which of those match the search.

const HIDDEN = 0, DIMMED = 1, MATCHED = 2;

const filter = {
  categories: categories.map(category => !category.hidden),
  hosts: hosts.map(host => host.active || !hosts.some(other => other.active)),
  query: '',
  status: new Uint8Array(events.length),
  // The events in the list.
  matches: [],
};

let haystacks;

function matcher(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return null;
  haystacks ??= events.kind.map((_, i) => `${hostName(laneOf(i))} ${describe(i)}`.toLowerCase());
  const tests = words.map(word => {
    if (/^#\d+$/.test(word)) return i => events.seq[i] === Number(word.slice(1));
    if (/^-[^>]/.test(word)) return i => !haystacks[i].includes(word.slice(1));
    return i => haystacks[i].includes(word);
  });
  return i => tests.every(test => test(i));
}

function isShown(i) {
  if (i === violation) return true;
  const shown = host => host === NONE || filter.hosts[host];
  return filter.categories[category[i]] && shown(events.host[i]) && (!isMessage(i) || shown(events.peer[i]));
}

function applyFilter() {
  const matches = matcher(filter.query);
  filter.matches = [];
  for (let i = 0; i < events.length; i++) {
    filter.status[i] = !isShown(i) ? HIDDEN : !matches || matches(i) ? MATCHED : DIMMED;
    if (filter.status[i] === MATCHED) filter.matches.push(i);
  }
}

// A message matches if either of its ends does.
const messageStatus = i => Math.max(filter.status[i], partner[i] === NONE ? HIDDEN : filter.status[partner[i]]);

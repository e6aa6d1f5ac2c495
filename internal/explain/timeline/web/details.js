// The selected event in full, and how every host stood at that moment.

// How a fault of the network reads at its hosts, and at their peers.
const linkTroubles = { partition: ['cut from', 'cut from'], cut: ['cannot send to', 'cannot hear'], clog: ['clogged with', 'clogged with'] };

// What ails each host just after event i, by the host's name.
function troublesAt(i) {
  const troubles = new Map(hosts.map(host => [host.name, new Map()]));
  function add(name, text, tone, peer) {
    const known = troubles.get(name) ?? new Map();
    if (!known.has(text)) known.set(text, { text, tone, peers: new Set() });
    if (peer) known.get(text).peers.add(peer);
  }
  for (const host of hosts) {
    const down = spanAt(host.downs, i);
    if (down) add(host.name, `down: ${textOf(down.start)}`, 'host-fault');
    for (const span of host.faults.filter(span => span.start <= i && span.end > i)) {
      const { kind, peers = [] } = data.faults[events.text[span.start]];
      for (const peer of peers) {
        const [here, there] = linkTroubles[kind] ?? [kind, kind];
        add(host.name, here, span.tone, peer);
        add(peer, there, span.tone, host.name);
      }
      if (!peers.length && !(down && span.tone === 'host-fault')) add(host.name, textOf(span.start), span.tone);
    }
  }
  return troubles;
}

const troubleLine = ({ text, tone, peers }) => toned(element('div', `${text} ${[...peers].sort().join(', ')}`.trim()), tone);

function stateCell(host, name, i) {
  const span = spanAt(host.states.get(name)?.spans ?? [], i);
  return element('td', span?.tone ? toned(element('span', span.value), span.tone) : span?.value ?? '');
}

function hostTable(i) {
  const troubles = troublesAt(i);
  const peers = new Set(Object.values(data.faults).flatMap(fault => fault.peers ?? []));
  const shown = hosts.filter(host => filter.hosts[host.number] && (host.states.size || host.faults.length || host.downs.length || peers.has(host.name)));
  if (!shown.length) return '';
  const states = shown.flatMap(host => [...host.states.values()]).sort((a, b) => b.isText - a.isText);
  const names = [...new Set(states.map(state => state.name))];
  const rows = shown.map(host => {
    const faults = [...troubles.get(host.name).values()].map(troubleLine);
    const hasState = [...host.states.values()].some(state => spanAt(state.spans, i));
    if (!faults.length && !hasState) faults.push(host.states.size ? 'starting' : 'up');
    const row = element('tr', element('td', host.name), ...names.map(name => stateCell(host, name, i)), element('td', ...faults));
    row.classList.toggle('accused', isAccused(host));
    return row;
  });
  return element('table', element('tr', ...['host', ...names, shown.some(host => troubles.get(host.name).size) ? 'faults' : ''].map(name => element('th', name))), ...rows);
}

function outcomeLine(i) {
  if (!outcome(i)) return '';
  const line = element('p', outcome(i)), other = partner[i];
  if (other !== NONE) line.append(linkTo(other > i ? 'Go to end' : 'Go to start', () => select(other)));
  return line;
}

const linkTo = (text, action) => Object.assign(element('button', text), { onclick: action });

// Leads from a message to its connection and its operation, and from an operation to its messages.
function relations(i) {
  const number = events.conn[i], operation = operationAt.get(isMessage(i) ? messageOf(i) : i), links = [];
  if (number) links.push(linkTo(connectionName(number), () => search(`conn:${number}`)));
  if (operation && isMessage(i)) links.push(linkTo(`Operation of client ${operation.client}`, () => select(operation.start)));
  for (const message of operationOf(i)?.messages.toReversed() ?? []) {
    const isRequest = events.host[message] === operation.host.number;
    links.push(linkTo(isRequest ? `Request to ${hostName(events.peer[message])}` : `Reply from ${hostName(events.host[message])}`, () => select(message)));
  }
  return links.length ? element('p', ...links) : '';
}

function drawDetails() {
  const i = view.selected, panel = byId('details'), host = hostName(laneOf(i));
  if (view.moment !== null) {
    panel.replaceChildren(element('h3', `How the hosts stood at ${seconds(view.moment)}`), hostTable(currentEvent()));
  } else if (i === NONE) {
    panel.replaceChildren(element('p', 'Select an event, in the chart or the list, to see it in full.'));
  } else {
    const table = hostTable(category[i] === Category.lost ? Math.max(i, partner[i]) : i);
    panel.replaceChildren(
      element('h2', `Event ${addressOf(i)} · ${seconds(events.time[i], 9)}`),
      element('h3', i === violation && (table || byId('standing')) ? `How the hosts stood when ${textOf(i)} failed` : `${host}${host && ': '}${describe(i)}`),
      outcomeLine(i), relations(i), table);
  }
  panel.append(byId('standing')?.content.cloneNode(true) ?? '');
}

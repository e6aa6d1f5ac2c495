// Events in words.

function messageLabel(i) {
  const first = messageOf(i);
  return events.kind[first] === Kind.drop ? `${events.size[i]} B` : textOf(first);
}

// Drops slog's framing from a line, and keeps a level that is worth noticing.
function logText(i) {
  const match = /^level=(\S+) msg=(?:"((?:[^"\\]|\\.)*)"|(\S*))(.*)$/s.exec(textOf(i));
  if (!match) return textOf(i);
  const [, level, quoted, bare, attributes] = match;
  return (level === 'INFO' ? '' : level + ' ') + (quoted?.replace(/\\(["\\])/g, '$1') ?? bare) + attributes;
}

function describe(i) {
  const text = textOf(i), peer = hostName(events.peer[i]);
  switch (events.kind[i]) {
    case Kind.step: return `runs task ${events.id[i]} (${text})`;
    case Kind.boot: return events.id[i] > 1 ? `restarts (boot ${events.id[i]})` : 'boots';
    case Kind.down: return `goes down: ${text}`;
    case Kind.send: return `sends to ${peer}: ${text}`;
    case Kind.deliver: return `gets from ${hostName(events.host[i])}: ${text}`;
    case Kind.drop: return `lost on the way to ${peer} (${text}): ${messageLabel(i)}`;
    case Kind.conn: return `connection with ${peer}: ${text}`;
    case Kind.disk: return `disk: ${text}`;
    case Kind.fault: return `fault: ${text}${peer && ' to ' + peer}`;
    case Kind['fault-end']: return `fault ends: ${text}`;
    case Kind.state: return text.replace('=', ' becomes ');
    case Kind.probe: return `reaches ${text}`;
    case Kind.log: return logText(i);
    case Kind.failure: return `${text} fails`;
    default: return text;
  }
}

// What became of a message, or how long a span lasted.
function outcome(i) {
  const kind = events.kind[i], other = partner[i];
  const elapsed = other === NONE ? '' : duration(Math.abs(events.time[other] - events.time[i]));
  if (isMessage(i)) {
    const size = counted(events.size[i], 'byte'), end = Math.max(i, other);
    if (other === NONE) return `${size}, ${kind === Kind.send ? 'still on its way when the run ended' : 'sent before the part shown'}.`;
    return events.kind[end] === Kind.drop ? `${size}, never delivered: ${textOf(end)}.` : `${size}, delivered after ${elapsed}.`;
  }
  if (elapsed) return `Lasted ${elapsed}.`;
  const lasts = kind === Kind.state || kind === Kind.down || kind === Kind.fault && events.size[i];
  return lasts ? 'Still so when the run ended.' : '';
}

function toneOf(i) {
  switch (category[i]) {
    case Category.fault: return faultTone(i);
    case Category.life: return events.kind[i] === Kind.failure ? 'danger' : 'host-fault';
    case Category.log: return /^level=(WARN|ERROR)/.test(textOf(i)) ? 'danger' : 'log';
    default: return categories[category[i]].tone;
  }
}

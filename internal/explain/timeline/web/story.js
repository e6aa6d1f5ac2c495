// Ties the lines of the story to the faults that they tell of.

// The story's number for each fault that it tells of, by the fault's id.
const storyNumbers = new Map();
const storyNumber = i => events.kind[i] === Kind.fault ? storyNumbers.get(events.id[i]) : undefined;

// A story's times are rounded, to no worse than this.
const STORY_ROUNDING = 10e6;

function faultToldBy(line, time) {
  let best = NONE;
  const distance = i => Math.abs(events.time[i] - time);
  for (let i = lowerBound(events.time, time - STORY_ROUNDING); events.time[i] <= time + STORY_ROUNDING; i++) {
    const fits = events.kind[i] === Kind.fault && !storyNumber(i) && line.includes(textOf(i)) && line.includes(hostName(events.host[i]));
    if (fits && (best === NONE || distance(i) < distance(best))) best = i;
  }
  return best;
}

function readLine(button, index) {
  const line = button.textContent, time = leadingTime(line);
  if (violation !== NONE && line.includes(`${textOf(violation)} fails`)) {
    toned(button, 'danger').className = 'violation';
    return { button, fault: NONE, event: violation };
  }
  if (time === null) {
    const event = events.kind.findIndex((kind, i) => kind === Kind.action && i > lastAction && textOf(i) === line);
    lastAction = Math.max(lastAction, event);
    return { button, fault: NONE, event };
  }
  const fault = faultToldBy(line, time);
  if (fault === NONE) return { button, fault, event: Math.min(lowerBound(events.time, time), events.length - 1) };
  storyNumbers.set(events.id[fault], index + 1);
  toned(button, faultTone(fault));
  return { button, fault, event: fault };
}

// A driver's story is its actions in order, which have no times.
let lastAction = NONE;
const story = [...document.querySelectorAll('#story button')].map(readLine);

// The hosts that the failure's message names.
const messageWords = new Set(data.failure?.message.split(/[\s,;:()'"]+|\.(?=\s|$)/));
const isAccused = host => host.number === data.failure?.host || messageWords.has(host.name) && host.name !== 'test';

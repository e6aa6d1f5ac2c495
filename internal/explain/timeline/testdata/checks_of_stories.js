// Each function here is run on the page of one of the runs in stories_test.go, or of any failure.

const listed = () => rows.filter(row => row.count === 1).map(row => eventRow(row.first).lastChild.textContent);
const labels = () => frame.taken.filter(box => box.text);

function showsEveryAttempt() {
  check('the story', storyText().map(line => line.replace(/ at [\d.]+s/, '')), [
    'client 1 on client: cas("x") -> false (reply from server)',
    'client sends to server: CAS x (answered: true, which never reaches client)',
    'client 1 logs: timed out, so trying again',
    'client sends to server: CAS x (answered: false)',
    'Linearizability fails: no order fits',
  ]);
  check('the arrows', frame.arrows.filter(arrow => keyEvents.has(arrow.i)).map(arrow => `${messageLabel(arrow.i)}${arrow.lost ? ' lost' : ''}`).slice(0, 4),
    ['CAS x', 'true lost', 'CAS x', 'false']);
}

function givesEachBarItsOwnLabel() {
  const [operation] = blamed, y = operationTop(operation);
  for (const key of ['v', '0']) {
    press(key);
    check(`the labels in its row after ${key}`, labels().filter(box => box.y >= y && box.y < y + CLIENT_ROW).map(box => box.text), ['cas("x") -> false']);
  }
  check('its neighbours are in another row', operations.filter(other => operationTop(other) === y).length, 1);
}

function showsTheWholeMessage() {
  const message = byId('message');
  check('nothing is cut off', message.scrollHeight <= message.clientHeight && message.getBoundingClientRect().bottom <= innerHeight);
  check('it can have the focus', message.tabIndex, 0);
  const event = new KeyboardEvent('keydown', { key: 'ArrowDown', bubbles: true, cancelable: true });
  check('arrow keys are then left to scroll it', message.dispatchEvent(event));
}

function givesEachGoroutineALane() {
  check('the lanes', layout.lanes.map(lane => lane.host.name), ['goroutine 3 (go bank.go:9)', 'goroutine 4 (go bank.go:9)']);
  const lines = labels().map(box => box.text);
  check('the earlier access is to the left', xOf(story[0].event) < xOf(story[1].event));
  check('the source lines, in order', lines, ['at bank.go:21: earlier write', 'at bank.go:17: read']);
  check('the list has the same names', textsOf('.row b').includes('goroutine 4') && !textsOf('.row').join().includes('task'));
  check('the stacks', textsOf('#stacks h2'), ['test / goroutine 4 (go bank.go:9), read', 'test / goroutine 3 (go bank.go:9), earlier write']);
}

function opensAtTheFirstFault() {
  check('the selection', describe(view.selected), 'fault: power loss on a for 20ms');
  check('the view', [inView(view.selected), inView(find('unsynced')), inView(violation)], [true, true, false]);
  check('disk rows have the name of the file', listed().filter(text => text.includes('1.blk')),
    ['disk: rename 1.tmp to 1.blk', '1.blk: power loss took the unsynced bytes 0-9 of 1.blk']);
  check('later traffic is folded', listed().filter(text => /PING|STATUS/.test(text)), []);
  check('what the hosts waited for', textsOf('#details pre')[0].includes('goroutine 9 (main) at store.go:40: waiting for a lock'));
}

function showsWhoLed() {
  check('the story', storyText().filter(line => line.includes('leader')), ['a becomes leader', 'b becomes leader']);
  check('the key events', ['role becomes candidate', 'reaches tail-cut', 'disk: truncate log to 5 bytes'].filter(text => !listed().includes(text)), []);
}

function showsTheHostsAtALoss() {
  select(find('sends to b: Append'));
  check('a host that went down meanwhile', tableRows().at(-1), 'b|||down: killed');
  select(find('restarts'));
  check('a host that has yet to set a state', tableRows().at(-1), 'b|||starting');
}

function findsNumbersMomentsAndNothing() {
  type('term=1');
  check('a number is whole', textsOf('.row span'), ['term becomes 1']);
  press('Escape');
  const follow = address => {
    location.hash = address;
    dispatchEvent(new Event('hashchange'));
  };
  selectMoment(1500001);
  const address = location.hash;
  press('v');
  follow(address);
  check('a moment has a link', [address, view.moment, byId('notice').hidden], ['#t=0.001500001s', 1500001, true]);
  follow('#99999');
  check('a link to nothing', !byId('notice').hidden && byId('notice').textContent.includes('nothing at #99999'));
}

function drawsTheHistory() {
  check('the title', document.title, 'History: no order fits the 4 operations on "x"');
  const rows = [...document.querySelectorAll('section')].map(row => [...row.querySelectorAll('h2, span')].map(node => node.textContent));
  check('the rows', rows, [['client 1', 'put("x", "1") -> ok', 'put("x", "2") -> ok'], ['client 2', 'get("x") -> ""', 'get("x") -> ""']]);
  const boxes = [...document.querySelectorAll('.call')].map(call => call.getBoundingClientRect());
  check('they are in order, and apart', boxes.every((box, n) => !n || boxes[n - 1].right <= box.left));
  check('the conflict', textsOf('.conflict span'), ['put("x", "2") -> ok', 'get("x") -> ""']);
  check('the way back', document.getElementById('back').getAttribute('href'), location.pathname.split('/').pop().replace('-history', ''));
}

function tellsTheShrunkRun() {
  const times = textsOf('.message')[0].match(/from \d+\.\d{3}/g).map(from => from.slice(5));
  const told = textsOf('article ol li').filter(line => line.includes('s client ')).map(line => line.split('s ')[0]);
  check('the message and the story blame the same operations', times, told);
  check('the heading', textsOf('article h4')[0].includes('as it was shrunk'));
}

function keepsTheStoryBeforeTheViolation() {
  clickButton('Time');
  const told = visibleMarks(hosts[1]).filter(mark => storyNumber(mark.i));
  check('the numbers', told.map(mark => storyNumber(mark.i)), [1, 2, 3, 4]);
  check('each is left of the next', told.every((mark, n) => mark.x <= (told[n + 1]?.x ?? xOf(violation) + 1) - 1));
  check('no table is promised', !textsOf('#details h3')[0].includes('hosts stood'));
}

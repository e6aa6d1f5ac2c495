package monitor

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// sendTries bounds the wait for a monitor that has stopped reading. Each try takes a second. Tries
// are counted, and not time, in case this process is suspended meanwhile.
const sendTries = 30

// These are taken before a test can change them.
var (
	stderr       = os.Stderr
	environment  = os.Environ()
	directory, _ = os.Getwd()
)

// link is a process's connection to its supervisor.
type link struct {
	pulse *os.File

	mu sync.Mutex
	// notes is closed only by the end of this process. It is nil in a worker.
	notes  *os.File
	broken bool
	lastID uint64
	latest Beat
	busy   []bool // for each slot of the pulse
}

// connect starts the monitor. It returns nil if it cannot, as in a sandbox that
// forbids processes, and the tests then run without one.
var connect = sync.OnceValue(func() *link {
	executable, err := os.Executable()
	if err != nil {
		return nil
	}
	supervisor, err := NewSupervisor()
	if err != nil {
		return nil
	}
	l := &link{pulse: supervisor.pulse}
	if l.notes, err = start(executable, supervisor.Path()); err != nil {
		supervisor.Close()
		return nil
	}
	return l
})

func start(executable, pulsePath string) (notes *os.File, err error) {
	// Whatever other packages' inits print would be printed twice.
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = null.Close() }()
	in, notes, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = in.Close() }()
	process, err := os.StartProcess(executable, []string{executable, "-test.run=^$"}, &os.ProcAttr{
		Dir: directory, Env: append(slices.Clip(environment), pulseVariable+"="+pulsePath, goTestVariable+"="+goTestID()),
		Files: []*os.File{in, null, stderr}, Sys: OwnProcessGroup(),
	})
	if err != nil {
		return nil, errors.Join(err, notes.Close())
	}
	return notes, process.Release()
}

// Watch tells the supervisor about one simulation. A nil Watch does nothing.
type Watch struct {
	link  *link
	id    uint64
	note  Note
	found atomic.Bool
	kept  sync.Map // of causes
}

// workerID numbers the one simulation that a worker serves.
const workerID = 1

// ForParent returns the watch of a worker, whose parent reads the pulse file at path.
func ForParent(path string) (*Watch, error) {
	pulse, err := os.OpenFile(path, os.O_WRONLY, 0)
	return &Watch{link: &link{pulse: pulse}, id: workerID}, err
}

// InWorker reports whether the watch is from ForParent.
func (w *Watch) InWorker() bool { return w != nil && w.link.notes == nil }

// Start begins a watch, and starts the monitor if this is the first.
func Start(note Note) *Watch {
	l := connect()
	if l == nil {
		return nil
	}
	l.mu.Lock()
	l.lastID++
	w := &Watch{link: l, id: l.lastID, note: note}
	l.mu.Unlock()
	w.send(message{Note: &note})
	return w
}

func (w *Watch) send(m message) {
	if w == nil || w.InWorker() {
		return
	}
	l := w.link
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.broken {
		return
	}
	m.ID = w.id
	data, _ := json.Marshal(m) // only a year past 9999 fails, and then nothing is sent
	for try := 0; try < sendTries && len(data) > 0; try++ {
		_ = l.notes.SetWriteDeadline(time.Now().Add(time.Second)) // Windows has none
		n, _ := l.notes.Write(data)
		data = data[n:]
	}
	l.broken = len(data) > 0
}

// With changes the note until restore is called. No run may be under way.
func (w *Watch) With(change func(*Note)) (restore func()) {
	if w == nil {
		return func() {}
	}
	before := w.note
	change(&w.note)
	w.send(message{Note: &w.note})
	return func() {
		w.note = before
		w.send(message{Note: &w.note})
	}
}

// Keep hands over the text of a failure, in place of any earlier text of its cause.
func (w *Watch) Keep(cause, text string) {
	if w != nil {
		w.found.Store(true)
		w.send(message{Found: &found{cause, text}})
	}
}

// KeepFirst is Keep for the first failure of each cause. It makes no text for the others.
func (w *Watch) KeepFirst(cause string, text func() string) {
	if w == nil || w.InWorker() {
		return
	}
	if _, seen := w.kept.LoadOrStore(cause, true); !seen {
		w.Keep(cause, text())
	}
}

// Follow has the monitor read a worker's pulse file too, until stop is called.
func (w *Watch) Follow(path string) (stop func()) {
	w.send(message{Follow: path})
	return func() { w.send(message{Unfollow: path}) }
}

// Begin notes that a run of seed begins, and returns the slot to give to End.
func (w *Watch) Begin(seed uint64) (slot int) {
	if w == nil {
		return 0
	}
	l := w.link
	l.mu.Lock()
	defer l.mu.Unlock()
	if w.note.Shrinking {
		seed = w.note.Seed
	}
	// The lowest free slot is taken, since Supervisor.Latest reads only the first.
	slot = slices.Index(l.busy, false)
	if slot < 0 {
		slot, l.busy = len(l.busy), append(l.busy, false)
	}
	l.busy[slot] = true
	l.latest = Beat{Count: l.latest.Count + 1, Seed: seed, Owner: w.id}
	l.latest.write(l.pulse, slot)
	return slot
}

// End notes that a run is over. If no other is under way, its beat stays in the file. That saves a
// write, and the run is the one to suspect until the next begins.
func (w *Watch) End(slot int) {
	if w == nil {
		return
	}
	l := w.link
	l.mu.Lock()
	defer l.mu.Unlock()
	l.busy[slot] = false
	if slot > 0 || slices.Contains(l.busy, true) {
		l.clear(slot)
	}
}

// Rest notes that a worker is idle, so that the run which End left in the file is no suspect.
func (w *Watch) Rest() { w.link.clear(0) }

func (l *link) clear(slot int) { Beat{Count: l.latest.Count, Seed: l.latest.Seed}.write(l.pulse, slot) }

// Close ends the watch. Buffered says that its failures are now in the buffer
// of package testing, where a later crash would lose them.
func (w *Watch) Close(buffered bool) {
	if w != nil && buffered && w.found.Load() {
		w.With(func(n *Note) { n.Over = true })
	} else {
		w.send(message{Forget: true})
	}
}

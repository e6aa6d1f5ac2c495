package simtest

import (
	"errors"
	"os"
	"sync"

	"github.com/dst/dst/internal/explain/eventlog"
	"github.com/dst/dst/internal/sim/kernel"
)

// eventFiles has the first test of a process replace a file, and the others
// add their runs to it.
var eventFiles struct {
	sync.Mutex
	started map[string]bool
}

// writeEvents serves -events by running o's trial again.
func (s *simulation) writeEvents(o *outcome) {
	s.tb.Helper()
	path := s.flags.events
	if path == "" || o == nil || o.Failure != nil && o.Failure.Property == kernel.PropertyStuck {
		return
	}
	eventFiles.Lock()
	defer eventFiles.Unlock()
	how := os.O_APPEND
	if !eventFiles.started[path] {
		how, eventFiles.started = os.O_TRUNC, map[string]bool{path: true}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|how, 0o666)
	if err == nil {
		log := eventlog.NewWriter(file, s.tb.Name(), o.seed)
		s.run(o.trial, log.Record)
		err = errors.Join(log.Flush(), file.Close())
	}
	if err != nil {
		s.tb.Errorf("detsim: cannot write the events: %v", err)
		return
	}
	s.tb.Logf("detsim: the events of seed %d are in %s", o.seed, path)
}

package cluster

import (
	"fmt"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/raft"
	"github.com/dst/dst/raft/wal"
	"github.com/dst/dst/workloads/raftcheck"
)

// observedLog shows the checker what the log really holds, so it sits beneath
// any broken adapter.
type observedLog struct {
	*wal.Log
	t          *simtest.T
	check      *raftcheck.Node
	syncFailed bool
}

func observeLog(t *simtest.T, log *wal.Log, check *raftcheck.Node) *observedLog {
	l := &observedLog{Log: log, t: t, check: check}
	snapshot := log.Snapshot()
	check.Recover(snapshot.Index, snapshot.Term)
	l.observe(log.Entries(snapshot.Index+1, log.LastIndex()+1))
	return l
}

func (l *observedLog) Append(w *raft.Write) error {
	if err := l.Log.Append(w); err != nil {
		// A restart would hide it.
		if !l.syncFailed {
			l.t.Violate("Storage Contract", fmt.Errorf("the node made a write that does not fit its log: %w", err))
		}
		return err
	}
	if w.Truncate != 0 {
		l.check.TruncateAfter(w.Truncate - 1)
	}
	if s := w.Snapshot; s != nil {
		l.check.Snapshot(s.Index, s.Term)
	}
	l.observe(w.Entries)
	return nil
}

func (l *observedLog) Sync() error {
	err := l.Log.Sync()
	l.syncFailed = err != nil
	return err
}

func (l *observedLog) observe(entries []raft.Entry) {
	for i := range entries {
		l.check.Append(checked(&entries[i]))
	}
}

// observedMachine shows the checker what the state machine is given.
type observedMachine struct {
	raft.StateMachine
	boot *Boot
}

func (m observedMachine) Apply(e raft.Entry) []byte {
	m.boot.check.Apply(checked(&e))
	m.boot.Applied = e.Index
	return m.StateMachine.Apply(e)
}

func (m observedMachine) Restore(s raft.Snapshot) error {
	m.boot.Applied = s.Index
	return m.StateMachine.Restore(s)
}

func checked(e *raft.Entry) raftcheck.Entry {
	return raftcheck.Entry{Index: e.Index, Term: e.Term, Kind: uint8(e.Kind), Data: e.Data}
}

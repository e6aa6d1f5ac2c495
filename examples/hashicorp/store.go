package hashicorp

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"time"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"

	"github.com/dst/dst/workloads/raftcheck"
)

// StoreConfig says how a member's stores differ from the library's own.
type StoreConfig struct {
	// Monotonic makes the log a raft.MonotonicLogStore, which the library empties
	// when it installs a snapshot.
	Monotonic bool
	// CandidateFirst writes a vote's candidate before its term. It is a control for issue 661.
	CandidateFirst bool
	// Deadline, if not zero, ends the process when a write takes longer. It is a control
	// for issue 503.
	Deadline time.Duration
}

const database = "raft.db"

// Keys that the library uses in its stable store.
var voteTermKey, candidateKey = []byte("LastVoteTerm"), []byte("LastVoteCand")

// store is the library's own log, stable and snapshot stores. It tells a [Record] of each change.
type store struct {
	*raftboltdb.BoltStore
	*raft.FileSnapshotStore
	config   StoreConfig
	record   *Record
	voteTerm uint64 // held back by CandidateFirst
}

func openStore(config Config, record *Record, transport raft.Transport) (*store, error) {
	files, err := raft.NewFileSnapshotStoreWithLogger(".", 2, config.Raft.Logger)
	if err != nil {
		return nil, err
	}
	_, err = os.Stat(database)
	if errors.Is(err, fs.ErrNotExist) {
		err = bootstrap(config, files, transport)
	}
	// bbolt takes all that it reads to be durable, but a kill may have cut its last sync short.
	if err = errors.Join(err, syncFile(database), syncFile(".")); err != nil {
		return nil, err
	}
	db, err := raftboltdb.NewBoltStore(database)
	if err != nil {
		return nil, err
	}
	s := &store{BoltStore: db, FileSnapshotStore: files, config: config.Store, record: record}
	snapshots, err := s.List()
	if err != nil {
		return nil, err
	}
	if len(snapshots) > 0 {
		record.keep(position{snapshots[0].Index, snapshots[0].Term})
	}
	record.recover(s.entries())
	s.checkVote()
	return s, nil
}

// bootstrap makes the first database under another name, since neither bbolt's first write
// nor raft.BootstrapCluster can be finished after a crash.
func bootstrap(config Config, snapshots raft.SnapshotStore, transport raft.Transport) error {
	var members raft.Configuration
	for _, name := range config.Founders {
		id, address := Server(name)
		members.Servers = append(members.Servers, raft.Server{ID: id, Address: address})
	}
	draft := fmt.Sprint("draft-", time.Now().UnixNano())
	db, err := raftboltdb.NewBoltStore(draft)
	if err != nil {
		return err
	}
	if err := errors.Join(raft.BootstrapCluster(&config.Raft, db, db, snapshots, transport, members), db.Close()); err != nil {
		return err
	}
	return os.Rename(draft, database)
}

func syncFile(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// entries reads the log, which may have gaps. bbolt reads from memory, and so cannot fail.
func (s *store) entries() (all []raftcheck.Entry) {
	first, _ := s.FirstIndex()
	last, _ := s.LastIndex()
	for index := first; index <= last; index++ {
		if l := new(raft.Log); s.GetLog(index, l) == nil {
			all = append(all, checked(l))
		}
	}
	return all
}

// write makes one change to the database.
func (s *store) write(change func() error) error {
	if s.config.Deadline > 0 {
		defer time.AfterFunc(s.config.Deadline, func() { os.Exit(1) }).Stop()
	}
	s.record.writes++
	s.record.lastWrite = s.record.witness.t.Now()
	defer func() { s.record.writes-- }()
	return change()
}

func (s *store) IsMonotonic() bool { return s.config.Monotonic }

func (s *store) StoreLog(l *raft.Log) error { return s.StoreLogs([]*raft.Log{l}) }

func (s *store) StoreLogs(logs []*raft.Log) error {
	if err := s.write(func() error { return s.BoltStore.StoreLogs(logs) }); err != nil {
		return err
	}
	for _, l := range logs {
		s.record.append(checked(l))
	}
	return nil
}

func (s *store) DeleteRange(from, to uint64) error {
	err := s.write(func() error { return s.BoltStore.DeleteRange(from, to) })
	if err == nil {
		s.record.delete(from, to)
	}
	return err
}

func (s *store) SetUint64(key []byte, value uint64) error {
	if s.config.CandidateFirst && bytes.Equal(key, voteTermKey) {
		s.voteTerm = value
		return nil
	}
	// Only the stack shows which of the library's goroutines is writing.
	if bytes.Contains(debug.Stack(), []byte("processHeartbeat")) {
		s.record.fastTerms = append(s.record.fastTerms, value)
	}
	return s.write(func() error { return s.BoltStore.SetUint64(key, value) })
}

func (s *store) Set(key, value []byte) error {
	err := s.BoltStore.Set(key, value)
	if err == nil && s.config.CandidateFirst {
		err = s.BoltStore.SetUint64(voteTermKey, s.voteTerm)
	}
	s.checkVote()
	return err
}

// checkVote is called whenever the library is not in the middle of storing a vote.
func (s *store) checkVote() {
	// These fail only if the member has never voted.
	term, _ := s.GetUint64(voteTermKey)
	candidate, _ := s.Get(candidateKey)
	s.record.check.HoldVote(term, hostOf(candidate))
}

func (s *store) Create(
	version raft.SnapshotVersion, index, term uint64, members raft.Configuration, membersIndex uint64, transport raft.Transport,
) (raft.SnapshotSink, error) {
	file, err := s.FileSnapshotStore.Create(version, index, term, members, membersIndex, transport)
	return sink{file, s.record, position{index, term}}, err
}

type sink struct {
	raft.SnapshotSink
	record *Record
	end    position
}

func (s sink) Close() error {
	err := s.SnapshotSink.Close()
	if err == nil {
		s.record.keep(s.end)
	}
	return err
}

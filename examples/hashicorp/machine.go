package hashicorp

import (
	"encoding/json"
	"io"
	"strings"
	"sync"

	"github.com/hashicorp/raft"
)

// machine is a raft.FSM.
type machine struct {
	record *Record

	mu    sync.Mutex
	state state
}

type state struct {
	Values map[string]string
	Index  uint64 // of the last command
}

func (m *machine) Apply(l *raft.Log) any {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.record.check.Apply(checked(l))
	if l.Type != raft.LogCommand {
		return nil
	}
	key, value, writes := strings.Cut(string(l.Data), "=")
	if writes {
		m.state.Values[key] = value
	}
	m.state.Index = l.Index
	return m.state.Values[key]
}

func (m *machine) Snapshot() (raft.FSMSnapshot, error) {
	data, err := json.Marshal(m.state) // The library calls no other method meanwhile.
	return image(data), err
}

func (m *machine) Restore(from io.ReadCloser) error {
	var restored state
	if err := json.NewDecoder(from).Decode(&restored); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.state = restored
	m.record.restore()
	return nil
}

// batchingMachine is a raft.BatchingFSM.
type batchingMachine struct{ *machine }

func (m batchingMachine) ApplyBatch(logs []*raft.Log) (results []any) {
	for _, l := range logs {
		results = append(results, m.Apply(l))
	}
	return results
}

// image is a raft.FSMSnapshot.
type image []byte

// Persist leaves it to the library to close the sink.
func (i image) Persist(to raft.SnapshotSink) error {
	_, err := to.Write(i)
	return err
}

func (image) Release() {}

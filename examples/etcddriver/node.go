// Package etcddriver plugs the unmodified go.etcd.io/raft/v3 into the action
// driver. It is all that an outside Raft needs to get the driver's search, its
// five scenarios and the four safety checks.
package etcddriver

import (
	"errors"
	"io"
	"log"
	"math"

	etcd "go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"

	"github.com/dst/dst/workloads/raftdriver"
)

// Storage is what etcd's Raft reads, and what its application must write.
// [etcd.MemoryStorage] is one.
type Storage interface {
	etcd.Storage
	SetHardState(*raftpb.HardState) error
	Append([]*raftpb.Entry) error
}

// Nodes returns a [raftdriver.Config.New] for nodes with these settings. It
// fills in their names, ticks, storage and logger.
func Nodes(config etcd.Config, newStorage func() Storage) func(*raftdriver.Port) (raftdriver.Node, error) {
	return func(port *raftdriver.Port) (raftdriver.Node, error) {
		n := &node{port: port, config: config, storage: newStorage()}
		n.config.ID, n.config.Storage = uint64(port.ID()), allVoters{n.storage, port.Nodes()}
		n.config.Logger = &etcd.DefaultLogger{Logger: log.New(io.Discard, "", 0)}
		// Only leaders are ticked, and each tick is a heartbeat. No election timer
		// runs out, so etcd's own randomness decides nothing.
		n.config.HeartbeatTick, n.config.ElectionTick = 1, math.MaxInt32/2
		return n, n.Restart()
	}
}

// allVoters gives the membership without an entry or a snapshot to hold it.
type allVoters struct {
	etcd.Storage
	nodes int
}

func (s allVoters) InitialState() (*raftpb.HardState, *raftpb.ConfState, error) {
	members := new(raftpb.ConfState)
	for i := range uint64(s.nodes) {
		members.Voters = append(members.Voters, i+1)
	}
	state, _, err := s.Storage.InitialState()
	return state, members, err
}

type node struct {
	port    *raftdriver.Port
	config  etcd.Config
	storage Storage
	raw     *etcd.RawNode
}

func (n *node) Restart() (err error) {
	n.raw, err = etcd.NewRawNode(&n.config)
	if err != nil {
		return err
	}
	return n.settle(n.reportLog(1))
}

func (n *node) Timeout() error { return n.settle(n.raw.Campaign()) }

func (n *node) Heartbeat() error {
	n.raw.Tick()
	return n.settle(nil)
}

func (n *node) Propose(data []byte) error { return n.settle(n.raw.Propose(data)) }

func (n *node) Receive(m *raftdriver.Message) error {
	return n.settle(n.raw.Step(m.Native.(message).Message))
}

func (n *node) Status() raftdriver.Status {
	s := n.raw.BasicStatus()
	return raftdriver.Status{Role: roles[s.RaftState], Term: s.GetTerm(), Vote: raftdriver.ID(s.GetVote()), Commit: s.GetCommit()}
}

// settle handles all the work that an input, which returned err, has caused.
func (n *node) settle(err error) error {
	if err != nil && !errors.Is(err, etcd.ErrProposalDropped) {
		return err
	}
	for n.raw.HasReady() {
		ready := n.raw.Ready()
		if err := n.store(&ready); err != nil {
			return err
		}
		for _, m := range ready.Messages {
			n.port.Send(describe(m))
		}
		for _, e := range entries(ready.CommittedEntries) {
			n.port.Apply(e)
		}
		n.raw.Advance(ready)
	}
	return nil
}

func (n *node) store(ready *etcd.Ready) error {
	if !etcd.IsEmptyHardState(ready.HardState) {
		if err := n.storage.SetHardState(ready.HardState); err != nil {
			return err
		}
	}
	if len(ready.Entries) == 0 {
		return nil
	}
	if err := n.storage.Append(ready.Entries); err != nil {
		return err
	}
	return n.reportLog(ready.Entries[0].GetIndex())
}

// reportLog reads the log back, since storage may not have done as it was told.
func (n *node) reportLog(from uint64) error {
	last, err := n.storage.LastIndex()
	if err != nil || last < from {
		return err
	}
	stored, err := n.storage.Entries(from, last+1, math.MaxUint64)
	n.port.Append(entries(stored)...)
	return err
}

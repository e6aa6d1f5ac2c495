// Package raftspec is an executable form of Diego Ongaro's raft.tla, and the
// format of the traces that it and TLC both check. Names in quotes and in JSON
// are the specification's own.
package raftspec

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

// The actions of Next.
const (
	Restart            = "Restart"
	Timeout            = "Timeout"
	RequestVote        = "RequestVote"
	BecomeLeader       = "BecomeLeader"
	ClientRequest      = "ClientRequest"
	AdvanceCommitIndex = "AdvanceCommitIndex"
	AppendEntries      = "AppendEntries"
	Receive            = "Receive"
	DuplicateMessage   = "DuplicateMessage"
	DropMessage        = "DropMessage"
)

// The values of "state" and "mtype", and of "votedFor" before a vote.
const (
	Follower  = "Follower"
	Candidate = "Candidate"
	Leader    = "Leader"

	RequestVoteRequest    = "RequestVoteRequest"
	RequestVoteResponse   = "RequestVoteResponse"
	AppendEntriesRequest  = "AppendEntriesRequest"
	AppendEntriesResponse = "AppendEntriesResponse"

	Nil = "Nil"
)

// An Action is one line of a trace.
type Action struct {
	Step int    `json:"step"` // the input to the implementation that this is part of
	Name string `json:"action"`
	I    string `json:"i,omitempty"`
	J    string `json:"j,omitempty"`
	V    string `json:"v,omitempty"`
	// M names a message by its place, from 1, among all that the trace sends.
	M     int      `json:"m,omitempty"`
	Sends *Message `json:"sends,omitempty"`
	// After is set on the last action of each step that a server takes.
	After *State `json:"after,omitempty"`
}

// A Message is a message without the history field "mlog". The fields that its
// type lacks are zero, and zero fields are left out of the JSON.
type Message struct {
	Type         string  `json:"mtype"`
	Source       string  `json:"msource"`
	Dest         string  `json:"mdest"`
	Term         uint64  `json:"mterm"`
	LastLogTerm  uint64  `json:"mlastLogTerm,omitempty"`
	LastLogIndex uint64  `json:"mlastLogIndex,omitempty"`
	VoteGranted  bool    `json:"mvoteGranted,omitempty"`
	PrevLogIndex uint64  `json:"mprevLogIndex,omitempty"`
	PrevLogTerm  uint64  `json:"mprevLogTerm,omitempty"`
	Entries      []Entry `json:"mentries,omitempty"`
	CommitIndex  uint64  `json:"mcommitIndex,omitempty"`
	Success      bool    `json:"msuccess,omitempty"`
	MatchIndex   uint64  `json:"mmatchIndex,omitempty"`
}

// An Entry is a log entry.
type Entry struct {
	Term  uint64 `json:"term"`
	Value string `json:"value"`
}

// A State is what the implementation shows of one server.
type State struct {
	Server      string `json:"i"`
	CurrentTerm uint64 `json:"currentTerm"`
	State       string `json:"state"`
	VotedFor    string `json:"votedFor"`
	CommitIndex uint64 `json:"commitIndex"`
	LogLength   uint64 `json:"logLength"`
	// LogTail ends the log, and holds at least what this step wrote.
	LogTail []Entry `json:"logTail,omitempty"`
	// A leader has these, in the order of the header's servers. Its own element
	// is ignored, as the specification never reads it.
	NextIndex  []uint64 `json:"nextIndex,omitempty"`
	MatchIndex []uint64 `json:"matchIndex,omitempty"`
}

const (
	format  = "detsim-raft-trace"
	version = 1

	maxLineBytes = 64 << 20
)

type header struct {
	Format  string   `json:"format"`
	Version int      `json:"version"`
	Servers []string `json:"Server"`
}

// A Trace is a run of a cluster, as actions of the specification.
type Trace struct {
	Servers []string
	Actions []Action
}

// Write writes the trace as JSON Lines: a header, then one line per action.
func (t *Trace) Write(w io.Writer) error {
	out := bufio.NewWriter(w)
	lines := json.NewEncoder(out)
	if err := lines.Encode(header{format, version, t.Servers}); err != nil {
		return err
	}
	for i := range t.Actions {
		if err := lines.Encode(&t.Actions[i]); err != nil {
			return err
		}
	}
	return out.Flush()
}

// ReadTrace reads what [Trace.Write] wrote. It also returns the line on which
// each action stood, since blank lines are skipped.
func ReadTrace(r io.Reader) (trace *Trace, lineOf []int, err error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLineBytes)
	for number := 1; lines.Scan(); number++ {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		switch {
		case len(line) == 0:
		case trace == nil:
			trace, err = readHeader(line)
		default:
			err = trace.readAction(line)
			lineOf = append(lineOf, number)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, nil, err
	}
	if len(lineOf) == 0 {
		return nil, nil, errors.New("the trace holds no actions")
	}
	return trace, lineOf, nil
}

func readHeader(line []byte) (*Trace, error) {
	var h header
	if err := json.Unmarshal(line, &h); err != nil || h.Format != format {
		return nil, errors.New("not the header of a Raft trace; go test's -tla flag writes one")
	}
	if h.Version != version {
		return nil, fmt.Errorf("the trace has version %d, and this release reads version %d", h.Version, version)
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(h.Servers)))
	if len(distinct) == 0 || len(distinct) != len(h.Servers) || slices.Contains(distinct, Nil) || distinct[0] == "" {
		return nil, fmt.Errorf("the servers must have distinct names, other than %q, and are %q", Nil, h.Servers)
	}
	return &Trace{Servers: h.Servers}, nil
}

// readAction refuses unknown fields, because a misspelt one would go unchecked.
func (t *Trace) readAction(line []byte) error {
	fields := json.NewDecoder(bytes.NewReader(line))
	fields.DisallowUnknownFields()
	var a Action
	if err := fields.Decode(&a); err != nil {
		return err
	}
	if fields.InputOffset() != int64(len(line)) {
		return errors.New("more than one action on the line")
	}
	t.Actions = append(t.Actions, a)
	return nil
}

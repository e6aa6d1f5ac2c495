// Package raftcheck checks the four safety properties of Raft against any
// implementation, from what an outsider can see of it.
//
//   - Election Safety: no two nodes have ever led the same term.
//   - Log Matching: two logs with the same term at an index are identical up to
//     that index.
//   - Leader Completeness: an entry committed in some term is in the log of
//     every leader of a later term.
//   - State Machine Safety: no two nodes, and no two lives of one node, have
//     ever applied different entries at one index.
//
// The properties are about the whole history: a node that led term 5 and was
// then wiped still conflicts with a second leader of term 5 an hour later.
//
// Feed each [Node] from three places. The log store calls [Node.Append],
// [Node.TruncateAfter], [Node.Snapshot] and [Node.Recover]. The state machine calls
// [Node.Apply]. After each step the test calls [Node.Observe] with the node's
// public status, and then [Checker.Check]. Compaction and membership changes
// need no call: the checker remembers what was compacted, and none of the
// properties counts a quorum. [Node.SetVoters] adds an earlier warning that does.
// [Node.Lead], [Node.Vote], [Node.HoldVote] and [Node.Retain] give other early warnings.
//
// Each change costs constant time, amortised, and a step that changes nothing
// costs one comparison. A Checker belongs to one simulation and is not safe for
// concurrent use.
package raftcheck

import (
	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads/internal/witness"
)

// The names under which violations are reported.
const (
	ElectionSafety     = "Election Safety"
	LogMatching        = "Log Matching"
	LeaderCompleteness = "Leader Completeness"
	StateMachineSafety = "State Machine Safety"
	Voting             = "Voting"
)

// A Checker holds the history of one cluster.
type Checker struct {
	nodes map[string]*Node

	elections    electionSafety
	logs         logMatching
	completeness leaderCompleteness
	machines     stateMachineSafety

	candidates []*Node // those whose voters are known
	vetted     commit  // the last that they were checked against

	violation error
	applied   bool // some node has applied an entry
	tested    witness.Condition
}

// New returns a Checker that has seen nothing. In a simulation, use [NewIn].
func New() *Checker {
	return &Checker{nodes: map[string]*Node{}, elections: electionSafety{}}
}

// NewIn is New for a run of a simulation. The test fails unless, in some seed, Check is
// called once a node has led or has applied an entry.
func NewIn(t *simtest.T) *Checker {
	c := New()
	c.tested = witness.Require(t, witness.Name("Raft checker")+" is checked after a node has led or applied an entry")
	return c
}

// Node returns the node of that name, which starts with an empty log. Every
// life of a node uses the same Node, and nodes may be added at any time.
func (c *Checker) Node(name string) *Node {
	n := c.nodes[name]
	if n == nil {
		n = &Node{checker: c, name: name, last: &emptyLog, votes: map[uint64]string{}}
		c.nodes[name] = n
	}
	return n
}

// Check returns the first violation seen so far, or nil. The error is a
// [simtest.Violation] that names the property, so Check can be passed straight
// to [simtest.T.Invariant].
func (c *Checker) Check() error {
	c.tested.Note(c.applied || len(c.elections) > 0)
	return c.violation
}

// report keeps only the first violation: later ones are its consequences.
func (c *Checker) report(property string, err error) {
	if err != nil && c.violation == nil {
		c.violation = &simtest.Violation{Property: property, Err: err}
	}
}

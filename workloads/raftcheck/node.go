package raftcheck

// Status is what a node says of itself.
type Status struct {
	Term   uint64
	Leader bool
	Commit uint64 // may be ahead of the stored log, and may fall on a restart
}

// A Node receives what is seen of one Raft node.
type Node struct {
	checker *Checker
	name    string
	last    *record // the stored log, as its last entry

	snapshot    position          // the end of the last one
	votes       map[uint64]string // by term
	highestTerm uint64            // of all its lives

	voters    []*Node // nil until SetVoters
	regrouped bool    // they have changed since status was examined

	status  Status
	settled bool // the log has not changed since status was examined
	cut     bool // the log has lost entries since status was examined
}

// Append records that the log store took these consecutive entries, in place of
// whatever it held from the first one's index on. They need not be synced yet.
func (n *Node) Append(entries ...Entry) {
	for i := range entries {
		e := &entries[i]
		if e.Index > 0 {
			n.TruncateAfter(e.Index - 1)
		}
		stored, err := n.checker.logs.store(n.name, n.last, e)
		if err != nil {
			n.checker.report(LogMatching, err)
			return
		}
		n.last, n.settled = stored, false
	}
}

// TruncateAfter records that the log store dropped every entry above index.
func (n *Node) TruncateAfter(index uint64) {
	for n.last.index > index {
		n.settled, n.cut = false, true
		if n.last.previous == nil {
			n.last = &emptyLog
			return
		}
		n.last = n.last.previous
	}
}

// Snapshot records that the log store took a snapshot that ends with the entry
// of this index and term. As in Raft, a log that holds that entry is kept and
// any other is discarded.
func (n *Node) Snapshot(index, term uint64) {
	if n.last.holds(position{index, term}) {
		n.snapshot = position{index, term}
		n.checker.report(StateMachineSafety, n.checker.machines.restore(n.name, position{index, term}))
		return
	}
	n.startFrom(position{index, term})
}

// Recover records that the node is starting from the snapshot of this index and
// term, or from none if both are zero. Follow it with an Append of the entries
// that the store read back, so that a lost tail is seen to be lost.
func (n *Node) Recover(index, term uint64) {
	n.status = Status{}
	n.startFrom(position{index, term})
}

func (n *Node) startFrom(snapshot position) {
	n.snapshot, n.last, n.settled, n.cut = snapshot, &emptyLog, false, true
	if snapshot.index > 0 {
		n.last = n.checker.logs.endingAt(n.name, snapshot)
		n.checker.report(StateMachineSafety, n.checker.machines.restore(n.name, snapshot))
	}
}

// Last returns the index and the term at which the node's log ends.
func (n *Node) Last() (index, term uint64) { return n.last.index, n.last.term }

// Apply records that the state machine was given e. Indexes may be skipped, as
// they are by libraries that keep their own entries from the state machine.
func (n *Node) Apply(e Entry) {
	n.checker.applied = true
	n.checker.report(StateMachineSafety, n.checker.machines.apply(n.name, &e))
}

// Observe records the node's status. Call it after each of the node's steps,
// once the log store has reported that step's changes. The fields must have
// been read together: an old role with a new term looks like a second leader.
func (n *Node) Observe(s Status) {
	if n.settled && s == n.status {
		return
	}
	c := n.checker
	elected := !n.status.Leader || n.status.Term != s.Term
	if s.Leader && (elected || n.cut) {
		c.report(ElectionSafety, c.elections.lead(n.name, s.Term))
		c.report(LeaderCompleteness, c.completeness.lead(n.name, s.Term, n.last))
	}
	// A follower's store may still hold a stale tail that its commit index has
	// passed. Once it ends in the current term it is a prefix of the leader's.
	if s.Leader || n.last.term == s.Term {
		c.report(LeaderCompleteness, c.completeness.commit(n.name, s.Term, n.last, min(s.Commit, n.last.index)))
	}
	n.status, n.settled, n.cut = s, true, false
	n.highestTerm = max(n.highestTerm, s.Term)
	if len(c.candidates) > 0 {
		c.report(LeaderCompleteness, c.lookAhead(n, elected))
	}
}

package raftcheck

import "fmt"

// The methods in this file are optional. Each checks a rule of the Raft paper that a node
// breaks far more often than that does any harm.

// Lead records that the node did what only the leader of the term may, such as sending
// AppendEntries. That shows a second leader whose status never says so.
func (n *Node) Lead(term uint64) {
	n.checker.report(ElectionSafety, n.checker.elections.lead(n.name, term))
}

// Vote records that the node has granted its vote to a candidate whose log ends at this
// index and term. It may vote for one candidate in a term, and only for one whose log is at
// least as up to date as its own.
func (n *Node) Vote(term uint64, candidate string, lastIndex, lastTerm uint64) {
	own, theirs := n.last.position, position{lastIndex, lastTerm}
	behind := theirs.term < own.term || theirs.term == own.term && theirs.index < own.index
	switch earlier, voted := n.votes[term]; {
	case voted && earlier != candidate:
		n.checker.report(Voting, fmt.Errorf("%s voted in term %d for both %s and %s", n.name, term, earlier, candidate))
	// Entries of a later term can only have come after the vote.
	case !voted && behind && own.term <= term:
		n.checker.report(Voting, fmt.Errorf("%s voted in term %d for %s, whose log ends at %v, behind its own", n.name, term, candidate, theirs))
	}
	n.votes[term] = candidate
}

// HoldVote records the vote that the node finds in its store, as it starts or after a write.
// A node repeats a stored vote without comparing logs, so that must be one which the
// candidate has asked for. A candidate must be observed in a term before it asks in it.
func (n *Node) HoldVote(term uint64, candidate string) {
	if c := n.checker.nodes[candidate]; c != nil && c.highestTerm < term {
		n.checker.report(Voting, fmt.Errorf("%s has stored a vote in term %d for %s, which has not asked for it, and is only in term %d",
			n.name, term, candidate, c.highestTerm))
	}
}

// Retain records the entries that the log store really holds after a [Node.Snapshot] or a
// [Node.Recover]. Those from the snapshot's last entry on must be of the snapshot's history.
func (n *Node) Retain(entries ...Entry) {
	for _, e := range entries {
		at := position{e.Index, e.Term}
		if at.index >= n.snapshot.index && !n.checker.logs.endingAt(n.name, at).holds(n.snapshot) {
			n.checker.report(LogMatching, fmt.Errorf("%s keeps %v beside a snapshot of another history, which ends at %v", n.name, at, n.snapshot))
		}
	}
}

package raftspec

import "fmt"

func (a *Action) String() string {
	switch a.Name {
	case RequestVote, AppendEntries:
		return fmt.Sprintf("%s(%s, %s)", a.Name, a.I, a.J)
	case ClientRequest:
		return fmt.Sprintf("%s(%s, %q)", a.Name, a.I, a.V)
	case Receive, DuplicateMessage, DropMessage:
		return fmt.Sprintf("%s(m%d)", a.Name, a.M)
	}
	return fmt.Sprintf("%s(%s)", a.Name, a.I)
}

func (m *Message) String() string {
	if m == nil {
		return "nothing"
	}
	var fields string
	switch m.Type {
	case RequestVoteRequest:
		fields = fmt.Sprintf("mlastLogIndex=%d mlastLogTerm=%d", m.LastLogIndex, m.LastLogTerm)
	case RequestVoteResponse:
		fields = fmt.Sprintf("mvoteGranted=%t", m.VoteGranted)
	case AppendEntriesRequest:
		fields = fmt.Sprintf("mprevLogIndex=%d mprevLogTerm=%d mentries=%v mcommitIndex=%d",
			m.PrevLogIndex, m.PrevLogTerm, m.Entries, m.CommitIndex)
	case AppendEntriesResponse:
		fields = fmt.Sprintf("msuccess=%t mmatchIndex=%d", m.Success, m.MatchIndex)
	}
	return fmt.Sprintf("%s[%s->%s mterm=%d %s]", m.Type, m.Source, m.Dest, m.Term, fields)
}

func (e Entry) String() string { return fmt.Sprintf("%q of term %d", e.Value, e.Term) }

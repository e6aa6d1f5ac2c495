package raftspec

import (
	"errors"
	"fmt"
	"slices"
)

// A Model holds the specification's variables, less those that exist only for
// its proof, and follows a trace one action at a time.
//
// It departs from the specification in one way, as the trace module does. There
// a late AppendEntries lowers a follower's commitIndex, which no implementation
// copies because it cannot take back what it has applied. Here commitIndex is
// the highest value that it has been given since the last restart.
type Model struct {
	servers []*server
	byName  map[string]*server
	bag     []packet // every message ever sent, by number
}

type server struct {
	name  string
	place int // in Model.servers

	currentTerm uint64
	state       string
	votedFor    string
	log         []Entry
	commitIndex uint64

	votes                 map[*server]bool // keys are votesResponded, and true ones votesGranted
	nextIndex, matchIndex []uint64
}

type packet struct {
	*Message
	copies int
}

// NewModel returns the specification's initial state.
func NewModel(servers []string) *Model {
	m := &Model{byName: map[string]*server{}}
	for place, name := range servers {
		s := &server{
			name: name, place: place, currentTerm: 1, votedFor: Nil, votes: map[*server]bool{},
			nextIndex: make([]uint64, len(servers)), matchIndex: make([]uint64, len(servers)),
		}
		s.restart()
		m.servers, m.byName[name] = append(m.servers, s), s
	}
	return m
}

// Check returns the position of the first action of the trace that the
// specification does not allow, and why. The error is nil if it allows all.
func Check(trace *Trace) (int, error) {
	m := NewModel(trace.Servers)
	for i := range trace.Actions {
		if err := m.Take(&trace.Actions[i]); err != nil {
			return i, err
		}
	}
	return len(trace.Actions), nil
}

// Take performs a, and says why not if it is disabled, or if the implementation
// sent another message or reached another state than the specification does.
// After an error the Model is of no further use.
func (m *Model) Take(a *Action) error {
	sends, err := m.next(a)
	if err != nil {
		return fmt.Errorf("%v is not enabled: %w", a, err)
	}
	if !sends.equal(a.Sends) {
		return fmt.Errorf("in %v the specification sends %v, but the implementation sent %v", a, sends, a.Sends)
	}
	if sends != nil {
		m.bag = append(m.bag, packet{sends, 1})
	}
	if a.After != nil {
		if err := m.compare(a.After); err != nil {
			return fmt.Errorf("after %v, %w", a, err)
		}
	}
	return nil
}

func (m *Model) next(a *Action) (sends *Message, err error) {
	switch a.Name {
	case Receive, DuplicateMessage, DropMessage:
		return m.messageAction(a)
	case Restart, Timeout, BecomeLeader, ClientRequest, AdvanceCommitIndex, RequestVote, AppendEntries:
		return m.serverAction(a)
	}
	return nil, errors.New("the specification has no such action")
}

func (m *Model) messageAction(a *Action) (sends *Message, err error) {
	if a.M < 1 || a.M > len(m.bag) || m.bag[a.M-1].copies == 0 {
		return nil, errors.New("the message is not in the bag")
	}
	p := &m.bag[a.M-1]
	switch a.Name {
	case DuplicateMessage:
		p.copies++
	case DropMessage:
		p.copies--
	default:
		return m.byName[p.Dest].receive(p, m.byName[p.Source])
	}
	return nil, nil
}

func (m *Model) serverAction(a *Action) (sends *Message, err error) {
	i, j := m.byName[a.I], m.byName[a.J]
	if i == nil || j == nil && (a.Name == RequestVote || a.Name == AppendEntries) {
		return nil, errors.New("there is no such server")
	}
	switch a.Name {
	case Restart:
		i.restart()
		return nil, nil
	case Timeout:
		return nil, i.timeout()
	case RequestVote:
		return i.requestVote(j)
	case BecomeLeader:
		return nil, i.becomeLeader()
	case ClientRequest:
		return nil, i.clientRequest(a.V)
	case AdvanceCommitIndex:
		return nil, i.advanceCommitIndex()
	default:
		return i.appendEntries(j)
	}
}

func (m *Model) compare(seen *State) error {
	s := m.byName[seen.Server]
	if s == nil {
		return fmt.Errorf("there is no server %q", seen.Server)
	}
	i := "[" + s.name + "]"
	switch kept := len(s.log) - len(seen.LogTail); {
	case s.currentTerm != seen.CurrentTerm:
		return differs("currentTerm"+i, s.currentTerm, seen.CurrentTerm)
	case s.state != seen.State:
		return differs("state"+i, s.state, seen.State)
	case s.votedFor != seen.VotedFor:
		return differs("votedFor"+i, s.votedFor, seen.VotedFor)
	case s.length() != seen.LogLength:
		return differs("Len(log"+i+")", s.length(), seen.LogLength)
	case kept < 0 || !slices.Equal(s.log[kept:], seen.LogTail):
		return differs("the end of log"+i, s.log[max(kept, 0):], seen.LogTail)
	case s.commitIndex != seen.CommitIndex:
		return differs("commitIndex"+i, s.commitIndex, seen.CommitIndex)
	case s.state != Leader:
		return nil
	case len(seen.NextIndex) != len(m.servers) || len(seen.MatchIndex) != len(m.servers):
		return fmt.Errorf("the leader %s must show a nextIndex and a matchIndex for each server", s.name)
	}
	for j, peer := range m.servers {
		switch {
		case peer == s:
		case s.nextIndex[j] != seen.NextIndex[j]:
			return differs("nextIndex"+i+"["+peer.name+"]", s.nextIndex[j], seen.NextIndex[j])
		case s.matchIndex[j] != seen.MatchIndex[j]:
			return differs("matchIndex"+i+"["+peer.name+"]", s.matchIndex[j], seen.MatchIndex[j])
		}
	}
	return nil
}

func differs[V any](variable string, specified, implemented V) error {
	return fmt.Errorf("%s is %v in the specification, but %v in the implementation", variable, specified, implemented)
}

func (m *Message) equal(o *Message) bool {
	if m == nil || o == nil {
		return m == o
	}
	return m.Type == o.Type && m.Source == o.Source && m.Dest == o.Dest && m.Term == o.Term &&
		m.LastLogTerm == o.LastLogTerm && m.LastLogIndex == o.LastLogIndex && m.VoteGranted == o.VoteGranted &&
		m.PrevLogIndex == o.PrevLogIndex && m.PrevLogTerm == o.PrevLogTerm && slices.Equal(m.Entries, o.Entries) &&
		m.CommitIndex == o.CommitIndex && m.Success == o.Success && m.MatchIndex == o.MatchIndex
}

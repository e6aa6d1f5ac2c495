package raftspec

import (
	"errors"
	"fmt"
	"slices"
)

func (s *server) restart() {
	s.state, s.commitIndex = Follower, 0
	clear(s.votes)
	s.resetProgress(1)
}

func (s *server) timeout() error {
	if s.state == Leader {
		return errors.New("a leader does not time out")
	}
	s.state, s.votedFor = Candidate, Nil
	s.currentTerm++
	clear(s.votes)
	return nil
}

func (s *server) requestVote(to *server) (*Message, error) {
	if _, responded := s.votes[to]; responded {
		return nil, fmt.Errorf("%s has already answered", to.name)
	}
	request := s.message(RequestVoteRequest, to)
	request.LastLogIndex, request.LastLogTerm = s.length(), s.termAt(s.length())
	return request, s.mustBe(Candidate)
}

func (s *server) becomeLeader() error {
	if err := s.mustBe(Candidate); err != nil {
		return err
	}
	granted := 0
	for _, yes := range s.votes {
		if yes {
			granted++
		}
	}
	if 2*granted <= len(s.nextIndex) {
		return fmt.Errorf("%s holds the votes of only %d of %d servers in term %d",
			s.name, granted, len(s.nextIndex), s.currentTerm)
	}
	s.state = Leader
	s.resetProgress(s.length() + 1)
	return nil
}

func (s *server) clientRequest(value string) error {
	s.log = append(s.log, Entry{s.currentTerm, value})
	return s.mustBe(Leader)
}

func (s *server) advanceCommitIndex() error {
	held := slices.Clone(s.matchIndex)
	held[s.place] = s.length()
	slices.Sort(held)
	if agreed := min(held[(len(held)-1)/2], s.length()); s.termAt(agreed) == s.currentTerm {
		s.commitIndex = max(s.commitIndex, agreed)
	}
	return s.mustBe(Leader)
}

func (s *server) appendEntries(to *server) (*Message, error) {
	if to == s {
		return nil, errors.New("a leader sends itself no entries")
	}
	if err := s.mustBe(Leader); err != nil {
		return nil, err
	}
	next := s.nextIndex[to.place]
	last := min(s.length(), next)
	request := s.message(AppendEntriesRequest, to)
	request.PrevLogIndex, request.PrevLogTerm = next-1, s.termAt(next-1)
	request.Entries = slices.Clone(s.log[next-1 : last])
	request.CommitIndex = min(s.commitIndex, last)
	return request, nil
}

func (s *server) resetProgress(next uint64) {
	for j := range s.nextIndex {
		s.nextIndex[j], s.matchIndex[j] = next, 0
	}
}

func (s *server) mustBe(state string) error {
	if s.state != state {
		return fmt.Errorf("%s is a %s, not a %s", s.name, s.state, state)
	}
	return nil
}

func (s *server) message(mtype string, to *server) *Message {
	return &Message{Type: mtype, Source: s.name, Dest: to.name, Term: s.currentTerm}
}

func (s *server) length() uint64 { return uint64(len(s.log)) }

// termAt is 0 outside the log.
func (s *server) termAt(index uint64) uint64 {
	if index == 0 || index > s.length() {
		return 0
	}
	return s.log[index-1].Term
}

package storetest

import (
	"slices"
	"strings"

	"github.com/dst/dst/detsim/simtest"
)

// promise is how a write became durable, in the word that a message has for it.
type promise string

const (
	durableAtOnce promise = "durable"
	durableBySync promise = "synced"
)

// syncs learns which kinds of file the engine syncs before it makes a promise. That tells
// an engine which syncs the wrong file, or none, from one which loses a write in another way.
type syncs struct {
	// recent holds the kinds that were synced since the writer's call began.
	recent []string
	// usual holds the fewest that a call has synced, if it synced any. The others may
	// include the work of the engine's background goroutines.
	usual map[promise][]string
}

func (s *syncs) beginCall() { s.recent = nil }

func (s *syncs) see(call simtest.DiskCall) {
	if call.Fault != syncError {
		return
	}
	if kind := kindOfFile(call.File); !slices.Contains(s.recent, kind) {
		s.recent = append(s.recent, kind)
	}
}

// promised notes that the writer's call has returned with a promise.
func (s *syncs) promised(p promise) {
	if usual := s.usual[p]; len(s.recent) > 0 && (usual == nil || len(s.recent) < len(usual)) {
		s.usual[p] = slices.Sorted(slices.Values(s.recent))
	}
}

// explain ends the first line of a message about a promise that power loss has broken.
func (s *syncs) explain(p promise) string {
	files := "no file"
	if usual := s.usual[p]; usual != nil {
		files = strings.Join(usual, " and ")
	}
	if p == durableBySync {
		return "; Sync syncs " + files
	}
	return "; a write syncs " + files
}

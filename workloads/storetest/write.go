package storetest

import (
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/dst/dst/detsim/simtest"
)

// smallValue is the size of value that every engine must take.
const smallValue = 1000

// newValue begins with a number of its own, so that a read shows which write it sees.
func (s *session) newValue(r *rand.Rand) string {
	longest := simtest.Pick(s.t, "value-size", 10, 100, 100, smallValue, smallValue, 10*smallValue)
	if s.refusesLarge {
		longest = min(longest, smallValue)
	}
	s.values++
	value := strconv.AppendInt(nil, int64(s.values), 10)
	// Letters that do not repeat keep compression from making every file tiny.
	for size := max(len(value)+1, 1+r.IntN(longest)); len(value) < size; {
		for bits := r.Uint64(); bits > 0 && len(value) < size; bits >>= 4 {
			value = append(value, 'a'+byte(bits&15))
		}
	}
	return string(value)
}

// change is a value for a cell. An empty one deletes.
type change struct {
	cell  *cell
	value string
}

// write makes a call that changes cells, each of which follows the one before it. The
// first follows previous, which is nil except for an append to a log.
func (s *session) write(name string, previous *cell, changes []change, do func() error) error {
	var follows []*version
	if previous != nil {
		follows = previous.now
	}
	for _, c := range changes {
		v := s.model.attempt(c.cell, c.value)
		v.follows, follows = follows, []*version{v}
	}
	err := s.call(name, func() error {
		err := do()
		if err != nil && s.diskErrors == 0 && slices.ContainsFunc(changes, func(c change) bool { return len(c.value) > smallValue }) {
			s.refused, s.refusesLarge = true, true
		}
		return err
	})
	if err != nil {
		return err
	}
	s.model.syncs.promised(durableAtOnce)
	for _, c := range changes {
		s.model.acknowledge(c.cell, s.Durable)
	}
	return nil
}

// seeBytes is see for what the engine has returned, where only nil means absent.
func (s *session) seeBytes(c *cell, value []byte) *version {
	if value != nil && len(value) == 0 {
		s.violate("Invented", "a read returns an empty value\n%s was never given one", c.name)
	}
	return s.see(c, string(value))
}

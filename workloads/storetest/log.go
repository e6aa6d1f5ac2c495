package storetest

import (
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/dst/dst/detsim/simtest"
)

// logStore is the workload of a log.
type logStore struct {
	*session
	log Log
}

// extent is what the workload has ever asked of a log.
type extent struct {
	// front is the highest index that the log may begin with, and back the highest that was appended.
	front, back uint64
}

func logOpener(open func(*simtest.T, string) (Log, error)) opener {
	return func(s *session) (Engine, store, error) {
		log, err := open(s.t, dataDir)
		if err == nil {
			requireFunctions(s.t, "Append, Read, Bounds and Close", log.Append != nil, log.Read != nil, log.Bounds != nil, log.Close != nil)
		}
		return log.Engine, logStore{s, log}, err
	}
}

func (s logStore) entry(index uint64) *cell {
	return s.model.cell("entry " + strconv.FormatUint(index, 10))
}

// bounds returns a first of last+1 for an empty log.
func (s logStore) bounds() (first, last uint64, err error) {
	err = s.call("Bounds", func() (err error) {
		first, last, err = s.log.Bounds()
		switch {
		case err != nil:
			return err
		case last > s.extent.back:
			s.violate("Invented", "the log ends at %d, beyond all that was appended", last)
		case last == 0 || last < first:
			first = last + 1
		case first > max(s.extent.front, 1):
			s.violate("Lost", "the log begins at %d, and no truncation went so far", first)
		}
		first = max(first, 1)
		return nil
	})
	return first, last, err
}

func (s logStore) operate(r *rand.Rand) error {
	first, last, err := s.bounds()
	if err != nil {
		return err
	}
	// What follows builds on the ends of the log, so they are checked first.
	s.see(s.entry(first-1), "")
	s.see(s.entry(last+1), "")
	if last < first {
		if err := s.verify(); err != nil {
			return err
		}
		return s.append(r, first)
	}
	for _, end := range []*cell{s.entry(first), s.entry(last)} {
		if len(holding(end.now, "")) == len(end.now) {
			return s.verify()
		}
	}
	// Truncating mostly a little lets the log grow over several files.
	distance := r.Uint64N(last-first+1) >> r.IntN(4)
	switch choice := r.IntN(simtest.Pick(s.t, "truncations", 6, 12, 50)); {
	case choice == 0 && distance > 0 && s.log.TruncateFront != nil:
		return s.truncateFront(first, first+distance)
	case choice == 1 && distance > 0 && s.log.TruncateBack != nil:
		keep := last - distance
		s.note("TruncateBack to %d, of %d to %d", keep, first, last)
		return s.write("TruncateBack", nil, s.removal(keep+1, last), func() error { return s.log.TruncateBack(keep) })
	case r.IntN(8) == 0:
		_, err := s.read(last - distance)
		return err
	}
	return s.append(r, last+1)
}

func (s logStore) append(r *rand.Rand, first uint64) error {
	var changes []change
	var entries [][]byte
	for i := range 1 + r.Uint64N(4) {
		value := s.newValue(r)
		changes, entries = append(changes, change{s.entry(first + i), value}), append(entries, []byte(value))
	}
	last := first + uint64(len(entries)) - 1
	s.extent.back = max(s.extent.back, last)
	s.note("Append %d to %d, from %.12q", first, last, changes[0].value)
	return s.write("Append", s.entry(first-1), changes, func() error { return s.log.Append(first, entries) })
}

func (s logStore) truncateFront(first, keep uint64) error {
	// If a crash could empty the log, nobody could say which index comes next.
	if s.Sync != nil && len(s.entry(keep).safe) > 1 {
		if err := s.sync(); err != nil {
			return err
		}
	}
	s.extent.front = max(s.extent.front, keep)
	s.note("TruncateFront to %d, from %d", keep, first)
	return s.write("TruncateFront", nil, s.removal(first, keep-1), func() error { return s.log.TruncateFront(keep) })
}

func (s logStore) removal(first, last uint64) (changes []change) {
	for i := first; i <= last; i++ {
		changes = append(changes, change{s.entry(i), ""})
	}
	return changes
}

func (s logStore) read(index uint64) (*version, error) {
	var value []byte
	err := s.call("Read", func() (err error) {
		value, err = s.log.Read(index)
		if err == nil && value == nil {
			s.violate("Lost", "Read returns nothing for an index within the bounds")
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.seeBytes(s.entry(index), value), nil
}

// verify also checks that the entries are of one history. Each alone may be right
// although a new entry is followed by one that a truncation or a crash had cut off.
func (s logStore) verify() error {
	first, last, err := s.bounds()
	var previous *version
	for i := uint64(1); i <= s.extent.back && err == nil; i++ {
		if i < first || i > last {
			s.see(s.entry(i), "")
			continue
		}
		var v *version
		v, err = s.read(i)
		if err == nil && previous != nil && !slices.Contains(v.follows, previous) {
			s.violate("Revived", "the log joins entries of two histories\nentry %d holds %s, which was not appended after %s",
				i, show(v.value), show(previous.value))
		}
		previous = v
	}
	return err
}

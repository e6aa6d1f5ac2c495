package monitor

import (
	"encoding/binary"
	"os"
)

// A pulse is a small file in which a process notes the seeds that it is running. It has a
// slot for each of the runs that are under way at once. A note costs one write, and wakes
// nobody. A [Watch] writes the pulse, and a [Supervisor] in another process reads it.

// Beat is the note that a run has started.
type Beat struct {
	// Count grows with each run.
	Count, Seed uint64
	// Owner numbers the simulation. It is zero once the run is over.
	Owner uint64
}

const beatSize = 24

// write cannot fail a run: a lost beat at worst makes a worker look hung, which is reported.
func (b Beat) write(pulse *os.File, slot int) {
	var data [beatSize]byte
	for i, n := range [...]uint64{b.Count, b.Seed, b.Owner} {
		binary.LittleEndian.PutUint64(data[8*i:], n)
	}
	_, _ = pulse.WriteAt(data[:], int64(slot)*beatSize)
}

// Supervisor knows which seeds another process is running, even after that process has
// died or hung. A worker's parent holds one for it. The monitor holds one for the test
// binary, and one for each of that binary's workers.
type Supervisor struct{ pulse *os.File }

// NewSupervisor makes an empty pulse, in the temporary directory, for a process to write.
func NewSupervisor() (Supervisor, error) {
	pulse, err := os.CreateTemp("", "detsim-pulse-")
	return Supervisor{pulse}, err
}

// supervise reads a pulse that another process has made. If the file is gone, the
// supervisor knows of no seeds.
func supervise(path string) Supervisor {
	pulse, _ := os.Open(path)
	return Supervisor{pulse}
}

// Path is that of the pulse.
func (s Supervisor) Path() string { return s.pulse.Name() }

// Latest is the beat of a process that runs one seed at a time. It is zero before the first.
func (s Supervisor) Latest() Beat {
	beat, _ := s.read(0)
	return beat
}

// running lists the seeds that one simulation has under way.
func (s Supervisor) running(owner uint64) (seeds []uint64) {
	for slot := 0; ; slot++ {
		beat, exists := s.read(slot)
		if !exists {
			return seeds
		}
		if beat.Owner == owner {
			seeds = append(seeds, beat.Seed)
		}
	}
}

func (s Supervisor) read(slot int) (_ Beat, exists bool) {
	var data [beatSize]byte
	_, err := s.pulse.ReadAt(data[:], int64(slot)*beatSize)
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(data[8*i:]) }
	return Beat{Count: word(0), Seed: word(1), Owner: word(2)}, err == nil
}

// Close deletes the pulse.
func (s Supervisor) Close() {
	if s.pulse.Close() == nil {
		_ = os.Remove(s.Path())
	}
}

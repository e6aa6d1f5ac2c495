// Package pulse lets a process note which seeds it is running, in a small file,
// so that another can tell after it has died or hung. A note costs one write,
// and wakes nobody.
package pulse

import (
	"encoding/binary"
	"os"
)

// Beat is the start of a run.
type Beat struct {
	// Count grows with each run.
	Count, Seed uint64
	// Owner numbers the simulation. It is zero once the run is over.
	Owner uint64
}

const beatSize = 24

// File has a slot for each of the runs that are under way at once.
type File struct{ *os.File }

// Create makes an empty file in the temporary directory.
func Create() (File, error) {
	file, err := os.CreateTemp("", "detsim-pulse-")
	return File{file}, err
}

// Open opens the file that another process has created.
func Open(path string) (File, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	return File{file}, err
}

// Put fills a slot. It cannot fail a run: a lost beat at worst makes a worker
// look hung, which is reported.
func (f File) Put(slot int, b Beat) {
	var data [beatSize]byte
	for i, n := range [...]uint64{b.Count, b.Seed, b.Owner} {
		binary.LittleEndian.PutUint64(data[8*i:], n)
	}
	_, _ = f.WriteAt(data[:], int64(slot)*beatSize)
}

// Get reads a slot, and reports whether it lies within the file.
func (f File) Get(slot int) (Beat, bool) {
	var data [beatSize]byte
	_, err := f.ReadAt(data[:], int64(slot)*beatSize)
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(data[8*i:]) }
	return Beat{Count: word(0), Seed: word(1), Owner: word(2)}, err == nil
}

// Remove closes the file and deletes it.
func (f File) Remove() {
	if f.Close() == nil {
		_ = os.Remove(f.Name())
	}
}

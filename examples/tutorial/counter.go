// Package ticket hands out numbered tickets, and never the same one twice.
// It is docs/tutorial.md's program, written against detsim.Env.
package ticket

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"

	"github.com/dst/dst/detsim/disk"
)

// next returns a new ticket, which is saved unless there is an error.
func next(d disk.FS) (int, error) {
	text, err := d.ReadFile("last")
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte("0")
	} else if err != nil {
		return 0, err
	}
	last, err := strconv.Atoi(string(text))
	if err != nil {
		return 0, err
	}
	return last + 1, save(d, last+1)
}

// save replaces the file in one step, so that a crash cannot leave half of it.
func save(d disk.FS, ticket int) error {
	f, err := d.Create("last.tmp")
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(f, ticket)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := d.Rename("last.tmp", "last"); err != nil {
		return err
	}
	return d.SyncDir(".")
}

// Package kept finds the saved failures that a package keeps under testdata, and notices
// those that no test runs. Such a file is an orphan: it would otherwise pass in silence.
package kept

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dst/dst/internal/explain/testbin"
	"github.com/dst/dst/internal/explore/saved"
)

// File is a saved failure under testdata.
type File struct {
	Path string
	*saved.Failure
	// settled says that a test has run the file, or that it has been reported as an orphan.
	settled atomic.Bool
}

// all is read once for the whole test binary.
var all = sync.OnceValues(func() (files []*File, err error) {
	testdata := filepath.Join(testbin.Dir, "testdata")
	if info, err := os.Stat(testdata); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, nil
	}
	// The separator at the end has the walk follow testdata if that is a symbolic link.
	err = filepath.WalkDir(testdata+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.EqualFold(filepath.Ext(path), saved.Extension) {
			return err
		}
		f, err := saved.Read(path)
		if err == nil {
			files = append(files, &File{Path: path, Failure: f})
		}
		return err
	})
	return files, err
})

// Take returns the files of the tests that the caller will run, and marks them as not orphaned.
func Take(answersFor func(test string) bool) (taken []*File, err error) {
	files, err := all()
	for _, f := range files {
		if answersFor(f.Test) {
			f.settled.Store(true)
			taken = append(taken, f)
		}
	}
	return taken, err
}

// Within reports whether test is the named test or a subtest of it, at any depth.
func Within(test, name string) bool {
	levels := strings.Split(test, "/")
	depth := min(len(levels), strings.Count(name, "/")+1)
	return saved.Alike(strings.Join(levels[:depth], "/"), name)
}

// isForeign reports whether the file belongs to another package that lies under testdata.
func (f *File) isForeign() bool {
	for dir := filepath.Dir(f.Path); filepath.Dir(dir) != testbin.Dir && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if sources, _ := fs.Glob(os.DirFS(dir), "*_test.go"); len(sources) > 0 {
			return true
		}
	}
	return false
}

package saved

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dst/dst/internal/explain/ownfile"
)

var fileKind = ownfile.Kind{Name: "a saved failure", Is: func(r io.Reader) bool {
	_, err := read("", r)
	return err == nil
}}

// errTaken says that a name belongs to something else, and that another may do.
var errTaken = errors.New("the name is taken")

// Save writes f to path, and returns where it went. It replaces only an earlier form
// of the same failure, whose comments it keeps. If path holds another failure, f gets
// a numbered name beside it. Origin is the file that f was replayed from, if any.
func (f *Failure) Save(path, origin string) (string, error) {
	for n := 1; ; n++ {
		name := ownfile.Numbered(path, n)
		if err := f.saveAt(name, origin); !errors.Is(err, errTaken) {
			return name, err
		}
	}
}

func (f *Failure) saveAt(path, origin string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		// Another process may have been quicker, and then its file is judged below.
		if err := create(path, f.Format()); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	merged := *f
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		source, _ := os.Stat(origin) // nil if there is none
		isOrigin := os.SameFile(info, source)
		switch old, err := Read(path); {
		case err != nil && strings.EqualFold(filepath.Ext(path), Extension):
			return errTaken
		case err != nil: // Writing refuses it below. Beside "main.go", a "main-2.go" would do harm too.
		case isOrigin && old.Resembles(f), !isOrigin && old.Cause == f.Cause && Alike(old.Test, f.Test):
			merged.Comments = mergeComments(old.Comments, f.Comments)
		default:
			return errTaken
		}
	}
	return fileKind.WriteBytes(path, merged.Format())
}

// create makes a whole file at once, and fails if it exists. It also avoids a name that
// differs from another only in letter case, which not every checkout could hold.
func create(path string, text []byte) error {
	dir, name := filepath.Dir(path), filepath.Base(path)
	entries, _ := os.ReadDir(dir) // writing reports a directory that is not there
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != name && strings.EqualFold(e.Name(), name) }) {
		return errTaken
	}
	draft := filepath.Join(dir, ".detsim-"+rand.Text())
	if err := fileKind.WriteBytes(draft, text); err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: errors.Unwrap(err)}
	}
	defer func() { _ = os.Remove(draft) }()
	if err := os.Link(draft, path); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.Rename(draft, path) // some file systems have no hard links
}

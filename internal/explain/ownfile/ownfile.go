// Package ownfile writes the files that flags name. It never replaces a file
// that detsim did not write, and never leaves half of one.
package ownfile

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Kind is a kind of file that detsim writes.
type Kind struct {
	// Name completes "it is not ...", as in "an event log".
	Name string
	// Is recognises the content of such a file, whichever release wrote it.
	Is func(io.Reader) bool
}

// Matching is the kind whose first few kilobytes match a regular expression.
func Matching(name, pattern string) Kind {
	return Kind{name, func(r io.Reader) bool {
		return regexp.MustCompile(pattern).MatchReader(bufio.NewReader(io.LimitReader(r, 8<<10)))
	}}
}

// Holding is the kind of a file that has no mark of ours, so that only the same bytes
// show that detsim wrote it.
func Holding(name string, data []byte) Kind {
	return Kind{name, func(r io.Reader) bool {
		old, err := io.ReadAll(io.LimitReader(r, int64(len(data))+1))
		return err == nil && bytes.Equal(old, data)
	}}
}

// Numbered is the nth choice of name for a file: "bug.detsim", "bug-2.detsim" and so on.
func Numbered(path string, n int) string {
	if n == 1 {
		return path
	}
	extension := filepath.Ext(path)
	return fmt.Sprint(strings.TrimSuffix(path, extension), "-", n, extension)
}

// FreeName returns path or, if something of another kind is there, a numbered name.
func (k Kind) FreeName(path string) string {
	for n := 1; ; n++ {
		name := Numbered(path, n)
		if _, err := os.Lstat(name); err != nil || k.Check(name) == nil {
			return name
		}
	}
}

// Check returns an error if writing path would lose something that is not of
// this kind. An empty file, a pipe or a device has nothing to lose.
func (k Kind) Check(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a directory, not %s", path, k.Name)
	case info.Size() == 0 || isStream(info):
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if !k.Is(file) {
		return fmt.Errorf("refusing to replace %s, which is not %s that detsim wrote; move it or choose another path", path, k.Name)
	}
	return nil
}

// Write makes content the whole of the file at path, if Check allows it. If the
// process dies meanwhile, the old file or the new one is left. A symbolic link
// is followed, and a pipe, a device or the process's own output is added to.
func (k Kind) Write(path string, content func(io.Writer) error) error {
	if err := k.Check(path); err != nil {
		return err
	}
	old, err := os.Stat(path)
	if err != nil {
		if _, err := os.Readlink(path); err == nil {
			return Append(path, content) // this creates what the link names
		}
		return replace(path, nil, content)
	}
	if isStream(old) {
		return Append(path, content)
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	return replace(target, old, content)
}

// WriteBytes is Write for content that is already made.
func (k Kind) WriteBytes(path string, data []byte) error {
	return k.Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Append adds content to a file that Write has started.
func Append(path string, content func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && standard(info) != nil {
		return content(standard(info)) // a second descriptor would have an offset of its own
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(content(file), file.Close())
}

// replace keeps the permissions of the old file, if there is one.
func replace(path string, old fs.FileInfo, content func(io.Writer) error) error {
	// Containers that share a directory may share a process id too, so the name is random.
	draft := filepath.Join(filepath.Dir(path), ".detsim-"+rand.Text())
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: errors.Unwrap(err)}
	}
	defer func() { _ = os.Remove(draft) }()
	if old != nil {
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	if err := errors.Join(content(file), file.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func isStream(info fs.FileInfo) bool { return !info.Mode().IsRegular() || standard(info) != nil }

// outputs are taken before a test can replace them.
var outputs = []*os.File{os.Stdout, os.Stderr}

// standard returns the standard output or error, if the shell has sent it to this file.
func standard(info fs.FileInfo) *os.File {
	for _, output := range outputs {
		if other, err := output.Stat(); err == nil && os.SameFile(info, other) {
			return output
		}
	}
	return nil
}

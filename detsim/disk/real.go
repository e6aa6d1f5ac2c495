package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"sync"

	"github.com/gofrs/flock"
)

// Real returns the machine's file system.
func Real() FS { return realFS{} }

type realFS struct{}

func (realFS) OpenFile(name string, flag int, perm fs.FileMode) (File, error) {
	f, err := os.OpenFile(name, flag, perm)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (r realFS) Open(name string) (File, error) { return r.OpenFile(name, os.O_RDONLY, 0) }

func (r realFS) Create(name string) (File, error) {
	return r.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o666)
}

func (realFS) ReadFile(name string) ([]byte, error) { return os.ReadFile(name) }

func (realFS) WriteFile(name string, data []byte, perm fs.FileMode) error {
	return os.WriteFile(name, data, perm)
}

func (realFS) Mkdir(name string, perm fs.FileMode) error    { return os.Mkdir(name, perm) }
func (realFS) MkdirAll(name string, perm fs.FileMode) error { return os.MkdirAll(name, perm) }
func (realFS) ReadDir(name string) ([]fs.DirEntry, error)   { return os.ReadDir(name) }
func (realFS) Stat(name string) (fs.FileInfo, error)        { return os.Stat(name) }
func (realFS) Rename(oldName, newName string) error         { return os.Rename(oldName, newName) }
func (realFS) Remove(name string) error                     { return os.Remove(name) }
func (realFS) RemoveAll(name string) error                  { return os.RemoveAll(name) }

func (realFS) SyncDir(name string) error {
	dir, err := os.Open(name)
	if err != nil {
		return err
	}
	// Windows refuses to flush a directory that os.Open has opened.
	if runtime.GOOS != "windows" {
		err = dir.Sync()
	}
	return errors.Join(err, dir.Close())
}

func (realFS) Lock(name string) (io.Closer, error) {
	lock := flock.New(name)
	held, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !held {
		return nil, &fs.PathError{Op: "lock", Path: name, Err: ErrLocked}
	}
	heldLocks.Store(lock, nil)
	return realLock{lock}, nil
}

// heldLocks keeps each lock's file from the garbage collector, which would close
// it, and so release a lock that its owner means to hold until the process ends.
var heldLocks sync.Map

type realLock struct{ lock *flock.Flock }

func (l realLock) Close() error {
	defer heldLocks.Delete(l.lock)
	return l.lock.Close()
}

//go:build unix

package disk_test

import (
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/dst/dst/detsim/disk"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simclock"
	"github.com/dst/dst/internal/sim/simdisk"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// contract is what both file systems must do. Each case starts in an empty
// working directory.
var contract = map[string]func(testing.TB, disk.FS){
	"write, seek and read": func(t testing.TB, d disk.FS) {
		f := open(t, d, "f", os.O_RDWR|os.O_CREATE)
		write(t, f, "hello world")
		at, err := f.Seek(-5, io.SeekEnd)
		require.NoError(t, err)
		require.EqualValues(t, 6, at)
		rest, err := io.ReadAll(f)
		require.NoError(t, err)
		require.Equal(t, "world", string(rest))
		n, err := f.ReadAt(make([]byte, 8), 6)
		require.Equal(t, 5, n)
		require.Same(t, io.EOF, err)
		require.NoError(t, f.Sync())
	},
	"holes and regrown tails hold zeros": func(t testing.TB, d disk.FS) {
		f := open(t, d, "f", os.O_RDWR|os.O_CREATE)
		write(t, f, "abcd")
		require.NoError(t, f.Truncate(2))
		_, err := f.WriteAt([]byte("z"), 5)
		require.NoError(t, err)
		require.NoError(t, f.Truncate(7))
		require.Equal(t, "ab\x00\x00\x00z\x00", read(t, d, "f"))
	},
	"appenders do not overwrite each other": func(t testing.TB, d disk.FS) {
		const flag = os.O_WRONLY | os.O_CREATE | os.O_APPEND
		a, b := open(t, d, "f", flag), open(t, d, "f", flag|os.O_SYNC)
		write(t, a, "1")
		write(t, b, "2")
		write(t, a, "3")
		require.Equal(t, "123", read(t, d, "f"))
	},
	"exclusive creation": func(t testing.TB, d disk.FS) {
		const flag = os.O_WRONLY | os.O_CREATE | os.O_EXCL
		open(t, d, "f", flag)
		f, err := d.OpenFile("f", flag, 0o600)
		require.ErrorIs(t, err, fs.ErrExist)
		require.True(t, f == nil, "a nil pointer must not hide in the interface")
	},
	"a removed file stays open": func(t testing.TB, d disk.FS) {
		f := open(t, d, "f", os.O_RDWR|os.O_CREATE)
		require.NoError(t, d.Remove("f"))
		write(t, f, "still here")
		require.NoError(t, f.Sync())
		info, err := f.Stat()
		require.NoError(t, err)
		require.EqualValues(t, 10, info.Size())
		_, err = d.Stat("f")
		require.True(t, os.IsNotExist(err))
	},
	"rename replaces, and handles follow their file": func(t testing.TB, d disk.FS) {
		require.NoError(t, d.WriteFile("old", []byte("loser"), 0o600))
		loser, f := open(t, d, "old", os.O_RDONLY), open(t, d, "new", os.O_WRONLY|os.O_CREATE)
		require.NoError(t, d.Rename("new", "old"))
		require.NoError(t, d.SyncDir("."))
		write(t, f, "winner")
		require.Equal(t, "winner", read(t, d, "old"))
		kept, err := io.ReadAll(loser)
		require.NoError(t, err)
		require.Equal(t, "loser", string(kept))
	},
	"directories list in order": func(t testing.TB, d disk.FS) {
		require.NoError(t, d.MkdirAll("a/c/d", 0o700))
		require.NoError(t, d.WriteFile("a/b", nil, 0o600))
		entries, err := d.ReadDir("a")
		require.NoError(t, err)
		require.Len(t, entries, 2)
		require.Equal(t, []string{"- b", "d c/"}, []string{fs.FormatDirEntry(entries[0]), fs.FormatDirEntry(entries[1])})
		require.NoError(t, open(t, d, "a", os.O_RDONLY).Sync())
		require.ErrorIs(t, d.Remove("a"), syscall.ENOTEMPTY)
		require.NoError(t, d.RemoveAll("a"))
		require.NoError(t, d.RemoveAll("a"))
		require.ErrorIs(t, d.SyncDir("a"), fs.ErrNotExist)
	},
	"a lock has one holder": func(t testing.TB, d disk.FS) {
		first, err := d.Lock("LOCK")
		require.NoError(t, err)
		require.Empty(t, read(t, d, "LOCK"))
		require.NoError(t, first.Close())
		second, err := d.Lock("LOCK")
		require.NoError(t, err)
		require.NoError(t, first.Close(), "closing again must not free another's lock")
		_, err = d.Lock("./LOCK")
		require.ErrorIs(t, err, disk.ErrLocked)
		require.NoError(t, second.Close())
		_, err = d.Lock("missing/LOCK")
		require.ErrorIs(t, err, fs.ErrNotExist)
	},
	"errors have package os's types": func(t testing.TB, d disk.FS) {
		_, err := d.Open("missing")
		require.Equal(t, &fs.PathError{Op: "open", Path: "missing", Err: syscall.ENOENT}, err)
		require.Equal(t, &os.LinkError{Op: "rename", Old: "a", New: "b", Err: syscall.ENOENT}, d.Rename("a", "b"))
		f, err := d.Create("f")
		require.NoError(t, err)
		require.NoError(t, f.Close())
		require.Equal(t, &fs.PathError{Op: "close", Path: "f", Err: fs.ErrClosed}, f.Close())
	},
	"bad names": func(t testing.TB, d disk.FS) {
		for name, want := range map[string]error{
			"":                         syscall.ENOENT,
			"a\x00b":                   syscall.EINVAL,
			strings.Repeat("x", 256):   syscall.ENAMETOOLONG,
			strings.Repeat("x/", 2048): syscall.ENAMETOOLONG,
		} {
			_, err := d.Stat(name)
			require.ErrorIs(t, err, want)
		}
	},
}

func TestContract(t *testing.T) {
	for name, check := range contract {
		t.Run(name+"/real", func(t *testing.T) {
			t.Chdir(t.TempDir())
			check(t, disk.Real())
		})
		t.Run(name+"/simulated", func(t *testing.T) {
			require.Nil(t, simulate(func(d disk.FS) { check(t, d) }))
		})
	}
}

// simulate runs f as a task, on a disk without faults.
func simulate(f func(disk.FS)) *kernel.Failure {
	k := kernel.New(kernel.Config{})
	h := k.AddHost("a")
	p := k.Boot(h)
	return k.Run(p, func() { f(simdisk.New(k, h, simclock.New(k, h)).For(p)) }).Failure
}

func open(t testing.TB, d disk.FS, name string, flag int) disk.File {
	f, err := d.OpenFile(name, flag, 0o600)
	require.NoError(t, err)
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func write(t testing.TB, f disk.File, text string) {
	_, err := io.WriteString(f, text)
	require.NoError(t, err)
}

func read(t testing.TB, d disk.FS, name string) string {
	b, err := d.ReadFile(name)
	require.NoError(t, err)
	return string(b)
}

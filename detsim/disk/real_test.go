package disk_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim/disk"
)

// A program that locks its directory for as long as it runs may well drop the lock's closer.
func TestARealLockOutlivesItsCloser(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a file that stays open cannot be removed")
	}
	name := t.TempDir() + "/LOCK"
	_, err := disk.Real().Lock(name)
	require.NoError(t, err)
	for range 3 {
		runtime.GC()
		time.Sleep(time.Millisecond) // for the finalizers
	}
	_, err = disk.Real().Lock(name)
	require.ErrorIs(t, err, disk.ErrLocked)
}

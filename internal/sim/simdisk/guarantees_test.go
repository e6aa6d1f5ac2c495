package simdisk

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/sim/kernel"
)

func withSettings(pairs ...string) kernel.Config {
	settings := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		settings[pair[0]] = pair[1]
	}
	return kernel.Config{Plan: kernel.Plan{Settings: settings}}
}

// tornSectors counts the seeds in which a sector ends up as it never was.
func tornSectors(t *testing.T, config kernel.Config) (torn int) {
	const size = 4 * SectorSize
	sweep(t, config, 200, func(m *machine) {
		now := bytes.Repeat([]byte("a"), size/2)
		m.save("f", string(now))
		f, r := m.open("f"), m.kernel.Stream("test")
		padded := func(b []byte) []byte { return append(slices.Clone(b), make([]byte, size-len(b))...) }
		versions := [][]byte{padded(now)}
		for i := range 4 {
			off := r.IntN(size)
			if r.IntN(5) == 0 {
				require.NoError(t, f.Truncate(int64(off-off%SectorSize)))
			} else {
				_, err := f.WriteAt(bytes.Repeat([]byte{byte('b' + i)}, 1+r.IntN(size-off)), int64(off))
				require.NoError(t, err)
			}
			versions = append(versions, padded([]byte(m.read("f"))))
		}
		m.powerCycle()
		got := padded([]byte(m.read("f")))
		for off := 0; off < size; off += SectorSize {
			if !slices.ContainsFunc(versions, func(v []byte) bool { return bytes.Equal(v[off:off+SectorSize], got[off:off+SectorSize]) }) {
				torn++
				return
			}
		}
	})
	return torn
}

func TestAtomicSectors(t *testing.T) {
	for _, style := range []string{"prefix", "scatter"} {
		assert.Positive(t, tornSectors(t, withStyle(style)), style)
		assert.Zero(t, tornSectors(t, withSettings("disk.power-loss", style, "disk.sectors", "atomic")), style)
	}
	result := attempt(t, withSettings("disk.sectors", "whole"), func(m *machine) {
		m.write(m.open("f"), "x")
		m.powerCycle()
	})
	require.NotNil(t, result.Failure)
	assert.Contains(t, result.Failure.Message, "want one of atomic, torn")
}

func TestSectorsAndNamesAreSetApart(t *testing.T) {
	twoFiles := func(m *machine) {
		require.NoError(t, m.WriteFile("a", nil, 0o600))
		require.NoError(t, m.WriteFile("b", nil, 0o600))
	}
	const onlyLater = absent + " "
	assert.Contains(t, outcomesWith(t, withSettings("disk.sectors", "atomic"), twoFiles, files("a", "b")), onlyLater)
	assert.NotContains(t, outcomesWith(t, withSettings("disk.names", "ordered"), twoFiles, files("a", "b")), onlyLater)
}

func TestLinuxSyncsThePathWithTheFile(t *testing.T) {
	linux := withSettings("disk.names", "linux")
	create := func(m *machine) {
		require.NoError(t, m.MkdirAll("d/e", 0o700))
		m.save("d/e/f", "data")
	}
	assert.Equal(t, []string{absent, "data"}, outcomes(t, create, files("d/e/f")))
	assert.Equal(t, []string{"data"}, outcomesWith(t, linux, create, files("d/e/f")))
	assert.Equal(t, []string{absent + " data", "data " + absent}, outcomesWith(t, linux, func(m *machine) {
		m.save("tmp", "data")
		require.NoError(t, m.Rename("tmp", "f"))
	}, files("tmp", "f")), "a rename still needs a sync")
}

func TestSyncWriteCoversOnlyItsPages(t *testing.T) {
	got := outcomesWith(t, withSettings("disk.sectors", "atomic"), func(m *machine) {
		m.save("f", strings.Repeat("old.", PageSize))
		plain := m.open("f")
		synced, err := m.OpenFile("f", os.O_WRONLY|os.O_SYNC, 0)
		require.NoError(t, err)
		require.NoError(t, plain.Truncate(2*PageSize))
		m.write(plain, strings.Repeat("new.", PageSize/4+1))
		m.write(synced, "safe")
	}, func(m *machine) string {
		text := m.read("f")
		require.Len(t, text, 2*PageSize)
		return text[:8] + text[PageSize-4:PageSize+4]
	})
	assert.Equal(t, []string{"safenew.new.new.", "safenew.new.old."}, got)
}

func TestFailedWritesLeaveTheOffset(t *testing.T) {
	for s, flag := range map[*kernel.Site]int{syncErrorSite: os.O_SYNC, writeErrorSite: os.O_APPEND} {
		run(t, withFault(s), func(m *machine) {
			m.save("f", "data")
			f, err := m.OpenFile("f", os.O_WRONLY|flag, 0)
			require.NoError(t, err)
			m.awaitFault()
			_, err = f.Write([]byte("record"))
			require.ErrorIs(t, err, syscall.EIO)
			at, _ := f.Seek(0, io.SeekCurrent)
			require.Zero(t, at)
			require.EqualValues(t, 1, m.device.InjectedErrors())
		})
	}
}

func TestHolesNeedRoomOnlyWhenWritten(t *testing.T) {
	run(t, kernel.Config{}, func(m *machine) {
		f := m.open("f")
		m.device.Fill()
		require.NoError(t, f.Truncate(1<<20))
		_, err := f.WriteAt([]byte("x"), PageSize)
		require.ErrorIs(t, err, syscall.ENOSPC)
	})
}

func TestEntryOfRemovedFileHasNoInfo(t *testing.T) {
	run(t, kernel.Config{}, func(m *machine) {
		m.save("f", "data")
		entries, err := m.ReadDir(".")
		require.NoError(t, err)
		require.NoError(t, m.Remove("f"))
		_, err = entries[0].Info()
		require.ErrorIs(t, err, fs.ErrNotExist)
	})
}

func TestDigestCoversBytesAndNames(t *testing.T) {
	digests := map[uint64]bool{}
	variants := [][3]string{{"a", "b", "1"}, {"a", "b", "2"}, {"a", "c", "1"}, {"c", "b", "1"}}
	for _, v := range variants {
		digests[run(t, kernel.Config{}, func(m *machine) {
			m.save(v[0], v[2])
			require.NoError(t, m.Rename(v[0], v[1]))
		}).Digest] = true
	}
	assert.Len(t, digests, len(variants))
}

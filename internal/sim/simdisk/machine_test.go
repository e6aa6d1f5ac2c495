package simdisk

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/dst/dst/detsim/disk"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simclock"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// machine is a host whose disk the test's own task uses, so that the test
// outlives its crashes.
type machine struct {
	disk.FS
	t      testing.TB
	kernel *kernel.Kernel
	host   *kernel.Host
	proc   *kernel.Proc
	device *Device
}

func attempt(t testing.TB, config kernel.Config, f func(*machine)) kernel.Result {
	k := kernel.New(config)
	m := &machine{t: t, kernel: k, host: k.AddHost("a")}
	m.device = New(k, m.host, simclock.New(k, m.host))
	m.restart()
	return k.Run(k.Boot(k.AddHost("test")), func() { f(m) })
}

func run(t testing.TB, config kernel.Config, f func(*machine)) kernel.Result {
	t.Helper()
	result := attempt(t, config, f)
	require.Nil(t, result.Failure, "seed %d", config.Seed)
	require.False(t, t.Failed(), "seed %d", config.Seed)
	return result
}

// sweep returns how often each site fired and each probe was reached.
func sweep(t *testing.T, config kernel.Config, seeds uint64, f func(*machine)) map[string]uint64 {
	t.Helper()
	counts, sites := map[string]uint64{}, kernel.Sites()
	for config.Seed = range seeds {
		for i, c := range run(t, config, f).Coverage {
			counts[sites[i].Name] += c.Reached + c.Fired
		}
	}
	return counts
}

func withStyle(style string) kernel.Config { return withSettings("disk.power-loss", style) }

func (m *machine) restart() {
	m.proc = m.kernel.Boot(m.host)
	m.FS = m.device.For(m.proc)
}

func (m *machine) powerCycle() {
	m.proc.Kill()
	m.device.PowerOff()
	m.restart()
}

// open makes the name durable, if it is in the root.
func (m *machine) open(name string) disk.File {
	f, err := m.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o600)
	require.NoError(m.t, err)
	require.NoError(m.t, m.SyncDir("."))
	return f
}

func (m *machine) write(f disk.File, text string) {
	_, err := f.Write([]byte(text))
	require.NoError(m.t, err)
}

// save makes the bytes durable, but not the name.
func (m *machine) save(name, text string) {
	f, err := m.Create(name)
	require.NoError(m.t, err)
	m.write(f, text)
	require.NoError(m.t, f.Sync())
}

const absent = "(absent)"

func (m *machine) read(name string) string {
	b, err := m.ReadFile(name)
	if os.IsNotExist(err) {
		return absent
	}
	require.NoError(m.t, err)
	return string(b)
}

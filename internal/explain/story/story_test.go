package story

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simdisk"
	"github.com/dst/dst/internal/sim/world"
)

// run makes up the events of one host, "a".
type run struct {
	Collector
	kernel.Result
}

func (r *run) add(kind kernel.Kind, a int64, text string, detail kernel.Detail) {
	r.Time += 100 * time.Millisecond
	r.Record(kernel.Record{Event: kernel.Event{Kind: kind, Host: 1, A: a}, Time: r.Time, Text: text, HostName: "a", Detail: detail})
}

func (r *run) log(format string, args ...any) {
	r.add(kernel.KindLog, 0, fmt.Sprintf(format, args...), kernel.Detail{})
}

func (r *run) lines() (lines []string) {
	r.Hosts, r.Failure = []string{"test", "a"}, &kernel.Failure{Property: "Kept", Message: "a write is gone\nand more", Time: r.Time}
	for _, line := range r.Tell(&r.Result) {
		lines = append(lines, line.String())
	}
	return lines
}

func TestOnlyTheLogLinesThatMatterAreTold(t *testing.T) {
	r := new(run)
	boot := func(n int64) {
		r.add(kernel.KindBoot, n, "", kernel.Detail{})
		r.log("[WARN] running without TLS")
		r.log("[INF] listening on port %d", 80+n)
	}
	boot(1)
	r.add(kernel.KindFault, 1, "", kernel.Detail{Fault: &kernel.Fault{Kind: world.PowerLoss, Hosts: []string{"a"}}})
	r.add(kernel.KindDown, 0, "power loss", kernel.Detail{})
	r.Time -= 100 * time.Millisecond
	r.add(kernel.KindDisk, 0, "power loss took 1.blk", kernel.Detail{Damage: true, File: "1.blk"})
	boot(2)
	r.log("[INF] rebuilding \x1b1.blk")
	for i := range 30 {
		r.log("[WARN] peer %d is slow", i)
	}
	r.log("[INF] an odd but harmless thing")
	for range 3 {
		r.add(kernel.KindDown, 0, "exit: exit status 1", kernel.Detail{})
	}
	assert.Equal(t, []string{
		"0.400s power loss on a",
		"0.500s a: power loss took 1.blk",
		`0.900s a logs: rebuilding \x1b1.blk`,
		"4.100s a exits: exit status 1, after it logs: WARN peer 29 is slow (3 times, up to 4.300s)",
		"4.300s Kept fails: a write is gone",
	}, r.lines())
}

func TestTheLatestUseOfEachWeakSettingIsTold(t *testing.T) {
	r := new(run)
	for _, text := range []string{"a was undone, as posix allows", "b was torn, as torn allows", "c was undone, as posix allows"} {
		r.add(kernel.KindDisk, simdisk.Weakness, text, kernel.Detail{})
	}
	r.Time += time.Second
	assert.Equal(t, []string{"0.200s a: b was torn, as torn allows", "0.300s a: c was undone, as posix allows", "1.300s Kept fails: a write is gone"}, r.lines())
}

func TestCommonFaultsAreFolded(t *testing.T) {
	r := new(run)
	for i := range 500 {
		r.Faults = append(r.Faults, kernel.Fault{Time: time.Duration(i) * time.Millisecond, Type: kernel.Switched, Kind: fmt.Sprint("switch/a.go:", i), For: 1})
	}
	r.Faults = append(r.Faults, kernel.Fault{Time: 7 * time.Millisecond, Type: kernel.Fired, Kind: "disk/write-error", Hosts: []string{"a"}})
	assert.Equal(t, []string{
		"0.000s (500 small faults, up to 0.499s: a goroutine is held up ×500)",
		"0.007s disk/write-error on a",
		"0.000s Kept fails: a write is gone",
	}, r.lines())
}

func TestLandmarksComeFromBeforeRecordingBegins(t *testing.T) {
	var c Collector
	k := kernel.New(kernel.Config{Seed: 1, Record: c.Record, RecordFrom: 1000, Plan: kernel.Plan{Settings: map[string]string{"disk.power-loss": "lose"}}})
	w := world.New(k)
	result := w.Run(func(*world.Boot) {
		_, err := w.AddHost("a", func(b *world.Boot) error { return b.Disk.WriteFile("log", []byte("abc"), 0o666) })
		require.NoError(t, err)
		k.Sleep("the write", time.Second)
		w.Script(kernel.Fault{Kind: world.PowerLoss, Hosts: []string{"a"}})
		for range 2000 {
			k.Sleep("time to pass", time.Millisecond)
		}
	})
	lines := c.Tell(&result)
	require.Less(t, c.seen, 1100)
	require.GreaterOrEqual(t, len(lines), 2)
	assert.Equal(t, "1.000s power loss on a, to the end", lines[0].String())
	assert.Equal(t, Damage, lines[1].Kind)
}

var logLines = map[string]string{
	`{"level":"warn","ts":"2000-01-01T00:00:00Z","caller":"a/b.go:7","msg":"slow \"disk\"","took":"2 s","n":3}`: `WARN slow "disk" took="2 s" n=3 caller=a/b.go:7`,
	`{"level":"error","msg":"cut short","data":"abc`:                                                            "ERROR cut short",
	`time=2000-01-01T00:00:00Z level=INFO msg="wal: cut" file=log`:                                              "wal: cut file=log",
	"[7] 2000/01/01 00:00:01.000002 [ERR] Stream 'a' failed":                                                    "ERROR Stream 'a' failed",
	"2000-01-01T00:00:00.000Z [WARN]  raft: no leader":                                                          "WARN raft: no leader",
	"2000/01/01 00:00:01 listening on :80":                                                                      "listening on :80",
	"2000/01/01 00:00:01 [main] started":                                                                        "[main] started",
	"2000-01-01 00:00:01.000 UTC [12] PANIC:  could not locate a checkpoint":                                    "FATAL could not locate a checkpoint",
	"2000-01-01 00:00:01.000 UTC [12] LOG:  ready":                                                              "ready",
	"1:M 01 Jan 2000 00:00:01.000 # Bad file format":                                                            "WARN Bad file format",
	"E0101 00:00:01.000002       7 sync.go:40] no lease":                                                        "ERROR no lease",
	"panic: index out of range":                                                                                 "FATAL panic: index out of range",
	`{"no":"message"}`:                                                                                          `{"no":"message"}`,
	"":                                                                                                          "",
}

func TestLoggersFramingIsRemoved(t *testing.T) {
	for text, want := range logLines {
		assert.Equal(t, want, ParseLog(text).String())
	}
}

func FuzzParseLog(f *testing.F) {
	for text := range logLines {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		require.LessOrEqual(t, len(ParseLog(text).Brief()), maxTold+len("…"))
	})
}

func TestWhatPassingRunsLogTooIsNotTold(t *testing.T) {
	healed := func(lines ...string) *run {
		r := new(run)
		r.add(kernel.KindFault, 1, "", kernel.Detail{Fault: &kernel.Fault{Kind: world.Pause, Hosts: []string{"a"}}})
		for _, line := range append(lines, "[WARN] peer is slow") {
			r.log("%s", line)
		}
		return r
	}
	r := healed("[INF] receiving a snapshot", "[INF] snapshot saved", "[INF] snapshot applied")
	require.Equal(t, []string{"0.500s a logs: WARN peer is slow"}, r.lines()[1:2])
	for range 3 {
		r.Passes(&healed().Collector)
	}
	lines := r.lines()
	assert.Equal(t, []string{"0.200s a logs: receiving a snapshot", "0.300s a logs: snapshot saved", "0.400s a logs: snapshot applied"}, lines[1:len(lines)-1])
}

func TestOfManyHarmedFilesTheOneWrittenLastIsNamed(t *testing.T) {
	r := new(run)
	r.add(kernel.KindBoot, 1, "", kernel.Detail{})
	r.add(kernel.KindDisk, 0, "write wal: 1 bytes at 0", kernel.Detail{})
	for i, file := range strings.Fields("wal a b c d e f g") {
		r.Record(kernel.Record{
			Event: kernel.Event{Kind: kernel.KindDisk, Host: 1}, Time: r.Time, Text: "power loss took " + file, HostName: "a",
			Detail: kernel.Detail{Damage: true, File: file, Bytes: int64(i + 1)},
		})
	}
	assert.Contains(t, r.lines(), "0.200s a: power loss took wal")
}

func TestTrafficBetweenPeersIsNotTold(t *testing.T) {
	r := new(run)
	send := func(from, to kernel.HostID, label string) {
		e := kernel.Event{Kind: kernel.KindSend, Host: from, Peer: to}
		r.Record(kernel.Record{Event: e, Text: label, HostName: "a", PeerName: "b", Detail: kernel.Detail{Port: 40000, PeerPort: 80}})
	}
	send(0, 1, "PUT x")
	for range routineCount/2 + 1 {
		send(1, 2, "APPEND x")
		send(2, 1, "VOTE x")
	}
	r.Time = time.Second
	assert.Equal(t, []string{"0.000s a sends to b: PUT x (it never arrives)", "1.000s Kept fails: a write is gone"}, r.lines())
}

func TestOnlyTheLongestHoldsAtTheServerAreKept(t *testing.T) {
	const ms = time.Millisecond
	hold := func(name string, host kernel.HostID, at, length time.Duration, crash string) Line {
		f := &kernel.Fault{Type: kernel.Held, For: length, Crash: kernel.Crash{Kind: crash}}
		return lineOf(Fault, name, Event{Record: kernel.Record{Event: kernel.Event{Host: host}, Time: at, Detail: kernel.Detail{Fault: f}}})
	}
	var told []string
	for _, l := range (&servedSpan{server: 1, from: 100 * ms, until: 200 * ms}).foldHolds([]Line{
		hold("over before", 1, 10*ms, 80*ms, ""),
		hold("ends in a crash", 2, 20*ms, ms, world.PowerLoss),
		hold("reaches into it", 1, 90*ms, 30*ms, ""),
		hold("brief", 1, 110*ms, ms, ""),
		hold("elsewhere", 2, 120*ms, 90*ms, ""),
		hold("long", 1, 130*ms, 50*ms, ""),
	}) {
		told = append(told, l.Text)
	}
	assert.Equal(t, []string{"(3 other holds of goroutines or threads, the last at 0.130s)", "ends in a crash", "reaches into it", "long"}, told)
}

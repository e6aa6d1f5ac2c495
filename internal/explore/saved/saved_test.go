package saved

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/sim/kernel"
)

var version1 = &Failure{
	Test: "TestChaos/small", Property: "Election Safety", Digest: 0xdeadbeef,
	Case: Case{
		Seed:     42,
		Settings: map[string]string{"break": "", "hostile": "1.5s", "nodes": "3"},
		Keep:     map[string]Ranges{"client-1": {{0, 3}, {7, 7}}, "slow client": nil},
		Faults: []kernel.Fault{
			{Time: 250 * time.Microsecond, Nth: 2, Type: kernel.Fired, Kind: "net/datagram-loss", Hosts: []string{"n1"}, Peers: []string{"n2"}},
			{Time: 1200 * time.Millisecond, Nth: 3, Kind: "partition", Hosts: []string{"n1"}, Peers: []string{"n2", "n3"}, For: 300 * time.Millisecond},
			{Time: 1450 * time.Millisecond, Kind: "power-loss", Hosts: []string{"n2"}},
			{Time: 2 * time.Second, Kind: "clock-jump", Hosts: []string{"n3"}, Skew: -time.Minute},
		},
	},
}

func fixture(tb testing.TB) string {
	tb.Helper()
	text, err := os.ReadFile("testdata/version1.detsim")
	require.NoError(tb, err)
	return string(text)
}

func TestVersion1(t *testing.T) {
	got, err := Read("testdata/version1.detsim")
	require.NoError(t, err)
	require.True(t, got.Loose, "it has no checksum to show that its names are as they were saved")
	got.Loose = false
	require.Equal(t, version1, got)
}

func TestVersion2(t *testing.T) {
	got, err := Read("testdata/version2.detsim")
	require.NoError(t, err)
	require.Equal(t, version1, got)
}

func TestVersion3(t *testing.T) {
	want := &Failure{
		Test: "TestBank", Property: "Balanced", Digest: 0xdeadbeef, Cause: Cause{0xabcd, 0x12345678}, Rate: Rate{10, 57},
		Executables: map[string]string{"postgres": "0123456789abcdef"},
		Case:        Case{Seed: 42, Settings: map[string]string{"scheduler": "uniform"}, Keep: map[string]Ranges{"client-1": {{0, 3}, {7, 7}}}},
	}
	want.Faults = []kernel.Fault{{
		Time: time.Millisecond, Type: kernel.Switched, Kind: "switch/Bank.Move", Hosts: []string{"n1"},
		Switch: kernel.Switch{Goroutine: 0xfedcba98, Passed: 2, Then: 5}, Line: "bank.go:17",
	}, {
		Time: 1500 * time.Millisecond, Type: kernel.Held, Kind: "hold/fsync/Log.sync/00ff00/2", Hosts: []string{"n1"},
		For: 10 * time.Millisecond, Crash: kernel.Crash{Kind: "kill", For: time.Second}, Line: "log.go:7",
	}}
	text, err := os.ReadFile("testdata/version3.detsim")
	require.NoError(t, err)
	require.Equal(t, string(text), string(want.Format()))
	got, err := Parse("f", string(text))
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestOlderFilesNameLines(t *testing.T) {
	for _, text := range []string{"2\nset scheduler pct", "3\nat 0s site switch/a.go:7 n1", "3\nat 0s site hold/lock/a.go:7/00ff00 n1"} {
		got, err := Parse("f", "detsim-failure "+text+"\ntest T\nseed 1\nend")
		require.NoError(t, err)
		require.Equal(t, kernel.NamingLines, got.Settings[kernel.SettingNaming], text)
	}
}

func TestSwitchesAreSaved(t *testing.T) {
	at := func(s kernel.Switch, stall time.Duration) kernel.Fault {
		return kernel.Fault{Type: kernel.Switched, Kind: "switch/Get", Hosts: []string{"n1"}, Switch: s, For: stall}
	}
	want := []kernel.Fault{at(kernel.Switch{Goroutine: 0xfedcba98, Passed: 2, Then: 5}, 0), at(kernel.Switch{Brief: true}, 0), at(kernel.Switch{Goroutine: 1}, time.Millisecond)}
	got, err := Parse("f", string((&Failure{Test: "T", Case: Case{Faults: want}}).Format()))
	require.NoError(t, err)
	require.Equal(t, want, got.Faults)
	require.Equal(t, kernel.SwitchesListed, got.Override(nil)[kernel.SettingSwitches])
	require.Empty(t, got.Misfits(Names{Hosts: []string{"n1"}}))
}

func TestHoldsAreSaved(t *testing.T) {
	hold := func(d time.Duration, crash string, down time.Duration) kernel.Fault {
		return kernel.Fault{Type: kernel.Held, Kind: "hold/fsync/Put/00ff00/1", Hosts: []string{"n1"}, For: d, Crash: kernel.Crash{Kind: crash, For: down}}
	}
	want := []kernel.Fault{hold(time.Second, "", 0), hold(0, "kill", time.Minute), hold(time.Millisecond, "power-loss", time.Hour), hold(1, "kill", 0)}
	text := string((&Failure{Test: "T", Case: Case{Faults: want}}).Format())
	got, err := Parse("f", text)
	require.NoError(t, err)
	require.Equal(t, want, got.Faults)
	require.Empty(t, got.Misfits(Names{Hosts: []string{"n1"}}))
	_, err = Parse("f", strings.Replace(text, "then kill", "then pause", 1))
	require.ErrorContains(t, err, "want kill or power-loss")
}

func TestDamageIsSaved(t *testing.T) {
	want := []kernel.Fault{
		{Kind: "bit-flip", Hosts: []string{"n1"}, Damage: kernel.Damage{File: "a b/#1,\xff", Offset: 1 << 40, Bit: 7}},
		{Kind: "file-cut", Hosts: []string{"n1"}, Damage: kernel.Damage{File: "Data/log"}},
	}
	text := string((&Failure{Test: "T", Case: Case{Faults: want}}).Format())
	got, err := Parse("f", text)
	require.NoError(t, err)
	require.Equal(t, want, got.Faults)
	_, err = Parse("f", strings.Replace(text, "bit 7", "bit 8", 1))
	require.ErrorContains(t, err, "too large")
	_, err = Parse("f", strings.Replace(text, "file Data/log", "", 1))
	require.ErrorContains(t, err, "needs one host and a file")
}

func TestEveryCutIsNoticed(t *testing.T) {
	text := string(version1.Format())
	for n := range strings.LastIndex(text, "end") + len("end") {
		_, err := Parse("f", text[:n])
		require.Error(t, err, text[:n])
	}
	_, err := Parse("f", text[:strings.Index(text, "at 2s")])
	require.ErrorContains(t, err, "cut short")
}

func TestTypedNamesAreKnown(t *testing.T) {
	for edit, typed := range map[[2]string]bool{
		{"nodes 3", "nodes 5"}: false, {"TestChaos", "TestNew"}: false, {"nodes", "nodez"}: true, {"n3 by", "n4 by"}: true,
	} {
		got, err := Parse("f", strings.Replace(string(version1.Format()), edit[0], edit[1], 1))
		require.NoError(t, err)
		require.Equal(t, typed, got.Typed, edit)
	}
}

func TestNamesWithoutQuotes(t *testing.T) {
	for text, want := range map[string]string{
		"TestA/two  words # why": "TestA/two words", "TestA/x#01": "TestA/x#01", "TestA/#00#why": "TestA/#00", "TestA/1,2": "TestA/1,2",
	} {
		got, err := Parse("f", "detsim-failure 1\nseed 1\nproperty Log Matching # why\nkeep slow client None\ntest "+text)
		require.NoError(t, err)
		require.Equal(t, want, got.Test)
		require.Contains(t, got.Keep, "slow client")
		require.Equal(t, "Log Matching", got.Property)
	}
}

func TestTypedNamesMatchInAnyCase(t *testing.T) {
	c := Case{
		Settings: map[string]string{"Nodes": "3", "n": "1", "N": "2", "nodez": "4"},
		Faults:   []kernel.Fault{{Type: kernel.Fired, Kind: "Net/Datagram_Loss", Hosts: []string{"N1"}, Peers: []string{"n9"}}},
	}
	run := Names{Settings: []string{"nodes", "n", "N"}, Hosts: []string{"n1"}, Sites: []string{"net/datagram-loss"}}
	require.Equal(t, []string{"setting Nodes", "setting nodez", "site Net/Datagram_Loss", "host N1", "host n9"}, c.Misfits(run))
	c.Loose = true
	require.Equal(t, []string{"setting nodez", "host n9"}, c.Misfits(run))
	require.Equal(t, map[string]string{"Nodes": "3", "nodes": "3", "n": "1", "N": "2", "nodez": "4", "size": "5"},
		c.Override(map[string]string{"NODES": "7", "size": "5"}))
}

func TestEditedFilesReadTheSame(t *testing.T) {
	for _, edit := range [][]string{
		{"\n", "\r\n"},
		{"\n", "\r"},
		{"\n", "  # why\n\n\t"},
		{"detsim-failure", "\uFEFF\nDETSIM-FAILURE"},
		{"at ", "AT\t", "power-loss", "Power-Loss", " to ", " TO ", "300ms", "0.3S"},
		{"n2,n3", "n2 , n3", "0-3,7", "7, 2-3, 0-2", "seed 42", "seed\u00a00x2A"},
	} {
		got, err := Parse("f", strings.TrimRight(strings.NewReplacer(edit...).Replace(fixture(t)), "\n"))
		require.NoError(t, err, edit)
		got.Comments, got.Loose = nil, false
		require.Equal(t, version1, got, edit)
	}
}

func TestDamageNamesItsLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"failure 1", "failure 4", "f:1: the file has version 4"},
		{"detsim-failure 1", "{}", "f:1: this is not a saved failure"},
		{"detsim-failure 1", "\xff\xfed\x00", "f:1: the text is not UTF-8"},
		{"seed 42", "seed 4x", `f:5: the seed "4x" is not a number`},
		{"seed 42", "", `without a "seed" line`},
		{`"Election Safety"`, `"Election" Safety`, `f:6: unexpected "Safety"`},
		{`Safety"`, "Safety", "f:6: the property has a badly formed quotation"},
		{"set hostile", "set nodes", `f:11: "set nodes" is given twice`},
		{"0-3", "3-0", "f:13: the range 3-0 runs backwards"},
		{"at 1.2s", "at 1.2", `f:17: "1.2" is not a time with a unit`},
		{" to n2,n3", "", "f:17: partition needs its other side"},
		{"n2,n3", "n2 n3", "f:17: partition does not take \"n3\""},
		{"for 300ms", "for -1s", "f:17: the time -1s is negative"},
		{"power-loss n2", "power-loss", "f:18: the line ends where a host should be"},
		{"at 2s", "<<<<<<< HEAD", "f:19: unknown keyword"},
	} {
		_, err := Parse("f", strings.Replace(fixture(t), c.old, c.new, 1))
		require.ErrorContains(t, err, c.want)
	}
}

func TestPlanDropsWhatIsNotKept(t *testing.T) {
	drop := DropOp(version1.Keep)
	var kept []int
	for n := range 10 {
		if !drop("client-1", n) {
			kept = append(kept, n)
		}
	}
	require.Equal(t, []int{0, 1, 2, 3, 7}, kept)
	require.True(t, drop("slow client", 0))
	require.True(t, drop("Slow_Client", 0))
	require.False(t, drop("not listed", 0))
}

func FuzzParse(f *testing.F) {
	f.Add(fixture(f))
	f.Add(string(version1.Format()))
	f.Add("detsim-failure 1\ntest T\nseed 1\nat 0s/1 site switch/a.go:7 n1 goroutine 1f then 2e briefly for 1ms")
	f.Add("# a\ndetsim-failure 3 # b\ntest T#c\nseed 1\ncause 1/2\nrate 1/2\nat 0s site switch/F n1 line a.go:7 # d\nend\n# e")
	f.Fuzz(func(t *testing.T, text string) {
		first, err := Parse("f", text)
		if err != nil {
			require.Regexp(t, `^f:\d+: `, err.Error())
			return
		}
		second, err := Parse("f", string(first.Format()))
		require.NoError(t, err)
		for _, c := range first.Comments {
			for _, line := range c.lines() {
				require.Contains(t, string(second.Format()), line)
			}
		}
		first.Typed, first.Loose, first.Comments, second.Comments = false, false, nil, nil
		require.Equal(t, first, second)
	})
}

func TestSitesOfEarlierReleasesGetTodaysNames(t *testing.T) {
	old := &Failure{Test: "T", Digest: 1, Case: Case{Faults: []kernel.Fault{{Type: kernel.Fired, Kind: "net/env-lookup-failure", Hosts: []string{"n1"}}}}}
	got, err := Parse("f", string(old.Format()))
	require.NoError(t, err)
	require.Equal(t, "net/lookup-failure", got.Faults[0].Kind)
	require.False(t, got.Typed)
}

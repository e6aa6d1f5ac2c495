package eventlog

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func diff(t *testing.T, a, b string, options DiffOptions) *Comparison {
	t.Helper()
	c, err := Diff(NewReader("A", strings.NewReader(a)), NewReader("B", strings.NewReader(b)), options)
	require.NoError(t, err)
	return c
}

func TestDiffShowsWhereLogsPart(t *testing.T) {
	log := fixture(t)
	assert.Equal(t, `The logs part in run 1, after 4 events in common.
--- A:7 (TestPing, seed 18446744073709551615)
+++ B:7 (TestPing, seed 18446744073709551615)
  #4        0.000001s  a      sends m1 to b: ping
- #5        0.000251s  a      m1 reaches b
- #6        0.000300s  a      FAULT cut a from b for 1ms
+ #5        0.000251s  a      m1 reaches b
+ #6        0.000300s  a      FAULT cut a from b for 1ms
Event 5 differs in time (by 7ns).
`, diff(t, log, strings.Replace(log, "251000", "251007", 1), DiffOptions{Context: 1}).String())
}

func TestDiffOfEachChange(t *testing.T) {
	const same = "The logs are the same: 16 events in 2 runs."
	log := fixture(t)
	lastRun := log[strings.LastIndex(log, `{"format"`):]
	for _, c := range []struct{ name, old, new, want string }{
		{"line ends", "\n", "\r\n", same},
		{"seed", `"seed":"2"`, `"seed":"3"`, same},
		{"log line", "sent <ping>", "0xc000012345", same},
		{"label", `"ping"`, `"Ping{}"`, same},
		{"payload", "17179869186", "17179869187", "Event 7 differs in the message's bytes."},
		{"kind", `"kind":"probe"`, `"kind":"action"`, "Event 12 differs in kind."},
		{"peer", `"peer":"b","a":49152`, `"peer":"c","a":49152`, "Event 10 differs in peer."},
		{"host and text", `"b","text":"killed"`, `"a","text":"\u001b[2J"`, `+ #14       0.001700s  a      goes down: \x1b[2J`},
		{"number", `"a":7`, `"a":8`, "differs in detail (a=7 b=0, against a=8 b=0)."},
		{"second run", `"boot","host":"test"`, `"boot","host":"x"`, "in run 2, after 15 events in common.\n--- A:19 (TestOther, seed 2)"},
		{"fewer runs", lastRun, "", "- (the run ends, and TestOther, seed 2 follows)\n+ (the log ends)"},
		{"shorter run", `{"seq":14,"ns":1700000,"kind":"failure","text":"Answered"}`, "", "FAILS Answered\n+ (the run ends"},
	} {
		t.Run(c.name, func(t *testing.T) {
			require.Contains(t, log, c.old)
			comparison := diff(t, log, strings.ReplaceAll(log, c.old, c.new), DiffOptions{})
			assert.Contains(t, comparison.String(), c.want)
			assert.Equal(t, c.want != same, comparison.Differ)
		})
	}
}

func TestDiffComparesLogLinesOnRequest(t *testing.T) {
	log := fixture(t)
	other := strings.Replace(log, "sent <ping>", "sent", 1)
	assert.Contains(t, diff(t, log, other, DiffOptions{Logs: true}).String(), "Event 4 differs in text.")
}

func TestDiffReportsDamageOnlyBeforeTheDifference(t *testing.T) {
	log := fixture(t)
	damaged := strings.Replace(log, `"pong"}`, `"po`, 1)
	_, err := Diff(NewReader("A", strings.NewReader(log)), NewReader("B", strings.NewReader(damaged)), DiffOptions{})
	require.ErrorContains(t, err, "B:9: the line is damaged")

	assert.True(t, diff(t, log, strings.Replace(damaged, "251000", "252000", 1), DiffOptions{Context: 9}).Differ)
}

package explore_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const firstFinding = "the first finding"

func TestHoweverTheProcessEndsTheSeedIsNamed(t *testing.T) {
	const want = `seed 7 of TestDies was running when the process ended\nreplay: .* -run '\^TestDies\$' .*-seed=7\n`
	for _, how := range []string{"fatal", "kill", "overflow"} {
		require.Regexp(t, want, newSubject(t).run(t, false, "-test.run=TestDies$", "-how="+how))
	}
	require.Regexp(t, want, newSubject(t).run(t, true, "-test.run=TestDies$", "-how=exit"))
}

func TestTheTimeoutNamesTheSeed(t *testing.T) {
	for _, mode := range []string{"-workers=1", "-workers=2", "-fresh"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			// On a slow machine the timeout may come before the seed has begun.
			for timeout := 200 * time.Millisecond; ; timeout *= 2 {
				out := newSubject(t).run(t, false, "-test.run=TestDies$", "-how=hang", "-seed=7", mode, fmt.Sprint("-test.timeout=", timeout))
				if strings.Contains(out, "seed 7 of TestDies was running at go test's timeout") {
					return
				}
				require.Less(t, timeout, 10*time.Second, out)
			}
		})
	}
}

func TestAPassingBinaryLeavesNothing(t *testing.T) {
	s := newSubject(t)
	require.Equal(t, "PASS\n", s.run(t, true, "-test.run=TestEnclosing"))
	left, err := os.ReadDir(s.dir)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestFindingsOutliveTheProcess(t *testing.T) {
	for _, test := range []string{"TestDiesInConfirmation", "TestSiblingDies"} {
		require.Regexp(t, `(?s)had found this:\ndetsim: seed 1 fails Assertion.*`+firstFinding+`.*was running`, newSubject(t).run(t, false, "-test.run="+test))
	}
}

func TestAReportKeepsEarlierCauses(t *testing.T) {
	s := newSubject(t)
	require.Regexp(t, `(?s)seed 3 fails Assertion.*seed 7 of TestFailsThenDies was running`, s.run(t, false, "-test.run=TestFailsThenDies", "-report=report"))
	got := s.report(t).Sweeps[0]
	require.Equal(t, []uint64{3}, got.Causes[0].Seeds)
	require.Contains(t, got.Stopped, "process ended")
}

func TestTheBestShrunkFailureOutlivesTheProcess(t *testing.T) {
	check := func(s subject, text string) {
		t.Helper()
		require.Regexp(t, `(?s)seed 1 fails Assertion.*`+firstFinding+`.*shrunk from 1 fault .* to 0 faults`, text)
		path := savedPath.FindStringSubmatch(text)[1]
		require.Contains(t, s.run(t, false, "-test.run=TestDiesInShrinking", "-replay="+path), firstFinding)
	}
	args := []string{"-test.run=TestDiesInShrinking", "-shrink=100x", "-buggify=false"}

	s := newSubject(t)
	out := s.run(t, false, args...)
	check(s, out)
	require.Contains(t, out, "seed 1 of TestDiesInShrinking was being shrunk")

	s = newSubject(t)
	got, err := s.sweep(t, args...)
	require.NoError(t, err)
	check(s, got.Causes[0].Example.Text)
}

func TestATestAfterAStuckRunIsReported(t *testing.T) {
	out := newSubject(t).run(t, false, "-test.run=TestStuckTwice", "-watchdog=20ms")
	require.Regexp(t, `(?s)TestStuckTwice/first.*fails Stuck.*TestStuckTwice/second.*seed 1 fails`, out)
	require.NotContains(t, out, "panic:")
}

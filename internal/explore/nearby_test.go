package explore_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim/simtest"
)

func TestAFileThatMissesItsBugIsSearchedAround(t *testing.T) {
	const test, edit = "-test.run=^TestNarrowWindow$", "-slow-boot=700ms"
	s := newSubject(t)
	s.run(t, false, test, "-seeds=2000", "-detsim.shrink=200x", "-save=testdata/kept.detsim")
	path := filepath.Join(s.dir, "testdata", "kept.detsim")
	kept := read(t, path)
	require.Regexp(t, `\nrate \d+/[1-9]`, kept)
	require.NotContains(t, s.run(t, false, test), "variation")

	out := s.run(t, false, test, edit)
	require.Regexp(t, `(?s)kept.detsim fails Durability.*variation \d+ of it`, out)
	require.NotContains(t, s.run(t, false, test, edit, "-replay="+savedFile(t, out)), "variation", "the variation has a file of its own")

	require.Contains(t, s.run(t, true, test, "-how=fixed", "-seeds=1", "-test.v"), "kept.detsim passes, and so do")
	require.Contains(t, s.run(t, false, test, edit, "-how=other"), "kept.detsim fails Durabilityother")
	s.run(t, true, test, edit, "-how=known", "-replay="+path)

	released := regexp.MustCompile(`(?m)^(rate|cause) .*`).ReplaceAllString(strings.Replace(kept, "failure 3", "failure 2", 1), "")
	s.write(t, "testdata/kept.detsim", released+"# why it is kept\n")
	require.Contains(t, s.run(t, false, test, edit, "-replay="+path, "-save="+path), "variation")
	require.NotContains(t, s.run(t, false, test, edit), "variation", "it was saved anew")
	require.Contains(t, read(t, path), "# why it is kept")
}

func TestSwitchesAndHoldsOutlastAMoveOfTheirLines(t *testing.T) {
	simtest.RequireNative(t)
	for test, fault := range map[string]string{"-test.run=^TestMovedLines$": "site switch/", "-test.run=^TestMovedHold$": "site hold/lock/"} {
		for naming, exact := range map[string]bool{"functions": true, "lines": false} {
			s := newSubject(t)
			s.run(t, false, test, "-detsim.shrink=200x", "-save=f", "-set=scheduler.naming="+naming)
			require.Contains(t, read(t, filepath.Join(s.dir, "f")), fault)
			require.NotContains(t, s.run(t, false, test, "-replay=f"), "has changed")
			s.write(t, "typed", regexp.MustCompile(`(site hold/\S+) a`).ReplaceAllString(read(t, filepath.Join(s.dir, "f")), "$1 A"))
			require.NotContains(t, s.run(t, false, test, "-replay=typed"), "has changed")
			out := s.run(t, false, test, "-replay=f", "-how=moved")
			require.Equal(t, exact, !strings.Contains(out, "has changed"), out)
		}
	}
}

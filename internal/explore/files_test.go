package explore_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFilesOfDifferentTestsHaveDifferentNames(t *testing.T) {
	s := newSubject(t)
	s.run(t, false, "-test.run=TestNames", "-report=report")
	names := map[string]bool{}
	for _, got := range s.report(t).Sweeps {
		for _, name := range got.Causes[0].Example.Files {
			require.FileExists(t, filepath.Join(s.dir, "report", name))
			names[strings.ToLower(name)] = true
		}
	}
	require.Len(t, names, 8*4, "a saved failure, two attachments and a timeline for each")
}

func TestCallersOfOneHelperAreDifferentCauses(t *testing.T) {
	s := newSubject(t)
	s.run(t, false, "-test.run=TestHelper", "-report=report")
	require.Len(t, s.report(t).Sweeps[0].Causes, 2)
}

const handWritten = `detsim-failure 1
test testsaved/Two Words
seed 1
set First true
set Nodes 3
set BREAK yes
keep Slow Client none
at 1ms pause A
`

func TestAnEditedSavedFailureIsTaken(t *testing.T) {
	s := newSubject(t)
	s.write(t, "testdata/a.detsim", handWritten)
	for _, arg := range []string{"-workers=1", "-fresh", "-replay=testdata/a.detsim"} {
		out := s.run(t, false, "-test.run=TestSaved", arg)
		require.Contains(t, out, "all applied")
		require.NotContains(t, out, "does not have")
	}
}

func TestNamesThatFitNothingAreReported(t *testing.T) {
	s := newSubject(t)
	mistyped := strings.NewReplacer("Nodes", "Nodez", "Slow", "Low", "pause A", "site no/such b").Replace(handWritten)
	const want = `a.detsim names what this run does not have: setting Nodez, operation "Low Client", site no/such, host b`
	s.write(t, "testdata/a.detsim", strings.Replace(mistyped, "set BREAK yes\n", "", 1))
	require.Contains(t, s.run(t, false, "-test.run=TestSaved"), want)

	s.write(t, "testdata/a.detsim", strings.Replace(mistyped, "set BREAK yes\n", "digest 1\n", 1))
	require.Contains(t, s.run(t, true, "-test.run=TestSaved"), want, "an older build may have had them")
}

func TestASavedFailureThatNoTestRunsIsReported(t *testing.T) {
	for _, c := range []struct {
		test, source, env string
		pass              bool
	}{
		{test: "TestOld"},
		{test: "TestOld", env: "OWN_MAIN=1"},
		{test: "TestSaved/old"},
		{test: "TestSaved/old", env: "OWN_MAIN=1"},
		{test: "TestSaved/skipped", pass: true},
		{test: "TestSaved/skipped/deeper", pass: true},
		{test: "TestSaved/old", source: `var onlySometimes = "old"`, pass: true},
		{test: "TestOld", source: "func TestOld(t *testing.T) {}", pass: true},
	} {
		s := subject{dir: t.TempDir(), env: []string{c.env}}
		s.write(t, "some_test.go", "package some\nfunc TestSaved(t *testing.T) {}\n"+c.source)
		s.write(t, "testdata/lost.detsim", "detsim-failure 1\nseed 1\ntest "+c.test)
		require.Contains(t, s.run(t, c.pass), "lost.detsim, which is for "+c.test, c)
		require.NotContains(t, s.run(t, true, "-test.run=TestSaved"), "lost.detsim")
	}
}

func TestSavingLosesNoFile(t *testing.T) {
	const test = "-test.run=^TestTwoFailures$"
	s := newSubject(t)
	for range 2 {
		s.run(t, false, test, "-save=out/bug.detsim")
	}
	files, err := filepath.Glob(filepath.Join(s.dir, "out", "*"))
	require.NoError(t, err)
	require.Len(t, files, 2)
	require.Contains(t, read(t, filepath.Join(s.dir, "out", "bug.detsim")), "TestTwoFailures/one")
	require.Contains(t, read(t, filepath.Join(s.dir, "out", "bug-2.detsim")), "TestTwoFailures/two")

	s.write(t, "main.go", "mine")
	out := s.run(t, false, test, "-save=main.go")
	require.Contains(t, out, "refusing to replace")
	require.FileExists(t, savedFile(t, out))
	require.Equal(t, "mine", read(t, filepath.Join(s.dir, "main.go")))

	names := func() []string {
		s.run(t, false, test, "-report=report", "-seeds=1")
		return s.report(t).Sweeps[0].Causes[0].Example.Files
	}
	first := names()
	require.Len(t, first, 3)
	require.Equal(t, first, names(), "the same failure keeps its files")
	for i := len(first) - 1; i >= 0; i-- {
		s.write(t, "report/"+first[i], "mine")
		require.NotContains(t, names(), first[i])
		require.Equal(t, "mine", read(t, filepath.Join(s.dir, "report", first[i])))
	}
}

func TestASiteAndItsHostMatchInAnyCase(t *testing.T) {
	s := newSubject(t)
	s.write(t, "testdata/a.detsim", "detsim-failure 3\ntest TestTypedSite\nseed 1\nat 0s site Subjects/Typed_Site STORE\nend\n")
	out := s.run(t, false, "-test.run=TestTypedSite")
	require.Contains(t, out, "the site fired")
	require.NotContains(t, out, "does not have")
}

func TestASimulationLeavesOneFolderWithItsFailures(t *testing.T) {
	for _, workers := range []string{"-workers=1", "-workers=2"} {
		s := newSubject(t)
		s.run(t, false, "-test.run=TestTwoCauses", workers)
		folders, _ := filepath.Glob(filepath.Join(s.dir, "*"))
		require.Len(t, folders, 1)
		files, _ := filepath.Glob(filepath.Join(folders[0], "*.detsim"))
		require.Len(t, files, 2)
	}
}

func TestLinksUnderTestdataHideNoSavedFailure(t *testing.T) {
	s := newSubject(t)
	s.write(t, "elsewhere/b.detsim", handWritten)
	if err := os.Symlink("elsewhere", filepath.Join(s.dir, "testdata")); err != nil {
		t.Skip(err)
	}
	require.Contains(t, s.run(t, false, "-test.run=TestSaved"), "all applied")
	require.NoError(t, os.Symlink("gone", filepath.Join(s.dir, "elsewhere", "a.detsim")))
	require.Contains(t, s.run(t, false, "-test.run=TestSaved"), "a.detsim")
}

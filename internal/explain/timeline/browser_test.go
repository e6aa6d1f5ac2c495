package timeline

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func findBrowser(tb testing.TB) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	const why = "neither chromium nor google-chrome is on PATH"
	if os.Getenv("DETSIM_REQUIRE_BROWSER") == "1" {
		tb.Fatal(why)
	}
	tb.Skip(why)
	return ""
}

// visit is a page to open, and a function of testdata/checks.js to run on it.
type visit struct {
	check, page string
	// suffix ends the name of its file, and fragment its address.
	suffix, fragment string
	width, height    int
}

// verdict is what a check writes to the browser's console.
type verdict struct {
	Checks   int
	Failures []string
	Figures  map[string]float64
}

var verdictLine = regexp.MustCompile(`verdict (\d+) ([\w%.!~*'()-]+)`)

// withCheck adds a script to a page, and to what the page's policy allows.
func withCheck(tb testing.TB, number int, v visit) []byte {
	script := ""
	for _, name := range []string{"driver.js", "checks.js", "checks_of_a_report.js", "checks_of_stories.js"} {
		source, err := os.ReadFile(filepath.Join("testdata", name))
		require.NoError(tb, err)
		script += strings.ReplaceAll(string(source), "\r\n", "\n")
	}
	script += fmt.Sprintf("drive(%d, %s);", number, v.check)
	page := strings.Replace(v.page, "script-src ", "script-src '"+hash(script)+"' ", 1)
	return []byte(strings.Replace(page, "</body>", "<script>"+script+"</script></body>", 1))
}

// browse opens each page in a frame of its own, all in one headless browser.
func browse(tb testing.TB, visits ...visit) []*verdict {
	browser, dir, frames := findBrowser(tb), tb.TempDir(), ""
	for i, v := range visits {
		name := fmt.Sprint(i, v.suffix, ".html")
		require.NoError(tb, os.WriteFile(filepath.Join(dir, name), withCheck(tb, i, v), 0o600))
		frames += fmt.Sprintf(`<iframe src="%s%s" width="%d" height="%d"></iframe>`, name, v.fragment, cmp.Or(v.width, 1440), cmp.Or(v.height, 1000))
	}
	path := filepath.Join(dir, "frames.html")
	require.NoError(tb, os.WriteFile(path, []byte(frames), 0o600))

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--enable-logging=stderr", "--window-size=1440,1000",
		"--user-data-dir=" + filepath.Join(dir, "profile"), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(tb.Context(), 2*time.Minute)
	defer cancel()
	address := url.URL{Scheme: "file", Path: filepath.ToSlash(path)}
	command := exec.CommandContext(ctx, browser, append(args, address.String())...)
	var console bytes.Buffer
	command.Stderr, command.WaitDelay = &console, 10*time.Second
	require.NoError(tb, command.Run(), console.String())

	verdicts := make([]*verdict, len(visits))
	for _, match := range verdictLine.FindAllStringSubmatch(console.String(), -1) {
		i, _ := strconv.Atoi(match[1])
		text, err := url.PathUnescape(match[2])
		require.NoError(tb, errors.Join(err, json.Unmarshal([]byte(text), &verdicts[i])))
	}
	require.NotContains(tb, verdicts, (*verdict)(nil), "a page's script did not finish:\n%s", &console)
	return verdicts
}

// sweep runs TestSubject in a process of its own, and returns its output and the
// pages of its report.
func sweep(t *testing.T, flags ...string) (out, index, timeline, history string) {
	dir := t.TempDir()
	command := exec.CommandContext(t.Context(), os.Args[0], append(flags, "-test.run=^TestSubject$", "-subject", "-detsim.workers=1", "-detsim.report="+dir)...)
	printed, err := command.CombinedOutput()
	require.Error(t, err, "%s", printed)
	read := func(pattern string) string {
		paths, _ := filepath.Glob(filepath.Join(dir, pattern))
		require.Len(t, paths, 1, "%s", printed)
		text, err := os.ReadFile(paths[0])
		require.NoError(t, err)
		return string(text)
	}
	return string(printed), read("index.html"), read("*[0-9].html"), read("*-history.html")
}

func TestInABrowser(t *testing.T) {
	findBrowser(t)
	out, index, unshrunk, history := sweep(t, "-detsim.shrink=0")
	_, shrunkIndex, shrunk, _ := sweep(t, "-detsim.shrink=50x")
	violation := "#" + regexp.MustCompile(`\(event (\d+)\)`).FindStringSubmatch(out)[1]
	split, retry, election := splitBrain().html(t), retried().html(t), deposed().html(t)
	visits := []visit{
		{check: "explainsAFailure", page: split},
		{check: "foldsTheRest", page: split},
		{check: "clearsStatesAtARestart", page: split},
		{check: "keepsTheAddressCurrent", page: split},
		{check: "findsWhatIsHidden", page: split},
		{check: "showsAnyMoment", page: split},
		{check: "fitsASmallWindow", page: longRun(300, window).html(t), width: 1024, height: 640},
		{check: "keepsTextAsText", page: hostileRun().html(t)},
		{check: "outlinesALongRun", page: longRun(24_000, 20_000).html(t)},
		{check: "spreadsOutARunWithNoTime", page: drivenRun().html(t)},
		{check: "survivesEveryKey", page: newRun().html(t)},
		{check: "showsEveryAttempt", page: retry},
		{check: "givesEachBarItsOwnLabel", page: retry},
		{check: "showsTheWholeMessage", page: retry, width: 1024, height: 640},
		{check: "showsTheWholeMessage", page: retry, width: 1366, height: 657},
		{check: "givesEachGoroutineALane", page: raced().html(t)},
		{check: "opensAtTheFirstFault", page: noticedLate().html(t)},
		{check: "keepsTheStoryBeforeTheViolation", page: crowded().html(t)},
		{check: "showsWhoLed", page: election},
		{check: "showsTheHostsAtALoss", page: election},
		{check: "findsNumbersMomentsAndNothing", page: election},

		{check: "drawsTheHistory", page: history, suffix: "-history"},
		{check: "tellsTheShrunkRun", page: shrunkIndex},
		{check: "followsALinkToTheViolation", page: unshrunk, fragment: violation},
		{check: "tellsAnUnshrunkRunAsItHappened", page: unshrunk},
		{check: "tiesOperationsToMessages", page: unshrunk},
		{check: "listsConnections", page: unshrunk},
		{check: "fitsASmallWindow", page: unshrunk, width: 1024, height: 640},
		{check: "namesTheSeedThatFailed", page: shrunk},
		{check: "givesCommandsForAnyMachine", page: shrunk},
		{check: "givesCommandsForAnyMachine", page: index},
		{check: "copiesTheCommandByKeyboard", page: index},
		{check: "explainsWhatWasNeverReached", page: index},
	}
	for i, v := range browse(t, visits...) {
		t.Run(visits[i].check, func(t *testing.T) {
			assert.Positive(t, v.Checks)
			for _, failure := range v.Failures {
				t.Error(failure)
			}
		})
	}
}

// BenchmarkFrame pans a full window at several zooms. A frame's time includes
// rasterizing it, which the browser does here without a GPU.
func BenchmarkFrame(b *testing.B) {
	page := longRun(window, window).html(b)
	for b.Loop() {
		v := browse(b, visit{check: "timeFrames", page: page})[0]
		require.Empty(b, v.Failures)
		for unit, figure := range v.Figures {
			b.ReportMetric(figure, unit)
		}
	}
	b.ReportMetric(0, "ns/op")
}

package timeline

import (
	"bytes"
	"context"
	"encoding/json"
	"html"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/sim/kernel"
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

// verdict is what a script in testdata leaves on the page.
type verdict struct {
	Checks   int
	Failures []string
	Figures  map[string]float64
}

var verdictElement = regexp.MustCompile(`<output id="checked">([^<]*)</output>`)

// drive opens r's page in a headless browser, and runs one function of
// testdata/checks.js after the page's own script.
func drive(tb testing.TB, r *run, function string) verdict {
	browser, dir := findBrowser(tb), tb.TempDir()
	script := concat(scripts...)
	for _, name := range []string{"driver.js", "checks.js"} {
		source, err := os.ReadFile(filepath.Join("testdata", name))
		require.NoError(tb, err)
		script += string(source)
	}
	var page bytes.Buffer
	require.NoError(tb, r.write(&page, r.page, script+"drive("+function+");"))
	path := filepath.Join(dir, "page.html")
	require.NoError(tb, os.WriteFile(path, page.Bytes(), 0o600))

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
	dom, err := command.Output()
	require.NoError(tb, err, console.String())

	match := verdictElement.FindSubmatch(dom)
	require.NotNil(tb, match, "the page's script did not finish:\n%s", &console)
	var v verdict
	require.NoError(tb, json.Unmarshal([]byte(html.UnescapeString(string(match[1]))), &v))
	assert.Empty(tb, v.Failures)
	assert.Positive(tb, v.Checks)
	return v
}

func TestBrowserExplainsAFailure(t *testing.T) { drive(t, splitBrain(), "explainsAFailure") }

func TestBrowserKeepsTextAsText(t *testing.T) { drive(t, hostileRun(), "keepsTextAsText") }

func TestBrowserShowsTheEndOfALongRun(t *testing.T) {
	drive(t, longRun(window+20_000), "showsTheEndOfALongRun")
}

func TestBrowserSpreadsOutARunWithNoTime(t *testing.T) {
	r := newRun("test")
	for _, action := range []string{"elect a", "write x", "elect a"} {
		r.note(kernel.KindAction, 0, action)
		r.page.Story = append(r.page.Story, action)
	}
	drive(t, r, "spreadsOutARunWithNoTime")
}

func TestBrowserOpensARunWithNoEvents(t *testing.T) { drive(t, newRun(), "survivesEveryKey") }

// BenchmarkFrame pans a full window at several zooms. A frame's time includes
// rasterizing it, which the browser does here without a GPU.
func BenchmarkFrame(b *testing.B) {
	r := longRun(window)
	for b.Loop() {
		for unit, figure := range drive(b, r, "timeFrames").Figures {
			b.ReportMetric(figure, unit)
		}
	}
	b.ReportMetric(0, "ns/op")
}

package timeline

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/dst/dst/internal/explain/eventlog"
	"github.com/dst/dst/internal/sim/kernel"
)

// Page is what a timeline says about its run, besides the events.
type Page struct {
	Test  string
	Seed  uint64
	Hosts []string
	// Failure is nil for a passing run.
	Failure *kernel.Failure
	// Story is the faults that the failure needs, one a line. A line that
	// starts with a time, such as "1.20s", leads there when clicked.
	Story    []string
	Settings []string
	// Replay is the command that repeats the run.
	Replay string
	Links  []Link
	Note   string
}

// Link leads to a file beside the page.
type Link struct{ Title, Href string }

//go:embed web
var web embed.FS

// scripts share one scope, and are listed in the order in which they load.
var scripts = []string{
	"util.js", "events.js", "model.js", "words.js", "story.js", "filter.js", "view.js", "layout.js",
	"pen.js", "lanes.js", "arrows.js", "chart.js", "overview.js",
	"list.js", "details.js", "input.js", "toolbar.js", "main.js",
}

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Parse(concat("page.html")))
})

// concat ends lines as a browser does before it checks a hash.
func concat(names ...string) string {
	var b strings.Builder
	for _, name := range names {
		source, err := web.ReadFile("web/" + name)
		if err != nil {
			panic(err)
		}
		b.Write(source)
	}
	return strings.ReplaceAll(b.String(), "\r\n", "\n")
}

func hash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// contents is what page.html reads.
type contents struct {
	Page
	Style        template.CSS
	Script       template.JS
	Policy       string
	Data         *data
	FailedAt     string
	Shown, Total int
}

// Write writes the page. The same events and p give the same bytes.
func (r *Recorder) Write(w io.Writer, p Page) error { return r.write(w, p, concat(scripts...)) }

func (r *Recorder) write(w io.Writer, p Page, script string) error {
	style := concat("theme.css", "page.css")
	script = "'use strict';\n" + script
	c := contents{
		Page: p, Style: template.CSS(style), Script: template.JS(script),
		// Only these two may run or apply, and nothing may be fetched.
		Policy: fmt.Sprintf("default-src 'none'; base-uri 'none'; form-action 'none'; style-src '%s'; script-src '%s'",
			hash(style), hash(script)),
		Data: r.data(p), Shown: len(r.ring), Total: r.total,
	}
	if p.Failure != nil {
		c.FailedAt = eventlog.Seconds(p.Failure.Time)
	}
	return pageTemplate().Execute(w, c)
}

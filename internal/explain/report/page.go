package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"path"
	"strings"
	"time"
)

//go:embed page.html
var pageTemplate string

//go:embed page.js
var pageScript string

// page is a joined report, arranged for its template.
type page struct {
	*Report
	Total          Tally
	Gaps, Unmet    []string
	Never, Foreign []Point // as Unreached gives them
	Quiet          []Point // reached or available, but never fired
	Off            []Point
	Faults         []Point
	Probes         []Point
	Script         template.JS
	Policy         string
}

func (r *Report) writePage(w io.Writer) error {
	r = r.Joined()
	p := page{Report: r, Total: r.Total(), Gaps: r.Gaps(), Unmet: r.Unmet()}
	p.Never, p.Foreign = p.Total.Unreached()
	script := strings.ReplaceAll(pageScript, "\r\n", "\n") // as a browser has it when it checks the hash
	hash := sha256.Sum256([]byte(script))
	p.Script = template.JS(script)
	p.Policy = "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
	for _, point := range p.Total.Coverage {
		list := &p.Faults
		switch {
		case point.unreached():
			continue
		case point.Kind == Probe:
			list = &p.Probes
		case point.Fired == 0 && point.Off:
			list = &p.Off
		case point.Fired == 0:
			list = &p.Quiet
		}
		*list = append(*list, point)
	}
	t, err := template.New("page").Funcs(template.FuncMap{
		"number": Number, "span": Span, "seeds": Counted[uint64], "counted": Counted[int],
		"join": strings.Join, "links": links, "portable": withoutPaths,
		"list":    func(c *Cause) string { return c.seedsText(keptSeeds) },
		"seconds": func(d time.Duration) string { return fmt.Sprintf("%.3f s", d.Seconds()) },
		"rate":    func(s *Sweep) string { return Number(uint64(float64(s.Seeds)/max(s.Busy, 1).Seconds() + 0.5)) },
		"percent": percent,
		"width":   func(n uint64) uint64 { return 100 * n / max(p.Total.Seeds, 1) },
		"share":   func(n uint64) string { return percent(n, p.Total.Seeds) },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

// percent never rounds what happened down to nothing.
func percent(n, of uint64) string {
	share := 100 * float64(n) / float64(max(of, 1))
	if 0 < share && share < 0.1 {
		return "<0.1%"
	}
	return fmt.Sprintf("%.1f%%", share)
}

type link struct {
	Title, Href string
	Main        bool
}

// links gives each of an example's files a title, by the end of its name.
func links(e Example) []link {
	var all []link
	for _, name := range e.Files {
		l := link{Title: path.Base(name), Href: (&url.URL{Path: "./" + name}).EscapedPath()}
		switch _, end, _ := strings.Cut(l.Title, fmt.Sprintf("-%d-", e.Seed)); {
		case strings.HasSuffix(name, fmt.Sprintf("-%d.html", e.Seed)):
			l.Title, l.Main = "Open the timeline", true
		case path.Ext(name) == savedExtension:
			l.Title = "Saved failure"
		case end != "":
			l.Title = end
		}
		all = append(all, l)
	}
	return all
}

// withoutPaths drops the end of a failure's text, which says where its files are on the
// machine that ran it. The page has links to them.
func withoutPaths(text string) string {
	if i := strings.LastIndex(text, "\nsaved: "); i >= 0 {
		return text[:i]
	}
	return text
}

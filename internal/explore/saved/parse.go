package saved

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/world"
)

// maxSize is room for about a million faults.
const maxSize = 64 << 20

// These end a name that has spaces and no quotes. A subtest's name may hold "#01".
var (
	afterTestName  = regexp.MustCompile(`\s#|#(\D|\d?$|\d\D)|$`)
	afterProperty  = regexp.MustCompile(`#|$`)
	afterOperation = regexp.MustCompile(`(?i)\s+(\d|none\b)|#|$`)
)

// renamedSites maps the names that earlier releases saved to today's.
var renamedSites = map[string]string{"net/env-lookup-delay": "net/lookup-delay", "net/env-lookup-failure": "net/lookup-failure"}

// Read reads a saved failure. An error names the file and the line.
func Read(path string) (*Failure, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return read(path, file)
}

func read(path string, file io.Reader) (*Failure, error) {
	text, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxSize {
		return nil, fmt.Errorf("%s: a saved failure may have at most %d MiB", path, maxSize>>20)
	}
	return Parse(path, string(text))
}

// Parse is Read for text. Line endings, spacing and the case of keywords do not matter.
func Parse(path, text string) (*Failure, error) {
	p := parser{seen: map[string]bool{}}
	p.Settings, p.Keep = map[string]string{}, map[string]Ranges{}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\uFEFF"))
	number := 0
	for line := range strings.Lines(text) {
		number++
		w := &words{rest: line}
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			w.fail("the text is not UTF-8; save the file in that encoding")
		}
		var s statement
		if w.more() {
			s = p.line(w)
		}
		if err := w.end(); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, number, err)
		}
		s.text = strings.TrimSpace(strings.TrimSuffix(line, w.rest))
		p.comment(s, strings.TrimSpace(w.rest))
	}
	if len(p.above) > 0 {
		p.Comments = append(p.Comments, Comment{above: p.above})
	}
	for _, required := range []string{magic, "test", "seed"} {
		if !p.seen[required] {
			return nil, fmt.Errorf("%s:%d: the file ends without a %q line", path, max(number, 1), required)
		}
	}
	if p.version > 1 && !p.seen["end"] {
		return nil, fmt.Errorf("%s:%d: the file was cut short: it has no \"end\" line", path, number)
	}
	// Version 1 has no checksum, so only a missing digest shows that a person wrote the file.
	p.Loose = p.sum != p.checksum()
	p.Typed = p.Loose && (p.seen["end"] || p.Digest == 0)
	for i, f := range p.Faults {
		p.Faults[i].Kind = cmp.Or(renamedSites[f.Kind], f.Kind)
	}
	if p.version < 3 && p.IsNative() || slices.ContainsFunc(p.Faults, namesLine) {
		p.Settings[kernel.SettingNaming] = kernel.NamingLines
	}
	if len(p.Comments) > 0 {
		p.forgetSharedKinds()
	}
	return &p.Failure, nil
}

// namesLine reports whether f is named after a line, as in "switch/bank.go:17".
func namesLine(f kernel.Fault) bool {
	return (f.IsSwitch() || f.IsHold()) && strings.Contains(f.Kind, ":")
}

type parser struct {
	Failure
	seen    map[string]bool
	version uint64
	sum     string   // on the end line
	above   []string // the comments since the last statement
}

// comment takes the comment of a line, which may lack either that or a statement.
func (p *parser) comment(s statement, text string) {
	switch {
	case s.text == "" && text != "" && !isHeader(text):
		p.above = append(p.above, text)
	case s.text != "" && (text != "" || len(p.above) > 0):
		p.Comments, p.above = append(p.Comments, Comment{s, p.above, text}), nil
	}
}

func (p *parser) line(w *words) statement {
	keyword := w.keyword("a keyword")
	if !p.seen[magic] && keyword != magic {
		w.fail("this is not a saved failure: it does not begin with \"%s %d\"", magic, version)
	}
	once := keyword
	switch keyword {
	case magic:
		p.version = w.number(w.next("the version"), "the version", 10, 31)
		if p.version < 1 || p.version > version {
			w.fail("the file has version %d, and this detsim reads versions 1 to %d", p.version, version)
		}
	case "test":
		p.Test = w.name("the test's name", afterTestName)
	case "property":
		p.Property = w.name("the property", afterProperty)
	case "seed":
		text, base := w.keyword("the seed"), 10
		if hex, ok := strings.CutPrefix(text, "0x"); ok {
			text, base = hex, 16
		}
		p.Seed = w.number(text, "the seed", base, 64)
	case "digest":
		p.Digest = w.number(w.next("the digest"), "the digest", 16, 64)
	case "cause":
		symptom, origin, _ := strings.Cut(w.next("the cause"), "/")
		p.Cause = Cause{uint32(w.number(symptom, "the cause", 16, 32)), uint32(w.number(origin, "the cause's second part", 16, 32))}
	case "rate":
		failed, runs, _ := strings.Cut(w.next("the rate"), "/")
		p.Rate = Rate{int(w.number(failed, "the count of failures", 10, 24)), int(w.number(runs, "the count of runs", 10, 24))}
		if p.Rate.Failed > p.Rate.Runs {
			w.fail("the rate has more failures than runs")
		}
	case "executable":
		if p.Executables == nil {
			p.Executables = map[string]string{}
		}
		name := w.next("the executable's name")
		p.Executables[name], once = w.next("the executable's hash"), "executable "+word(name)
	case "set":
		name := w.next("the setting's name")
		p.Settings[name], once = w.next("the setting's value"), "set "+word(name)
	case "keep":
		name := w.name("the operation's name", afterOperation)
		p.Keep[name], once = parseRanges(w), "keep "+word(name)
	case "end":
		if w.more() {
			p.sum = w.keyword("the checksum")
		}
	case "at":
		p.Faults = append(p.Faults, parseFault(w))
		return faultStatement(p.Faults[len(p.Faults)-1])
	default:
		w.fail("unknown keyword %.40q; want test, seed, property, digest, cause, rate, executable, set, keep, at or end", keyword)
	}
	if p.seen[once] {
		w.fail("%q is given twice", once)
	}
	p.seen[once] = true
	return statement{key: once}
}

func parseRanges(w *words) Ranges {
	items := w.list(`a range such as 3-7, or "none"`)
	if len(items) == 1 && strings.EqualFold(items[0], "none") {
		return nil
	}
	var spans []Range
	for _, item := range items {
		first, last, isRange := strings.Cut(item, "-")
		if !isRange {
			last = first
		}
		span := Range{int(w.number(first, "the operation", 10, 31)), int(w.number(last, "the operation", 10, 31))}
		if span.Last < span.First {
			w.fail("the range %s runs backwards", item)
		}
		spans = append(spans, span)
	}
	slices.SortFunc(spans, func(a, b Range) int { return cmp.Compare(a.First, b.First) })
	var set Ranges
	for _, span := range spans {
		set = set.add(span)
	}
	return set
}

func parseFault(w *words) kernel.Fault {
	var f kernel.Fault
	at, nth, hasNth := strings.Cut(w.keyword("the time"), "/")
	f.Time = w.duration(at, false)
	f.Kind = w.keyword("the kind of fault")
	if f.Kind == "site" {
		f.Kind = w.next("the site's name")
		f.Type = kernel.TypeAtSite(f.Kind)
	}
	if hasNth {
		*ordinal(&f) = int(w.number(nth, "the place in the instant", 10, 31))
	}
	timed := f.Type == kernel.Timed
	kind, known := world.KindOf(f.Kind)
	if timed && !known {
		w.fail("unknown fault %.40q; want site NAME, or one of %s", f.Kind, strings.Join(world.Kinds(), ", "))
	}
	f.Hosts = parseHosts(w)
	for w.more() {
		switch clause := w.keyword(`"to", "by" or "for"`); {
		case clause == "to" && f.Peers == nil && (!timed || kind.NeedsPeers):
			f.Peers = parseHosts(w)
		case clause == "port" && f.Port == 0 && timed && kind.OfConnection:
			f.Port = int(w.number(w.next("the port"), "the port", 10, 16))
		case clause == "older" && f.Older == 0 && timed && kind.OfConnection:
			f.Older = int(w.number(w.next("the count of older connections"), "the count of older connections", 10, 31))
		case clause == "file" && f.File == "" && timed && kind.OfFile:
			f.File = w.next("the file's name")
		case clause == "byte" && f.Offset == 0 && timed && kind.OfFile:
			f.Offset = int64(w.number(w.next("the byte's offset"), "the byte's offset", 10, 63))
		case clause == "bit" && f.Bit == 0 && timed && kind.OfFile:
			f.Bit = int(w.number(w.next("the bit"), "the bit", 10, 3))
		case clause == "goroutine" && f.Goroutine == 0 && f.IsSwitch():
			f.Goroutine = kernel.Lineage(w.number(w.next("the goroutine"), "the goroutine", 16, 32))
		case clause == "then" && f.Then == 0 && f.IsSwitch():
			f.Then = kernel.Lineage(w.number(w.next("the next goroutine"), "the next goroutine", 16, 32))
		case clause == "then" && f.Crash.Kind == "" && f.IsHold():
			f.Crash.Kind = w.keyword("the kind of crash")
			if !slices.Contains(world.HoldCrashes, f.Crash.Kind) {
				w.fail("a hold cannot end in %.40q; want %s", f.Crash.Kind, strings.Join(world.HoldCrashes, " or "))
			}
		case clause == "for" && f.Crash.Kind != "" && f.Crash.For == 0:
			f.Crash.For = w.duration(w.keyword("the duration"), false)
		case clause == "line" && f.Line == "" && (f.IsSwitch() || f.IsHold()):
			f.Line = w.next("the line")
		case clause == "briefly" && f.IsSwitch():
			f.Brief = true
		case clause == "by" && f.Size() == 0 && timed:
			world.SetSize(&f, w.duration(w.keyword("the size"), true))
		case clause == "for" && f.For == 0 && f.Crash.Kind == "" && f.Type != kernel.Fired:
			f.For = w.duration(w.keyword("the duration"), false)
		default:
			w.fail("%s does not take %.40q here; separate hosts with commas", f.Kind, clause)
		}
	}
	switch {
	case !timed && (len(f.Hosts) > 1 || len(f.Peers) > 1):
		w.fail("a site fires on one host, or one link")
	case timed && kind.NeedsPeers && f.Peers == nil:
		w.fail(`%s needs its other side, as in "to n2,n3"`, f.Kind)
	case timed && kind.OfFile && (f.File == "" || len(f.Hosts) > 1):
		w.fail(`%s needs one host and a file, as in "n1 file data/log"`, f.Kind)
	case timed && kind.NeedsSkew && f.Skew == 0:
		w.fail(`%s needs a size, as in "by 50ms"`, f.Kind)
	}
	return f
}

func parseHosts(w *words) []string {
	names := w.list("a host")
	for _, name := range names {
		if !world.ValidName(name) {
			w.fail("%.40q cannot be the name of a host", name)
		}
	}
	return names
}

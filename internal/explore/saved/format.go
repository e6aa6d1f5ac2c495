package saved

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dst/dst/internal/sim/kernel"
)

const (
	magic = "detsim-failure"
	// Version 2 added the end line, by which a file that was cut short is known. Version 3
	// added the cause, the rate and the executables, and names switches and holds after functions.
	version = 3
)

// Format returns the text of f's file.
func (f *Failure) Format() []byte {
	var all []statement
	add := func(key, value string) { all = append(all, statement{text: key + " " + value, key: key}) }
	paragraph := func() {
		if all[len(all)-1].text != "" {
			all = append(all, statement{})
		}
	}
	add(magic, strconv.Itoa(version))
	all = append(all, statement{text: header})
	paragraph()
	add("test", word(f.Test))
	add("seed", strconv.FormatUint(f.Seed, 10))
	if f.Property != "" {
		add("property", word(f.Property))
	}
	if f.Digest != 0 {
		add("digest", fmt.Sprintf("%016x", f.Digest))
	}
	if f.Cause != (Cause{}) {
		add("cause", fmt.Sprintf("%08x/%08x", f.Cause.Symptom, f.Cause.Origin))
	}
	if f.Rate.Runs != 0 {
		add("rate", fmt.Sprintf("%d/%d", f.Rate.Failed, f.Rate.Runs))
	}
	for _, name := range slices.Sorted(maps.Keys(f.Executables)) {
		add("executable "+word(name), word(f.Executables[name]))
	}
	paragraph()
	for _, name := range slices.Sorted(maps.Keys(f.Settings)) {
		add("set "+word(name), word(f.Settings[name]))
	}
	paragraph()
	for _, name := range slices.Sorted(maps.Keys(f.Keep)) {
		add("keep "+word(name), f.Keep[name].String())
	}
	paragraph()
	for _, fault := range f.Faults {
		all = append(all, faultStatement(fault))
	}
	paragraph()
	add("end", f.checksum())

	var b bytes.Buffer
	left := annotate(all, f.Comments)
	for _, s := range all {
		b.WriteString(s.text + "\n")
	}
	for _, text := range left {
		b.WriteString(text + "\n")
	}
	return b.Bytes()
}

func faultLine(f kernel.Fault) string {
	line := "at " + kernel.DurationText(f.Time)
	if nth := *ordinal(&f); nth > 0 {
		line += "/" + strconv.Itoa(nth)
	}
	if f.Type != kernel.Timed {
		line += " site"
	}
	line += " " + word(f.Kind) + " " + strings.Join(f.Hosts, ",")
	clause := func(present bool, format string, value any) {
		if present {
			line += " " + fmt.Sprintf(format, value)
		}
	}
	clause(len(f.Peers) > 0, "to %s", strings.Join(f.Peers, ","))
	clause(f.Goroutine != 0, "goroutine %08x", f.Goroutine)
	clause(f.Then != 0, "then %08x", f.Then)
	clause(f.Brief, "%s", "briefly")
	clause(f.Port != 0, "port %d", f.Port)
	clause(f.Older != 0, "older %d", f.Older)
	clause(f.File != "", "file %s", word(f.File))
	clause(f.Offset != 0, "byte %d", f.Offset)
	clause(f.Bit != 0, "bit %d", f.Bit)
	clause(f.Size() != 0, "by %s", kernel.DurationText(f.Size()))
	clause(f.For != 0, "for %s", kernel.DurationText(f.For))
	clause(f.Crash.Kind != "", "then %s", f.Crash.Kind)
	clause(f.Crash.For != 0, "for %s", kernel.DurationText(f.Crash.For))
	clause(f.Line != "", "line %s", word(f.Line))
	return line
}

// ordinal is the number that a file has after a fault's time and a slash.
func ordinal(f *kernel.Fault) *int {
	if f.IsSwitch() {
		return &f.Passed
	}
	return &f.Nth
}

func (r Ranges) String() string {
	if len(r) == 0 {
		return "none"
	}
	spans := make([]string, len(r))
	for i, span := range r {
		spans[i] = strconv.Itoa(span.First)
		if span.Last > span.First {
			spans[i] += "-" + strconv.Itoa(span.Last)
		}
	}
	return strings.Join(spans, ",")
}

var bare = regexp.MustCompile(`^[\w./:=+-]+$`)

func word(text string) string {
	if bare.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

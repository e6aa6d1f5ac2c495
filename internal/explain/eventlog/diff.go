package eventlog

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dst/dst/internal/sim/kernel"
)

// DiffOptions says what Diff compares and keeps.
type DiffOptions struct {
	// Context is how many events to keep on each side of the first difference.
	Context int
	// Logs compares log lines and clients' operations too. They are no part of a run's digest, and may
	// hold an address or the like that differs harmlessly.
	Logs bool
}

// Comparison is the result of Diff.
type Comparison struct {
	// Runs and Events count what the logs have in common.
	Runs, Events int
	// Differ is false if that is all of both. The rest is then unset.
	Differ bool
	before []Entry
	sides  [2]side
}

// side is one log from the first difference on.
type side struct {
	name string
	run  Header
	// first is the line that differs, or nil at the end of the file.
	first *Line
	after []Entry
}

// Diff finds where two logs part, in constant memory. It pairs their runs in
// order, whatever their tests and seeds.
func Diff(a, b *Reader, options DiffOptions) (*Comparison, error) {
	c := new(Comparison)
	for {
		inA, errA := options.next(a)
		inB, errB := options.next(b)
		if err := errors.Join(errA, errB); err != nil {
			return nil, err
		}
		switch {
		case inA == nil && inB == nil:
			return c, nil
		case inA == nil || inB == nil || !sameEvent(inA.Event, inB.Event):
			c.Differ = true
			c.sides[0].follow(a, inA, options)
			c.sides[1].follow(b, inB, options)
			return c, nil
		case inA.Event == nil:
			c.Runs++
			c.before = nil
			c.sides = [2]side{{run: inA.Run}, {run: inB.Run}}
		default:
			c.Events++
			c.before = append(c.before, *inA.Event)
			c.before = c.before[max(0, len(c.before)-options.Context):]
		}
	}
}

var noteKinds = []string{kernel.KindLog.String(), kernel.KindCall.String(), kernel.KindReturn.String(), kernel.KindBlame.String()}

// next returns nil at the end of the log.
func (o DiffOptions) next(r *Reader) (*Line, error) {
	for {
		switch line, err := r.Next(); {
		case errors.Is(err, io.EOF):
			return nil, nil
		case err != nil:
			return nil, err
		case o.Logs || line.Event == nil || !slices.Contains(noteKinds, line.Event.Kind):
			return &line, nil
		}
	}
}

func sameEvent(a, b *Entry) bool {
	if a == nil || b == nil {
		return a == b
	}
	return len(differences(*a, *b)) == 0
}

// differences names the ways in which two events differ.
func differences(a, b Entry) []string {
	if a.Kind != b.Kind {
		return []string{"kind"}
	}
	// A message is known by its checksum: its label is the test's to reword.
	message := a.Kind == kernel.KindSend.String() || a.Kind == kernel.KindDeliver.String()
	var found []string
	note := func(what string, differs bool) {
		if differs {
			found = append(found, what)
		}
	}
	note("time", a.Time != b.Time)
	note("host", a.Host != b.Host)
	note("peer", a.Peer != b.Peer)
	note("the message's bytes", message && a.B != b.B)
	note("text", !message && a.Text != b.Text)
	note("detail", len(found) == 0 && (a.A != b.A || a.B != b.B))
	return found
}

// follow reads the events after the first difference. A damaged line there only ends them early,
// since the difference is already known.
func (s *side) follow(r *Reader, first *Line, options DiffOptions) {
	s.name, s.first = r.name, first
	for line := first; line != nil && line.Event != nil; line, _ = options.next(r) {
		s.after = append(s.after, *line.Event)
		if len(s.after) > options.Context {
			return
		}
	}
}

// String tells the result in the manner of a unified diff.
func (c *Comparison) String() string {
	if !c.Differ {
		return fmt.Sprintf("The logs are the same: %s in %s.\n", Counted(c.Events, "event"), Counted(c.Runs, "run"))
	}
	var b strings.Builder
	a, z := c.sides[0], c.sides[1]
	fmt.Fprintf(&b, "The logs part in run %d, after %s in common.\n--- %s\n+++ %s\n", c.Runs, Counted(c.Events, "event"), a.title(), z.title())
	for _, e := range c.before {
		fmt.Fprintf(&b, "  %s\n", Printable(e.String()))
	}
	for i, mark := range []string{"-", "+"} {
		for _, line := range c.sides[i].lines() {
			fmt.Fprintf(&b, "%s %s\n", mark, Printable(line))
		}
	}
	if len(a.after) > 0 && len(z.after) > 0 {
		b.WriteString(explain(a.after[0], z.after[0]))
	}
	return b.String()
}

func (s side) title() string {
	place := s.name
	if s.first != nil {
		place = fmt.Sprintf("%s:%d", s.name, s.first.Number)
	}
	return fmt.Sprintf("%s (%s, seed %d)", place, Printable(s.run.Test), s.run.Seed)
}

func (s side) lines() []string {
	switch {
	case s.first == nil:
		return []string{"(the log ends)"}
	case s.first.Event == nil:
		return []string{fmt.Sprintf("(the run ends, and %s, seed %d follows)", s.first.Run.Test, s.first.Run.Seed)}
	}
	var lines []string
	for _, e := range s.after {
		lines = append(lines, e.String())
	}
	return lines
}

// explain points out what is easily missed in two lines that look alike.
func explain(a, b Entry) string {
	found := differences(a, b)
	if i := slices.Index(found, "time"); i >= 0 {
		found[i] = fmt.Sprintf("time (by %dns)", b.Time-a.Time)
	}
	if i := slices.Index(found, "detail"); i >= 0 {
		found[i] = fmt.Sprintf("detail (a=%d b=%d, against a=%d b=%d)", a.A, a.B, b.A, b.B)
	}
	return fmt.Sprintf("Event %d differs in %s.\n", a.Seq, strings.Join(found, " and "))
}

// Printable keeps a log's text from moving the cursor of a terminal.
func Printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsControl(r) {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Counted writes n, with no separators, and a noun that agrees with it.
func Counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Abridge joins the first few texts with commas, and says how many more there are.
func Abridge(texts []string, most int) string {
	if len(texts) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(texts[:most], ", "), len(texts)-most)
	}
	return strings.Join(texts, ", ")
}

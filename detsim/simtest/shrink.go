package simtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/dst/dst/internal/explain/timeline"
	"github.com/dst/dst/internal/explore/saved"
	"github.com/dst/dst/internal/explore/shrink"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simdisk"
	"github.com/dst/dst/internal/sim/world"
)

// storyLines bounds the faults, or the actions, told in a story.
const storyLines = 40

// damageLines bounds what is told of the damage to disks.
const damageLines = 8

// report is what Run prints for a failure. It shrinks the failure, saves it,
// and sets e.story and e.files.
func (s *simulation) report(e *explained) string {
	text := s.describe(e)
	switch e.Failure.Property {
	case kernel.PropertyStuck, kernel.PropertySetting, kernel.PropertyGoexit, propertyNondeterminism:
		return text // running these again shows nothing
	}
	small := s.shrink(e)
	var b strings.Builder
	b.WriteString(text + "\n")
	tl := timeline.NewRecorder()
	var actions, damage []string
	final := s.run(trial{seed: small.Seed, plan: small.Plan(s.settings)}, func(r kernel.Record) {
		if s.flags.report != "" {
			tl.Record(r)
		}
		if r.Kind == kernel.KindAction && len(actions) <= storyLines {
			actions = append(actions, r.Text)
		}
		if simdisk.IsDamage(r.Event) && len(damage) <= damageLines {
			damage = append(damage, fmt.Sprintf("%.3fs %s: %s", r.Time.Seconds(), r.HostName, r.Text))
		}
	})
	if final.Failure == nil || final.Digest != small.Result.Digest {
		return text + "\n\nThe failure was not saved, because its faults do not reproduce it: look for state shared between runs."
	}
	e.story = story(final, actions)
	section(&b, fmt.Sprintf("shrunk from %s to %s, in %d runs:", size(&e.Result), size(&final.Result), small.Runs),
		strings.Join(e.story, "\n"))
	section(&b, "damage to disks in that run:", strings.Join(firstLines(damage, damageLines), "\n"))
	b.WriteString("\n")
	if err := s.save(&b, e, small.Case, final, tl); err != nil {
		fmt.Fprintf(&b, "cannot save the failure: %v\n", err)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func (s *simulation) shrink(e *explained) shrink.Shrunk {
	limit := s.flags.shrink
	if test, ok := s.tb.(interface{ Deadline() (time.Time, bool) }); ok {
		if deadline, ok := test.Deadline(); ok {
			limit = min(limit, time.Until(deadline)/2)
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return shrink.Shrink(ctx, shrink.Problem{
		Seed: e.seed, Result: e.Result, Fixed: s.settings,
		Run: func(seed uint64, plan kernel.Plan, maxEvents uint64) kernel.Result {
			return s.run(trial{seed, plan, maxEvents}, nil).Result
		},
	})
}

func size(r *kernel.Result) string {
	return plural(uint64(len(r.Faults)), "fault") + " and " + plural(r.Events, "event")
}

func plural(n uint64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// story tells a run by its faults or, for a driver with no hosts, by its actions.
func story(o *outcome, actions []string) []string {
	var lines []string
	for _, f := range o.Faults {
		lines = append(lines, fmt.Sprintf("%.3fs %s", f.Time.Seconds(), world.Story(f)))
	}
	if len(o.Hosts) == 1 {
		lines = append(lines, actions...)
	}
	lines = firstLines(lines, storyLines)
	if o.Failure == nil {
		return lines
	}
	summary, _, _ := strings.Cut(strings.TrimSpace(o.Failure.Message), "\n")
	return append(lines, fmt.Sprintf("%.3fs %s fails: %s", o.Failure.Time.Seconds(), o.Failure.Property, summary))
}

func firstLines(lines []string, most int) []string {
	if len(lines) > most {
		return append(lines[:most], "…")
	}
	return lines
}

var notInFileName = regexp.MustCompile(`[^\w.-]+`)

// save writes the saved failure, the run's attachments and, for -report, its timeline.
func (s *simulation) save(b *strings.Builder, e *explained, c saved.Case, final *outcome, tl *timeline.Recorder) error {
	dir, err := s.failureDir()
	if err != nil {
		return err
	}
	stem := s.fileStem(e.seed)
	var links []timeline.Link
	write := func(label, suffix string, content func(io.Writer) error) string {
		path := filepath.Join(dir, stem+suffix)
		failed := writeFile(path, content)
		if err = errors.Join(err, failed); failed == nil {
			e.files, links = append(e.files, path), append(links, timeline.Link{Title: label, Href: stem + suffix})
			fmt.Fprintf(b, "%-9s %s\n", label+":", path)
		}
		return path
	}

	file := saved.Failure{Case: c, Test: s.tb.Name(), Property: final.Failure.Property, Digest: final.Digest}
	path := write("saved", saved.Extension, func(w io.Writer) error {
		_, err := w.Write(file.Format())
		return err
	})
	replay := s.command(s.flagName("replay") + "=" + path)
	for _, a := range final.attachments {
		name := notInFileName.ReplaceAllString(a.name, "_")
		write(strings.TrimSuffix(name, filepath.Ext(name)), "-"+name, a.write)
	}
	if s.flags.report != "" {
		page := s.page(final, e.story, replay, links)
		page.Note = fmt.Sprintf("Shrunk from seed %d, which had %s.", e.seed, size(&e.Result))
		write("timeline", ".html", func(w io.Writer) error { return tl.Write(w, page) })
	}
	fmt.Fprintf(b, "replay it: %s\n", replay)
	fmt.Fprintf(b, "Copy the saved file under testdata/ to keep it as a test.")
	if s.flags.report == "" {
		fmt.Fprintf(b, " Add %s=DIR for a timeline.", s.flagName("report"))
	}
	b.WriteString("\n")
	return err
}

func (s *simulation) page(o *outcome, story []string, replay string, links []timeline.Link) timeline.Page {
	return timeline.Page{
		Test: s.tb.Name(), Seed: o.seed, Hosts: o.Hosts, Failure: o.Failure, Story: story,
		Settings: settingPairs(o.Settings), Replay: replay, Links: links,
	}
}

func (s *simulation) fileStem(seed uint64) string {
	// Several packages may share one report.
	name := filepath.Base(packageDir) + "-" + s.tb.Name()
	return fmt.Sprintf("%.150s-%d", notInFileName.ReplaceAllString(name, "_"), seed)
}

func writeFile(path string, content func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(content(file), file.Close())
}

func (s *simulation) failureDir() (string, error) {
	if dir := s.flags.report; dir != "" {
		return dir, os.MkdirAll(dir, 0o777)
	}
	return os.MkdirTemp("", "detsim-")
}

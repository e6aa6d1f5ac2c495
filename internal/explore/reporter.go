package explore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/dst/dst/internal/explain"
	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explain/timeline"
	"github.com/dst/dst/internal/explore/flags"
	"github.com/dst/dst/internal/explore/saved"
	"github.com/dst/dst/internal/explore/shrink"
	"github.com/dst/dst/internal/sim/kernel"
)

// reporter turns a failed run into what the user gets: text, a shrunk case and files.
type reporter struct{ *runner }

// describe tells a failure as it was found.
func (r reporter) describe(e *finding) string {
	seed := strconv.FormatUint(e.Seed, 10)
	return explain.Failure("seed "+seed, r.command(flags.Seed, seed), &e.Result, e.last)
}

// report is what Run prints for a failure. It shrinks the failure, saves it,
// and sets e.story and e.files.
func (r reporter) report(e *finding) string {
	text := r.describe(e)
	if !kernel.Shrinkable(e.Failure.Property) {
		return text
	}
	small := r.shrink(e)
	tl, story := timeline.NewRecorder(), new(explain.Story)
	final := r.run(Trial{Seed: small.Seed, Plan: small.Plan(r.Settings)}.recordingEnd(small.Result.Events), func(event kernel.Record) {
		if story.Record(event); r.flags.Report != "" {
			tl.Record(event)
		}
	})
	if final.Failure == nil || final.Digest != small.Result.Digest {
		return text + "\n\nThe failure was not saved, because its faults do not reproduce it: look for state shared between runs."
	}
	e.story = story.Lines(&final.Result)
	var b strings.Builder
	b.WriteString(text + "\n" + story.Shrunk(&e.Result, &final.Result, small.Runs) + "\n")
	if err := r.save(&b, e, small.Case, final, story, tl); err != nil {
		fmt.Fprintf(&b, "cannot save the failure: %v\n", err)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func (r reporter) shrink(e *finding) shrink.Shrunk {
	limit := r.flags.Shrink
	if deadline, ok := r.deadline(); ok {
		limit = min(limit, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return shrink.Shrink(ctx, shrink.Problem{
		Seed: e.Seed, Result: e.Result, Fixed: r.Settings,
		Run: func(seed uint64, plan kernel.Plan, maxEvents uint64) kernel.Result {
			return r.run(Trial{Seed: seed, Plan: plan, MaxEvents: maxEvents}, nil).Result
		},
	})
}

// save writes the saved failure, the run's attachments and, for -report, its timeline.
func (r reporter) save(b *strings.Builder, e *finding, c saved.Case, final *Outcome, story *explain.Story, tl *timeline.Recorder) error {
	dir, err := r.failureDir()
	if err != nil {
		return err
	}
	stem := explain.FileStem(r.tb.Name(), e.Seed)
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

	file := saved.Failure{Case: c, Test: r.tb.Name(), Property: final.Failure.Property, Digest: final.Digest}
	path := write("saved", saved.Extension, func(w io.Writer) error {
		_, err := w.Write(file.Format())
		return err
	})
	replay := r.command(flags.Replay, path)
	for _, a := range final.Attachments {
		name := explain.FileName(a.Name)
		write(strings.TrimSuffix(name, filepath.Ext(name)), "-"+name, a.Write)
	}
	if r.flags.Report != "" {
		page := story.Page(r.tb.Name(), final.Seed, &final.Result, replay)
		page.Links = links
		page.Note = fmt.Sprintf("Shrunk from seed %d, which had %s.", e.Seed, explain.Size(&e.Result))
		write("timeline", ".html", func(w io.Writer) error { return tl.Write(w, page) })
	}
	fmt.Fprintf(b, "replay it: %s\n", replay)
	fmt.Fprintf(b, "Copy the saved file under testdata/ to keep it as a test.")
	if r.flags.Report == "" {
		fmt.Fprintf(b, " Add %s=DIR for a timeline.", flags.Shortest(flags.Report))
	}
	b.WriteString("\n")
	return err
}

func writeFile(path string, content func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(content(file), file.Close())
}

func (r reporter) failureDir() (string, error) {
	if dir := r.flags.Report; dir != "" {
		return dir, os.MkdirAll(dir, 0o777)
	}
	return os.MkdirTemp("", "detsim-")
}

// example tells a failure as it was found.
func (r reporter) example(e *finding) report.Example {
	return report.Example{
		Seed: e.Seed, Time: e.Failure.Time, Message: e.Failure.Message,
		Replay: r.replayPrefix() + strconv.FormatUint(e.Seed, 10), Text: r.describe(e),
	}
}

// explain is example, with the cost of shrinking the failure and saving it.
func (r reporter) explain(e *finding) report.Example {
	x := r.example(e)
	x.Text = r.report(e)
	x.Explained, x.Story = true, e.story
	for _, path := range e.files {
		if name, err := filepath.Rel(r.flags.Report, path); err == nil {
			x.Files = append(x.Files, filepath.ToSlash(name))
		}
	}
	return x
}

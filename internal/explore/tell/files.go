package tell

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dst/dst/internal/explain"
	"github.com/dst/dst/internal/explain/ownfile"
	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explain/testbin"
	"github.com/dst/dst/internal/explain/timeline"
	"github.com/dst/dst/internal/explore/flags"
	"github.com/dst/dst/internal/explore/saved"
	"github.com/dst/dst/internal/explore/shrink"
	"github.com/dst/dst/internal/explore/spec"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/sim/kernel"
)

// Files writes the files about one failure: the saved case, the run's
// attachments and the timeline. They go to the report, or to the test's Folder.
type Files struct {
	test  *spec.Test
	found *trial.Finding
	// wanted is where a flag says that the case should go, and path is where it went.
	wanted, path string
	others       []timeline.Link // beside the case
	err          error
	faults       int // in the case
}

// manyFaults is the number from which a case is worth shrinking further.
const manyFaults = 5

// NewFiles writes nothing yet.
func NewFiles(t *spec.Test, e *trial.Finding) *Files {
	f := &Files{test: t, found: e, wanted: t.Flags.Save}
	if t.Flags.Report != "" {
		f.wanted = filepath.Join(t.Flags.Report, f.defaultName())
	}
	return f
}

// Path is where the case has been saved.
func (f *Files) Path() string { return f.path }

func (f *Files) defaultName() string {
	return explain.FileStem(f.test.TB.Name(), f.test.Call, f.found.File, f.found.Seed) + saved.Extension
}

// SavedCause returns the hashes by which a saved file tells its failure from others.
func SavedCause(t *spec.Test, r *kernel.Result) saved.Cause {
	c := trial.CauseOf(r)
	origin := kernel.HashString(fmt.Sprintf("%q %q %d %q", testbin.Package(), t.TB.Name(), t.Call, c.Key()))
	c.Place = ""
	return saved.Cause{Symptom: uint32(kernel.HashString(c.Key())), Origin: uint32(origin)}
}

// SaveCase replaces the case that was saved before. If the place that a flag names cannot
// take it, it goes to the test's Folder.
func (f *Files) SaveCase(small shrink.Shrunk) {
	file := &saved.Failure{
		Case: small.Case, Test: f.test.TB.Name(), Property: small.Result.Failure.Property, Digest: small.Result.Digest,
		Cause: SavedCause(f.test, &f.found.Result), Rate: small.Rate, Executables: small.Result.Executables,
	}
	f.faults = len(small.Faults)
	if f.path != "" {
		f.saveAt(f.path, "", file)
		return
	}
	if origin, err := saved.Read(f.found.File); err == nil && origin.Resembles(file) {
		file.Comments = origin.Comments
	}
	if f.wanted != "" {
		f.saveAt(f.wanted, f.found.File, file)
	}
	if f.path == "" {
		_ = os.Mkdir(f.test.Folder, 0o700) // It may exist, and saveAt reports any other error.
		f.saveAt(filepath.Join(f.test.Folder, f.defaultName()), "", file)
	}
}

func (f *Files) saveAt(path, origin string, file *saved.Failure) {
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		path, err = file.Save(path, origin)
	}
	f.err = cmp.Or(f.err, err)
	if err == nil {
		f.path = path
	}
}

// Attach writes a run's attachments beside the case.
func (f *Files) Attach(attachments []trial.Attachment) {
	if f.test.Flags.Save != "" {
		return // the user asked for one file
	}
	var names explain.FileNames
	for _, a := range attachments {
		var data bytes.Buffer
		if err := a.Write(&data); err != nil {
			f.err = cmp.Or(f.err, err)
			continue
		}
		name, kind := names.Add(a.Name), ownfile.Holding("this attachment", data.Bytes())
		f.write(strings.TrimSuffix(name, filepath.Ext(name)), "-"+name, kind, func(w io.Writer) error {
			_, err := data.WriteTo(w)
			return err
		})
	}
}

// Draw writes the timeline of the shrunk run, under the name of the seed that failed.
func (f *Files) Draw(tl *timeline.Recorder, story *explain.Story, small *trial.Outcome) {
	page := story.Page(f.test.TB.Name(), f.found.Seed, &small.Result, f.test.Command(flags.Seed, fmt.Sprint(f.found.Seed)))
	if small.Digest != f.found.Digest {
		// The page may be read on another machine, so it cannot say where the file is.
		page.Saved = filepath.Base(f.path)
		page.Replay, page.ReplaySeed = f.test.Command(flags.Replay, page.Saved), page.Replay
	}
	page.Links, page.Report = f.links(), report.PageFile
	page.Note = explain.Origin(f.found.Seed, &f.found.Result, small.Seed, &small.Result)
	f.write("timeline", ".html", timeline.Kind, func(w io.Writer) error { return tl.Write(w, page) })
}

// write puts a file beside the case, named like it but for the suffix.
func (f *Files) write(label, suffix string, kind ownfile.Kind, content func(io.Writer) error) {
	if f.path == "" {
		return
	}
	path := kind.FreeName(strings.TrimSuffix(f.path, saved.Extension) + suffix)
	err := kind.Write(path, content)
	f.err = cmp.Or(f.err, err)
	if err == nil {
		f.others = append(f.others, timeline.Link{Title: label, Href: filepath.Base(path)})
	}
}

func (f *Files) links() []timeline.Link {
	if f.path == "" {
		return nil
	}
	return slices.Concat([]timeline.Link{{Title: "saved", Href: filepath.Base(f.path)}}, f.others)
}

// Discard removes the case, unless it may have replaced something of the user's.
func (f *Files) Discard() {
	if f.test.Flags.Save != "" {
		return
	}
	if file, err := saved.Read(f.path); err == nil && len(file.Comments) == 0 {
		_ = os.Remove(f.path)
	}
	_ = os.Remove(f.test.Folder) // This fails if other failures have files there.
}

// InReport names the files as a report does. It is nil without one.
func (f *Files) InReport() (names []string) {
	if dir := f.test.Flags.Report; dir != "" && filepath.Dir(f.path) == filepath.Clean(dir) {
		for _, link := range f.links() {
			names = append(names, link.Href)
		}
	}
	return names
}

// Text says where the files are, and what to do with them.
func (f *Files) Text() string {
	var lines []string
	for _, link := range f.links() {
		lines = append(lines, fmt.Sprintf("%-9s %s", link.Title+":", filepath.Join(filepath.Dir(f.path), link.Href)))
	}
	if f.path != "" {
		advice := "Copy the saved file under testdata/ to keep it as a test."
		if f.test.Survey != nil {
			advice = "Copy the saved file under testdata/ and detsim explore will run it, though go test will not."
		}
		if f.test.Flags.Report == "" {
			advice += " Add " + flags.Shortest(flags.Report) + "=DIR for a timeline."
		}
		lines = append(lines, "replay it: "+f.test.Command(flags.Replay, f.path))
		if f.faults >= manyFaults && f.test.Survey == nil {
			lines = append(lines, "shrink it further, for a shorter story: "+explain.ShrinkCommand(f.path))
		}
		lines = append(lines, advice)
	}
	if f.err != nil {
		lines = append(lines, "cannot write a file: "+f.err.Error())
	} else if f.path != f.wanted && f.test.Flags.Save != "" {
		lines = append(lines, f.wanted+" is left alone, since that name belongs to something else.")
	}
	return strings.Join(lines, "\n")
}

// DrawReplay writes the timeline of a saved failure's run to the report.
func DrawReplay(t *spec.Test, file string, tl *timeline.Recorder, story *explain.Story, o *trial.Outcome) (path string, err error) {
	page := story.Page(t.TB.Name(), o.Seed, &o.Result, t.Command(flags.Replay, file))
	page.Note = "A replay of " + filepath.Base(file) + "."
	if err := os.MkdirAll(t.Flags.Report, 0o777); err != nil {
		return "", err
	}
	path = timeline.Kind.FreeName(filepath.Join(t.Flags.Report, explain.FileStem(t.TB.Name(), t.Call, file, page.Seed)+"-replay.html"))
	return path, timeline.Kind.Write(path, func(w io.Writer) error { return tl.Write(w, page) })
}

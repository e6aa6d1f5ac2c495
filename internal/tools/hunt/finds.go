package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// otherSeeds is how many more are tried on a find's faults once its own has stopped working.
const otherSeeds = 20

var (
	// These match what a failing test prints.
	propertyLine = regexp.MustCompile(`detsim: .* fails (.+) at [\d.]+s \(event`)
	knownLine    = regexp.MustCompile(`known as: (.+)`)
	shrunkLine   = regexp.MustCompile(`shrunk from (\d+) faults? .*? to (\d+) faults?`)

	// These match lines of a saved failure.
	seedLine   = regexp.MustCompile(`(?m)^seed (\w+)`)
	digestLine = regexp.MustCompile(`(?m)^digest .*`)
)

// capture returns the first group of a pattern's first match, or "".
func capture(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// findPath is outside testdata, so that go test does not replay it.
func (h *hunter) findPath(t target, b bug) string {
	return filepath.Join(h.saveRoot, t.dir, "finds", b.name+".detsim")
}

// runSaved runs the text of a saved failure in a new process.
func (h *hunter) runSaved(ctx context.Context, v variant, saved string, flags ...string) (exit, error) {
	path := filepath.Join(h.scratch, "replayed.detsim")
	if err := os.WriteFile(path, []byte(saved), 0o666); err != nil {
		return exit{}, err
	}
	return h.run(ctx, v, append(flags, "-detsim.replay="+path, "-detsim.shrink=0")...)
}

// shrinkFind shrinks the seed that met a planted bug, and requires the saved failure to fail
// in the same way in a new process. It returns the numbers of faults, as in "54 to 1".
func (h *hunter) shrinkFind(ctx context.Context, t target, seed uint64) (string, error) {
	if h.shrink == "" {
		return "", nil
	}
	output, saved, err := h.save(ctx, t.variant, append(seedFlags(seed, 1), "-detsim.shrink="+h.shrink)...)
	sizes := shrunkLine.FindStringSubmatch(output)
	if err != nil || sizes == nil {
		return "", cmp.Or(err, fmt.Errorf("seed %d was not shrunk:\n%s", seed, output))
	}
	t.flags = nil // The file must select a broken adapter by itself.
	again, err := h.runSaved(ctx, t.variant, saved)
	if want := capture(propertyLine, output); err != nil || want == "" || capture(propertyLine, again.output) != want {
		return "", errors.Join(fmt.Errorf("the saved failure of seed %d does not fail %s:\n%s", seed, want, again.output), err)
	}
	return sizes[1] + " to " + sizes[2], nil
}

// save runs a test that is to fail, and returns its output and the text of its saved failure.
func (h *hunter) save(ctx context.Context, v variant, flags ...string) (output, saved string, err error) {
	path := filepath.Join(h.scratch, "shrunk.detsim")
	defer os.Remove(path)
	e, err := h.run(ctx, v, append(flags, "-detsim.save="+path)...)
	if err != nil {
		return "", "", err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return "", "", fmt.Errorf("no failure was saved: %w\n%s", err, e.output)
	}
	return e.output, string(text), nil
}

// saveFind searches for a real system's bug, and shrinks the first seed that meets it.
func (h *hunter) saveFind(ctx context.Context, t target, b bug) (verdict string, err error) {
	output, saved, err := h.save(ctx, t.variant, "-detsim.seek="+b.name, fmt.Sprint("-detsim.seed=", h.seed),
		fmt.Sprint("-detsim.budget=", h.limitOf(t)), "-detsim.shrink="+cmp.Or(h.shrink, "5m"))
	if err != nil || capture(knownLine, output) != b.name {
		return "", cmp.Or(err, errors.New("the search met another failure:\n"+output))
	}
	path := h.findPath(t, b)
	return "saved as " + path, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(saved), 0o666))
}

// replayFind checks that a saved find still shows its bug.
func (h *hunter) replayFind(ctx context.Context, t target, b bug) (verdict string, err error) {
	saved, err := os.ReadFile(h.findPath(t, b))
	if errors.Is(err, fs.ErrNotExist) {
		return "no find is saved", nil
	} else if err != nil {
		return "", err
	}
	seed, err := strconv.ParseUint(capture(seedLine, string(saved)), 0, 64)
	if err != nil {
		return "", fmt.Errorf("the file has no seed: %w", err)
	}
	instead := "passes"
	for n := range uint64(1 + otherSeeds) {
		text := string(saved)
		if n > 0 {
			// Without its digest, a file stands for one run, and the test does not search around it.
			text = digestLine.ReplaceAllString(seedLine.ReplaceAllString(text, fmt.Sprint("seed ", seed+n)), "")
		}
		e, err := h.runSaved(ctx, t.variant, text, "-detsim.seek="+b.name)
		switch met := e.failed && capture(knownLine, e.output) == b.name; {
		case err != nil:
			return "", err
		case met && n > 0:
			return fmt.Sprintf("met only under another seed, %d: the run has changed since it was saved", seed+n), nil
		case met && strings.Contains(e.output, "has changed since it was saved"):
			return "met, though the run has changed since it was saved", nil
		case met:
			return "met, exactly as saved", nil
		case e.failed && n == 0:
			instead = fmt.Sprintf("fails otherwise (%.400s)", e.output)
		}
	}
	return "", fmt.Errorf("it now %s, and its faults do not meet the bug under %d other seeds either; save it again with -save", instead, otherSeeds)
}

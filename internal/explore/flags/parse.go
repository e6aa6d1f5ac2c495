package flags

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/dst/dst/internal/explain/testbin"
)

// into returns a function that parses a flag's text, and stores the result in value.
func into[T any](value *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*value, err = parse(text)
		return err
	}
}

// setSeed reads a decimal or 0x number, or picks one for "random".
func (f *Values) setSeed(text string) (err error) {
	digits, base := strings.ToLower(text), 10
	f.HasSeed, f.Random = true, digits == "random"
	if f.Random {
		f.Seed = rand.Uint64N(1e12) // short enough to type
		return nil
	}
	if hex, ok := strings.CutPrefix(digits, "0x"); ok {
		digits, base = hex, 16
	}
	if f.Seed, err = strconv.ParseUint(digits, base, 64); err != nil {
		return errors.New("want a decimal or 0x number from 0 to 2^64-1, or random")
	}
	return nil
}

// setShrink reads a time, or a number of runs such as 200x.
func (f *Values) setShrink(text string) error {
	if runs, ok := strings.CutSuffix(strings.ToLower(text), "x"); ok {
		return into(&f.ShrinkRuns, upTo[uint64](1<<30))(runs)
	}
	f.ShrinkRuns = 0
	return into(&f.Shrink, parseDuration)(text)
}

func (f *Values) addSettings(text string) error {
	for pair := range strings.SplitSeq(text, ",") {
		name, value, ok := strings.Cut(pair, "=")
		name = strings.TrimSpace(name)
		if !ok || name == "" {
			return errors.New("want name=value, or several separated by commas")
		}
		f.Settings = append(f.Settings, [2]string{name, strings.TrimSpace(value)})
	}
	return nil
}

func parseBool(text string) (bool, error) {
	on, err := strconv.ParseBool(strings.ToLower(text))
	if err != nil {
		return false, errors.New("want true or false")
	}
	return on, nil
}

func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ToLower(text))
	if err != nil || d < 0 {
		return 0, errors.New("want a duration that is not negative, such as 30s or 10m")
	}
	return d, nil
}

// parsePath resolves against the package's directory, as go test's own flags do.
func parsePath(text string) (string, error) {
	if text == "" {
		return "", errors.New("want a path")
	}
	if filepath.IsAbs(text) {
		return text, nil
	}
	return filepath.Join(testbin.Dir, text), nil
}

func parseName(text string) (string, error) { return strings.TrimSpace(text), nil }

// parseEvent takes the number of an event as a failure shows it, with a "#", or without.
func parseEvent(text string) (uint64, error) {
	return upTo[uint64](1 << 62)(strings.TrimPrefix(text, "#"))
}

// upTo returns a parser of the numbers from 1 to most.
func upTo[N int | uint64](most N) func(string) (N, error) {
	return func(text string) (N, error) {
		n, err := strconv.ParseUint(text, 10, 64)
		if err != nil || n < 1 || n > uint64(most) {
			return 0, fmt.Errorf("want a whole number from 1 to %d", most)
		}
		return N(n), nil
	}
}

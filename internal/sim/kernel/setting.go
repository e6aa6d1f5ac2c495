package kernel

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Setting is one named choice of a run's configuration. Its values are
// numbered, and lower is simpler.
type Setting struct {
	Name        string
	N, Min, Max int64
	IsDuration  bool // N is in nanoseconds
	// Choices has the text of each value. It is nil for a number or a duration.
	Choices []string
}

// ownSettings is written only while packages are initialised.
var ownSettings = []string{SettingSwitches, SettingOrder, SettingReseed, SettingNaming}

// RegisterSetting declares a setting of a device, and returns its name. A run draws such a
// setting only when it needs it, so it is no error if a test or a saved failure fixes one
// that the run never uses. Call it at package level.
func RegisterSetting(name string) string {
	ownSettings = append(ownSettings, name)
	return name
}

// OwnSettings lists the names of the simulator's own settings.
func OwnSettings() []string { return slices.Clip(ownSettings) }

// Format gives the text that fixes the value n in a Plan.
func (s Setting) Format(n int64) string {
	switch {
	case s.Choices != nil:
		return s.Choices[n]
	case s.IsDuration:
		return DurationText(time.Duration(n))
	}
	return strconv.FormatInt(n, 10)
}

// Value is the setting's text.
func (s Setting) Value() string { return s.Format(s.N) }

// Int returns the named setting, drawn from [lo, hi]. A plan may fix it outside
// that range.
func (k *Kernel) Int(name string, lo, hi int64) int64 {
	return k.setting(
		Setting{Name: name, Min: lo}, hi,
		func(r Rand) int64 { return lo + int64(below(r.Uint64(), uint64(hi-lo)+1)) },
		func(text string) (int64, error) {
			n, err := strconv.ParseInt(text, 10, 64)
			if err != nil {
				return 0, fmt.Errorf("want a whole number, such as %d", lo)
			}
			return n, nil
		})
}

// Duration returns the named setting, spread over [lo, hi] and rounded to be
// easy to read.
func (k *Kernel) Duration(name string, lo, hi time.Duration) time.Duration {
	return time.Duration(k.setting(
		Setting{Name: name, Min: int64(lo), IsDuration: true}, int64(hi),
		func(r Rand) int64 { return int64(max(lo, RoundDown(r.Spread(lo, hi)))) },
		func(text string) (int64, error) {
			d, err := time.ParseDuration(strings.ToLower(text))
			if err != nil {
				return 0, fmt.Errorf("want a duration, such as %v", lo)
			}
			return int64(d), nil
		}))
}

// DurationText formats d in ASCII, with "us" for "µs", so that it is easy to type in a
// flag or a saved failure.
func DurationText(d time.Duration) string { return strings.ReplaceAll(d.String(), "µ", "u") }

// RoundDown keeps three significant digits of d.
func RoundDown(d time.Duration) time.Duration {
	step := time.Duration(1)
	for d.Abs()/step >= 1000 {
		step *= 10
	}
	return d.Truncate(step)
}

// Choice returns the index of the named setting among choices. The seed picks one of
// drawn, where repeating a choice makes it likelier. Only a plan can pick one of the other
// choices, which are numbered after those in drawn.
func (k *Kernel) Choice(name string, drawn []string, rest ...string) int {
	choices := append(slices.Clip(drawn), rest...)
	return int(k.setting(
		Setting{Name: name, Choices: choices}, int64(len(choices)-1),
		func(r Rand) int64 { return int64(slices.Index(choices, drawn[r.IntN(len(drawn))])) },
		func(text string) (int64, error) {
			i := slices.Index(choices, text)
			if i < 0 {
				i = slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, text) })
			}
			if i < 0 {
				return 0, fmt.Errorf("want one of %s", strings.Join(slices.Compact(slices.Sorted(slices.Values(choices))), ", "))
			}
			return int64(i), nil
		}))
}

// Fixed returns the text that the plan gives a setting, or "". It is for settings
// that the seed never chooses.
func (k *Kernel) Fixed(name string) string {
	text, ok := k.config.Plan.setting(name)
	if ok && k.findSetting(name) < 0 {
		k.settings = append(k.settings, Setting{Name: name, Choices: []string{text}})
	}
	return text
}

func (k *Kernel) findSetting(name string) int {
	return slices.IndexFunc(k.settings, func(s Setting) bool { return s.Name == name })
}

// setting returns the value that s already has in this run, or else the plan's, or
// else the seed's. Each setting has its own stream, so fixing one changes no other.
func (k *Kernel) setting(s Setting, hi int64, draw func(Rand) int64, parse func(string) (int64, error)) int64 {
	text, fixed := k.config.Plan.setting(s.Name)
	known, chosen := k.findSetting(s.Name), fixed
	if known >= 0 {
		text, fixed = k.settings[known].Value(), true
	}
	s.N, s.Max = draw(k.lastingStream("setting", s.Name)), hi
	if fixed {
		if n, err := parse(text); err == nil {
			s.N = n
		} else {
			k.Fail(PropertySetting, fmt.Sprintf("setting %s is %q: %v", s.Name, text, err))
		}
	}
	if known < 0 {
		k.settings = append(k.settings, s)
	} else if !chosen && (s.N < s.Min || s.N > hi) {
		k.Fail(PropertySetting, fmt.Sprintf("setting %s was drawn as %s, and is now asked for from %s to %s; give each range its own name",
			s.Name, text, s.Format(s.Min), s.Format(hi)))
	}
	return s.N
}

// Package goflags reads command lines as go test does: flags and packages come in any
// order, and all that follows -args belongs to the test.
package goflags

import (
	"fmt"
	"slices"
	"strings"
)

// These are the flags of "go test", with and without a value.
var (
	valueFlags = strings.Fields(`C asmflags bench benchtime blockprofile blockprofilerate buildmode compiler count covermode
		coverpkg coverprofile cpu cpuprofile exec fuzz fuzzminimizetime fuzztime gccgoflags gcflags installsuffix ldflags list
		memprofile memprofilerate mod modfile mutexprofile mutexprofilefraction o outputdir overlay p parallel pgo pkgdir run
		shuffle skip tags timeout toolexec trace vet debug-actiongraph debug-runtime-trace debug-trace`)
	boolFlags = strings.Fields(`a artifacts asan benchmem buildvcs c cover failfast fullpath json linkshared modcacherw msan n
		race short trimpath v work x`)
)

var (
	// ForBuild are the flags that shape a test binary.
	ForBuild = strings.Fields(`asan asmflags buildmode buildvcs cover covermode coverpkg gcflags installsuffix ldflags linkshared
		mod modfile msan overlay pgo race tags toolexec trimpath`)
	// ForList are those that decide which packages and files a build has.
	ForList = strings.Fields("C mod modfile tags race")
)

// Describe reports whether go test has a flag of this name, and whether it stands
// without a value.
func Describe(name string) (exists, isBool bool) {
	isBool = slices.Contains(boolFlags, name)
	return isBool || slices.Contains(valueFlags, name), isBool
}

// Arg is a flag with its value, or an operand such as a package.
type Arg struct {
	// Name has neither dashes nor the prefix "test.". It is empty for an operand.
	Name, Value string
	HasValue    bool
	// Words are the argument as it was given.
	Words []string
}

// Rest names the Arg that holds -args or --, together with all the words after it.
const Rest = "args"

// Flag returns the argument -name=value.
func Flag(name, value string) Arg {
	return Arg{Name: name, Value: value, HasValue: true, Words: []string{"-" + name + "=" + value}}
}

// As writes a flag as one word, under a name that may be another.
func (a Arg) As(name string) string {
	if a.HasValue {
		return "-" + name + "=" + a.Value
	}
	return "-" + name
}

// Line is a command's arguments, in order.
type Line []Arg

// Parse reads the arguments of go test. A last flag that lacks its value is kept as an
// operand, for the go command to complain of.
func Parse(words []string) Line {
	line, _ := Split(words, func(name, _ string) bool { return slices.Contains(valueFlags, name) })
	return line
}

// Split reads the arguments of a command that has other flags than go test. It asks
// takesValue about each flag that has no "=". Next is the word after the flag, or "".
func Split(words []string, takesValue func(name, next string) bool) (line Line, err error) {
	for len(words) > 0 {
		text, isFlag := strings.CutPrefix(words[0], "-")
		a, next := Arg{Words: words[:1]}, ""
		if len(words) > 1 {
			next = words[1]
		}
		if isFlag {
			a.Name, a.Value, a.HasValue = strings.Cut(strings.TrimPrefix(text, "-"), "=")
			a.Name = strings.TrimPrefix(a.Name, "test.")
		}
		switch {
		case words[0] == "--" || a.Name == Rest:
			a.Name, a.Words = Rest, words
		case a.Name == "" || a.HasValue || !takesValue(a.Name, next):
		case len(words) == 1:
			return append(line, Arg{Words: words}), fmt.Errorf("%s needs a value", words[0])
		default:
			a.Value, a.HasValue, a.Words = next, true, words[:2]
		}
		line, words = append(line, a), words[len(a.Words):]
	}
	return line, nil
}

// Lookup returns the last value of a flag, which is "true" for one that stands alone.
func (l Line) Lookup(name string) (value string, given bool) {
	for _, a := range slices.Backward(l) {
		if a.Name == name && a.HasValue {
			return a.Value, true
		} else if a.Name == name {
			return "true", true
		}
	}
	return "", false
}

// Value is that of Lookup, or "".
func (l Line) Value(name string) string {
	value, _ := l.Lookup(name)
	return value
}

// Only returns the named flags.
func (l Line) Only(names ...string) Line {
	return slices.DeleteFunc(slices.Clone(l), func(a Arg) bool { return !slices.Contains(names, a.Name) })
}

// Without returns all but the named flags.
func (l Line) Without(names ...string) Line {
	return slices.DeleteFunc(slices.Clone(l), func(a Arg) bool { return slices.Contains(names, a.Name) })
}

// Words writes the line again, with -C first, where the go command wants it.
func (l Line) Words() (words []string) {
	for _, a := range append(l.Only("C"), l.Without("C")...) {
		words = append(words, a.Words...)
	}
	return words
}

// Files returns the Go files that the line names in place of a package.
func (l Line) Files() (files []string) {
	for _, word := range l.Only("").Words() {
		if strings.HasSuffix(word, ".go") {
			files = append(files, word)
		}
	}
	return files
}

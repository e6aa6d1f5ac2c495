package flags

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dst/dst/internal/explain/testbin"
	"github.com/dst/dst/internal/explore/worker"
)

// checked holds the flags. Setting one here only checks its text.
var checked = new(Values).flagSet()

// commandLine holds the texts that each flag was given, in order.
var commandLine = map[string][]string{}

// Register adds the flags to a test binary's command line, by their full names.
func Register() {
	checked.VisitAll(func(f *flag.Flag) { flag.Var(given(f.Name), Prefix+f.Name, f.Usage) })
}

// RegisterShort adds those short names that the package under test has not taken.
func RegisterShort() {
	checked.VisitAll(func(f *flag.Flag) {
		if flag.Lookup(f.Name) == nil {
			flag.Var(given(f.Name), f.Name, "short for -"+Prefix+f.Name)
		}
	})
}

// given is the flag.Value of the flag with this short name. It keeps the text for Read.
type given string

func (name given) String() string { return "" }

func (name given) IsBoolFlag() bool {
	_, isBool := Describe(string(name))
	return isBool
}

func (name given) Set(text string) error {
	commandLine[string(name)] = append(commandLine[string(name)], text)
	return checked.Set(string(name), text)
}

// variable is the environment variable that stands for a flag.
func variable(name string) string {
	return "DETSIM_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

// FromEnvironment returns the text of a flag's variable, or "".
func FromEnvironment(name string) string { return strings.TrimSpace(os.Getenv(variable(name))) }

// Read returns what the command line and the environment ask for. Call it inside each test,
// since only then does the go command see that the result depends on the environment.
func Read() (f Values, err error) {
	f = Values{Workers: 1, Buggify: true, Watchdog: 5 * time.Second, Shrink: 10 * time.Second, SeedTimeout: worker.DefaultTimeout}
	if testbin.UnderDebugger() {
		f.Watchdog, f.SeedTimeout = 0, 0
	}
	f.flagSet().VisitAll(func(each *flag.Flag) {
		texts := commandLine[each.Name]
		if text := FromEnvironment(each.Name); text != "" && len(texts) == 0 {
			texts = []string{text}
		}
		for _, text := range texts {
			if invalid := each.Value.Set(text); invalid != nil {
				err = fmt.Errorf("invalid value %q for %s: %w", text, variable(each.Name), invalid)
			}
		}
	})
	return f, cmp.Or(err, f.Check())
}

// Check refuses flags that contradict each other.
func (f *Values) Check() error {
	if f.Random && f.Shard.Of > 0 {
		return errors.New("-shard needs every shard to start from the same seed, so -seed cannot be random; " +
			"pass one number to all of them, such as the CI run's")
	}
	if f.Save != "" && f.Report != "" {
		return errors.New("-save names one file, and -report saves each cause in its own directory; give one of them")
	}
	return nil
}

// Describe reports whether there is a flag with this short name, and whether it
// stands without a value.
func Describe(name string) (exists, isBool bool) {
	f := checked.Lookup(name)
	if f != nil {
		_, isBool = f.Value.(interface{ IsBoolFlag() bool })
	}
	return f != nil, isBool
}

// Bind adds a flag to one of the detsim command's flag sets, to be parsed into f.
func (f *Values) Bind(set *flag.FlagSet, name, usage string) {
	set.Var(f.flagSet().Lookup(name).Value, name, usage)
}

// Full writes a flag in the form that every test binary takes.
func Full(name, value string) string { return "-" + Prefix + name + "=" + value }

// Shortest writes a flag's name as briefly as this test binary takes it.
func Shortest(name string) string {
	if f := flag.Lookup(name); f != nil {
		if _, ours := f.Value.(given); ours {
			return "-" + name
		}
	}
	return "-" + Prefix + name
}

// Shaping lists the flags that a replay command must repeat: those of ours that change a
// run or its verdict, -short, and all of the package's own.
func (f *Values) Shaping() []string {
	var words []string
	if !f.Buggify {
		words = append(words, Shortest(Buggify)+"=false")
	}
	if f.Fresh {
		words = append(words, Shortest(Fresh))
	}
	if f.Leaks {
		words = append(words, Shortest(Leaks))
	}
	if f.Seek != "" {
		words = append(words, Shortest(Seek)+"="+f.Seek)
	}
	for _, pair := range f.Settings {
		words = append(words, Shortest(Set)+"="+pair[0]+"="+pair[1])
	}
	flag.Visit(func(f *flag.Flag) {
		_, ours := f.Value.(given)
		if name := strings.TrimPrefix(f.Name, "test."); !ours && (name == f.Name || name == "short") {
			words = append(words, "-"+name+"="+f.Value.String())
		}
	})
	return words
}

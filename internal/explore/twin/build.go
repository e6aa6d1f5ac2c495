package twin

import (
	"bufio"
	"cmp"
	"context"
	"debug/buildinfo"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/dst/dst/internal/build/goflags"
	"github.com/dst/dst/internal/build/programs"
	"github.com/dst/dst/internal/build/usercache"
	"github.com/dst/dst/internal/explain/testbin"
)

// The twin is built by a second copy of this binary, called the builder. That has the
// environment in which the tests began, whatever they have changed since, and it is
// still there to remove the twin once they have ended.

// builderVariable holds, as JSON, the programs.Test to build, and makes the binary a builder.
const builderVariable = "DETSIM_TWIN_BUILDER"

// product is the builder's answer.
type product struct {
	Path        string
	Env         []string // for the twin
	HasPrograms bool
	Error       string
}

// latest is the last twin that was built. It serves until a test needs a program that it lacks.
var latest struct {
	sync.Mutex
	order *programs.Test
	product
	err error
	// wanted are the programs that runs have asked for, and this binary lacks.
	wanted []string
	// inputs are never closed: a builder sees the end of its own when this process exits.
	inputs []io.Closer
}

func build() (product, error) {
	latest.Lock()
	defer latest.Unlock()
	o := ownOrder()
	o.Programs = slices.Concat(o.Programs, latest.wanted, programs.Expected(testbin.Dir))
	slices.Sort(o.Programs)
	o.Programs = slices.Compact(o.Programs)
	if latest.order == nil || !slices.Equal(latest.order.Programs, o.Programs) {
		latest.order = &o
		latest.product, latest.err = askBuilder(o)
	}
	return latest.product, latest.err
}

// askBuilder starts a builder, and waits for its answer.
func askBuilder(o programs.Test) (p product, err error) {
	request, err := json.Marshal(o)
	if err != nil {
		return p, err
	}
	cmd := exec.Command(testbin.Executable)
	cmd.Dir, cmd.Env = testbin.Dir, append(slices.Clone(testbin.Environ), builderVariable+"="+string(request))
	input, err := cmd.StdinPipe()
	if err != nil {
		return p, err
	}
	latest.inputs = append(latest.inputs, input)
	// Standard output is not used, since an init function may print.
	answer, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return p, err
	}
	return readProduct(answer)
}

func readProduct(answer io.Reader) (p product, err error) {
	var noise []string
	for lines := bufio.NewScanner(answer); lines.Scan(); {
		text, isAnswer := strings.CutPrefix(lines.Text(), builderVariable)
		if !isAnswer {
			noise = append(noise, text)
			continue
		}
		err = json.Unmarshal([]byte(text), &p)
		if err == nil && p.Error != "" {
			err = errors.New(p.Error)
		}
		return p, err
	}
	return p, fmt.Errorf("a second copy of the test binary ended early: %s", oneLine(strings.Join(noise, "\n")))
}

// ServeAsBuilder does not return if this process was started as a builder.
func ServeAsBuilder() {
	request, isBuilder := os.LookupEnv(builderVariable)
	if !isBuilder {
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	var o programs.Test
	var p product
	dir, err := os.MkdirTemp("", "detsim-twin-")
	err = errors.Join(err, json.Unmarshal([]byte(request), &o))
	if err == nil {
		p, err = buildAt(ctx, o, filepath.Join(dir, filepath.Base(testbin.Executable)))
	}
	if err != nil {
		p.Error = oneLine(err.Error())
	}
	answer, _ := json.Marshal(p) // Strings cannot fail.
	fmt.Fprintf(os.Stderr, "\n%s%s\n", builderVariable, answer)
	<-ctx.Done()
	_ = os.RemoveAll(dir)
	os.Exit(0)
}

// buildAt first puts at path the twin that was last built for the same order, since the go
// command does not link a binary that is up to date. Without that copy the build only takes longer.
func buildAt(ctx context.Context, o programs.Test, path string) (product, error) {
	p := product{Path: path, HasPrograms: len(o.Programs) > 0, Env: testbin.BuildEnv(append([]string{"-C", o.Dir}, o.Flags...))}
	dir, err := usercache.Entry("twins", slices.Concat([]string{o.Dir}, o.Flags, o.Operands)...)
	if err != nil {
		return p, err
	}
	kept := filepath.Join(dir, "twin")
	_ = usercache.Copy(kept, path)
	if err := o.Build(ctx, path); err != nil {
		return p, err
	}
	_ = usercache.Copy(path, kept)
	return p, checkAlike(path)
}

// ownOrder repeats the build of this binary. The binary records most of its flags. For
// the others, such as -modfile and -coverpkg, it asks the go command that started it.
func ownOrder() (o programs.Test) {
	dir, args := parentGoTest()
	line := goflags.Parse(args)
	if recorded, err := programs.TestOf(testbin.Executable, line.Value("overlay")); err == nil {
		return recorded
	}
	for _, name := range []string{"-asan", "-asmflags", "-gcflags", "-ldflags", "-msan", "-pgo", "-race", "-tags", "-trimpath"} {
		if value := testbin.BuildSetting(name); value != "" {
			o.Flags = append(o.Flags, name+"="+value)
		}
	}
	if mode := testing.CoverMode(); mode != "" {
		o.Flags = append(o.Flags, "-covermode="+mode)
	}
	o.Dir, o.Flags = cmp.Or(dir, testbin.Dir), append(o.Flags, line.Only(goflags.ForBuild...).Words()...)
	o.Operands = []string{testbin.Package()}
	if o.Operands[0] == "command-line-arguments" {
		o.Operands = line.Files()
	}
	return o
}

// parentGoTest returns the directory and the arguments of the parent process, if that
// is "go test" and the system has a /proc.
func parentGoTest() (dir string, args []string) {
	proc := fmt.Sprint("/proc/", os.Getppid())
	text, _ := os.ReadFile(proc + "/cmdline")
	words := strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00")
	verb := slices.Index(words, "test") // -C may come before it.
	if filepath.Base(words[0]) != "go" || verb < 0 {
		return "", nil
	}
	dir, _ = os.Readlink(proc + "/cwd")
	return dir, words[verb+1:]
}

// checkAlike refuses a twin that would test other code than this binary holds.
func checkAlike(path string) error {
	theirs, err := buildinfo.ReadFile(path)
	if err != nil {
		return err
	}
	ours, _ := debug.ReadBuildInfo()
	differs := func(item string) error {
		return fmt.Errorf(`this binary was built with %s, and the go command here does not use that; give the same flags to "go tool detsim test"`, item)
	}
	if ours.GoVersion != theirs.GoVersion {
		return differs(ours.GoVersion)
	}
	for _, m := range ours.Deps {
		if !slices.ContainsFunc(theirs.Deps, func(other *debug.Module) bool { return sameCode(m, other) }) {
			used := cmp.Or(m.Replace, m)
			return differs(used.Path + " " + used.Version)
		}
	}
	return nil
}

// sameCode reports whether two builds used the same version of a module. A twin replaces a program's
// module by that version's directory in the module cache, which counts as the same.
func sameCode(ours, theirs *debug.Module) bool {
	a, b := cmp.Or(ours.Replace, ours), cmp.Or(theirs.Replace, theirs)
	return a.Path == b.Path && a.Version == b.Version || ours.Path == theirs.Path && strings.HasSuffix(b.Path, "@"+a.Version)
}

// maxReason bounds what is quoted of a build's output.
const maxReason = 600

func oneLine(text string) string {
	line := strings.Join(strings.Fields(text), " ")
	if len(line) > maxReason {
		return strings.ToValidUTF8(line[:maxReason], "") + "…"
	}
	return line
}

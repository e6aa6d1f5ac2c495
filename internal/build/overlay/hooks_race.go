package overlay

import (
	"errors"
	"fmt"
	"go/ast"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// The race detector in _std/runtime hears of all that ThreadSanitizer does. Go calls
// that partly from assembly, whose functions are renamed so that the detector can
// declare its own. None of those files is built without -race.

// raceEntries are the functions in assembly that announce calls and accesses.
var raceEntries = []string{
	"racefuncenter", "racefuncexit", "raceread", "racewrite", "racereadrange", "racewriterange",
	"racereadpc", "racewritepc", "racereadrangepc1", "racewriterangepc1",
}

// raceHooks are for runtime/race.go.
func raceHooks() []hook {
	hooks := []hook{
		before("racemalloc", `detsimAllocated($p, $sz)`),
		before("raceacquireg", `detsimSynchronized($gp, $addr, detsimAcquire)`),
		before("racereleaseg", `detsimSynchronized($gp, $addr, detsimRelease)`),
		before("racereleasemergeg", `detsimSynchronized($gp, $addr, detsimRelease|detsimMerge)`),
		before("racereleaseacquireg", `detsimSynchronized($gp, $addr, detsimExchange)`),
		replace("", "racecall", "detsimSanitize"),
	}
	for _, name := range raceEntries {
		hooks = append(hooks, wrapAssembly(name))
	}
	return in("runtime", hooks...)
}

func patchRace(tc toolchain, files map[string][]byte) error {
	text, err := os.ReadFile(filepath.Join(tc.GOROOT, "src", "runtime", "race.go"))
	if err != nil {
		return err
	}
	if err := patchFiles(tc, "runtime", []sourceFile{parseFile("race.go", text)}, raceHooks(), files); err != nil {
		return err
	}
	return patchRaceAssembly(tc, files)
}

// wrapAssembly is wrap for the declaration of a function that has no body.
func wrapAssembly(name string) hook {
	return hook{name: name, mention: funcMention(name), edit: func(decl ast.Decl) ([]edit, error) {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Body == nil && funcName(f) == name {
			return []edit{{f.Name.Pos(), f.Name.Pos(), "detsimReal"}}, nil
		}
		return nil, nil
	}}
}

var (
	assemblyEntry  = regexp.MustCompile(`(?m)^(TEXT\s+runtime·)(` + strings.Join(raceEntries, "|") + `)\b`)
	assemblyAtomic = regexp.MustCompile(`sync∕atomic·(\w+?)(Int32|Int64|Uint32|Uint64|Uintptr|Pointer)\(SB\)`)
)

// patchRaceAssembly does nothing for a processor that has no race detector.
func patchRaceAssembly(tc toolchain, files map[string][]byte) error {
	name := "runtime/race_" + tc.GOARCH + ".s"
	text, err := os.ReadFile(filepath.Join(tc.GOROOT, "src", filepath.FromSlash(name)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	misfit := hook{pkg: "runtime", name: filepath.Base(name)}
	if len(assemblyEntry.FindAll(text, -1)) != len(raceEntries) {
		return tc.misfit(misfit, errors.New("it lacks one of "+strings.Join(raceEntries, ", ")))
	}
	var wrappers []string
	for _, m := range assemblyAtomic.FindAllStringSubmatch(string(text), -1) {
		wrapper, err := atomicWrapper(m[1], m[2])
		if err != nil {
			return tc.misfit(misfit, err)
		}
		wrappers = append(wrappers, wrapper)
	}
	slices.Sort(wrappers)
	files["runtime/detsim_race_atomic.go"] = []byte(atomicsHeader + strings.Join(slices.Compact(wrappers), ""))
	text = assemblyEntry.ReplaceAll(text, []byte("${1}detsimReal$2"))
	files[name] = assemblyAtomic.ReplaceAll(text, []byte("runtime·detsimReal$1$2(SB)"))
	return nil
}

const atomicsHeader = `//go:build race

package runtime

import (
	"internal/runtime/atomic"
	"internal/runtime/sys"
	"unsafe"
)
`

// unsanitizedAtomic returns the statement that performs an operation without
// ThreadSanitizer, which otherwise does that itself. It runs only on 64-bit processors.
func unsanitizedAtomic(op, typ string) string {
	bits, suffix := "64", "64"
	if strings.HasSuffix(typ, "32") {
		bits, suffix = "32", ""
	}
	word, value := "(*uint"+bits+")(unsafe.Pointer(addr))", "uint"+bits+"(v)"
	returning := func(function string, args ...string) string {
		return fmt.Sprintf("result = %s(atomic.%s(%s))", typ, function, strings.Join(args, ", "))
	}
	switch op {
	case "Load":
		if typ == "unsafe.Pointer" {
			return returning("Loadp", "unsafe.Pointer(addr)")
		}
		return returning("Load"+suffix, word)
	case "Store":
		return fmt.Sprintf("atomic.Store%s(%s, %s)", suffix, word, value)
	case "CompareAndSwap":
		return fmt.Sprintf("result = atomic.Cas%s(%s, uint%s(old), %s)", suffix, word, bits, value)
	case "Add":
		return returning("Xadd"+suffix, word, "int"+bits+"(v)")
	case "Swap":
		return returning("Xchg"+suffix, word, value)
	}
	return returning(op+bits, word, value) // And and Or
}

// atomicWrapper returns the source of a function of package sync/atomic, such as
// Add for Int32, that performs the operation and then tells the detector.
func atomicWrapper(op, typeName string) (string, error) {
	typ := strings.ToLower(typeName)
	if typeName == "Pointer" {
		typ = "unsafe.Pointer"
	}
	params, args, result, order := ", v "+typ, ", v", typ, "order := detsimAcquire | detsimRelease"
	switch op {
	case "Add", "And", "Or", "Swap":
	case "Load":
		params, args, order = "", "", "order := detsimAcquire"
	case "Store":
		result, order = "", "order := detsimRelease"
	case "CompareAndSwap":
		params, args, result = ", old, v "+typ, ", old, v", "bool"
		order += "; if !result { order = detsimAcquire }"
	default:
		return "", fmt.Errorf("it has an unknown atomic operation, %s", op)
	}
	signature, assign := "(addr *"+typ+params+")", ""
	if result != "" {
		signature, assign = signature+" (result "+result+")", "result = "
	}
	return fmt.Sprintf(`
func detsimReal%[1]s%[2]s

//go:linkname detsimAtomic%[1]s sync/atomic.%[1]s
//go:nosplit
func detsimAtomic%[1]s%[2]s {
	if detsimSanitizerOff {
		%[6]s
	} else {
		%[3]sdetsimReal%[1]s(addr%[4]s)
	}
	%[5]s
	detsimAtomic(unsafe.Pointer(addr), unsafe.Sizeof(*addr), order, sys.GetCallerPC())
	return
}
`, op+typeName, signature, assign, args, order, unsanitizedAtomic(op, typ)), nil
}

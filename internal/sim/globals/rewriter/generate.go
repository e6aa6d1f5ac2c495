package rewriter

import (
	"bytes"
	"fmt"
	"go/ast"
	"slices"
	"strings"
)

// header begins the generated file. A package can import only what the go
// command has built for it, so the runtime is reached by name.
const header = `package %s

import detsimunsafe "unsafe"
%s
//go:linkname detsimCell runtime.detsimCell
func detsimCell(variable detsimunsafe.Pointer, slot uint32) detsimunsafe.Pointer

func detsimVar[T interface{}](variable *T, slot uint32) *T {
	return (*T)(detsimCell(detsimunsafe.Pointer(variable), slot))
}
`

// registration follows it in a package that has something for a boot to do. Its
// types are abi.Variable and abi.Step.
const registration = `
type detsimVariable = struct {
	Real, Start      interface{}
	Slot             *uint32
	Make             func()
	Sentinel, InTest bool
}

type detsimStep = struct {
	Run      func()
	Sentinel *uint32
	InTest   bool
}

//go:linkname detsimRegister runtime.detsimRegister
func detsimRegister(path string, variables []detsimVariable, steps []detsimStep)

func init() { detsimRegister(%q, detsimVariables, detsimSteps) }

%s
var detsimVariables = []detsimVariable{
%s}

var detsimSteps = []detsimStep{
%s}
`

// tables collects the parts of the registration.
type tables struct {
	declarations, variables, steps bytes.Buffer
	functions                      int
}

// rewrite edits the files, and returns one more if the edits need it.
func (p *pkg) rewrite() []byte {
	if p.redirectAtomics(); !p.globals {
		return nil
	}
	p.findVariables()
	uses := p.findUses()
	for _, v := range p.variables {
		v.start = p.classify(v)
	}
	for _, u := range uses {
		p.redirect(u)
	}
	extraImports, extra := p.redirectRawCalls()
	for _, f := range p.files {
		f.sortEdits()
	}
	var t tables
	for _, v := range p.variables {
		p.declare(&t, v)
	}
	p.copyInitialisers(&t)
	for _, f := range p.files {
		p.renameInits(&t, f)
	}
	out := fmt.Appendf(nil, header+"%s", p.types.Name(), extraImports, extra)
	if t.variables.Len()+t.steps.Len() > 0 {
		return fmt.Appendf(out, registration, p.path, &t.declarations, &t.variables, &t.steps)
	}
	if slices.ContainsFunc(p.files, func(f *file) bool { return len(f.edits) > 0 }) {
		return out
	}
	return nil
}

func (p *pkg) declare(t *tables, v *variable) {
	if v.start == shared {
		return
	}
	name, slot := v.object.Name(), slotName(v.object)
	fmt.Fprintf(&t.declarations, "var %s uint32\n", slot)
	fields := ""
	switch v.start {
	case copied, sentinel:
		// Being declared in the first file, the copy is made as soon as the variable
		// has its value, before any other initialiser can change it.
		fmt.Fprintf(&t.declarations, "var detsimStart_%s = %[1]s\n", name)
		fields = fmt.Sprintf("Start: &detsimStart_%s, Sentinel: %t", name, v.start == sentinel)
	case current:
		fields = "Start: &" + name
	case lazy:
		fields = "Make: " + p.function(t, v.file, v.value, p.assignment([]*variable{v}, v.value))
	}
	fmt.Fprintf(&t.variables, "{Real: &%s, Slot: &%s, InTest: %t, %s},\n", name, slot, v.file.inTest, fields)
}

// copyInitialisers makes a step of each run of initialisers that lies in one file.
func (p *pkg) copyInitialisers(t *tables) {
	var f *file
	var first ast.Node
	var body string
	flush := func(sentinelSlot string) {
		if body != "" {
			t.step(p.function(t, f, first, body), sentinelSlot, f)
		}
		body = ""
	}
	for _, init := range p.info.InitOrder {
		var targets []*variable
		for _, object := range init.Lhs {
			targets = append(targets, p.byObject[object])
		}
		if !slices.ContainsFunc(targets, p.runsAtBoot) {
			continue
		}
		v := targets[0]
		if v.file != f || v.start == sentinel {
			flush("")
		}
		if body == "" {
			f, first = v.file, init.Rhs
		}
		if body += p.assignment(targets, init.Rhs); v.start == sentinel {
			flush(slotName(v.object))
		}
	}
	flush("")
}

func (p *pkg) runsAtBoot(v *variable) bool {
	if v.object.Name() != "_" {
		return v.start == fresh || v.start == sentinel
	}
	// Most blank variables only assert that a type implements an interface.
	return v.file.perBoot && (v.value == nil || p.formOf(v.value) == computed)
}

// assignment is an initialiser as a statement, on the lines of the original.
func (p *pkg) assignment(targets []*variable, value ast.Expr) string {
	f := targets[0].file
	var cells []string
	for _, v := range targets {
		if v.start == shared {
			cells = append(cells, "_")
		} else {
			cells = append(cells, fmt.Sprintf("*detsimVar(&%s, %s)", v.object.Name(), slotName(v.object)))
		}
	}
	left := strings.Join(cells, ", ")
	if t := targets[0].spec.Type; left == "_" && t != nil {
		left = fmt.Sprintf("var _ %s", f.between(t.Pos(), t.End()))
	}
	return fmt.Sprintf("%s%s = %s", p.lineOf(value), left, f.edited(value.Pos(), value.End(), true))
}

func (p *pkg) lineOf(n ast.Node) string {
	at := p.fset.Position(n.Pos())
	return fmt.Sprintf("\n//line %s:%d:1\n", at.Filename, at.Line)
}

// function adds one to the end of f, and returns its name.
func (p *pkg) function(t *tables, f *file, at ast.Node, body string) string {
	t.functions++
	name := fmt.Sprint("init_", t.functions, "_detsim")
	fmt.Fprintf(&f.tail, "%sfunc %s() {%s }\n", p.lineOf(at), name, body)
	return name
}

func (t *tables) step(function, sentinelSlot string, f *file) {
	fmt.Fprintf(&t.steps, "{Run: %s, InTest: %t", function, f.inTest)
	if sentinelSlot != "" {
		fmt.Fprintf(&t.steps, ", Sentinel: &%s", sentinelSlot)
	}
	t.steps.WriteString("},\n")
}

// renameInits gives init functions names by which they can be called again.
func (p *pkg) renameInits(t *tables, f *file) {
	for _, decl := range f.tree.Decls {
		if d, ok := decl.(*ast.FuncDecl); ok && f.perBoot && d.Recv == nil && d.Name.Name == "init" {
			t.functions++
			name := fmt.Sprint("init_", t.functions, "_detsim")
			f.edits = append(f.edits, edit{from: d.Name.Pos(), to: d.Name.End(), text: name})
			fmt.Fprintf(&f.tail, "%sfunc init() { %s() }\n", p.lineOf(d), name)
			t.step(name, "", f)
		}
	}
	f.sortEdits()
}

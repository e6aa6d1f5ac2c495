package rewriter

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"regexp"
	"slices"
)

// start is how a boot's cell for a variable gets its first value.
type start int

const (
	// A shared variable has no cell. It never changes, or is not ours to move.
	shared start = iota
	// A fresh one starts at zero, and its initialiser, if any, runs at each boot.
	fresh
	// A sentinel is fresh, but may then be replaced by the real start-up's error.
	sentinel
	// A copied one starts with what its initialiser gave at the real start-up,
	// which holds nothing that can be changed in place.
	copied
	// A lazy one's initialiser makes maps, slices or pointers of constants, and so
	// can wait for the boot's first use of it.
	lazy
	// A current one starts with the real variable's present value.
	current
)

// variable is a package-level variable of the package being rewritten.
type variable struct {
	object *types.Var
	file   *file
	spec   *ast.ValueSpec
	// value is nil if there is no initialiser, or one for several variables.
	value ast.Expr
	start start

	// written counts taking an address. An aliased variable lets out a pointer,
	// map or slice that it holds.
	written, writtenInPlace, aliased bool
}

func variableSpecs(f *file) iter.Seq[*ast.ValueSpec] {
	return func(yield func(*ast.ValueSpec) bool) {
		for _, decl := range f.tree.Decls {
			if d, ok := decl.(*ast.GenDecl); ok && d.Tok == token.VAR {
				for _, spec := range d.Specs {
					if !yield(spec.(*ast.ValueSpec)) {
						return
					}
				}
			}
		}
	}
}

func (p *pkg) findVariables() {
	for _, f := range p.files {
		for spec := range variableSpecs(f) {
			for i, name := range spec.Names {
				v := &variable{object: p.info.Defs[name].(*types.Var), file: f, spec: spec}
				if len(spec.Values) == len(spec.Names) {
					v.value = spec.Values[i]
				}
				p.variables, p.byObject[v.object] = append(p.variables, v), v
			}
		}
	}
}

func (p *pkg) classify(v *variable) start {
	name := v.object.Name()
	if p.standard && slices.Contains(assignable[p.path], name) {
		return current
	}
	if !v.file.perBoot || name == "_" || p.pinned[name] {
		return shared
	}
	readOnly := !v.object.Exported() && !v.written
	form := computed
	if v.value != nil {
		form = p.formOf(v.value)
	} else if len(v.spec.Values) == 0 {
		// The linker's -X flag may give a string a value.
		if t, ok := v.object.Type().Underlying().(*types.Basic); !readOnly && (!ok || t.Kind() != types.String) {
			return fresh
		}
		form = immutable
	}
	switch {
	case form == immutable && readOnly, form == literal && readOnly && !v.aliased:
		return shared
	case form == immutable:
		return copied
	case v.value != nil && p.isSentinel(v):
		return sentinel
	case form == literal:
		return lazy
	}
	return fresh
}

// form says what evaluating an expression takes. Each includes those before it.
type form int

const (
	immutable form = iota // constants, and nothing that can be changed in place
	literal               // new maps, slices and pointers too
	computed              // calls, or other variables
)

func (p *pkg) formOf(e ast.Expr) form {
	if t := p.info.Types[e]; t.Value != nil || t.IsNil() {
		return immutable
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.FuncLit:
		return immutable
	case *ast.Ident, *ast.SelectorExpr:
		if p.functionNamed(e) != nil {
			return immutable
		}
	case *ast.UnaryExpr:
		if _, ok := ast.Unparen(e.X).(*ast.CompositeLit); ok && e.Op == token.AND {
			return max(literal, p.formOf(e.X))
		}
	case *ast.CallExpr:
		if len(e.Args) != 1 {
			break
		}
		if p.info.Types[e.Fun].IsType() {
			return max(p.formOfType(e), p.formOf(e.Args[0]))
		}
		if f := p.functionNamed(e.Fun); f != nil && f.FullName() == "errors.New" {
			return p.formOf(e.Args[0])
		}
	case *ast.CompositeLit:
		_, isMap := p.info.TypeOf(e).Underlying().(*types.Map)
		result := p.formOfType(e)
		for _, element := range e.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				element = pair.Value
				if isMap {
					result = max(result, p.formOf(pair.Key))
				}
			}
			result = max(result, p.formOf(element))
		}
		return result
	}
	return computed
}

func (p *pkg) formOfType(e ast.Expr) form {
	switch p.info.TypeOf(e).Underlying().(type) {
	case *types.Map, *types.Slice, *types.Pointer:
		return literal
	}
	return immutable
}

// functionNamed returns the function that e names, unless that is a method.
func (p *pkg) functionNamed(e ast.Expr) *types.Func {
	if s, ok := e.(*ast.SelectorExpr); ok {
		e = s.Sel
	}
	if name, ok := e.(*ast.Ident); ok {
		if f, ok := p.info.Uses[name].(*types.Func); ok && f.Signature().Recv() == nil {
			return f
		}
	}
	return nil
}

var (
	errorType    = types.Universe.Lookup("error").Type().Underlying().(*types.Interface)
	sentinelName = regexp.MustCompile(`^[Ee]rr(or)?[A-Z0-9_]|.(Err|Error)$`)
)

// isSentinel reports whether v is an error that its package does not change in
// place. A pointer may as well be to a list that collects errors, so it must be
// named as a sentinel is. Package globals looks at the value too.
func (p *pkg) isSentinel(v *variable) bool {
	t := v.object.Type()
	if !types.Implements(t, errorType) || v.writtenInPlace || p.mutable[pointee(p.info.TypeOf(v.value))] {
		return false
	}
	return types.IsInterface(t) || sentinelName.MatchString(v.object.Name())
}

// changedErrors names the error types of other packages that this one changes in place.
func (p *pkg) changedErrors() (names []string) {
	for t := range p.mutable {
		if t.Pkg() != p.types && types.Implements(types.NewPointer(t.Type()), errorType) {
			names = append(names, t.Pkg().Path()+"."+t.Name())
		}
	}
	slices.Sort(names)
	return names
}

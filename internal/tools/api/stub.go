package main

import (
	"fmt"
	"go/constant"
	"go/types"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A stub is the source of a package that has another's API and nothing else.
type stub struct {
	pkg     *types.Package
	imports map[string]string // from name to path
	body    strings.Builder
	// pending holds the names that are yet to be declared, and seen those that have been queued.
	pending []types.Object
	seen    map[types.Object]bool
}

func stubOf(pkg *types.Package) (string, error) {
	s := &stub{pkg: pkg, imports: map[string]string{}, seen: map[types.Object]bool{}}
	for _, name := range pkg.Scope().Names() {
		if object := pkg.Scope().Lookup(name); object.Exported() {
			s.need(object)
		}
	}
	for i := 0; i < len(s.pending); i++ {
		s.declare(s.pending[i])
	}
	header := "package " + pkg.Name() + "\n"
	for _, name := range slices.Sorted(maps.Keys(s.imports)) {
		if isInternal(s.imports[name]) {
			return "", fmt.Errorf("the API of %s shows a type of %s, which could then never change", pkg.Path(), s.imports[name])
		}
		header += fmt.Sprintf("import %s %q\n", name, s.imports[name])
	}
	return header + s.body.String() + "\n", nil
}

func (s *stub) need(object types.Object) {
	if object != nil && !s.seen[object] {
		s.seen[object], s.pending = true, append(s.pending, object)
	}
}

func (s *stub) line(format string, args ...any) { fmt.Fprintf(&s.body, format+"\n", args...) }

// ownMark stands before the package's own names while a type is being spelled.
const ownMark = "\x00"

// spell returns a type's source, and notes the imports and unexported types that it needs.
func (s *stub) spell(t types.Type) string {
	text := types.TypeString(t, func(pkg *types.Package) string {
		if pkg == s.pkg {
			return ownMark
		}
		name := pkg.Name()
		for dir := path.Dir(pkg.Path()); s.imports[name] != "" && s.imports[name] != pkg.Path(); dir = path.Dir(dir) {
			name = strings.Trim(path.Base(dir), ".") + "_" + name
		}
		s.imports[name] = pkg.Path()
		return name
	})
	parts := strings.Split(text, ownMark+".")
	for _, part := range parts[1:] {
		s.need(s.pkg.Scope().Lookup(part[:strings.IndexAny(part+" ", " ,;()[]{}|")]))
	}
	return strings.Join(parts, "")
}

// signature leaves out an unexported method's parameters, which no user sees.
func (s *stub) signature(f types.Object) string {
	if !f.Exported() {
		return f.Name() + "()"
	}
	return f.Name() + strings.TrimPrefix(s.spell(f.Type()), "func")
}

func (s *stub) declare(object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		typ := " " + s.spell(object.Type())
		value := object.Val().ExactString()
		switch object.Type() {
		case types.Typ[types.UntypedFloat]:
			value = fmt.Sprintf("%s.0 / %s", constant.Num(object.Val()), constant.Denom(object.Val()))
		case types.Typ[types.UntypedRune]:
			value = `'\x00' + ` + value
		}
		if strings.HasPrefix(typ, " untyped ") {
			typ = ""
		}
		s.line("const %s%s = %s", object.Name(), typ, value)
	case *types.Var:
		s.line("var %s %s", object.Name(), s.spell(object.Type()))
	case *types.Func:
		s.line("func %s", s.signature(object))
	case *types.TypeName:
		if alias, ok := object.Type().(*types.Alias); ok {
			s.line("type %s = %s", s.spell(alias), s.spell(alias.Rhs()))
		} else {
			s.declareType(object.Type().(*types.Named))
		}
	}
}

func (s *stub) declareType(t *types.Named) {
	switch underlying := t.Underlying().(type) {
	case *types.Struct:
		s.line("type %s struct {", s.spell(t))
		s.declareFields(underlying)
		if !types.Comparable(t) {
			s.line("\t_ func() // not comparable")
		}
		s.line("}")
	case *types.Interface:
		s.line("type %s interface {", s.spell(t))
		for embedded := range underlying.EmbeddedTypes() {
			s.line("\t%s", s.spell(embedded))
		}
		for method := range underlying.ExplicitMethods() {
			s.line("\t%s", s.signature(method))
		}
		s.line("}")
	default:
		s.line("type %s %s", s.spell(t), s.spell(underlying))
	}
	s.declareMethods(t)
}

func (s *stub) declareMethods(t *types.Named) {
	structure, _ := t.Underlying().(*types.Struct)
	receiver := t.Obj().Name()
	if t.TypeParams().Len() > 0 {
		var names []string
		for p := range t.TypeParams().TypeParams() {
			names = append(names, p.Obj().Name())
		}
		receiver += "[" + strings.Join(names, ", ") + "]"
	}
	// An unexported method stays if an interface may ask for it. A promoted one is
	// declared unless the field that it comes through is.
	onValue := types.NewMethodSet(t)
	for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		method, index := selection.Obj(), selection.Index()
		if !method.Exported() && !s.inInterface(method.Name()) || len(index) > 1 && structure.Field(index[0]).Exported() {
			continue
		}
		pointer := ""
		if onValue.Lookup(method.Pkg(), method.Name()) == nil {
			pointer = "*"
		}
		s.line("func (%s%s) %s", pointer, receiver, s.signature(method))
	}
}

func (s *stub) inInterface(method string) bool {
	return slices.ContainsFunc(s.pkg.Scope().Names(), func(name string) bool {
		t := s.pkg.Scope().Lookup(name).Type()
		return types.IsInterface(t) && types.NewMethodSet(t).Lookup(s.pkg, method) != nil
	})
}

func (s *stub) declareFields(structure *types.Struct) {
	for i := range structure.NumFields() {
		field, tag := structure.Field(i), ""
		if structure.Tag(i) != "" {
			tag = " " + strconv.Quote(structure.Tag(i))
		}
		switch {
		case field.Exported() && field.Embedded():
			s.line("\t%s%s", s.spell(field.Type()), tag)
		case field.Exported():
			s.line("\t%s %s%s", field.Name(), s.spell(field.Type()), tag)
		case field.Embedded():
			s.declarePromotedFields(field.Type())
		}
	}
}

// declarePromotedFields embeds the exported fields of an unexported embedded struct.
func (s *stub) declarePromotedFields(embedded types.Type) {
	if pointer, ok := embedded.Underlying().(*types.Pointer); ok {
		embedded = pointer.Elem()
	}
	if structure, ok := embedded.Underlying().(*types.Struct); ok && slices.ContainsFunc(slices.Collect(structure.Fields()), (*types.Var).Exported) {
		s.line("\t%s", s.spell(embedded))
	}
}

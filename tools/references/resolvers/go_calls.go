// The functions of the module in the working folder, and its calls as go/types resolves them.
// Other modules are taken for empty, so whatever depends on their types is not settled.
package main

import (
	"encoding/json"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	positions = token.NewFileSet()
	standard  = importer.ForCompiler(positions, "source", nil)
	output    = json.NewEncoder(os.Stdout)
	// By import path. A package of external tests has "_test" added.
	sources  = map[string][]*ast.File{}
	imported = map[string]*types.Package{}
	// What an import path has around the name of its package.
	affixes = regexp.MustCompile(`[./]v\d+$|\bgo-|[-.]go$`)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readSources() {
	module := regexp.MustCompile(`(?m)^module (\S+)`).FindSubmatch(must(os.ReadFile("go.mod")))[1]
	context := build.Default
	context.GOOS, context.GOARCH = "linux", "amd64"
	must(0, filepath.WalkDir(".", func(name string, _ fs.DirEntry, err error) error {
		folder := path.Dir(name)
		if path.Ext(name) == ".go" && must(context.MatchFile(folder, path.Base(name))) {
			file := must(parser.ParseFile(positions, name, nil, 0))
			key := path.Join(string(module), folder)
			if strings.HasSuffix(file.Name.Name, "_test") {
				key += "_test"
			}
			sources[key] = append(sources[key], file)
		}
		return err
	}))
}

func check(name string, files []*ast.File, info *types.Info) *types.Package {
	config := types.Config{Importer: loader{}, Error: func(error) {}, IgnoreFuncBodies: info == nil}
	checked, _ := config.Check(name, positions, files, info)
	return checked
}

func isTest(file *ast.File) bool {
	return strings.HasSuffix(positions.File(file.Pos()).Name(), "_test.go")
}

type loader struct{}

func (loader) Import(name string) (*types.Package, error) {
	if host, _, _ := strings.Cut(name, "/"); sources[name] == nil && !strings.Contains(host, ".") {
		return standard.Import(name)
	}
	if imported[name] == nil && sources[name] != nil {
		imported[name] = check(name, slices.DeleteFunc(slices.Clone(sources[name]), isTest), nil)
	} else if imported[name] == nil {
		imported[name] = types.NewPackage(name, path.Base(affixes.ReplaceAllString(name, "")))
		imported[name].MarkComplete()
	}
	return imported[name], nil
}

// The object's path and line in a list, which is empty if it is not the module's.
func placesOf(object types.Object) [][]any {
	if object.Pkg() == nil || sources[object.Pkg().Path()] == nil {
		return [][]any{}
	}
	at := positions.PositionFor(object.Pos(), false)
	return [][]any{{at.Filename, at.Line}}
}

func emit(name *ast.Ident, row map[string]any) {
	at := positions.PositionFor(name.Pos(), false)
	row["path"], row["line"], row["name"] = at.Filename, at.Line, name.Name
	must(0, output.Encode(row))
}

// Signatures are compared as text, because a package is checked both with and without its tests.
func shape(method *types.Func) (text string) {
	for _, tuple := range []*types.Tuple{method.Signature().Params(), method.Signature().Results()} {
		for variable := range tuple.Variables() {
			text += types.TypeString(types.Unalias(variable.Type()), nil) + ","
		}
		text += ";"
	}
	return strings.ReplaceAll(text, "interface{}", "any")
}

func methodOf(owner types.Type, like *types.Func) *types.Func {
	object, _, _ := types.LookupFieldOrMethod(owner, true, like.Pkg(), like.Name())
	if method, ok := object.(*types.Func); ok && shape(method) == shape(like) {
		return method
	}
	return nil
}

func isAbstract(function *types.Func) bool {
	receiver := function.Signature().Recv()
	return receiver != nil && types.IsInterface(receiver.Type())
}

func implementations(receiver types.Type, called *types.Func, concrete []types.Type) [][]any {
	if !types.IsInterface(receiver) { // a struct that embeds the interface
		receiver = called.Signature().Recv().Type()
	}
	required := slices.Collect(receiver.Underlying().(*types.Interface).Methods())
	found := [][]any{}
	for _, owner := range concrete {
		lacks := func(method *types.Func) bool { return methodOf(owner, method) == nil }
		method := methodOf(owner, called)
		if method != nil && !isAbstract(method) && !slices.ContainsFunc(required, lacks) {
			found = append(found, placesOf(method)...)
		}
	}
	return found
}

// The name that an expression ends with, and what stands before its dot.
func nameOf(expression ast.Expr) (name *ast.Ident, qualifier ast.Expr) {
	switch node := ast.Unparen(expression).(type) {
	case *ast.Ident:
		return node, nil
	case *ast.SelectorExpr:
		return node.Sel, node.X
	case *ast.StarExpr:
		return nameOf(node.X)
	case *ast.IndexExpr:
		return nameOf(node.X)
	case *ast.IndexListExpr:
		return nameOf(node.X)
	}
	return nil, nil
}

func emitCall(call *ast.CallExpr, info *types.Info, concrete []types.Type) {
	name, qualifier := nameOf(call.Fun)
	targets, through := [][]any{}, [][]any{}
	switch object := info.Uses[name].(type) {
	case *types.Func:
		targets = placesOf(object)
		if isAbstract(object) {
			through = implementations(info.TypeOf(qualifier), object, concrete)
		}
	case *types.Builtin, *types.TypeName:
		targets = placesOf(object)
	default:
		word, _ := qualifier.(*ast.Ident)
		library, ok := info.Uses[word].(*types.PkgName)
		if !ok || sources[library.Imported().Path()] != nil {
			return
		}
	}
	emit(name, map[string]any{"targets": targets, "through": through})
}

func main() {
	readSources()
	info := &types.Info{
		Defs:  map[*ast.Ident]types.Object{},
		Uses:  map[*ast.Ident]types.Object{},
		Types: map[ast.Expr]types.TypeAndValue{},
	}
	var files []*ast.File
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		check(name, sources[name], info)
		files = append(files, sources[name]...)
	}
	var concrete []types.Type
	for _, object := range info.Defs {
		if _, ok := object.(*types.TypeName); ok && !types.IsInterface(object.Type()) {
			concrete = append(concrete, object.Type())
		}
	}
	for _, file := range files {
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.CallExpr:
				emitCall(node, info, concrete)
			case *ast.FuncDecl:
				symbol := node.Name.Name
				if node.Recv != nil {
					owner, _ := nameOf(node.Recv.List[0].Type)
					symbol = owner.Name + "." + symbol
				}
				emit(node.Name, map[string]any{"symbol": symbol})
			case *ast.TypeSpec:
				if declared, ok := node.Type.(*ast.InterfaceType); ok {
					for _, method := range declared.Methods.List {
						for _, name := range method.Names {
							emit(name, map[string]any{"symbol": node.Name.Name + "." + name.Name})
						}
					}
				}
			}
		}
	}
}

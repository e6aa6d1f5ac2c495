package overlay

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestPatterns(t *testing.T) {
	for line, want := range map[string]string{
		"":                                   "",
		"./a ./b -run X":                     "./a ./b",
		"-run X -v -count=1 ./...":           "./...",
		"-C dir -race -tags one -o out ./a":  "./a",
		"-test.run X --coverpkg all ./a":     "./a",
		"./a -detsim.seed 7":                 "./a",
		"-detsim.seed 7":                     "",
		"-v -args ./file":                    "",
		"-run -overlay -toolexec wrap ./a b": "./a b",
	} {
		assert.Equal(t, want, strings.Join(patterns(strings.Fields(line)), " "), line)
	}
}

func TestAFlagsValueIsNoFlag(t *testing.T) {
	args := strings.Fields("-run -overlay -tags a -race -mod=mod . -args -tags b")
	value, rest := cutFlag(args, "overlay")
	assert.Empty(t, value)
	assert.Equal(t, args, rest)
	assert.Equal(t, strings.Fields("-tags a -race -mod=mod"), pick(args, "mod", "tags", "race", "overlay"))
}

func TestQuoting(t *testing.T) {
	words, err := splitQuoted(` -a	'-b=c d' "it's" e'f `)
	require.NoError(t, err)
	assert.Equal(t, []string{"-a", "-b=c d", "it's", "e'f"}, words)
	_, err = splitQuoted(`-a '-b`)
	require.ErrorContains(t, err, "not closed")
	_, err = joinQuoted([]string{`' "`})
	require.ErrorContains(t, err, "no way to quote")

	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching(`[a '\t]*|[a "]*|a[a'"]*`), 1, 4).Draw(t, "words")
		text, err := joinQuoted(words)
		require.NoError(t, err)
		again, err := splitQuoted(text)
		require.NoError(t, err)
		require.Equal(t, words, again)
	})
}

func FuzzSplitQuoted(f *testing.F) {
	f.Add(`-a '-b=c d' "e"f`)
	f.Fuzz(func(t *testing.T, text string) {
		if words, err := splitQuoted(text); err == nil {
			assert.LessOrEqual(t, len(strings.Join(words, "")), len(text))
		}
	})
}

func TestAQuotedOverlayInGOFLAGSIsMerged(t *testing.T) {
	installed(t)
	users := write(t, filepath.Join(t.TempDir(), "my overlay.json"), `{"Replace": {"/a.go": "/b.go"}}`)
	t.Setenv("GOFLAGS", "-buildvcs=false '-overlay="+users+"'")
	t.Setenv("DETSIM_GLOBALS", "0")
	privateCache(t)
	b, err := Prepare(t.Context(), nil, ".")
	require.NoError(t, err)
	m, err := readManifest(b.Overlay)
	require.NoError(t, err)
	assert.Equal(t, "/b.go", m.Replace["/a.go"])
}

func TestEnvQuotesPaths(t *testing.T) {
	variables, err := Build{Overlay: "/my cache/o.json", Toolexec: "'/my cache/tool' -globals"}.Env()
	require.NoError(t, err)
	assert.Contains(t, variables, `GOFLAGS='-overlay=/my cache/o.json' "-toolexec='/my cache/tool' -globals"`)
}

func TestARewriterInGOFLAGSIsNotRunTwice(t *testing.T) {
	value, err := toolexec(t.Context(), installed(t), "/cache/"+rewriterName+" -globals -words=2 -- 'my tool' -x", nil)
	require.NoError(t, err)
	_, flags, _ := strings.Cut(value, rewriterName)
	assert.Equal(t, " -words=2 -- 'my tool' -x", flags)
}

func TestSourcesThatAskForGlobals(t *testing.T) {
	for code, want := range map[string]bool{
		`t.Process("a", main)`:               true,
		`s.t.Process(name, main, opts...)`:   true,
		`start := t.Process`:                 true,
		`run(t.Process)`:                     true,
		`Run(t, f, FreshGlobals())`:          true,
		`Run(t, f, simtest.FreshProcess())`:  false,
		`cmd.Process.Kill()`:                 false,
		`if cmd.Process != nil {}`:           false,
		`w.Process(job); w.Process(ctx, j)`:  false,
		`print("t.Process(a, b)") // and so`: false,
	} {
		assert.Equal(t, want, asksForGlobals([]byte("package p\nfunc f() {\n"+code+"\n}")), code)
	}
}

func TestOnlyPackagesThatAskAreRewritten(t *testing.T) {
	t.Setenv("DETSIM_GLOBALS", "")
	for pattern, want := range map[string]bool{"../globals": true, "../simnet": false} {
		wanted, err := needsGlobals(t.Context(), "", nil, []string{pattern}, nil)
		require.NoError(t, err)
		assert.Equal(t, want, wanted, pattern)
	}
	t.Setenv("DETSIM_GLOBALS", "yes")
	_, err := needsGlobals(t.Context(), "", nil, nil, nil)
	require.EqualError(t, err, `DETSIM_GLOBALS is "yes": want 0 or 1`)
}

func TestTheRewriterIsEmbeddedWhole(t *testing.T) {
	names, err := filepath.Glob("../globals/rewriter/*.go")
	require.NoError(t, err)
	files, _ := rewriterModule()
	for _, name := range names {
		_, embedded := files[filepath.Join("rewriter", filepath.Base(name))]
		assert.NotEqual(t, strings.HasSuffix(name, "_test.go"), embedded, name)
	}
}

package timeline

import (
	"io/fs"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/world"
)

func (r *run) html(t *testing.T) string {
	var b strings.Builder
	require.NoError(t, r.Write(&b, r.page))
	return b.String()
}

func TestWindowCarriesWhatIsInForce(t *testing.T) {
	r := newRun("a", "b")
	r.limit = 5
	r.role(0, "follower")
	r.fault(world.DiskFull, 0)()
	r.fault(world.Pause, 0)
	r.role(0, "leader")
	r.note(kernel.KindDown, 1, "exit")
	r.note(kernel.KindFault, 0, "net/datagram-loss")
	for i := range 12 {
		r.note(kernel.KindLog, 0, strings.Repeat("x", i))
	}

	texts := func(records []kernel.Record) (all []string) {
		for _, e := range records {
			all = append(all, e.Kind.String()+" "+e.Text)
		}
		return all
	}
	assert.Equal(t, []string{"boot ", "fault pause a", "state role=leader", "down exit"}, texts(r.carried()))
	assert.Equal(t, []string{"log xxxxxxx", "log xxxxxxxx", "log xxxxxxxxx", "log xxxxxxxxxx", "log xxxxxxxxxxx"}, texts(r.kept()))
	assert.Contains(t, r.html(t), "its last 5 of 21 events")
	assert.NotContains(t, splitBrain().html(t), `id="partial"`)
}

func TestLongTextIsCut(t *testing.T) {
	r := newRun("a")
	r.note(kernel.KindLog, 0, strings.Repeat("€", maxText))
	text := r.kept()[1].Text
	assert.LessOrEqual(t, len(text), maxText+len("…"))
	assert.True(t, utf8.ValidString(text))
}

func TestEveryFaultIsRecognisedByItsStory(t *testing.T) {
	for _, name := range world.Kinds() {
		for _, lasts := range []time.Duration{0, 1500 * ms} {
			f := kernel.Fault{Kind: name, Hosts: []string{"a", "b"}, Peers: []string{"c", "d"}, By: -3 * ms, For: lasts}
			want := faultShape{Kind: name}
			if kind, _ := world.KindOf(name); kind.NeedsPeers {
				want.Peers = f.Peers
			}
			assert.Equal(t, want, shapeOf(world.Story(f)), world.Story(f))
		}
	}
	assert.Zero(t, shapeOf("disk/slow-sync"))
}

func TestPageIsRepeatable(t *testing.T) {
	page := func() string {
		r := newRun("a", "b", "c", "d", "e", "f", "g", "h")
		r.limit = 8
		for host := range 16 {
			r.role(host%8, "leader")
		}
		return r.html(t)
	}
	assert.Equal(t, page(), page())
}

func TestUsersTextIsEscaped(t *testing.T) {
	page := hostileRun().html(t)
	assert.NotContains(t, page, "<img")
	assert.NotContains(t, page, `href="javascript:`)
	assert.Contains(t, page, `href="run-7-history.html"`)
	assert.Equal(t, 2, strings.Count(page, "</script>"))
}

func TestScriptsAreAllLoadedAndParseNoHTML(t *testing.T) {
	names, err := fs.Glob(web, "web/*.js")
	require.NoError(t, err)
	assert.Len(t, scripts, len(names))
	assert.NotRegexp(t, `innerHTML|outerHTML|insertAdjacentHTML|document\.write|</script`, concat(scripts...))
}

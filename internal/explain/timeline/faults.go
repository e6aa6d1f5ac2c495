package timeline

import (
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/world"
)

// faultShape is what a fault's events say only in words. Kind is empty for a
// fault at a site, whose text is the site's name.
type faultShape struct {
	Kind  string   `json:"kind"`
	Peers []string `json:"peers,omitempty"`
}

type storyPattern struct {
	kind    string
	pattern *regexp.Regexp
}

// storyPatterns are made from the stories themselves, so that rewording one
// cannot break the page.
var storyPatterns = sync.OnceValue(func() []storyPattern {
	const hosts, peers, by = "\x00", "\x01", 7 * time.Nanosecond
	blanks := strings.NewReplacer(hosts, ".+?", peers, "(.+?)", by.String(), `\S+`)
	var patterns []storyPattern
	for _, kind := range world.Kinds() {
		story := world.Story(kernel.Fault{Kind: kind, Hosts: []string{hosts}, Peers: []string{peers}, By: by})
		pattern := "^" + blanks.Replace(regexp.QuoteMeta(story)) + `(?: \(.+\))?(?: for \S+)?$`
		patterns = append(patterns, storyPattern{kind, regexp.MustCompile(pattern)})
	}
	return patterns
})

func shapeOf(story string) faultShape {
	for _, p := range storyPatterns() {
		switch match := p.pattern.FindStringSubmatch(story); len(match) {
		case 1:
			return faultShape{Kind: p.kind}
		case 2:
			return faultShape{Kind: p.kind, Peers: strings.Split(match[1], ", ")}
		}
	}
	return faultShape{}
}

package timeline

import (
	"slices"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

// data is what the page's script reads. Events are stored by column, with
// times and numbers as differences, which makes the file a fifth of the size.
type data struct {
	Hosts []string `json:"hosts"`
	Kinds []string `json:"kinds"`
	Texts []string `json:"texts"`
	// Carried is how many of the first events come from before the window.
	Carried int `json:"carried"`
	// Faults explains the stories of timed faults, by index into Texts.
	Faults  map[int]faultShape `json:"faults"`
	Failure *failureMark       `json:"failure"`

	Kind []int           `json:"kind"`
	Time []time.Duration `json:"time"`
	Seq  []uint64        `json:"seq"`
	Host []int           `json:"host"`
	Peer []int           `json:"peer"`
	ID   []int64         `json:"id"`
	Size []int64         `json:"size"`
	Text []int           `json:"text"`
}

type failureMark struct {
	Property string        `json:"property"`
	Message  string        `json:"message"`
	Time     time.Duration `json:"time"`
	Event    uint64        `json:"event"`
	Host     int           `json:"host"`
}

// table numbers strings in order of first use.
type table struct {
	values []string
	index  map[string]int
}

func newTable() *table { return &table{values: []string{}, index: map[string]int{}} }

func (t *table) add(s string) int {
	i, ok := t.index[s]
	if !ok {
		i = len(t.values)
		t.values, t.index[s] = append(t.values, s), i
	}
	return i
}

// addHost gives no host the number -1.
func (t *table) addHost(name string) int {
	if name == "" {
		return -1
	}
	return t.add(name)
}

func (r *Recorder) data(p Page) *data {
	hosts, texts := newTable(), newTable()
	for _, name := range p.Hosts {
		hosts.addHost(name)
	}
	carried := r.carried()
	d := &data{Carried: len(carried), Faults: map[int]faultShape{}}
	for kind := range kernel.KindFailure + 1 {
		d.Kinds = append(d.Kinds, kind.String())
	}
	var previous kernel.Record
	for _, e := range slices.Concat(carried, r.kept()) {
		if e.Kind == kernel.KindFailure {
			continue // Page.Failure says more, and is there when no event is.
		}
		text := texts.add(e.Text)
		id, size := numbersOf(e)
		d.Kind = append(d.Kind, int(e.Kind))
		d.Time = append(d.Time, e.Time-previous.Time)
		d.Seq = append(d.Seq, e.Seq-previous.Seq)
		d.Host = append(d.Host, hosts.addHost(e.HostName))
		d.Peer = append(d.Peer, hosts.addHost(e.PeerName))
		d.ID, d.Size, d.Text = append(d.ID, id), append(d.Size, size), append(d.Text, text)
		if _, known := d.Faults[text]; e.Kind == kernel.KindFault && !known {
			d.Faults[text] = shapeOf(e.Text)
		}
		previous = e
	}
	if f := p.Failure; f != nil {
		d.Failure = &failureMark{f.Property, f.Message, f.Time, f.Event, hosts.addHost(f.Host)}
	}
	d.Hosts, d.Texts = hosts.values, texts.values
	return d
}

// numbersOf keeps what the page uses of A and B, and leaves out the hashes.
// For a fault the size is 1 if it lasts, and for a state 1 if it is text.
func numbersOf(e kernel.Record) (id, size int64) {
	switch e.Kind {
	case kernel.KindSend, kernel.KindDeliver, kernel.KindDrop:
		return e.A, e.B >> 32
	case kernel.KindFault, kernel.KindFaultEnd:
		return e.A, e.B
	case kernel.KindStep, kernel.KindBoot:
		return e.A, 0
	case kernel.KindState:
		if e.B != 0 {
			return 0, 1
		}
	default:
	}
	return 0, 0
}

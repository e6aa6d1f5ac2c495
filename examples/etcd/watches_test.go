package etcd_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
	"github.com/dst/dst/workloads/feed"
)

// watcher opens one watch after another. All the watchers of a member share one stream.
type watcher struct {
	*ledger
	name   string
	client client
	random *rand.Rand
	// open is nil unless a watch is running, and its first revision is known.
	open *feed.Subscription[change]
}

// crowds are how many watchers the first member may have. Under Kubernetes it has hundreds.
var crowds = []int{1, 3, 3, 20, 200}

// watches checks etcd's guarantees: a watch is ordered, unique, reliable, atomic and
// resumable, and its progress notifications are true.
func (r *run) watches() workloads.Workload {
	crowd := simtest.Pick(r.t, "watchers", crowds...)
	watchers := make([]*watcher, crowd+min(crowd, 2)*(len(r.Nodes)-1))
	// The watchers are apart from other clients, so that they can fall behind.
	host := r.t.Process("watchers", func() { select {} })
	r.Others = append(r.Others, host)
	return workloads.Workload{
		Name: "watches",
		Run: func(ctx context.Context, t *simtest.T) error {
			go r.varyReadTime(ctx)
			return host.Do(func() (err error) {
				clients := make([]client, len(r.Nodes))
				for i, node := range r.Nodes {
					clients[i], err = connect(memberAt(node.Name), r.slowReading()...)
					if err != nil {
						return err
					}
				}
				for id := range watchers {
					w := &watcher{ledger: r.ledger, name: fmt.Sprint("watcher-", id), client: clients[0]}
					if id >= crowd {
						w.client = clients[1+id%(len(clients)-1)]
					}
					w.random, watchers[id] = t.Rand(w.name), w
					go w.keepWatching(ctx)
				}
				return nil
			})
		},
		Check: func(*simtest.T) error {
			r.awaitLastChange(watchers)
			r.feed.Check()
			return nil
		},
	}
}

// varyReadTime gives the watchers spells in which they are slow, until ctx ends.
func (r *run) varyReadTime(ctx context.Context) {
	slow := simtest.Pick(r.t, "watch-read-time", 0, 5*time.Millisecond, 50*time.Millisecond)
	for random := r.t.Rand("read-time"); slow > 0 && ctx.Err() == nil; {
		time.Sleep(time.Duration(random.Int64N(int64(2 * time.Second))))
		r.readTime = oneOf(random, 0, slow, slow)
	}
	r.readTime = 0
}

// slowReading lets watchers push back on the server. etcd's client would otherwise take
// in all that it is sent, and gRPC would widen its window to megabytes.
func (r *run) slowReading() []grpc.DialOption {
	return []grpc.DialOption{grpc.WithInitialWindowSize(64 << 10), grpc.WithChainStreamInterceptor(
		func(ctx context.Context, d *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
			stream, err := open(ctx, d, conn, method, options...)
			return slowStream{stream, &r.readTime}, err
		})}
}

type slowStream struct {
	grpc.ClientStream
	readTime *time.Duration
}

func (s slowStream) RecvMsg(m any) error {
	err := s.ClientStream.RecvMsg(m)
	if reply, ok := m.(*pb.WatchResponse); ok && len(reply.Events) > 0 {
		time.Sleep(*s.readTime)
	}
	return err
}

// awaitLastChange changes every key, and waits for each open watch to see that.
func (r *run) awaitLastChange(watchers []*watcher) {
	var last int64
	attempts := 0
	r.Retry("change every key", func() error {
		var puts []clientv3.Op
		attempts++
		for _, key := range append(batch, registers...) {
			puts = append(puts, clientv3.OpPut(key, fmt.Sprint("last.", attempts)))
		}
		return r.Ask(r.Nodes[0], func(ctx context.Context, c client) error {
			reply, err := r.transact(ctx, c, nil, puts...)
			if err == nil {
				last = reply.Header.Revision
			}
			return err
		})
	})
	r.t.Eventually("Watches Catch Up", recovery, func() error {
		for _, w := range watchers {
			if w.open != nil && w.open.Next() <= last {
				return fmt.Errorf("%s of %s waits at revision %d for a change at %d", w.name, w.client.member.name, w.open.Next(), last)
			}
		}
		return nil
	})
}

// keepWatching leaves its last watch open when hostile ends.
func (w *watcher) keepWatching(hostile context.Context) {
	// Most watches in a real cluster last as long as their clients.
	longest, pause := oneOf(w.random, time.Second, 8*time.Second, time.Hour, time.Hour), time.Second/2
	for {
		time.Sleep(time.Duration(w.random.Int64N(2)*w.random.Int64N(int64(pause))) + 1)
		if hostile.Err() != nil {
			return
		}
		ctx, cancel := context.WithCancel(context.Background())
		life := time.AfterFunc(time.Duration(w.random.Int64N(int64(longest))), func() {
			if hostile.Err() == nil {
				cancel()
			}
		})
		if spec := w.draw(); w.t.Op("watch") {
			w.watch(ctx, spec)
		} else {
			time.Sleep(pause)
		}
		life.Stop()
		cancel()
	}
}

// fromNow follows the name of a watcher that has asked for no revision.
const fromNow = "-from-now"

// watchSpec is what a watch asks for.
type watchSpec struct {
	prefix   string
	from     int64 // zero for now
	onlyPuts bool
	progress string
}

// draw starts a watch now, in the recent or distant past, or a little in the future.
func (w *watcher) draw() watchSpec {
	r, now := w.random, int64(w.latest.revision)
	return watchSpec{
		prefix:   oneOf(r, append([]string{allKeys, allKeys, allKeys, batchKeys}, registers...)...),
		from:     oneOf(r, 0, now+1, max(1, now-r.Int64N(8)), 1+r.Int64N(now+1), now+1+r.Int64N(8)),
		onlyPuts: r.IntN(8) == 0,
		progress: simtest.Pick(w.t, "watch-progress", append(slices.Repeat([]string{"none", "none", "periodic"}, 5), "requested")...),
	}
}

func (s watchSpec) options() []clientv3.OpOption {
	options := []clientv3.OpOption{clientv3.WithPrefix(), clientv3.WithRev(s.from), clientv3.WithCreatedNotify()}
	if s.onlyPuts {
		options = append(options, clientv3.WithFilterDelete())
	}
	if s.progress == "periodic" {
		options = append(options, clientv3.WithProgressNotify())
	}
	return options
}

func (s watchSpec) wants(c change) bool {
	return strings.HasPrefix(c.key, s.prefix) && (c.value != "" || !s.onlyPuts)
}

// watch runs until ctx ends or etcd ends the watch, as it does if its revision is compacted.
func (w *watcher) watch(ctx context.Context, spec watchSpec) {
	defer func() { w.open = nil }()
	replies := w.client.Watch(ctx, spec.prefix, spec.options()...)
	if spec.progress == "requested" && w.random.IntN(4) == 0 {
		_ = w.client.RequestProgress(ctx) // All the watches of the stream get the answer.
	}
	// The client resumes a watch of "now" at the revision of its creation, not after it.
	var optional int64
	for reply := range replies {
		switch {
		case reply.Err() != nil:
			return
		case reply.Created && w.open == nil:
			name := w.name
			if spec.from == 0 {
				name, optional, spec.from = name+fromNow, reply.Header.Revision, reply.Header.Revision+1
			}
			w.open = w.feed.Subscribe(fmt.Sprintf("%s of %s", name, w.client.member.name), spec.from, spec.wants)
		case reply.IsProgressNotify():
			w.open.Reached(reply.Header.Revision)
		}
		for events := reply.Events; len(events) > 0; {
			var changes []change
			at := events[0].Kv.ModRevision
			for ; len(events) > 0 && events[0].Kv.ModRevision == at; events = events[1:] {
				changes = append(changes, changeOf(events[0].Kv))
				if events[0].Type == clientv3.EventTypePut {
					w.saw(w.client, events[0].Kv)
				}
			}
			if at != optional {
				w.open.Receive(at, changes...)
			}
			optional = 0
		}
	}
}

package nats_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
	"github.com/dst/dst/workloads/appendlog"
)

// publisher sends numbered messages to a subject of its own.
type publisher struct {
	*run
	client  client
	id      int
	name    string
	count   int
	lastSeq uint64 // of its subject, as far as it knows
}

// message is one that the checker has been told of.
type message struct {
	*appendlog.Append[string]
	text string
	msg  *nats.Msg
}

// publishers send messages, each in a style that the seed draws. Each begins its last after
// faults have stopped, which shows that the cluster has recovered.
func (c *run) publishers() (all []workloads.Workload) {
	for i := range c.t.Int("publishers", 1, 3) {
		p := &publisher{run: c, client: c.connect(), id: i + 1, name: fmt.Sprint("p", i+1)}
		styles := map[string]func(size int) error{
			"once": p.once, "ids": p.withID, "no-ids": p.withoutID, "conditional": p.conditional, "async": p.async, "atomic": p.atomic,
		}
		style := simtest.Pick(c.t, p.name+".style", "once", "ids", "no-ids", "conditional", "async", "atomic")
		if style == "atomic" && !c.config.AllowAtomicPublish {
			style = "ids"
		}
		w := c.Clients(p.name, 1, func(_ context.Context, t turn) error { return styles[style](1 + t.Rand.IntN(4)) })
		w.Check = func(*simtest.T) error {
			c.Retry("take a message", func() error { return c.Client.Do(func() error { return styles[style](1) }) })
			return nil
		}
		all = append(all, w)
	}
	return all
}

func (p *publisher) probe(_ context.Context, through client) error {
	if err := p.create(through); err != nil {
		return err
	}
	p.client = through
	return p.once(1)
}

func (p *publisher) begin() message {
	p.count++
	text := fmt.Sprint(p.name, "/", p.count)
	msg := nats.NewMsg("orders." + p.name)
	msg.Data = []byte(text + p.padding)
	return message{p.log.Begin(p.id, text), text, msg}
}

// unlessFull drops the error with which a full stream refuses a message, as it should.
func unlessFull(err error) error {
	if err != nil && strings.Contains(err.Error(), "maximum bytes exceeded") {
		return nil
	}
	return err
}

func (p *publisher) send(m message, options ...jetstream.PublishOpt) error {
	ack, err := p.client.PublishMsg(context.Background(), m.msg, options...)
	if err == nil {
		m.End(ack.Sequence)
		p.lastSeq = ack.Sequence
	}
	return unlessFull(err)
}

// once never retries.
func (p *publisher) once(int) error { return p.send(p.begin()) }

// withID retries with a message ID, so the stream must keep one copy.
func (p *publisher) withID(int) error {
	p.sendWithID(p.begin())
	return nil
}

func (p *publisher) sendWithID(m message) {
	p.Retry("take a message", func() error { return p.send(m, jetstream.WithMsgID(m.text)) })
}

// withoutID retries blindly, so the stream may keep a copy for each attempt.
func (p *publisher) withoutID(int) error {
	m := p.begin()
	p.Retry("take a message", func() error {
		err := p.send(m)
		if err != nil {
			m.Retry()
		}
		return err
	})
	return nil
}

// conditional retries on the condition that its subject has no newer message, so the
// stream must keep at most one copy. The key-value store's updates rest on this.
func (p *publisher) conditional(int) (conflict error) {
	m := p.begin()
	p.Retry("take a message", func() error {
		err := p.send(m, jetstream.WithExpectLastSequencePerSubject(p.lastSeq))
		if err == nil {
			return nil
		}
		_, last, found := strings.Cut(err.Error(), "wrong last sequence: ")
		sequence, notNumber := strconv.ParseUint(last, 10, 64)
		if !found || notNumber != nil {
			return err
		}
		p.lastSeq, conflict = sequence, err
		return nil
	})
	return conflict
}

// async has several messages in flight, and retries those that fail, with their IDs.
func (p *publisher) async(size int) error {
	messages, futures := make([]message, size), make([]jetstream.PubAckFuture, size)
	for i := range size {
		messages[i] = p.begin()
		futures[i], _ = p.client.PublishMsgAsync(messages[i].msg, jetstream.WithMsgID(messages[i].text))
	}
	for i, m := range messages {
		if futures[i] != nil {
			select {
			case ack := <-futures[i].Ok():
				m.End(ack.Sequence)
				continue
			case <-futures[i].Err(): //nolint:errcheck // Whatever it is, the message is sent again.
			}
		}
		p.sendWithID(m)
	}
	return nil
}

// atomic sends a batch once. The stream must keep all of it in a row, or none.
func (p *publisher) atomic(size int) error {
	messages, texts := make([]message, size), make([]string, size)
	for i := range size {
		m := p.begin()
		messages[i], texts[i] = m, m.text
		m.msg.Header.Set("Nats-Batch-Id", texts[0])
		m.msg.Header.Set("Nats-Batch-Sequence", strconv.Itoa(i+1))
	}
	p.batches = append(p.batches, texts)
	for _, m := range messages[:size-1] {
		if err := p.client.Conn().PublishMsg(m.msg); err != nil {
			return err
		}
	}
	commit := messages[size-1].msg
	commit.Header.Set("Nats-Batch-Commit", "1")
	var ack jetstream.PubAck
	if err := p.client.call(commit, &ack); err != nil {
		return unlessFull(err)
	}
	for i, m := range messages {
		m.End(ack.Sequence - uint64(size-1-i))
	}
	return nil
}

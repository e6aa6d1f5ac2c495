package nats_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	streamName, subject = "ORDERS", "orders"
	requestTimeout      = 2 * time.Second
	retryPause          = 250 * time.Millisecond
)

// client is a connection to the cluster. It knows nothing of the simulator.
type client struct{ jetstream.JetStream }

func connect(urls string, options ...nats.Option) (client, error) {
	options = append([]nats.Option{nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.ReconnectWait(retryPause)}, options...)
	conn, err := nats.Connect(urls, options...)
	if err != nil {
		return client{}, err
	}
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(requestTimeout))
	return client{js}, err
}

// retry repeats a request until it succeeds, and gives each error to report.
func retry(report func(error), request func() error) {
	for err := request(); err != nil; err = request() {
		report(err)
		time.Sleep(retryPause)
	}
}

func (c client) createStream() error {
	_, err := c.CreateStream(context.Background(), jetstream.StreamConfig{
		Name: streamName, Subjects: []string{subject}, Replicas: len(serverNames),
		Duplicates: time.Hour, // longer than any retry
	})
	return err
}

// publish returns the message's sequence number in the stream.
func (c client) publish(message string, options ...jetstream.PublishOpt) (uint64, error) {
	ack, err := c.Publish(context.Background(), subject, []byte(message), options...)
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// readReplica returns the messages that one server holds, by sequence number. Only
// a stream's leader answers, so that server is made the leader first.
func (c client) readReplica(name string) (map[uint64]string, error) {
	ctx := context.Background()
	stream, err := c.Stream(ctx, streamName)
	if err != nil {
		return nil, err
	}
	before := stream.CachedInfo()
	if before.Cluster.Leader != name {
		return nil, errors.Join(fmt.Errorf("%q leads the stream, and not %s", before.Cluster.Leader, name), c.handOver(name))
	}
	messages := map[uint64]string{}
	for sequence := uint64(1); sequence <= before.State.LastSeq; sequence++ {
		switch m, err := stream.GetMsg(ctx, sequence); {
		case err == nil:
			messages[sequence] = string(m.Data)
		case !errors.Is(err, jetstream.ErrMsgNotFound):
			return nil, err
		}
	}
	after, err := stream.Info(ctx)
	if err == nil && after.Cluster.Leader != name {
		err = fmt.Errorf("%s lost the lead while it was read", name)
	}
	return messages, err
}

func (c client) handOver(to string) error {
	request := fmt.Appendf(nil, `{"placement": {"preferred": %q}}`, to)
	reply, err := c.Conn().Request("$JS.API.STREAM.LEADER.STEPDOWN."+streamName, request, requestTimeout)
	if err != nil {
		return err
	}
	var outcome struct{ Error *jetstream.APIError }
	if err := json.Unmarshal(reply.Data, &outcome); err != nil || outcome.Error == nil {
		return err
	}
	return outcome.Error
}

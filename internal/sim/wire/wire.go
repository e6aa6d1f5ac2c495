// Package wire names what passes over a TCP connection, for a person who reads a recorded run:
// HTTP requests, gRPC calls, what is said to PostgreSQL and Redis, and the commands of protocols
// that are made of lines. It only looks, and whatever it cannot read is left unnamed.
//
// Labels end up in reports that are published, so they leave out the places where
// programs put secrets: queries, passwords, headers, bodies and values.
package wire

import (
	"bytes"
	"slices"
	"strings"
)

// maxLabel is how many bytes of a line or a header's value are shown.
const maxLabel = 120

// Labeller reads both directions of one connection, from its first byte.
type Labeller struct {
	started bool
	// opening is what the client has sent, while that may yet be HTTP/2's preface.
	opening []byte
	// early is what the server sent meanwhile. An HTTP/2 server need not wait.
	early []byte
	// protocol is nil for one that is made of lines.
	protocol interface {
		label(fromClient bool, data []byte) string
	}
	// request is the latest of HTTP/1, as "GET /path".
	request string
	// partial is the start of what may be a request line, which a write has cut short.
	partial []byte
	// inLine says that the client's, or the server's, last write did not end a line.
	clientInLine, serverInLine bool
}

// Label names the next bytes that one end has written, or returns "".
func (l *Labeller) Label(fromClient bool, data []byte) string {
	if !l.started {
		data = l.recognise(fromClient, data)
	}
	if l.protocol != nil {
		return l.protocol.label(fromClient, data)
	}
	return l.labelLine(fromClient, data)
}

// recognise tells the protocol by the client's first bytes, and returns what is left
// of data to read.
func (l *Labeller) recognise(fromClient bool, data []byte) []byte {
	if !fromClient {
		l.started = len(l.early)+len(data) > maxHeaders
		if !l.started {
			l.early = append(l.early, data...)
		}
		return data
	}
	used := min(len(data), len(preface)-len(l.opening))
	l.opening = append(l.opening, data[:used]...)
	switch {
	case string(l.opening) == preface:
		l.protocol, data = newHTTP2(), data[used:]
		l.protocol.label(false, l.early)
	case strings.HasPrefix(preface, string(l.opening)):
		return data
	case bytes.HasPrefix(l.opening, []byte{0x16, 0x03}): // a handshake record
		l.protocol = tls{}
	case opensPostgres(data):
		l.protocol = &postgres{statements: map[string]string{}}
	case redisOpening.Match(data):
		l.protocol = new(redis)
	}
	l.started, l.early = true, nil
	return data
}

type tls struct{}

func (tls) label(bool, []byte) string { return "TLS" }

// join names a write that holds several messages, and leaves out repeats.
func join(labels []string) string {
	return shorten(strings.Join(slices.Compact(slices.DeleteFunc(labels, func(label string) bool { return label == "" })), "; "))
}

func shorten(text string) string {
	if len(text) > maxLabel {
		text = text[:maxLabel] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

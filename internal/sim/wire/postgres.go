package wire

import (
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
)

// postgres reads version 3 of PostgreSQL's protocol.
type postgres struct {
	client, server messages
	// begun says that the client has sent its startup message. Until then, its messages have no
	// type byte. AskedToEncrypt says that the server's next byte answers a request for TLS or GSS.
	begun, askedToEncrypt, encrypted bool
	// statements holds the text of each prepared statement, by its name.
	statements map[string]string
}

// The numbers with which a client's first messages begin.
const (
	postgresVersion3 = 3 << 16
	cancelRequest    = 80877102
	sslRequest       = 80877103
	gssRequest       = 80877104
)

func opensPostgres(data []byte) bool {
	if len(data) < 8 || data[0]|data[1] != 0 {
		return false
	}
	code := binary.BigEndian.Uint32(data[4:])
	return code&^0xffff == postgresVersion3 || cancelRequest <= code && code <= gssRequest
}

func (p *postgres) label(fromClient bool, data []byte) string {
	var labels []string
	switch {
	case p.encrypted:
		return "TLS"
	case fromClient:
		for len(data) > 0 {
			if !p.begun && len(p.client.kept) == 0 {
				p.client.kept = []byte{0} // in place of a type
			}
			if kind, body, whole := p.client.next(&data); whole {
				labels = append(labels, p.request(kind, body))
			}
		}
		// Preparing is worth telling only if nothing is run in the same write.
		if run := slices.DeleteFunc(slices.Clone(labels), isPreparation); join(run) != "" {
			labels = run
		}
	case p.askedToEncrypt && len(data) > 0:
		p.askedToEncrypt, p.encrypted = false, data[0] != 'N'
	default:
		for len(data) > 0 {
			if kind, body, whole := p.server.next(&data); whole {
				labels = append(labels, postgresAnswer(kind, body))
			}
		}
	}
	return join(labels)
}

const preparing = "prepare "

func isPreparation(label string) bool { return strings.HasPrefix(label, preparing) }

func (p *postgres) request(kind byte, body string) string {
	first, rest, _ := strings.Cut(body, "\x00")
	second, _, _ := strings.Cut(rest, "\x00")
	switch {
	case !p.begun:
		return p.opening(body)
	case kind == 'Q':
		return withoutValues(first)
	case kind == 'P':
		p.statements[first] = withoutValues(second)
		return preparing + p.statements[first]
	case kind == 'B':
		return p.statements[second]
	case kind == 'X':
		return "disconnect"
	}
	return ""
}

func (p *postgres) opening(body string) string {
	switch binary.BigEndian.Uint32([]byte(body + "\x00\x00\x00\x00")) {
	case sslRequest, gssRequest:
		p.askedToEncrypt = true
		return ""
	case cancelRequest:
		return "cancel a statement"
	}
	p.begun = true
	return "connect"
}

func postgresAnswer(kind byte, body string) string {
	if kind == 'C' {
		return strings.TrimSuffix(body, "\x00") + " done"
	}
	if kind != 'E' {
		return ""
	}
	label := "error"
	for field := range strings.SplitSeq(body, "\x00") {
		if strings.HasPrefix(field, "C") || strings.HasPrefix(field, "M") {
			// A message quotes values, or gives them after a colon.
			label += " " + strings.TrimSpace(field[1:strings.IndexAny(field+":", `:"'`)])
		}
	}
	return label
}

// sqlToken matches a comment, a name or a parameter, and then each kind of constant. One in
// dollar quotes runs to the end of the text, since no expression can match its closing tag.
var sqlToken = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?(?:\*/|$)|[eE]'(?:[^'\\]|\\.|'')*'?|"[^"]*"|\$\d+|[\pL_][\pL\d_$]*|` +
	`'(?:[^']|'')*'?|\$[\pL\d_]*\$.*|\d[\w.]*`)

// withoutValues puts a statement on one line, with a question mark for each constant.
func withoutValues(sql string) string {
	sql = sqlToken.ReplaceAllStringFunc(sql, func(token string) string {
		switch {
		case token[0] == '-' || token[0] == '/':
			return " "
		case token[0] == '"' || token[0] == '$' && !strings.Contains(token[1:], "$"):
			return token
		case strings.ContainsAny(token[:1], "0123456789$") || strings.Contains(token, "'"):
			return "?"
		}
		return token
	})
	return shorten(strings.TrimSuffix(strings.Join(strings.Fields(sql), " "), ";"))
}

// maxMessage is how much of the start of a message is read.
const maxMessage = 4 << 10

// messages divides a stream into messages that each begin with a type and a length.
type messages struct {
	kept []byte
	// missing is how much of the body has yet to come, once kept has the header.
	missing int
}

// next takes bytes from the start of data, up to the end of one message.
func (m *messages) next(data *[]byte) (kind byte, body string, whole bool) {
	const header = 5
	take := func(most int) (taken []byte) {
		n := min(most, len(*data))
		taken, *data = (*data)[:n], (*data)[n:]
		return taken
	}
	if len(m.kept) < header {
		m.kept = append(m.kept, take(header-len(m.kept))...)
		if len(m.kept) < header {
			return 0, "", false
		}
		m.missing = max(int(int32(binary.BigEndian.Uint32(m.kept[1:])))-4, 0)
	}
	part := take(m.missing)
	m.kept, m.missing = append(m.kept, part[:min(len(part), maxMessage-len(m.kept))]...), m.missing-len(part)
	if m.missing > 0 {
		return 0, "", false
	}
	kind, body, m.kept = m.kept[0], string(m.kept[header:]), m.kept[:0]
	return kind, body, true
}

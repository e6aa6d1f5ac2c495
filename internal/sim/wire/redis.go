package wire

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// redis reads RESP, in which a command is an array of strings.
type redis struct {
	// pending is the start of a line or a string that a write has cut short.
	pending []byte
	// missingWords counts the command's words that have yet to end. MissingBytes counts the bytes
	// that the present word still lacks, including its CRLF.
	missingWords, missingBytes int
	words                      []string
	// request is the label of the client's latest commands, and answered says that the server has
	// written since.
	request  string
	answered bool
}

var (
	redisOpening = regexp.MustCompile(`^\*\d+\r\n\$`)
	redisWord    = regexp.MustCompile(`^[\w.:/{}*-]{1,64}$`)
	// The first argument of these commands is a secret or a value. That of any other is a key or a subcommand.
	keylessCommands = strings.Fields("AUTH ECHO PING EVAL EVAL_RO EVALSHA EVALSHA_RO")
	redisOptions    = strings.Fields("NX XX GT LT EX PX EXAT PXAT KEEPTTL GET BLOCK COUNT MAXLEN WITHSCORES")
)

// maxWords is how many words of a command are read.
const maxWords = 16

func (r *redis) label(fromClient bool, data []byte) string {
	if !fromClient {
		return r.answer(data)
	}
	var labels []string
	for len(data) > 0 {
		if r.missingBytes > 0 {
			data = r.readWord(data)
		} else {
			data = r.readLength(data)
		}
		if r.missingWords == 0 && r.words != nil {
			labels, r.words = append(labels, redisCommand(r.words)), nil
		}
	}
	if labels == nil {
		return ""
	}
	r.request, r.answered = join(labels), false
	return r.request
}

func (r *redis) keep(part []byte) {
	r.pending = append(r.pending, part[:min(len(part), maxLabel-len(r.pending))]...)
}

func (r *redis) readLength(data []byte) (rest []byte) {
	line, rest, ended := bytes.Cut(data, []byte("\n"))
	r.keep(line)
	if !ended || len(r.pending) == 0 {
		return rest
	}
	switch n, _ := strconv.Atoi(string(bytes.TrimSpace(r.pending[1:]))); {
	case r.pending[0] == '*':
		r.missingWords, r.words = n, nil
	case r.pending[0] == '$' && r.missingWords > 0:
		r.missingBytes = n + len("\r\n")
	}
	r.pending = nil
	return rest
}

func (r *redis) readWord(data []byte) (rest []byte) {
	n := min(len(data), r.missingBytes)
	r.keep(data[:n])
	r.missingBytes -= n
	if r.missingBytes == 0 {
		if len(r.words) < maxWords {
			r.words = append(r.words, strings.TrimSuffix(string(r.pending), "\r\n"))
		}
		r.missingWords, r.pending = r.missingWords-1, nil
	}
	return data[n:]
}

// redisCommand gives the command, its key and its options, as in "SET relay NX".
func redisCommand(words []string) string {
	name := strings.ToUpper(words[0])
	if !redisWord.MatchString(name) {
		return ""
	}
	if len(words) == 1 || slices.Contains(keylessCommands, name) || !redisWord.MatchString(words[1]) {
		return name
	}
	label := name + " " + words[1]
	for _, word := range words[2:] {
		if option := strings.ToUpper(word); slices.Contains(redisOptions, option) {
			label += " " + option
		}
	}
	return label
}

// answer tells only the kind of the first answer, and of an error its code.
func (r *redis) answer(data []byte) string {
	if r.answered || r.request == "" {
		return ""
	}
	r.answered = true
	kind := "answer"
	switch line := firstLine(data); {
	case line == "+OK" || line == "+QUEUED" || line == "+PONG":
		kind = line[1:]
	case line == "$-1" || line == "*-1" || line == "_":
		kind = "nil"
	case strings.HasPrefix(line, "-"):
		code, _, _ := strings.Cut(line[1:], " ")
		kind = "error " + code
	}
	return shorten(kind + " for " + r.request)
}
